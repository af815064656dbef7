"""The values behind contour plots and heat maps, shared by figures and explorers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..batching import evaluate_losses
from ..problems import Problem
from ..training import Sweep
from ..validation import Array, as_floats
from .conversion import check_sweep, is_data_frame, read_floats

#: The limits of a view: (low, high) for x and for y.
Bounds = Sequence[tuple[float, float]] | Array


def compute_loss_grid(problem: Problem, bounds: Array, size: int) -> tuple[Array, ...]:
    """Return x, y and the loss on a `size` by `size` grid, and levels densest at low losses."""
    x, y = np.meshgrid(*np.linspace(bounds[:, 0], bounds[:, 1], size).T)
    points = np.column_stack([x.ravel(), y.ravel()])
    z = evaluate_losses(problem.loss, points).reshape(x.shape)
    finite = z[np.isfinite(z)]
    levels = np.quantile(finite, np.linspace(0, 1, 13) ** 1.6) if len(finite) else finite
    return x, y, np.where(np.isfinite(z), z, np.nan), np.unique(levels)


def resolve_bounds(bounds: Bounds | None, problem: Problem, paths: Sequence[Array] = ()) -> Array:
    """Validated `bounds`. The default is the problem's, or else encloses the bounded `paths`."""
    if bounds is None and problem.bounds is None:
        known = [np.reshape(p, (-1, 2)) for p in (problem.start, problem.minima) if p is not None]
        bounded = [p if abs(p).max() < 1e3 * (1 + abs(p[0]).max()) else p[:1] for p in paths]
        points = np.concatenate([*known, *bounded] or [np.zeros((1, 2))])
        bounds = compute_bounds(np.where(abs(points) < 1e100, points, 0))
    array = as_floats(problem.bounds if bounds is None else bounds, "bounds", dtype=float)
    if array.shape != (2, 2) or not np.isfinite(array).all() or not np.diff(array).all():
        raise ValueError(f"bounds must be two finite, nonempty (low, high) ranges; got {bounds}")
    return array


def compute_bounds(points: Array) -> Array:
    """Bounds that enclose `points` with a margin."""
    margin = np.ptp(points, axis=0).max() / 4 or 2.0
    return np.column_stack([points.min(axis=0) - margin, points.max(axis=0) + margin])


def compute_cells(
    sweep: Sweep, values: ArrayLike | None, log: bool, limits: tuple[float, float] | None
) -> tuple[list[str], Array, bool, tuple[float, float]]:
    """Return the two axis names, the cells (NaN if diverged), and the final `log` and `limits`."""
    check_sweep(sweep, "sweep")
    z = sweep.loss if values is None else _read_values(sweep, values)
    z = np.where(sweep.diverged, np.inf, z)
    if "seed" in sweep.axes:
        z = z.mean(axis=list(sweep.axes).index("seed"))
    names = [name for name in sweep.axes if name != "seed"]
    if len(names) != 2:
        raise ValueError(f"sweep must have two axes besides seed; got {names}")
    log = log and not (z < 0).any()
    if limits is None:
        valid = z[np.isfinite(z) & ((z > 0) | (not log))]
        limits = (valid.min(), valid.max()) if len(valid) else (1, 10)
    elif limits[0] >= limits[1] or (log and limits[0] <= 0):
        raise ValueError(f"limits must be (low, high), and positive if log=True; got {limits}")
    return names, np.where(np.isfinite(z), np.clip(z, *limits), np.nan), log, limits


def _read_values(sweep: Sweep, values: ArrayLike) -> Array:
    """`values` with one entry per run of `sweep`, in its order."""
    array = read_floats(values, "values")
    if array.shape != np.shape(sweep.loss):
        raise ValueError(
            f"values must have one entry per run, so shape {np.shape(sweep.loss)} for the axes "
            f"{list(sweep.axes)}; got shape {array.shape}"
        )
    if is_data_frame(values):
        for labels, (name, expected) in zip(values.axes, sweep.axes.items()):
            if list(labels) not in (list(expected), list(range(len(expected)))):
                raise ValueError(f"values is labelled {list(labels)} where {name} is {expected}")
    return array


def compute_cell_edges(values: list[Any]) -> tuple[Array, bool] | None:
    """The edges of cells centred on `values`, and whether the scale is log. None if uneven."""
    if len(values) < 2 or not all(isinstance(x, int | float) for x in values):
        return None
    for log in [False, True] if min(values) > 0 else [False]:
        x = np.log(values) if log else np.array(values, dtype=float)
        if np.allclose(np.diff(x), x[1] - x[0], rtol=1e-3, atol=0):
            edges = x[0] + (x[1] - x[0]) * (np.arange(len(x) + 1) - 0.5)
            return (np.exp(edges) if log else edges), log
    return None
