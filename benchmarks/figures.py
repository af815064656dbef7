"""From data to a PNG file: each figure function, beside the plain matplotlib for the same data.

The peer has no legend or tidy layout, and is saved as a notebook saves it, at our resolution.
"""

import io
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LogNorm

import course_lib as cl
from course_lib import viz

from .timing import (
    Job,
    format_spread,
    measure_milliseconds,
    print_header,
    print_row,
    print_two_sizes,
    print_two_sizes_header,
    time_alternately,
)

ROSENBROCK = cl.problems.rosenbrock()
RULES: dict[str, Any] = {"SGD": cl.sgd, "momentum": cl.momentum, "Adam": cl.adam}
#: A function that draws with `viz`, and one that draws on the axes that it is given.
Pair = tuple[Job, Callable[[Any], Any]]


def make_runs(steps: int) -> dict[str, cl.Run]:
    return {name: cl.run(rule, ROSENBROCK, steps, lr=1e-4) for name, rule in RULES.items()}


def draw_contours(ax: Any) -> Any:
    x, y = np.meshgrid(np.linspace(-2, 2, 161), np.linspace(-1, 3, 161))
    return ax.contour(
        ax.contourf(x, y, ROSENBROCK.loss(np.array([x, y])) ** 0.25, 12), colors="grey"
    )


def make_lines_pair(points: int) -> Pair:
    x, y = np.arange(points), np.random.default_rng(0).normal(size=points).cumsum()
    return lambda: viz.prediction(viz.lines({"walk": y}), x, x**0.5), lambda ax: ax.plot(
        x, y, x, x**0.5, "--"
    )


def make_loss_curves_pair(steps: int) -> Pair:
    runs = make_runs(steps)
    return partial(viz.loss_curves, runs), lambda ax: [
        ax.semilogy(run.losses) for run in runs.values()
    ]


def make_tuning_curves_pair(count: int) -> Pair:
    rates = np.geomspace(1e-4, 1, count)
    sweep = cl.sweep(cl.adam, ROSENBROCK, 200, lr=rates)
    return partial(viz.tuning_curves, sweep), lambda ax: ax.loglog(rates, sweep.loss, "o-")


def make_heatmap_pair(side: int) -> Pair:
    rates, betas = np.geomspace(1e-3, 1, side), np.linspace(0, 0.9, side)
    sweep = cl.sweep(cl.adam, ROSENBROCK, 100, lr=rates, beta1=betas)

    def draw_peer(ax: Any) -> None:
        plt.colorbar(ax.pcolormesh(rates, betas, sweep.loss.T, norm=LogNorm()))
        ax.set_xscale("log")

    return partial(viz.heatmap, sweep), draw_peer


def make_landscape_pair(steps: int) -> Pair:
    runs = make_runs(steps)
    return partial(viz.landscape, ROSENBROCK, runs), lambda ax: [
        draw_contours(ax),
        *(ax.plot(*run.path.T) for run in runs.values()),
    ]


def make_trials_pair(count: int) -> Pair:
    search = cl.random_search(ROSENBROCK.loss, [(-2, 2), (-1, 3)], count)
    return partial(viz.trials, ROSENBROCK, search), lambda ax: [
        draw_contours(ax),
        ax.plot(*search.points.T, "."),
    ]


def make_arrows_pair(count: int) -> Pair:
    tails, vectors = np.random.default_rng(0).uniform(0, 1, (2, count, 2))
    return lambda: viz.arrows(viz.panels(), {"steps": (tails, vectors / 9)}), lambda ax: ax.quiver(
        *tails.T, *vectors.T
    )


def make_images_pair(count: int) -> Pair:
    rows = cl.datasets.digits()[0][:count]

    def draw_peer(ax: Any) -> None:
        ax.remove()
        plt.gcf().set_size_inches(8.6, 2)
        for each, pixels in zip(plt.gcf().subplots(1, count), rows):
            each.imshow(pixels.reshape(8, 8))

    return partial(viz.images, rows), draw_peer


ROWS = {
    "`lines` and `prediction`, 100 or 100,000 points": (make_lines_pair, 100, 100_000),
    "`loss_curves`, three runs of 100 or 100,000 steps": (make_loss_curves_pair, 100, 100_000),
    "`tuning_curves`, 10 or 1,000 rates": (make_tuning_curves_pair, 10, 1000),
    "`heatmap`, 10² or 300² runs": (make_heatmap_pair, 10, 300),
    "`landscape`, three paths of 100 or 100,000 steps": (make_landscape_pair, 100, 100_000),
    "`trials`, 100 or 100,000 points": (make_trials_pair, 100, 100_000),
    "`arrows`, 3 or 3,000": (make_arrows_pair, 3, 3000),
    "`images`, 3 or 20": (make_images_pair, 3, 20),
}


def draw_and_show(draw: Job) -> None:
    draw()
    viz.show("")


def draw_and_save(draw: Callable[[Any], Any]) -> None:
    figure, ax = plt.subplots(figsize=(6.4, 3.8))
    draw(ax)
    figure.savefig(io.BytesIO(), dpi=144, bbox_inches="tight")
    plt.close(figure)


def bench_explorers() -> None:
    def explore_plane(side: int) -> None:
        grid: dict[str, Any] = {
            "lr": np.geomspace(1e-3, 1, side),
            "beta1": np.linspace(0, 0.9, side),
        }
        viz.explore(cl.adam, ROSENBROCK, plane=True, **grid)

    jobs = {
        "`explore`, 33 rates": partial(viz.explore, cl.adam, ROSENBROCK),
        "`explore`, a reader's unmarked rule": partial(
            viz.explore, lambda w, g, *, lr: w - lr * np.sign(g), ROSENBROCK
        ),
        "`explore`, a plane of 20² runs": partial(explore_plane, 20),
        "`explore`, a plane of 100² runs": partial(explore_plane, 100),
        "`race`, three runs of 100 steps": partial(viz.race, ROSENBROCK, make_runs(100)),
        "`race`, three runs of 10,000 steps": partial(viz.race, ROSENBROCK, make_runs(10_000)),
    }
    print_header("Building and showing an `Explorer`", "ms")
    for title, job in jobs.items():
        print_row(title, format_spread([measure_milliseconds(job) for _ in range(6)][1:]))


def main() -> None:
    plt.switch_backend("agg")
    viz.use_style()
    with patch("IPython.display.display"):
        print_two_sizes_header("Drawing and `show`")
        for title, (pair, *sizes) in ROWS.items():
            jobs = (pair(size) for size in sizes)
            print_two_sizes(
                title,
                *(
                    time_alternately(partial(draw_and_show, a), partial(draw_and_save, b), 5)
                    for a, b in jobs
                ),
            )
        bench_explorers()
