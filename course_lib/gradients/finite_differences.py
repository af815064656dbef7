"""Gradients and Hessians by finite differences with a fixed step."""

from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..batching import count_points_per_call, is_vectorized_method
from ..validation import Array, Value, as_floats, as_gradient, as_number, is_near_overflow
from .noise import EPSILON, infer_epsilon

Formula = Callable[[Callable[[Any], Any], Any], Any]
#: For each method: its formula, given F(s) = f(w + s e_i), and the steps that suit a float64 and
#: a float32 loss when |w| ~ 1.
METHODS: dict[str, tuple[Formula, float, float]] = {
    "forward": (lambda F, h: (F(h) - F(0)) / h, 1e-8, 5e-4),
    "central": (lambda F, h: (F(h) - F(-h)) / (2 * h), 1e-5, 5e-3),
    "five-point": (
        lambda F, h: (8 * (F(h) - F(-h)) - (F(2 * h) - F(-2 * h))) / (12 * h), 1e-3, 3e-2,
    ),
    "complex": (lambda F, h: F(1j * h).imag / h, 1e-20, 1e-20),
}  # fmt: skip


def numerical_gradient(
    f: Callable[[Array], Any], w: ArrayLike, h: Value | None = None, method: str = "central"
) -> Array:
    """Estimate the gradient of `f` at `w`, which may have any shape, in float64.

    Parameters
    ----------
    h
        The step. By default it suits the method and the precision of `f`, and grows with each
        coordinate beyond 1.
    method
        "forward" (d + 1 evaluations), "central" (2d), "five-point" (4d), or "complex" (d), which
        needs an `f` that keeps complex numbers: no ``abs``, ``norm`` or ``float``.

    Raises
    ------
    ValueError
        If ``w + h`` rounds to `w`. Without `h`, also if the default step cannot work: rounding
        hides the slope, a coordinate's scale is below the step, or `f` is not analytic.

    Examples
    --------
    >>> numerical_gradient(lambda w: w @ w, [3, 4]).round(6)
    array([6., 8.])
    """
    w = as_floats(w, "w").astype(np.float64)
    gradient, steps, losses = _apply_formula(f, w, h, method)
    if is_near_overflow(w) or not np.isfinite(gradient).all() or w.size == 0:
        return gradient
    if method == "complex":
        if h is None:
            _check_analytic(f, w, gradient)
    elif h is None:
        _check_default_steps(f, w, method, gradient, steps, losses)
    elif (is_lost := w + steps == w).any():
        raise ValueError(f"h={h} is too small: w + h rounds to w where w is {w[is_lost][0]:g}")
    return gradient


def estimate_gradient(
    f: Callable[[Array], Any], w: ArrayLike, h: Value | None = None, method: str = "central",
    runs: tuple[int, ...] = (),
) -> Array:  # fmt: skip
    """`numerical_gradient` without the checks of its result, for use at every step of a run.

    With ``runs=(n,)`` it is the gradient of each of the n runs on the last axis of `w`.
    """
    return _apply_formula(f, as_floats(w, "w").astype(np.float64), h, method, runs)[0]


