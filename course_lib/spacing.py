"""Evenly spaced values that equal the literals one would type, such as 0.3 and 32."""

import math
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from itertools import accumulate, repeat
from operator import mul

import numpy as np

from .validation import Array


def make_linear_grid(low: float, high: float, count: int) -> Array:
    """As ``np.linspace``, but correctly rounded if both bounds are round numbers.

    >>> make_linear_grid(0.1, 0.4, 4).tolist()
    [0.1, 0.2, 0.3, 0.4]
    """
    if count == 1 or not (_is_round(low) and _is_round(high)):
        return np.linspace(low, high, count)
    first, last = Fraction(_as_decimal(low)), Fraction(_as_decimal(high))
    step = (last - first) / (count - 1)
    denominator = math.lcm(first.denominator, step.denominator)
    # One division of exact integers rounds correctly. Beyond 2**53, only Python's are exact.
    fits_float = denominator * max(Fraction(1), abs(first), abs(last)) < 2**52
    indices = np.arange(count, dtype=np.int64 if fits_float else object)
    numerators = int(first * denominator) + int(step * denominator) * indices
    return (numerators / denominator).astype(float)


def make_log_grid(low: float, high: float, count: int) -> Array:
    """As ``np.geomspace`` for positive bounds, but correctly rounded.

    >>> make_log_grid(8, 128, 5).tolist()
    [8.0, 16.0, 32.0, 64.0, 128.0]
    """
    with localcontext(Context(prec=60)):
        first, last = _as_decimal(low), _as_decimal(high)
        ratio = (last / first) ** (Decimal(1) / max(count - 1, 1))
        values = accumulate(repeat(ratio, count - 1), mul, initial=first)
        # Rounding to 50 digits first restores an exact value that lies midway between two floats.
        return np.fromiter(map(float, map(Context(prec=50).plus, values)), float, count)


def _as_decimal(value: float) -> Decimal:
    """The number that `value` stands for: 0.1 is one tenth, and 2**-40 is that power exactly."""
    return Decimal(float(value)) if _is_short_binary(value) else Decimal(repr(float(value)))


def _is_short_binary(value: float) -> bool:
    return math.frexp(value)[0] * 2**16 % 1 == 0


def _is_round(value: float) -> bool:
    return _is_short_binary(value) or float(f"{value:.12g}") == value
