"""`run` beside torch.optim, and `sweep` beside separate runs. Everything is float64."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

import course_lib as cl

from .timing import benchmark_pair, print_header

ROSENBROCK = cl.problems.rosenbrock()


def reader_adam(w: Any, g: Any, m: Any = 0.0, v: Any = 0.0, t: int = 0, *, lr: float) -> Any:
    m, v, t = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2, t + 1
    return w - lr * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8), m, v, t


def run_torch_rosenbrock(make: Callable[..., Any], autograd: bool) -> Any:
    """1,000 steps. With autograd, torch also knows each step's loss, as `run` does."""
    w = torch.tensor(ROSENBROCK.start, requires_grad=autograd)
    optimizer = make([w])
    for _ in range(1000):
        if autograd:
            optimizer.zero_grad()
            ROSENBROCK.loss(w).backward()
        else:
            w.grad = torch.from_numpy(ROSENBROCK.grad(w.numpy()))
        optimizer.step()
    return w.detach().numpy()


def bench_run() -> None:
    cases: list[tuple[str, Any, Any, dict[str, Any]]] = [
        ("Adam", cl.adam, torch.optim.Adam, {"lr": 0.01}),
        ("reader's Adam", reader_adam, torch.optim.Adam, {"lr": 0.01}),
        ("momentum", cl.momentum, partial(torch.optim.SGD, momentum=0.9), {"lr": 1e-4}),
    ]
    for name, rule, peer, hyper in cases:
        for how, autograd in [("with autograd", True), ("given our gradient", False)]:
            benchmark_pair(
                f"`run`, 1,000 {name} steps on `rosenbrock`; torch.optim {how}",
                partial(lambda rule, hyper: cl.run(rule, ROSENBROCK, 1000, **hyper).w, rule, hyper),
                partial(run_torch_rosenbrock, partial(peer, **hyper), autograd),
                repeats=21,
            )


def bench_network() -> None:
    X, y = cl.datasets.digits()
    model = cl.problems.mlp(X, y, hidden=32)
    inputs, labels = torch.from_numpy(X), torch.from_numpy(y)

    def run_peer() -> Any:
        params = [torch.tensor(p, requires_grad=True) for p in model.unflatten(model.start)]
        W1, b1, W2, b2 = params
        optimizer, rng = torch.optim.Adam(params, lr=1e-3), np.random.default_rng(0)
        batches = [rows for _ in range(18) for rows in cl.minibatches(len(y), 32, rng)]
        for rows in map(torch.from_numpy, batches[:1000]):
            optimizer.zero_grad()
            logits = torch.addmm(b2, torch.addmm(b1, inputs[rows], W1).tanh(), W2)
            torch.nn.functional.cross_entropy(logits, labels[rows]).backward()
            optimizer.step()
        return np.concatenate([p.detach().numpy().ravel() for p in params])

    benchmark_pair(
        "`run`, 1,000 Adam steps of a 64-32-10 network, batch 32; eager torch",
        lambda: cl.run(cl.adam, model, 1000, batch_size=32, lr=1e-3).w,
        run_peer,
    )


def bench_rates() -> None:
    X, y = cl.datasets.digits()
    penguins, mass = cl.datasets.penguins()
    models = {
        "regression on penguins": cl.problems.linear_regression(cl.standardize(penguins), mass),
        "softmax on digits": cl.problems.logistic_regression(X, y),
        "the 64-32-10 network": cl.problems.mlp(X, y),
    }
    rates = np.geomspace(1e-4, 1e-2, 32)

    def run_sweep(model: cl.Problem) -> Any:
        return cl.sweep(cl.adam, model, 300, lr=rates, batch_size=32).loss

    def run_separately(model: cl.Problem) -> Any:
        return [cl.run(cl.adam, model, 300, lr=lr, batch_size=32).loss for lr in rates]

    for name, model in models.items():
        title = f"`sweep`, 32 rates of 300 Adam steps, batch 32, {name}; 32 calls of `run`"
        benchmark_pair(title, partial(run_sweep, model), partial(run_separately, model), repeats=5)


def main() -> None:
    print_header()
    bench_run()
    bench_network()
    bench_rates()
