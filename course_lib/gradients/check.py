"""Deciding whether a gradient is right, is wrong, or cannot be verified."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..validation import Array, as_finite, as_gradient, as_real_number
from .noise import EPSILON, infer_epsilon, measure_gradient_noise, measure_loss_noise
from .result import GradientCheck
from .slopes import Section, Slope, compute_secants, estimate_slope

#: How many times the loss and the gradient are evaluated again at `w` to detect randomness.
_REPEAT_COUNT = 12
#: An entry that is small beside the largest may have a relative bound of _SMALL_ENTRY_FACTOR
#: times the tolerance, or an absolute one of _ABSOLUTE_FACTOR times it, but never above 20%.
#: Otherwise one saturated unit would make the check of a whole network inconclusive.
_SMALL_ENTRY_FACTOR, _ABSOLUTE_FACTOR = 30, 1e-6


def check_gradient(
    f: Callable[[Array], Any], grad: Callable[[Array], Any], w: Any, tolerance: float = 1e-6
) -> GradientCheck:
    """Compare ``grad(w)`` with finite differences of `f`, one coordinate at a time.

    The check measures the rounding noise of `f`, adapts the step to each coordinate, and bounds
    the error of each numerical derivative. The gradient is wrong if an entry lies outside that
    bound. It passes if every entry lies inside and every bound is tight. Otherwise the check is
    inconclusive, and `GradientCheck.reason` says why.

    Parameters
    ----------
    f, grad
        The loss and its gradient. Each is called with a float64 copy of the point.
    tolerance
        The largest acceptable ``|a - n| / max(|a|, |n|)`` for an analytic entry a and a numerical
        entry n. Near a zero derivative, the denominator is raised to allow for the bound. At the
        default, an entry far below the largest is verified to 3e-5 of itself or to 1e-12,
        and always to 20%.

    Returns
    -------
    GradientCheck
        The status, the two gradients and their errors.

    Raises
    ------
    ValueError
        If `w` is not finite, `tolerance` is not in (0, 1), or the gradient has the wrong shape.

    Examples
    --------
    >>> print(check_gradient(lambda w: w @ w, lambda w: w, [3.0, 0.0]))
    The gradient is wrong: at index [0] it is 3, but the loss changes at the rate 6 ...
    >>> check_gradient(lambda w: abs(w).sum(), np.sign, [3.0, 0.0]).reason
    'kink'
    """
    if not 0 < tolerance < 1:
        raise ValueError(f"tolerance must be above 0 and below 1; got tolerance={tolerance}")
    w = as_finite(w, "w").astype(np.float64)
    with np.errstate(all="ignore"):
        comparison = _Comparison(f, grad, w, float(tolerance))
        if reason := comparison.find_inconclusive_reason():
            unknown = np.full(w.shape, np.nan)
            index, analytic = (0,) * w.ndim, comparison.analytic.reshape(w.shape)
            return GradientCheck(False, np.nan, index, analytic, unknown, unknown, unknown, reason)
        return comparison.build_result()


@dataclass
class _Comparison:
    """The measurements behind one check. Coordinates are indices into the flattened `w`."""

    f: Callable[[Array], Any]
    grad: Callable[[Array], Any]
    w: Array
    tolerance: float

    def __post_init__(self) -> None:
        self.point = self.w.ravel()
        returned = self.grad(self.w.copy())
        self.analytic = as_gradient(self.w, returned).ravel()
        self.gradient_epsilon = infer_epsilon(returned if hasattr(returned, "dtype") else 0.0)
        self.value = as_real_number(self.f(self.w.copy()))
        self.noise = measure_loss_noise(self.evaluate_loss, self.point, self.value)

    def evaluate_loss(self, point: Array) -> float:
        """The loss at a perturbed point, or NaN if the point is outside its domain."""
        try:
            value = self.f(point.reshape(self.w.shape))
        except (ArithmeticError, ValueError):
            return math.nan
        return math.nan if isinstance(value, complex) else as_real_number(value)

    def evaluate_gradient(self, point: Array) -> Array:
        """As `evaluate_loss`, for the gradient."""
        try:
            return as_gradient(self.w, self.grad(point.reshape(self.w.shape))).ravel()
        except (ArithmeticError, ValueError):
            return np.full(point.shape, np.nan)

    def make_section(self, index: int) -> Section:
        def compute_change(offset: float) -> float:
            point = self.point.copy()
            point[index] += offset
            return self.evaluate_loss(point) - self.value

        return compute_change

    def measure_slope(self, index: int, noise: float) -> Slope:
        position, expected = float(self.point[index]), float(self.analytic[index])
        expected = expected if math.isfinite(expected) else 0.0
        return estimate_slope(self.make_section(index), position, noise, expected, self.tolerance)

    @cached_property
    def slopes(self) -> list[Slope]:
        return [self.measure_slope(i, self.noise.level) for i in range(self.w.size)]

    @cached_property
    def magnitudes(self) -> Array:
        """The magnitude of each derivative close to `w`, which is not 0 even at a minimum."""
        positions = np.where(self.point == 0, 1, abs(self.point))
        distances = np.maximum(0.01 * np.minimum(1, positions), 1e-7 * positions)
        pairs = zip(self.slopes, distances)
        return np.array([s.estimate_magnitude(d) if s.is_smooth else 0 for s, d in pairs])

    @cached_property
    def gradient_rounding(self) -> Array:
        """A bound on the rounding error of each analytic entry."""
        measured = measure_gradient_noise(self.evaluate_gradient, self.point)
        return 8 * measured + 4 * self.gradient_epsilon * abs(self.analytic)

    def find_inconclusive_reason(self) -> str | None:
        """The reason why no coordinate can be checked, if there is one."""
        if not math.isfinite(self.value):
            return "non-finite"
        # A threaded sum may round differently each time, which is ordinary noise.
        losses = [self.evaluate_loss(self.point.copy()) for _ in range(_REPEAT_COUNT)]
        if not np.ptp([self.value, *losses]) <= 100 * EPSILON * abs(self.value):
            return "nondeterministic loss"
        gradients = [self.evaluate_gradient(self.point.copy()) for _ in range(_REPEAT_COUNT)]
        spread = np.ptp([self.analytic, *gradients], axis=0)
        if (spread > 100 * self.gradient_epsilon * abs(self.analytic).max()).any():
            return "nondeterministic gradient"
        return None

    def build_result(self) -> GradientCheck:
        numerical = np.array([slope.value for slope in self.slopes])
        bounds = np.array([s.uncertainty if s.is_smooth else np.inf for s in self.slopes])
        statuses = np.array([self.classify_coordinate(i) for i in range(self.w.size)])
        magnitudes = np.fmax(np.fmax(abs(self.analytic), abs(numerical)), bounds / self.tolerance)
        errors = abs(self.analytic - numerical) / (magnitudes + np.finfo(float).tiny)
        errors[np.isnan(errors)] = np.inf
        # One wrong coordinate decides the result, whatever the others are.
        is_wrong, is_unverified = statuses == "wrong", statuses != "passed"
        deciding = is_wrong if is_wrong.any() else is_unverified | (not is_unverified.any())
        index = int(np.where(deciding, errors, -1).argmax())
        status = str(statuses[index])
        return GradientCheck(
            status == "passed",
            float(errors[index]),
            tuple(map(int, np.unravel_index(index, self.w.shape))),
            self.analytic.reshape(self.w.shape),
            numerical.reshape(self.w.shape),
            errors.reshape(self.w.shape),
            bounds.reshape(self.w.shape),
            reason=None if status in ("passed", "wrong") else status,
        )

    def classify_coordinate(self, index: int) -> str:
        """Return "passed", "wrong", or a key of `REASONS`."""
        slope = self.slopes[index]
        if not slope.is_smooth:
            return "kink" if math.isfinite(slope.change) else "non-finite"
        is_matching = self.is_within_bound(index, slope)
        if self.noise.fine_level is not None:
            fine_slope = self.measure_slope(index, self.noise.fine_level)
            if fine_slope.is_smooth and is_matching != self.is_within_bound(index, fine_slope):
                return "step-dependent"
        if not is_matching:
            return self.classify_mismatch(index)
        if not self.is_resolved(index):
            return self.explain_uncertainty(index)
        return "step-dependent" if slope.is_flat and self.has_coarse_slope(index) else "passed"

    def is_within_bound(self, index: int, slope: Slope) -> bool:
        allowed = max(self.tolerance * abs(slope.value), slope.uncertainty)
        return bool(abs(self.analytic[index] - slope.value) <= allowed)

    def is_resolved(self, index: int) -> bool:
        """Whether the bound is tight enough for agreement to verify the entry."""
        slope, position = self.slopes[index], abs(self.point[index])
        allowed = self.tolerance * self.magnitudes[index]
        if slope.uncertainty <= allowed:
            return True
        is_negligible = slope.uncertainty <= self.tolerance * self.magnitudes.max()
        if not slope.is_flat:
            relaxed = max(_SMALL_ENTRY_FACTOR * allowed, _ABSOLUTE_FACTOR * self.tolerance)
            limit = min(relaxed, 0.2 * self.magnitudes[index])
            return bool(is_negligible and slope.uncertainty <= limit)
        # The loss ignores this coordinate, so the entry must be zero up to its own rounding.
        # Steps beyond the coordinate's scale say nothing about a bounded term.
        hidden_slope = slope.uncertainty * max(1, slope.step / max(1, position))
        analytic = abs(self.analytic[index])
        is_zero = analytic == 0 or (is_negligible and analytic <= self.gradient_rounding[index])
        return hidden_slope <= self.tolerance and bool(is_zero)

    def classify_mismatch(self, index: int) -> str:
        """Return "wrong", unless something other than a mistake can explain the mismatch."""
        slope, analytic, position = self.slopes[index], self.analytic[index], self.point[index]
        if not math.isfinite(analytic):
            return "wrong" if self.is_resolved(index) or slope.is_flat else "kink"
        gap = abs(analytic - slope.value)
        if gap <= 2 * slope.uncertainty:
            return self.explain_uncertainty(index)
        if gap <= 2 * slope.uncertainty + self.gradient_rounding[index]:
            return "precision"
        if self.noise.is_quantized and not self.analytic.any():
            return "step-dependent"  # Zero is the true gradient of a piecewise constant loss.
        if self.noise.is_constant and slope.is_flat:
            return "constant"
        if slope.change <= 100 * slope.noise:
            # A bounded term below the noise can have this slope over a short distance.
            distance = min(1e-3 * max(1, abs(position)), abs(position) or 1)
            if gap * distance <= 100 * slope.noise:
                return self.explain_uncertainty(index)
        # Low precision can hide a term from small steps, but not from two larger ones.
        central = compute_secants(self.make_section(index), position).mean(axis=1)
        is_near = abs(central - analytic) < min(gap, abs(analytic)) / 8
        return "step-dependent" if (is_near[1:] & is_near[:-1]).any() else "wrong"

    def has_coarse_slope(self, index: int) -> bool:
        """Whether two successive steps show one nonzero slope on both sides of a flat stencil."""
        secants = compute_secants(self.make_section(index), self.point[index])
        groups = np.hstack([secants[1:], secants[:-1]])
        return bool((np.ptp(groups, axis=1) < abs(groups.mean(axis=1)) / 2).any())

    def explain_uncertainty(self, index: int) -> str:
        """The key of `REASONS` that accounts for a wide bound."""
        slope, section = self.slopes[index], self.make_section(index)
        # The jump between the one-sided slopes shrinks with the step, unless there is a kink.
        steps = 1e3 * slope.step, 1e4 * slope.step
        near, far = (abs(section(step) + section(-step)) / step for step in steps)
        is_local = slope.step < 1e-7 * max(1, abs(self.point[index]))
        if is_local and near > slope.uncertainty / 50 and near / 3 < far < 3 * near:
            return "kink"
        if not math.isfinite(section(3 * slope.step) + section(-3 * slope.step)):
            return "non-finite"
        return "precision" if self.noise.level > 1e3 * EPSILON * abs(self.value) else "rounding"
