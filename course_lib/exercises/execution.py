"""Calling a learner's function while recording its side effects."""

import copy
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

import numpy as np

from ..search import Search
from .cases import Function
from .comparison import values_match
from .messages import Prose, make_message
from .rendering import format_value

#: How many calls of each case are repeated to detect hidden state.
_REPEATED_CALL_COUNT = 4
MAX_OUTPUT_CHARACTERS = 10_000


class _BoundedOutput(io.StringIO):
    """Keeps the first MAX_OUTPUT_CHARACTERS, so that an endless loop cannot fill the memory."""

    def write(self, text: str) -> int:
        if (remaining := MAX_OUTPUT_CHARACTERS - self.tell()) > 0:
            super().write(text[:remaining])
        return len(text)


@contextmanager
def suppress_output() -> Iterator[io.StringIO]:
    """Capture standard output, and ignore warnings, which a report explains better."""
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        redirect_stdout(_BoundedOutput()) as output,
    ):
        yield output


class ReturnValueError(Exception):
    """An answer returned something that cannot be judged. `actual` describes it, unless None."""

    def __init__(self, actual: Prose | None, mistake: str = "wrong_returns") -> None:
        self.actual, self.mistake = actual, "returns_none" if actual is None else mistake


class CallRecorder:
    """Wraps `function`, which should return a tuple of `count` values, or one value if that is 0.

    Attributes
    ----------
    mutated_arguments
        The index or keyword of each argument that a call changed in place.
    last_result
        What the latest call returned.
    """

    def __init__(self, function: Function, count: int) -> None:
        self.__wrapped__ = self.function = function
        self.count = count
        self.mutated_arguments: list[int | str] = []
        self.last_result: Any = None
        self._calls: list[tuple[Any, Any, Any]] = []
        # For each function that it returned, such as a schedule: its first arguments and result.
        self._inner_calls: dict[Function, tuple[Any, Any]] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        old_args, old_kwargs = _copy_data((args, kwargs), {})
        self.last_result = result = self.function(*args, **kwargs)
        if len(self._calls) < _REPEATED_CALL_COUNT:
            self._calls.append((old_args, old_kwargs, _copy_data(result, {})))
        for key, old in [*enumerate(old_args), *old_kwargs.items()]:
            new = args[key] if isinstance(key, int) else kwargs[key]
            if isinstance(old, np.ndarray | list) and not values_match(new, old, 0, 0):
                self.mutated_arguments.append(key)
        if result is None or result is ...:
            raise ReturnValueError(None)
        if self.count:
            return self._unpack_result(result)
        return partial(self._call_inner, result) if callable(result) else result

    def repeat_calls(self) -> bool:
        """Repeat the first recorded calls in reverse order, and return whether all agree."""
        calls, self._calls = self._calls, []
        return all(
            _results_match(self.function(*args, **kwargs), result)
            for args, kwargs, result in reversed(calls)
        )

    def repeat_inner_calls(self) -> bool:
        """Return whether each returned function still gives its first result."""
        try:
            return all(_results_match(f(*args), x) for f, (args, x) in self._inner_calls.items())
        except Exception:
            return False

    def _unpack_result(self, result: Any) -> tuple[Any, ...]:
        is_sequence = isinstance(result, tuple | list | Search) or np.shape(result) == (self.count,)
        values = tuple(result) if is_sequence else (result,)
        if len(values) != self.count:
            actual = make_message("value_count", count=len(values), values=format_value(result))
            raise ReturnValueError(actual)
        return values

    def _call_inner(self, function: Function, *args: Any) -> Any:
        result = function(*args)
        self._inner_calls.setdefault(function, (args, result))
        return result


def _results_match(a: Any, b: Any) -> bool:
    if isinstance(a, tuple | list | Search) and isinstance(b, tuple | list | Search):
        return len(list(a)) == len(list(b)) and all(map(_results_match, a, b))
    return not isinstance(a, np.ndarray | np.generic | int | float) or values_match(a, b)


def _copy_data(value: Any, memo: dict[int, Any]) -> Any:
    """Copy the arrays, generators and containers in `value`, preserving aliasing."""
    if isinstance(value, np.ndarray | np.random.Generator):
        return copy.deepcopy(value, memo)
    if isinstance(value, dict):
        return {key: _copy_data(item, memo) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_copy_data(item, memo) for item in value)
    return value
