"""Searches that only evaluate the loss: on a grid, or at random."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .batching import count_points_per_call, evaluate_losses, is_batchable
from .progress import Progress
from .spacing import make_linear_grid, make_log_grid
from .validation import Array, as_count, as_finite

#: The most coordinates (points times dimensions) that a search stores: 400 MB.
MAX_COORDINATES = 50_000_000


@dataclass(frozen=True, eq=False)
class Search:
    """The best point `w` and its `loss`, with all the `points` tried (rows) and their `losses`."""

    w: Array
    loss: float
    points: Array = field(repr=False)
    losses: Array = field(repr=False)

    def __iter__(self) -> Iterator[Any]:
        """Allows ``w, loss = grid_search(...)``."""
        return iter((self.w, self.loss))


def grid_search(
    loss: Callable[[Array], Any],
    bounds: Sequence[tuple[float, float]],
    points: int | Sequence[int],
    *,
    log: bool | Sequence[bool] = False,
    centres: bool = False,
) -> Search:
    """Evaluate `loss` on an evenly spaced grid, and return the first minimum as a `Search`.

    Round values are exact: a log axis from 8 to 128 holds 32, not 31.99999999999999. NaN is
    ignored. Raises ValueError if no loss is finite, or the bounds are invalid.

    Parameters
    ----------
    bounds
        One (low, high) pair per axis.
    points
        How many values each axis gets, for all axes or for each.
    log
        Space the values by equal ratios, for all axes or for each.
    centres
        Use the centres of equal cells, instead of running from bound to bound.

    Examples
    --------
    >>> grid_search(lambda w: (w[0] - 1) ** 2 + w[1] ** 2, [(-2, 2), (-2, 2)], points=5)
    Search(w=array([1., 0.]), loss=0.0)
    """
    ranges, is_log_axis = _read_bounds(bounds, log)
    counts = [as_count(m, "points") for m in _broadcast_to_axes(points, len(ranges), "points")]
    _check_size(np.prod(counts, dtype=float), len(ranges))
    axes = []
    for (low, high), m, is_log in zip(ranges, counts, is_log_axis):
        make_grid = make_log_grid if is_log else make_linear_grid
        axes.append(make_grid(low, high, 2 * m + 1)[1::2] if centres else make_grid(low, high, m))
    grid = np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1)
    return _find_best(loss, grid.reshape(-1, len(ranges)), "grid_search")


def random_search(
    loss: Callable[[Array], Any],
    bounds: Sequence[tuple[float, float]],
    trials: int,
    seed: int = 0,
    *,
    log: bool | Sequence[bool] = False,
) -> Search:
    """Evaluate `loss` at `trials` points drawn uniformly from `bounds`, and return a `Search`.

    An axis where `log` is set is drawn uniformly in the exponent. With the same `seed`, a longer
    search begins with the points of a shorter one. Raises the same errors as `grid_search`.

    >>> found = random_search(lambda w: abs(np.log10(w[0]) + 3), [(1e-6, 1)], 59, log=True)
    >>> found.points.shape, found.loss < 0.15
    ((59, 1), True)
    """
    ranges, is_log_axis = _read_bounds(bounds, log)
    trials = as_count(trials, "trials")
    _check_size(trials, len(ranges))
    limits = ranges.copy()
    limits[is_log_axis] = np.log(ranges[is_log_axis])
    points = np.random.default_rng(seed).uniform(
        limits[:, 0], limits[:, 1], size=(trials, len(ranges))
    )
    # exp(log(x)) can round to just outside the bounds.
    points[:, is_log_axis] = np.exp(points[:, is_log_axis]).clip(*ranges[is_log_axis].T)
    return _find_best(loss, points, "random_search")


def _find_best(loss: Callable[[Array], Any], points: Array, label: str) -> Search:
    losses = _evaluate_points(loss, points, label)
    if not np.isfinite(losses).any():
        nan_count = np.isnan(losses).sum()
        kind = "NaN" if nan_count == len(losses) else "NaN or infinite" if nan_count else "infinite"
        raise ValueError(f"the loss was {kind} at all {len(points)} points")
    valid = np.flatnonzero(~np.isnan(losses))
    best = valid[losses[valid].argmin()]
    return Search(points[best].copy(), float(losses[best]), points, losses)


def _evaluate_points(loss: Callable[[Array], Any], points: Array, label: str) -> Array:
    """The loss at each row of `points`, in chunks between which the progress is shown."""
    # Chunks are whole batches, so their size, which depends on timing, cannot affect rounding.
    batch_size = count_points_per_call(loss, points.shape[1]) if is_batchable(loss) else 1
    losses, start, batch_count = np.empty(len(points)), 0, 1
    with Progress(label, len(points)) as progress:
        while start < len(points):
            chunk, start_time = points[start : start + batch_count * batch_size], monotonic()
            losses[start : start + len(chunk)] = evaluate_losses(loss, chunk)
            start += len(chunk)
            progress.advance(len(chunk))
            is_fast = monotonic() - start_time < 0.2
            batch_count = min(4 * batch_count, 64) if is_fast else max(batch_count // 2, 1)
    return losses


def _read_bounds(bounds: ArrayLike, log: ArrayLike) -> tuple[Array, Array]:
    ranges = as_finite(bounds, "bounds").astype(float)
    if ranges.ndim != 2 or ranges.shape[1] != 2:
        raise ValueError(
            f"bounds must be a list of (low, high) pairs, one per axis, not {bounds!r}"
        )
    if (ranges[:, 0] > ranges[:, 1]).any():
        raise ValueError(f"bounds must be (low, high), but a low is above its high in {bounds!r}")
    is_log_axis = _broadcast_to_axes(log, len(ranges), "log")
    if not np.isin(is_log_axis, [False, True]).all():
        raise ValueError(f"log must be True or False, for all axes or for each; got {log!r}")
    is_log_axis = is_log_axis.astype(bool)
    if (ranges[is_log_axis] <= 0).any():
        raise ValueError(
            f"a log-scaled axis needs positive bounds, not {ranges[is_log_axis].tolist()}"
        )
    return ranges, is_log_axis


def _broadcast_to_axes(value: ArrayLike, axes: int, name: str) -> Array:
    if np.shape(value) not in [(), (axes,)]:
        raise ValueError(f"{name} must be one value, or one for each of the {axes} axes")
    return np.broadcast_to(value, axes)


def _check_size(points: float, axes: int) -> None:
    if points * axes > MAX_COORDINATES:
        raise ValueError(
            f"{points:.3g} points in {axes} dimensions are too many: "
            f"the limit is {MAX_COORDINATES // axes:,} points"
        )
