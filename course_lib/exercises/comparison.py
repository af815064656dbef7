"""Finding the first observation in which an answer differs from the solution."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..validation import Array
from .cases import Case, ObservationName, Observations, Unjudged
from .messages import Message, make_message
from .rendering import format_value


def values_match(actual: Any, expected: Any, rtol: float = 1e-7, atol: float = 1e-11) -> bool:
    """Compare shapes and values. Lists, tuples and arrays are alike, and NaN equals NaN."""
    if type(actual) is type(expected) is float and math.isfinite(expected):  # The commonest case.
        return abs(actual - expected) <= atol + rtol * abs(expected)
    try:
        a, b = np.asarray(actual), np.asarray(expected)
    except ValueError:  # ragged
        parts = [x if isinstance(x, list | tuple) else [] for x in (actual, expected)]
        return len(parts[0]) == len(parts[1]) and all(map(values_match, *parts))
    if a.shape != b.shape:
        return False
    if a.dtype.kind not in "biufc" or b.dtype.kind not in "biufc":
        return repr(a.tolist()) == repr(b.tolist())
    a, b = a + 0.0, b + 0.0
    is_close = np.isfinite(b) & (abs(a - b) <= atol + rtol * abs(b))
    return bool((is_close | (a == b) | ((a != a) & (b != b))).all())


@dataclass(frozen=True)
class Difference:
    """The observation `name` of `case`, with all the observations of both functions."""

    case: Case
    name: ObservationName
    actual: Observations
    expected: Observations

    @property
    def has_wrong_shape(self) -> bool:
        a, b = self._get_arrays(self.name)
        return a is not None and b is not None and a.shape != b.shape

    @property
    def is_not_finite(self) -> bool:
        a, b = self._get_arrays(self.name)
        return a is not None and b is not None and np.isfinite(b).all() > np.isfinite(a).all()

    def find_origin(self) -> "Difference":
        """Return the first difference in the same case, even if it is not judged."""
        origin = find_difference([self.case], [self.actual], [self.expected], include_unjudged=True)
        return self if origin is None else origin

    def describe(self, is_neutral: bool = False) -> Message:
        """Return the counter-example. If `is_neutral`, it calls neither side correct."""
        name: Any = self.name
        actual, expected = self.actual.get(name, ()), self.expected[name]
        a, b = self._get_arrays(name)
        id = "answer_differs" if isinstance(expected, bool | np.bool_) else "value_differs"
        if self.has_wrong_shape:
            id, texts = "shape_differs", [str(np.shape(actual)), str(np.shape(expected))]
        else:
            if a is not None and b is not None and (b.size > 8 or b.ndim > 1):
                is_close = np.isclose(a, b, self.case.rtol, self.case.atol, equal_nan=True)
                index = np.unravel_index(is_close.argmin(), b.shape)
                name = make_message("at_index", name=name, index=format_value(index))
                actual, expected = a[index], b[index]
            id, texts = f"{id}_neutral" if is_neutral else id, _format_distinctly(actual, expected)
        return make_message(
            id, given=self.case.given, name=name, actual=texts[0], expected=texts[1]
        )

    def extract_curves(self) -> tuple[Array, Array] | None:
        """Return (expected, actual) if the observation is a series or one step of a series."""
        series = _get_series_key(self.name)
        pairs = [self._get_arrays(x) for x in self.expected if _get_series_key(x) == series]
        if any(a is None or b is None or a.shape != b.shape for a, b in pairs):
            return None
        if len({b.shape for _, b in pairs}) > 1:
            return None
        a, b = (np.squeeze(side) for side in zip(*pairs))
        if b.ndim == 0 or len(b) < 3 or not np.isfinite([a, b]).all():
            return None
        a, b = a.reshape(len(a), -1), b.reshape(len(b), -1)
        column = abs(a - b).max(axis=0).argmax()
        return b[:, column], a[:, column]

    def _get_arrays(self, name: ObservationName) -> tuple[Any, Any]:
        return _to_float_array(self.actual.get(name)), _to_float_array(self.expected[name])


def find_difference(
    cases: Sequence[Case], actual: Sequence[Observations], expected: Sequence[Observations],
    include_unjudged: bool = False,
) -> Difference | None:  # fmt: skip
    """Return the first observation that differs, among the cases that `actual` covers."""
    for case, actual_values, expected_values in zip(cases, actual, expected):
        for name, value in expected_values.items():
            is_compared = include_unjudged or not isinstance(name, Unjudged)
            if is_compared and not values_match(
                actual_values.get(name), value, case.rtol, case.atol
            ):
                return Difference(case, name, actual_values, expected_values)
    return None


def _format_distinctly(*values: Any) -> list[str]:
    """Format two values with the fewest digits, from 4, at which they differ."""
    candidates = ([format_value(x, digits) for x in values] for digits in range(4, 16))
    return next((x for x in candidates if x[0] != x[1]), [format_value(x) for x in values])


def _to_float_array(value: Any) -> Array | None:
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        return None
    return array.astype(float) if array.dtype.kind in "iuf" else None


def _get_series_key(name: ObservationName) -> object:
    """Observations form a series if their names differ only in integers."""
    if isinstance(name, Unjudged):
        return None
    if isinstance(name, str):
        return re.sub(r"\d+", "", name)
    return replace(name, parameters=tuple(x for x in name.parameters if not isinstance(x[1], int)))
