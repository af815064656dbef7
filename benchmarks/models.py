"""Training each model with `run`, beside the same loop in eager torch."""

from collections.abc import Callable
from functools import partial
from itertools import chain, count, islice
from typing import Any

import numpy as np
import torch
from torch.nn import functional as F

import course_lib as cl

from .timing import Times, print_two_sizes, print_two_sizes_header, verify_and_time

STEPS, LR = 50, 0.01
Loss = Callable[[list[Any], Any, Any], Any]


def compute_squared_error(params: list[Any], X: Any, y: Any) -> Any:
    return F.mse_loss(X @ params[0].ravel(), y)


def compute_binary_loss(params: list[Any], X: Any, y: Any) -> Any:
    return F.binary_cross_entropy_with_logits(X @ params[0].ravel(), y.double())


def compute_softmax_loss(params: list[Any], X: Any, y: Any) -> Any:
    return F.cross_entropy(X @ params[0], y)


def compute_network_loss(params: list[Any], X: Any, y: Any, activation: Any = torch.tanh) -> Any:
    W1, b1, W2, b2 = params
    return F.cross_entropy(torch.addmm(b2, activation(torch.addmm(b1, X, W1)), W2), y)


def compute_character_loss(params: list[Any], X: Any, y: Any) -> Any:
    return compute_network_loss(params[1:], F.embedding(X, params[0]).flatten(1), y, torch.relu)


def make_adam(params: list[Any]) -> list[Any]:
    return [torch.optim.Adam(params, LR)]


def make_muon(params: list[Any]) -> list[Any]:
    """In bfloat16, as torch has it. It scales by the rows where we scale by the columns."""
    matrices = [{"params": [W], "lr": LR * (W.shape[1] / W.shape[0]) ** 0.5} for W in params[::2]]
    return [torch.optim.Muon(matrices, weight_decay=0), *make_adam(params[1::2])]


def time_training(
    model: Any, loss: Loss, batch_size: int | None, rule: Any = cl.adam, peer: Any = make_adam,
    tolerance: float = 1e-6,
) -> Times:  # fmt: skip
    """Both sides end with the loss on all the rows, which is what is compared."""
    X, y = torch.tensor(model.X), torch.tensor(model.y)

    def run_peer() -> Any:
        params = [torch.tensor(p, requires_grad=True) for p in model.unflatten(model.start)]
        optimizers, rng = peer(params), np.random.default_rng(0)
        epochs = (cl.minibatches(len(y), batch_size, rng) if batch_size else [...] for _ in count())
        for rows in islice(chain.from_iterable(epochs), STEPS):
            loss(params, X[rows], y[rows]).backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
        with torch.no_grad():
            return loss(params, X, y).item()

    def run_course() -> Any:
        return cl.run(rule, model, STEPS, batch_size=batch_size, lr=LR).loss

    return verify_and_time(run_course, run_peer, repeats=5, tolerance=tolerance)


def main() -> None:
    (X, y), (words, era) = cl.datasets.digits(), cl.datasets.state_of_the_union()
    penguins, mass = cl.datasets.penguins()
    narrow, wide = cl.problems.mlp(X, y, 32), cl.problems.mlp(X, y, 512)
    text = cl.problems.character_model(cl.datasets.moby_dick())
    linear = cl.problems.linear_regression
    logistic = cl.problems.logistic_regression

    def time_layerwise(model: Any, batch_size: int) -> Times:
        return time_training(
            model, compute_network_loss, batch_size, cl.layerwise(cl.muon, model), make_muon, 0.05
        )

    rows: dict[str, list[Callable[[], Times]]] = {
        "`linear_regression`, 342 x 3 or 5,000 x 2,553": [
            partial(
                time_training, linear(cl.standardize(penguins), mass), compute_squared_error, None
            ),
            partial(time_training, linear(words, era), compute_squared_error, None),
        ],
        "`logistic_regression`, 2,553 words, batches of 32 or 1,000": [
            partial(time_training, logistic(words, era), compute_binary_loss, size)
            for size in (32, 1000)
        ],
        "`logistic_regression`, ten digits, batches of 32 or all 1,797": [
            partial(time_training, logistic(X, y), compute_softmax_loss, size)
            for size in (32, None)
        ],
        "`mlp`, 32 units and batches of 32, or 512 and all 1,797": [
            partial(time_training, narrow, compute_network_loss, 32),
            partial(time_training, wide, compute_network_loss, None),
        ],
        "`layerwise` Muon, 32 units and batches of 32, or 512 and 300": [
            partial(time_layerwise, narrow, 32),
            partial(time_layerwise, wide, 300),
        ],
        "`character_model`, batches of 32 or 1,000": [
            partial(time_training, text, compute_character_loss, size, tolerance=1e-2)
            for size in (32, 1000)
        ],
    }
    print_two_sizes_header(f"`run`, {STEPS} steps; eager torch")
    for title, sizes in rows.items():
        print_two_sizes(title, *(times() for times in sizes))