def _apply_formula(
    f: Callable[[Array], Any], w: Array, h: Value | None, method: str, runs: tuple[int, ...] = ()
) -> tuple[Array, Array, Array]:
    """The gradient, the steps that were used, and all the losses that were evaluated."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    formula, default, float32_default = METHODS[method]
    steps = default * np.fmax(1, abs(w)) if h is None else _broadcast_steps(h, w)
    evaluated = []

    def evaluate(shift: Any) -> Any:
        if isinstance(shift, int):
            return as_number(f(w.copy()))
        found = _evaluate_along_axes(f, w, shift, np.array if runs else _read_loss)
        if method == "complex" and not all(isinstance(x, complex | np.complex64) for x in found):
            raise ValueError("the complex step needs an f that returns a complex number")
        evaluated.append(np.array(found))
        if method == "complex":
            return evaluated[-1].astype(complex)
        return as_floats(evaluated[-1], "the loss", dtype=float)

    caller_context = copy_context()  # The loss keeps the caller's np.errstate.
    with np.errstate(invalid="ignore", over="ignore"):
        slopes = formula(
            lambda shift: caller_context.run(evaluate, shift), steps.reshape(-1, *runs)
        )
    losses = np.array(evaluated)
    if h is None and method != "complex" and infer_epsilon(losses) > EPSILON:
        return _apply_formula(f, w, steps / default * float32_default, method, runs)
    return slopes.reshape(w.shape), steps, losses


def _read_loss(loss: Any) -> Any:
    """As `as_number`, but a NumPy scalar keeps its dtype, which shows its precision."""
    return loss if isinstance(loss, np.floating) else as_number(loss)


def _broadcast_steps(h: Value, w: Array) -> Array:
    steps = as_floats(h, "h", dtype=float)
    if not ((steps > 0) & (steps < np.inf)).all():
        raise ValueError(f"h must be positive and finite, not {h}")
    try:
        return np.broadcast_to(steps, w.shape)
    except ValueError:
        raise ValueError(f"h has shape {steps.shape}, but w has shape {w.shape}") from None


def _check_default_steps(
    f: Callable[[Array], Any], w: Array, method: str, gradient: Array, steps: Array, losses: Array
) -> None:
    """Raise ValueError if the default `steps` are too small for the loss, or too large for `w`."""
    largest_loss, largest_slope = float(abs(losses).max()), max(1, abs(gradient).max())
    epsilon = infer_epsilon(losses)
    rounding = epsilon * largest_loss / steps
    if rounding.max() > 0.02 * largest_slope:
        raise ValueError(
            f"rounding hides the slope: the loss is {largest_loss:.3g}, with a relative precision "
            f"of {epsilon:.0e}. Subtract a constant from it, compute it in float64, or pass a "
            "larger h."
        )
    # A coordinate near 0 that still changes the loss substantially may have a scale below h.
    is_tiny = (w != 0) & (abs(w) < 100 * steps) & (abs(gradient) * steps > 1e-4 * largest_loss)
    if is_tiny.any():
        refined = estimate_gradient(f, w, np.where(is_tiny, steps / 4, steps), method)
        is_unstable = abs(refined - gradient) > 1e-3 * abs(gradient) + 20 * rounding + 1e-6
        if is_unstable.any():
            raise ValueError(
                f"the default step {steps[is_unstable][0]:g} is too large where w is "
                f"{w[is_unstable][0]:g}: the estimate changes with the step. Pass a smaller h."
            )


def _check_analytic(f: Callable[[Array], Any], w: Array, gradient: Array) -> None:
    """Raise ValueError if a real difference along one direction contradicts the complex step."""
    direction = np.random.default_rng(0).uniform(0.5, 1.5, w.shape) * np.where(w == 0, 1e-3, w)
    with np.errstate(all="ignore"):
        losses = np.real([as_number(f(w + t * direction)) for t in (-2e-5, -1e-5, 1e-5, 2e-5)])
        near, far = (losses[2] - losses[1]) / 2e-5, (losses[3] - losses[0]) / 4e-5
    rounding = 1e6 * infer_epsilon(losses) * abs(losses).max()
    terms = gradient * direction
    if abs(terms.sum() - near) > 1e-5 * abs(terms).sum() + 10 * abs(far - near) + rounding + 1e-9:
        raise ValueError(
            "the complex step disagrees with a central difference, so f is not analytic: part of "
            'it drops or conjugates the imaginary part (abs, norm, real). Use method="central".'
        )


def _evaluate_along_axes(
    f: Callable[[Array], Any], w: Array, shift: Array, read: Callable[[Any], Any]
) -> list[Any]:
    """For each coordinate i, what `f` returns once that one alone has moved by ``shift[i]``."""
    flat = w.reshape(shift.shape).astype(shift.dtype)
    moved, values = flat + shift, list[Any]()
    # Only a model is given many points at once. A wrong mark on a user's function would corrupt
    # the gradient that is meant to check it.
    if is_vectorized_method(f) and w.ndim == 1:
        read(f(flat))  # A wrong shape is easier to explain for one point.
        size = count_points_per_call(f, len(w))
        for i in range(0, len(w), size):
            points = np.tile(flat, (len(moved[i : i + size]), 1))
            np.fill_diagonal(points[:, i:], moved[i : i + size])
            values.extend(f(points.T).T)
        return values
    for i, x in enumerate(moved):
        point = flat.copy()
        point[i] = x
        values.append(read(f(point if w.ndim == flat.ndim else point.reshape(w.shape))))
    return values


def numerical_hessian(grad: Callable[[Array], Any], w: ArrayLike) -> Array:
    """The matrix of second derivatives at a flat `w`, by central differences of `grad`.

    Raises ValueError if the differences are far from symmetric, which no Hessian is.

    >>> numerical_hessian(lambda w: [2 * w[0] + w[1], w[0]], [1, 1]).round(6)
    array([[2., 1.],
           [1., 0.]])
    """
    w = as_floats(w, "w").astype(np.float64)
    if w.ndim != 1 or not 0 < len(w) <= 5000:
        raise ValueError(f"a Hessian needs a flat w of 1 to 5,000 weights, not shape {w.shape}")
    returned = grad(w.copy())
    gradient = as_gradient(w, returned)
    _, step, float32_step = METHODS["central"]
    h = step * np.fmax(1, abs(w))
    is_float32 = infer_epsilon(returned) > EPSILON and infer_epsilon(grad(w + h)) > EPSILON
    if is_float32:
        h *= float32_step / step
    read = partial(as_gradient, w)
    H = np.array(_evaluate_along_axes(grad, w, h, read))
    for row, behind in zip(H, _evaluate_along_axes(grad, w, -h, read)):
        row -= behind
    H /= 2 * h[:, None]
    symmetric = (H + H.T) / 2
    H -= symmetric
    asymmetry = np.abs(H, out=H).max()
    if asymmetry > 0.05 * abs(symmetric).max() + 1e-4 * max(1, abs(gradient).max()):
        i, j = np.unravel_index(H.argmax(), H.shape)
        raise ValueError(
            f"entries [{i}, {j}] and [{j}, {i}] of the Hessian differ by {2 * asymmetry:.3g}, so "
            "grad is wrong, is noisy, or has a jump next to w. Try check_gradient."
        )
    return symmetric
