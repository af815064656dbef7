"""Searches, numerical derivatives, averages and data, beside SciPy, pandas and scikit-learn."""

import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import differentiate, optimize
from sklearn import datasets, preprocessing
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split

import course_lib as cl

from .timing import (
    Job,
    benchmark_pair,
    print_comparison,
    print_header,
    print_two_sizes,
    print_two_sizes_header,
    time_alternately,
    verify_and_time,
)

RNG = np.random.default_rng(0)
BOUNDS = [(-5.0, 5.0), (-4.0, 4.0)]
BATCHABLE_LOSS = cl.problems.himmelblau().loss


def compute_himmelblau(w: Any) -> Any:
    x, y = w[0], w[1]
    return (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2


def sum_sines(w: Any) -> Any:
    return np.sin(w).sum()


@cache
def make_network(hidden: int) -> Any:
    X, y = cl.datasets.digits()
    return cl.problems.mlp(X[:50, 20 : 20 + 2 * hidden], y[:50], hidden)


def make_grid_jobs(loss: Callable[..., Any], m: int) -> tuple[Job, Job]:
    return lambda: cl.grid_search(loss, BOUNDS, m).w, partial(
        optimize.brute, loss, BOUNDS, Ns=m, finish=None
    )


def make_random_jobs(loss: Callable[..., Any], trials: int) -> tuple[Job, Job]:
    def search_with_numpy() -> Any:
        points = np.random.default_rng(0).uniform([-5, -4], [5, 4], (trials, 2))
        return points[loss(points.T).argmin()] if loss is BATCHABLE_LOSS else min(points, key=loss)

    return lambda: cl.random_search(loss, BOUNDS, trials).w, search_with_numpy


def make_gradient_jobs(f: Callable[..., Any], w: Any) -> tuple[Job, Job]:
    run_course = partial(cl.numerical_gradient, f, w, 1e-5, "forward")
    return run_course, partial(optimize.approx_fprime, w, f, 1e-5)


def make_check_jobs(model: Any) -> tuple[Job, Job]:
    """Both say that the gradient is right."""
    arguments = model.loss, model.grad, model.start
    return (
        lambda: cl.check_gradient(*arguments).passed,
        lambda: optimize.check_grad(*arguments) < 1e-5,
    )


def make_hessian_jobs(model: Any) -> tuple[Job, Job]:
    def run_peer() -> Any:
        def grad(w: Any) -> Any:
            return model.grad(w.reshape(len(w), -1)).reshape(w.shape)

        return differentiate.jacobian(grad, model.start, order=2, initial_step=1e-5, maxiter=1).df

    return partial(cl.numerical_hessian, model.grad, model.start), run_peer


def make_ewma_jobs(n: int) -> tuple[Job, Job]:
    x = RNG.normal(size=n)
    series = pd.Series(x)
    return partial(cl.ewma, x, 0.98, bias_correction=True), lambda: series.ewm(alpha=0.02).mean()


def make_table_jobs(
    run_course: Callable[..., Any], run_peer: Callable[..., Any], rows: int
) -> tuple[Job, Job]:
    X = RNG.normal(size=(rows, 40))
    return partial(run_course, X), partial(run_peer, X)


def make_split_jobs(rows: int) -> tuple[Job, Job]:
    """The shuffles differ, so only the sizes are compared."""
    X, y = RNG.normal(size=(rows, 40)), np.arange(rows)
    return lambda: len(cl.split(X, y)[0][0]), lambda: len(train_test_split(X, y)[0])


def make_batch_jobs(rows: int) -> tuple[Job, Job]:
    data = torch.utils.data
    sampler = data.BatchSampler(data.RandomSampler(range(rows)), 32, drop_last=False)
    return lambda: len(cl.minibatches(rows, 32, RNG)), lambda: len([*iter(sampler)])


#: For each row: what makes the two jobs of a size, and the small and the large size.
ROWS: dict[str, tuple[Callable[[int], tuple[Job, Job]], int, int]] = {
    "`grid_search`, 10² or 300² points, batchable; `scipy.optimize.brute`": (partial(make_grid_jobs, BATCHABLE_LOSS), 10, 300),
    "`grid_search`, the same, a plain function; the same": (partial(make_grid_jobs, compute_himmelblau), 10, 300),
    "`random_search`, 100 or 50,000 trials, batchable; `argmin` of one call": (partial(make_random_jobs, BATCHABLE_LOSS), 100, 50_000),
    "`random_search`, the same, a plain function; `min` over a random array": (partial(make_random_jobs, compute_himmelblau), 100, 50_000),
    "`numerical_gradient`, forward, a plain function of 5 or 1,000 weights; `scipy.optimize.approx_fprime`": (lambda n: make_gradient_jobs(sum_sines, RNG.normal(size=n)), 5, 1000),
    "`numerical_gradient`, forward, a network of 40 or 698 weights; the same": (lambda n: make_gradient_jobs(make_network(n).loss, make_network(n).start), 2, 16),
    "`check_gradient`, those networks; `scipy.optimize.check_grad`": (lambda n: make_check_jobs(make_network(n)), 2, 16),
    "`numerical_hessian`, those networks; `scipy.differentiate.jacobian`, batched": (lambda n: make_hessian_jobs(make_network(n)), 2, 16),
    "`ewma`, 1,000 or a million points; pandas": (make_ewma_jobs, 1000, 10**6),
    "`standardize`, 300 or 300,000 rows of 40; scikit-learn": (partial(make_table_jobs, cl.standardize, preprocessing.scale), 300, 300_000),
    "`with_intercept`, the same; scikit-learn": (partial(make_table_jobs, cl.with_intercept, preprocessing.add_dummy_feature), 300, 300_000),
    "`split`, the same; scikit-learn": (make_split_jobs, 300, 300_000),
    "`minibatches` of 32, the same; torch's samplers": (make_batch_jobs, 300, 300_000),
}  # fmt: skip


def bench_loading() -> None:
    def make_import_job(module: str) -> Job:
        return partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True)

    def count_words() -> Any:
        sentences = [text for _, text in cl.datasets.state_of_the_union_sentences()]
        counter = CountVectorizer(token_pattern="[a-z]+", min_df=5, binary=True, dtype=float)
        return np.sort(counter.fit_transform(sentences).toarray()[:9].sum(axis=1))

    print_header()
    title = "Start Python and `import course_lib`; `import numpy`"
    print_comparison(
        title, time_alternately(make_import_job("course_lib"), make_import_job("numpy"), repeats=21)
    )
    benchmark_pair(
        "`datasets.digits`; scikit-learn's `load_digits`",
        lambda: cl.datasets.digits()[0],
        lambda: datasets.load_digits().data / 16,
    )
    benchmark_pair(
        "`datasets.state_of_the_union`; scikit-learn's `CountVectorizer`",
        lambda: np.sort(cl.datasets.state_of_the_union()[0][:9].sum(axis=1)),
        count_words,
    )


def main() -> None:
    bench_loading()
    print_two_sizes_header("Work; peer")
    for title, (jobs, *sizes) in ROWS.items():
        print_two_sizes(title, *(verify_and_time(*jobs(size), tolerance=1e-5) for size in sizes))
