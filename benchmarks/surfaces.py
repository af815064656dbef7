"""`run` on two weights, beside torch.optim given the same gradient function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from schedulefree import SGDScheduleFree

import course_lib as cl

from .timing import print_two_sizes, print_two_sizes_header, verify_and_time

LR = 1e-3
#: From a problem and a number of steps to the last weights.
Runner = Callable[[cl.Problem, int], Any]


def make_course_runner(rule: Callable[..., Any]) -> Runner:
    return lambda problem, steps: cl.run(rule, problem, steps, lr=LR).w


def run_torch(make: Callable[..., Any], problem: cl.Problem, steps: int) -> tuple[Any, Any]:
    w, rng = torch.tensor(problem.start), np.random.default_rng(0)
    optimizer, point, sample = make([w], lr=LR), w.numpy(), problem.sample_grad
    for t in range(steps):
        w.grad = torch.from_numpy(sample(point, t, rng) if sample else problem.grad(point))
        optimizer.step()
    return w, optimizer.state[w]


def run_torch_adam(problem: cl.Problem, steps: int) -> Any:
    return run_torch(torch.optim.Adam, problem, steps)[0]


def run_torch_nesterov(problem: cl.Problem, steps: int) -> Any:
    """torch holds the look-ahead point."""
    w, state = run_torch(partial(torch.optim.SGD, momentum=0.9, nesterov=True), problem, steps)
    return w + LR * 0.9 * state["momentum_buffer"]


def run_torch_schedule_free(problem: cl.Problem, steps: int) -> Any:
    def make(params: list[Any], lr: float) -> Any:
        optimizers.append(SGDScheduleFree(params, lr))
        optimizers[0].train()
        return optimizers[0]

    optimizers: list[Any] = []
    w, _ = run_torch(make, problem, steps)
    optimizers[0].eval()  # from the point where gradients are taken to the average
    return w


def run_torch_newton(problem: cl.Problem, steps: int) -> Any:
    w = torch.tensor(problem.start)
    for _ in range(steps):
        H = torch.autograd.functional.hessian(problem.loss, w)
        w -= LR * torch.linalg.solve(H, torch.from_numpy(problem.grad(w.numpy())))
    return w


def main() -> None:
    quadratic, run_adam = cl.problems.quadratic(30, 20), make_course_runner(cl.adam)
    custom_problem = cl.Problem(lambda w: w @ w, lambda w: 2 * w, [3, 2])
    rows = {
        "Adam on `quadratic`": (quadratic, run_adam, run_torch_adam),
        "Adam on `himmelblau`": (cl.problems.himmelblau(), run_adam, run_torch_adam),
        "Adam on `saddle`": (cl.problems.saddle(), run_adam, run_torch_adam),
        "Adam on `ripples`": (cl.problems.ripples(), run_adam, run_torch_adam),
        "Adam on a `noisy` valley": (cl.problems.noisy(quadratic, 1), run_adam, run_torch_adam),
        "Adam on a reader's `Problem`": (custom_problem, run_adam, run_torch_adam),
        "`nesterov_lookahead`": (
            quadratic,
            make_course_runner(cl.nesterov_lookahead),
            run_torch_nesterov,
        ),
        "`schedule_free`; its authors' package": (
            quadratic,
            make_course_runner(cl.schedule_free),
            run_torch_schedule_free,
        ),
        "`newton`; autograd's Hessian": (
            quadratic,
            make_course_runner(cl.newton),
            run_torch_newton,
        ),
    }
    print_two_sizes_header("`run`, 50 or 5,000 steps")
    for title, (problem, *sides) in rows.items():
        jobs = [[partial(side, problem, steps) for side in sides] for steps in (50, 5000)]
        print_two_sizes(title, *(verify_and_time(a, b, repeats=5) for a, b in jobs))
