"""Time and memory at a usual size and at ten times that size. Neither should grow more."""

import statistics
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

import course_lib as cl

from .timing import format_number, measure_milliseconds, print_header, print_row

QUADRATIC, (X, Y) = cl.problems.quadratic(30, 20), cl.datasets.digits()
NETWORK, BOOK = cl.problems.mlp(X, Y), cl.datasets.moby_dick()


def tile_digits(n: int) -> tuple[Any, Any]:
    return np.tile(X, (n, 1)), np.tile(Y, n)


def pack_explorer(n: int) -> None:
    explorer = cl.viz.Explorer(lr=np.linspace(0.001, 0.05, 20 * n), beta=np.linspace(0, 0.9, 20))
    settings: dict[str, Any] = {name: control.values for name, control in explorer.controls.items()}
    explorer.landscape(QUADRATIC).path(
        "", cl.sweep(cl.momentum, QUADRATIC, 60, paths=True, **settings)
    )
    explorer.pack("")


def check_model_gradient(model: cl.Problem) -> None:
    cl.check_gradient(model.loss, model.grad, model.start)


def compute_text_loss(length: int) -> None:
    model = cl.problems.character_model((2 * BOOK)[:length])
    model.loss(model.start)


def take_steps(rule: Any, shape: tuple[int, ...]) -> None:
    optimizer, w = cl.Optimizer(rule, lr=0.1), np.ones(shape)
    for _ in range(3):
        w = optimizer.step(w, w)


JOBS: dict[str, Callable[[int], Any]] = {
    "`run`, 2,000 steps": lambda n: cl.run(cl.adam, QUADRATIC, 2000 * n, lr=cl.warmup(cl.cosine_decay(0.1, 2000), 9)),
    "`run`, an epoch of a network on 1,797 rows": lambda n: cl.run(cl.adam, cl.problems.mlp(*tile_digits(n)), 60 * n, batch_size=30, lr=0.01),
    "`sweep`, 4,000 runs of 100 steps": lambda n: cl.sweep(cl.adam, QUADRATIC, 100, lr=np.linspace(0, 1, 4000 * n)),
    "`sweep`, 20 seeds": lambda n: cl.sweep(cl.sgd, cl.problems.noisy(QUADRATIC, 1), 100, lr=0.01, seeds=20 * n),
    "`Optimizer`, AdamW on 100,000 weights": lambda n: take_steps(cl.adamw, (10**5 * n,)),
    "`Optimizer`, Muon on 1,000 x 64": lambda n: take_steps(cl.muon, (1000 * n, 64)),
    "`grid_search`, 100,000 points": lambda n: cl.grid_search(QUADRATIC.loss, [(0, 1)] * 2, [100 * n, 1000]),
    "`random_search`, 100,000 trials": lambda n: cl.random_search(QUADRATIC.loss, [(0, 1)] * 2, 10**5 * n),
    "`check_gradient`, 200 weights": lambda n: cl.check_gradient(np.sum, np.ones_like, np.ones(200 * n)),
    "`check_gradient`, a network on 100 rows": lambda n: check_model_gradient(cl.problems.mlp(X[: 100 * n], Y[: 100 * n], 4)),
    "`grid_search`, 400 points, a regression on 5,000 rows": lambda n: cl.grid_search(cl.problems.linear_regression(np.ones((5000 * n, 2)), np.ones(5000 * n)).loss, [(0, 1)] * 2, 20),
    "`sweep`, 10 rates of 50 steps of a network": lambda n: cl.sweep(cl.adam, NETWORK, 50, batch_size=30, lr=np.linspace(0, 0.1, 10 * n)),
    "`character_model`, its loss on 20,000 characters": lambda n: compute_text_loss(20_000 * n),
    "`ewma`, a million points": lambda n: cl.ewma(np.ones(10**6 * n), 0.99, True),
    "`split`, `standardize` and `with_intercept`, 9,000 rows": lambda n: cl.with_intercept(cl.standardize(cl.split(*tile_digits(5 * n))[0][0])),
    "Computing and packing an explorer of 400 frames": pack_explorer,
}  # fmt: skip


def measure_time_and_memory(job: Callable[[int], Any], n: int) -> tuple[float, float]:
    tracemalloc.start()
    job(n)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return statistics.median(measure_milliseconds(lambda: job(n)) for _ in range(5)), peak


def main() -> None:
    print_header("Usual job", "ms", "MB", "Time at ten times the size", "Memory at ten times")
    for title, job in JOBS.items():
        job(1)
        (time, peak), (large_time, large_peak) = (
            measure_time_and_memory(job, 1),
            measure_time_and_memory(job, 10),
        )
        print_row(
            title,
            format_number(time),
            format_number(peak),
            f"x {large_time / time:.1f}",
            f"x {large_peak / peak:.1f}",
        )
