"""The problem and the contour plot that the source in the playground's loss editor defines."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

import course_lib as cl
from course_lib.validation import Array
from course_lib.viz.explorers import Explorer
from course_lib.viz.explorers.panel import Panel

from .execution import make_namespace, run_source


@lru_cache(1)
def compute_landscape(source: str) -> tuple[cl.Problem, Panel]:
    """Run `source`. Raise ValueError if its `loss`, `start` or `bounds` cannot be used."""
    namespace = make_namespace()
    run_source(source, "<loss>", namespace)
    if not callable(namespace.get("loss")):
        raise ValueError("define a function loss(w), where w holds x and y")
    start = np.asarray(namespace.get("start", [1.0, 1.0]), float)
    if start.shape != (2,):
        raise ValueError(f"start must be two numbers; got {start.tolist()}")
    loss, grad = _adapt_to_array(namespace["loss"]), namespace.get("grad")
    value = loss(start.copy())
    if value is None:
        raise ValueError("loss returned None. Is a return statement missing?")
    if np.ndim(value) or not np.isfinite(value):
        raise ValueError(f"loss must be one finite number at start={start.tolist()}; got {value}")

    def compute_loss(w: Array) -> Any:
        try:
            return loss(w)
        except (ValueError, ArithmeticError):  # `math` raises where NumPy returns NaN.
            return np.nan

    problem = cl.Problem(compute_loss, grad and _adapt_to_array(grad), start)
    bounds: Any = namespace["bounds"] if "bounds" in namespace else _estimate_bounds(problem, start)
    panel = Explorer(step=[0]).landscape(problem, bounds=bounds)
    if not all(low <= x <= high for x, (low, high) in zip(start, bounds)):
        raise ValueError(f"start={start.tolist()} is outside bounds={bounds}")
    return problem, panel


def _adapt_to_array(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function of `w`, also for one that takes `x` and `y`."""
    parameters = inspect.signature(function).parameters.values()
    required_count = sum(parameter.default is parameter.empty for parameter in parameters)
    return (lambda w: function(*w)) if required_count == 2 else function


def _estimate_bounds(problem: cl.Problem, start: Array) -> list[tuple[float, float]]:
    """A square around a path of Adam, whose steps have a bounded length on any loss."""
    scale = max(1.0, abs(start).max())
    path = np.asarray(cl.run(cl.adam, problem, 150, lr=0.1 * scale).path)
    low, high = np.nanmin(path, axis=0), np.nanmax(path, axis=0)
    radius = max(scale, 0.75 * (high - low).max())
    return [(middle - radius, middle + radius) for middle in (low + high) / 2]
