"""The scale, limits and ticks of one axis of an explorer's panel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...validation import Array

#: (low, high)
Limits = tuple[float, float] | Array
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass
class Axis:
    label: str
    log: bool
    fixed_limits: Limits | None
    fitted_limits: Limits = (0, 1)

    @property
    def limits(self) -> Array:
        return np.asarray(self.fitted_limits if self.fixed_limits is None else self.fixed_limits)

    def normalize_values(self, values: ArrayLike) -> Array:
        """Map `values` to 0 at the lower limit and 1 at the upper limit."""
        values, limits = np.asarray(values), self.limits
        with np.errstate(all="ignore"):
            if self.log:  # Zero maps to a finite value far below the axis.
                values, limits = (np.log10(np.maximum(x, 1e-300)) for x in (values, limits))
            return (values - limits[0]) / (limits[1] - limits[0])

    def fit_limits(self, values: Array, max_decades: float = np.inf) -> None:
        """Enclose `values` with a margin. A log axis spans at most `max_decades` of them."""
        values = values[np.isfinite(values) & ((values > 0) | (not self.log))]
        values = np.log10(values) if self.log else values
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        low = max(low, high - max_decades) if self.log else low
        margin = 0.04 * (high - low) or 0.5
        limits = np.array([low - margin, high + margin])
        self.fitted_limits = 10**limits if self.log else limits

    def compute_ticks(self) -> list[tuple[float, str]]:
        """The normalized positions and the labels of round values within the limits."""
        low, high = sorted(self.limits)
        if not -np.inf < low < high < np.inf or (self.log and low <= 0):
            raise ValueError(
                f"limits must be finite, distinct and fit the scale; got {self.limits}"
            )
        if self.log and high > 100 * low:
            first, last = np.log10(low), np.log10(high)
            exponents = _compute_multiples(first, max(last, first + 6), [1, 2, 3, 4, 5, 6, 8, 10])
            values = 10.0**exponents
            labels = ["10" + str(round(n)).translate(_SUPERSCRIPTS) for n in exponents]
        else:
            values = _compute_multiples(low, high, [1, 2, 5, 10])
            if self.log and high > 5 * low:
                decades = np.arange(np.floor(np.log10(low)), np.log10(high))
                values = np.outer(10**decades, [1, 3] if high > 20 * low else [1, 2, 5]).ravel()
            labels = [f"{x + 0.0:.6g}".replace("-", "−") for x in values]
        positions = self.normalize_values(values).tolist()
        return [(x, label) for x, label in zip(positions, labels) if -1e-9 <= x <= 1 + 1e-9]


def _compute_multiples(low: float, high: float, mantissas: list[int]) -> Array:
    """Multiples of the smallest step, mantissa times a power of 10, for at most 6 intervals."""
    min_step = (high - low) / 6
    steps = 10 ** np.floor(np.log10(min_step * (1 + 1e-9))) * np.array(mantissas)
    step = steps[steps >= min_step * (1 - 1e-9)][0]
    return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)
