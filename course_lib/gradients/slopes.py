"""One partial derivative with a bound on its error, from a step that is chosen adaptively.

A stencil has seven points, of half-width `step`. It is smooth if a quartic fits its values to
within the noise of the loss. Truncation error and kinks are then no larger than the noise, so
the error of the slope is bounded by a multiple of noise / step. The step shrinks until a stencil
is smooth, and then grows while that holds and the bound is still too wide.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..validation import Array
from .noise import EPSILON

#: The ratio of successive steps. It is irrational, so no period of the loss divides all of them.
_RATIO = 1 + math.sqrt(2)
_NODES = np.array([-1, -1 / _RATIO, -1 / _RATIO**2, 0, 1 / _RATIO**2, 1 / _RATIO, 1])
#: Row k holds the weights on the values that give coefficient k of the interpolating polynomial.
_COEFFICIENT_WEIGHTS = np.linalg.inv(np.vander(_NODES, increasing=True))
#: An orthonormal basis of the two components of the values that no quartic can fit.
_RESIDUAL_BASIS = np.linalg.svd(np.vander(_NODES, 5))[0][:, 5:].T
#: The most times that the step shrinks or grows: a factor of 1e30.
_MAX_LEVELS = 80
#: The largest step, relative to max(1, |w_i|).
_MAX_RELATIVE_STEP = 1e3

#: The change in the loss as a function of the offset along one axis.
Section = Callable[[float], float]


@dataclass(frozen=True)
class Slope:
    """The fit of one stencil. The derivative is `value`, to within `uncertainty` if `is_smooth`.

    `changes` holds the change in the loss at each point, and `noise` is the noise of each.
    """

    value: float
    uncertainty: float
    step: float
    noise: float
    changes: Array
    is_smooth: bool

    @property
    def change(self) -> float:
        """The largest change in the loss over the stencil."""
        return float(abs(self.changes).max())

    @property
    def is_flat(self) -> bool:
        """Whether the loss is constant over the stencil, apart from noise."""
        return self.change <= 8 * self.noise

    def estimate_magnitude(self, distance: float) -> float:
        """The magnitude that the derivative reaches within `distance` of the point."""
        weights, powers = _COEFFICIENT_WEIGHTS[2:5], np.arange(2, 5)
        significant = abs(weights @ self.changes) - 4 * self.noise * abs(weights).sum(axis=1)
        terms = powers * significant.clip(0) * min(1, distance / self.step) ** (powers - 1)
        return abs(self.value) + float(terms.sum()) / self.step


def estimate_slope(
    section: Section, position: float, noise: float, expected: float, tolerance: float
) -> Slope:
    """The slope of `section` at 0, to a relative `tolerance` if the `noise` permits.

    `position` is the coordinate's value. The `expected` slope only selects the first step.
    """
    scale = max(1, abs(position))
    sufficient_step = 200 * noise / tolerance / abs(expected) if expected else math.inf
    first_step = min(max(sufficient_step, 1e-5 * abs(position) or 1e-8), 1e-3 * scale) / 1.0123

    @cache
    def sample_pair(level: int) -> tuple[float, float]:
        step = first_step * _RATIO**level
        return section(-step), section(step)

    def fit_level(level: int) -> Slope:
        behind, ahead = zip(*(sample_pair(level - k) for k in range(3)))
        changes = np.array([*behind, 0, *reversed(ahead)])
        return _fit_stencil(changes, first_step * _RATIO**level, position, noise)

    def is_precise(slope: Slope) -> bool:
        return slope.uncertainty <= tolerance * abs(slope.value) / 2

    level, best = 0, fit_level(0)
    min_step = max(100 * EPSILON * abs(position), 1e-290)
    # A smaller step also helps where the stencil's own values are what makes the noise large.
    while not best.is_smooth or (best.noise > 10 * noise and not is_precise(best)):
        if level == -_MAX_LEVELS or best.step < min_step:
            break
        level -= 1
        candidate = fit_level(level)
        if best.is_smooth and not candidate.uncertainty < 0.9 * best.uncertainty:
            break
        best = candidate
    while 0 <= level < _MAX_LEVELS and best.is_smooth and not is_precise(best):
        if best.step * _RATIO > _MAX_RELATIVE_STEP * scale:
            break
        level += 1
        candidate = fit_level(level)
        is_consistent = abs(candidate.value - best.value) <= best.uncertainty
        if not (candidate.is_smooth and is_consistent and candidate.noise < _RATIO * best.noise):
            break
        best = candidate
    return best


def _fit_stencil(changes: Array, step: float, position: float, base_noise: float) -> Slope:
    change = float(abs(changes).max())
    # Both the loss and the perturbed coordinate are rounded.
    noise = base_noise + EPSILON * change * (1 + abs(position) / step)
    residual = math.hypot(*(_RESIDUAL_BASIS @ changes))
    value = float(_COEFFICIENT_WEIGHTS[1] @ changes) / step
    # The weights amplify noise about 5-fold. A kink that leaves a residual r hides a jump in the
    # slope of about 15 r / step. Both factors include a margin for underestimated noise.
    uncertainty = (40 * noise + 20 * residual) / step
    is_smooth = math.isfinite(uncertainty) and residual <= 4 * noise
    return Slope(value, uncertainty, step, noise, changes, is_smooth)


def compute_secants(section: Section, position: float) -> Array:
    """Backward and forward slopes (columns) for steps from 1e-11 to 1 times max(1, |position|)."""
    steps = max(1, abs(position)) * np.geomspace(1.1e-11, 0.93, 24)
    return np.array([[-section(-step) / step, section(step) / step] for step in steps])
