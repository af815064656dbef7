"""Measuring the rounding noise of a function from high-order differences of its values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..validation import Array

EPSILON = float(np.finfo(float).eps)
#: The relative spacing of the probe. It exceeds float32's resolution of 1.2e-7, so that a
#: conversion to float32 inside the function shows as noise.
PROBE_SPACING = 3e-7
#: A relative spacing that only float64 arithmetic resolves.
FINE_SPACING = 1e-13
#: Differences of this order remove the smooth part of the function from the probe.
_ORDER = 8
_POINTS_PER_SIDE = 28
#: The median magnitude of those differences for independent noise of standard deviation 1.
_UNIT_MEDIAN = 0.6745 * math.sqrt(math.comb(2 * _ORDER, _ORDER))


@dataclass(frozen=True)
class LossNoise:
    """The standard deviation of the error in one evaluation of the loss.

    Attributes
    ----------
    level
        The noise at PROBE_SPACING, or at the first wider spacing at which the loss changes.
    fine_level
        The noise at FINE_SPACING if that is far below `level`, else None. The loss then mixes
        precisions, or has real structure that is narrower than PROBE_SPACING.
    is_quantized
        Whether the loss is piecewise constant at PROBE_SPACING, but not at a wider spacing.
    is_constant
        Whether the loss is piecewise constant at every spacing, so its noise was not measured.
    """

    level: float
    fine_level: float | None = None
    is_quantized: bool = False
    is_constant: bool = False


def measure_loss_noise(loss: Callable[[Array], float], w: Array, value: float) -> LossNoise:
    """The noise of `loss` near the flat `w`, where it equals `value`."""
    floor = EPSILON * abs(value) / 2
    spacing = _scale_spacing(w, PROBE_SPACING)
    values = _sample_line(loss, w, spacing)
    if _is_changing(values):
        level = max(floor, float(_estimate_noise(values)))
        fine_values = _sample_line(loss, w, _scale_spacing(w, FINE_SPACING))
        fine_level = max(floor, float(_estimate_noise(fine_values)))
        has_two_levels = level > 100 * fine_level and _is_changing(fine_values)
        return LossNoise(level, fine_level if has_two_levels else None)
    for exponent in range(-12, 0):
        wider = np.maximum(spacing, 10.0**exponent * np.maximum(1, abs(w)))
        if (wider > spacing).any() and _is_changing(values := _sample_line(loss, w, wider)):
            level, jumps = max(floor, float(_estimate_noise(values))), abs(np.diff(values))
            quantum = float(jumps[jumps > 0].min())
            # A staircase that is sampled once per stair looks like a line without noise.
            if exponent > -12 and level < quantum / 100:
                level = quantum / math.sqrt(12)
            return LossNoise(level, is_quantized=True)
    return LossNoise(floor, is_constant=True)


def measure_gradient_noise(grad: Callable[[Array], Array], w: Array) -> Array:
    """The noise of each entry of `grad` near the flat `w`."""
    return _estimate_noise(_sample_line(grad, w, _scale_spacing(w, PROBE_SPACING)))


def infer_epsilon(values: Any) -> float:
    """The machine epsilon of the type in which `values` appear to have been computed.

    That is their dtype's. float32 values that were converted to float64 are recognized by
    fitting float32 exactly while using most of its 24 significant bits.
    """
    values = np.asarray(values)
    if values.dtype in (np.float16, np.float32):
        return float(np.finfo(values.dtype).eps)
    mantissas = np.frexp(values[np.isfinite(values)].astype(float))[0]
    is_float32 = not (mantissas * 2**24 % 1).any() and (mantissas * 2**16 % 1).any()
    return float(np.finfo(np.float32).eps) if is_float32 else EPSILON


def _scale_spacing(w: Array, relative_spacing: float) -> Array:
    return relative_spacing * np.where(w == 0, 1, abs(w))


def _sample_line(function: Callable[[Array], Any], w: Array, spacing: Array) -> Array:
    """Values at equally spaced points, with one row for each side of `w`.

    Neither row contains `w`, so a kink at `w` does not count as noise.
    """
    rng = np.random.default_rng(0)
    step = spacing * rng.uniform(0.7, 1.3, w.shape) * rng.choice([-1, 1], w.shape)
    offsets = range(1, _POINTS_PER_SIDE + 1)
    return np.array([[function(w + side * k * step) for k in offsets] for side in (-1, 1)])


def _is_changing(values: Array) -> bool:
    """Whether most neighbouring values differ, on each side where the values are finite."""
    finite_sides = values[np.isfinite(values).all(axis=1)]
    return len(finite_sides) > 0 and bool(((np.diff(finite_sides) != 0).mean(axis=1) > 0.5).all())


def _estimate_noise(values: Array) -> Array:
    """The larger of the two sides' estimates. A median ignores a kink between two samples."""
    medians = np.median(abs(np.diff(values, _ORDER, axis=1)), axis=1)
    return np.where(np.isfinite(medians), medians, 0).max(axis=0) / _UNIT_MEDIAN
