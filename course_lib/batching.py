"""The `batchable` mark, and evaluating a loss at many points in one call."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .validation import Array, as_floats, as_real_number, evaluate_or_nan

F = TypeVar("F", bound=Callable[..., Any])

#: How many numbers one batched call may work on. This bounds memory, and fits the cache.
CHUNK_SIZE = 2**17


def batchable(function: F) -> F:
    """Mark `function` as accepting a `w` with an extra last axis of runs, and return it.

    `sweep` then steps thousands of runs in one call. Arithmetic that treats each element
    alone qualifies, and so does ``x, y = w``. Code that calls ``norm`` or ``sum``, or branches
    on a value with ``if``, would mix the runs: leave it unmarked and `sweep` loops instead.

    >>> @batchable
    ... def quadratic(w):
    ...     x, y = w
    ...     return x**2 + y**2
    >>> quadratic(np.array([[1.0, 2.0, 3.0], [0.0, 1.0, 0.0]]))  # three points, three losses
    array([1., 5., 9.])
    """
    # The mark is the function itself. functools.wraps copies attributes to a wrapper,
    # and the wrapper may not be batchable.
    vars(function)["_batchable"] = function
    return function


def is_batchable(function: object) -> bool:
    """Whether `function`, or the function behind a method, carries the mark."""
    function = getattr(function, "__func__", function)
    return getattr(function, "_batchable", None) is function


def is_vectorized_method(function: object) -> bool:
    """Whether `function` is a batchable method of a class that itself sets `is_vectorized`."""
    owner = getattr(function, "__self__", None)
    return is_batchable(function) and vars(type(owner)).get("is_vectorized", False)


def estimate_workspace(function: object) -> int:
    """How many numbers a model's method holds for one point. For other functions, 0."""
    owner: Any = getattr(function, "__self__", None)
    return (
        owner.estimate_workspace(None)
        if is_batchable(function) and hasattr(owner, "estimate_workspace")
        else 0
    )


def count_points_per_call(function: object, size: int) -> int:
    """How many points of `size` coordinates one call of a batchable function should get."""
    return max(1, CHUNK_SIZE // (32 + size + estimate_workspace(function)))


def evaluate_losses(loss: Callable[[Array], Any], points: Array) -> Array:
    """The loss at each row of `points`, and NaN where it overflows. Other exceptions propagate."""
    with np.errstate(all="ignore"):
        if not is_batchable(loss):
            return _evaluate_separately(loss, points)
        losses = evaluate_in_batches(loss, points)
        _verify_losses(loss, points, losses)
        return losses


def evaluate_in_batches(loss: Callable[[Array], Any], points: Array) -> Array:
    """A batchable `loss` at each row of `points`, without verifying the mark."""
    size, losses = count_points_per_call(loss, points[0].size), []
    for chunk in (points[i : i + size] for i in range(0, len(points), size)):
        returned = loss(chunk.T.copy("K" if estimate_workspace(loss) else "C"))
        losses.append(as_floats(returned, "the loss", dtype=float))
        if losses[-1].shape != (len(chunk),):
            raise ValueError(
                f"the loss is marked @batchable, but for {len(chunk)} points it returned "
                f"shape {losses[-1].shape}. Remove the mark."
            )
    return np.concatenate(losses)


def _evaluate_separately(loss: Callable[[Array], Any], points: Array) -> Array:
    losses = (as_real_number(evaluate_or_nan(loss, point)) for point in points)
    return np.fromiter(losses, float, len(points))


def _verify_losses(loss: Callable[[Array], Any], points: Array, losses: Array) -> None:
    """Raise ValueError if the lowest, highest, first or last of `losses` differs when alone."""
    if not len(finite := np.flatnonzero(np.isfinite(losses))):
        return
    indices = finite[np.array([losses[finite].argmin(), losses[finite].argmax(), 0, -1])]
    for index, expected in zip(indices, _evaluate_separately(loss, points[indices])):
        # The tolerance allows for a loss that is computed in float32.
        tolerance = 1e-4 * abs(expected) + 1e-7 * abs(losses[indices]).max()
        if not abs(losses[index] - expected) <= tolerance:
            raise ValueError(
                f"the loss is marked @batchable, but at w = {points[index]} it is {expected:.6g} "
                f"alone and {losses[index]:.6g} among other points. Remove the mark."
            )
