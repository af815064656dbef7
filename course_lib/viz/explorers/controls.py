"""An explorer's controls, and values that depend on them."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Generic, TypeVar

import numpy as np

from ...training import Run, Sweep
from ...training.rules import format_suggestion

T = TypeVar("T")
U = TypeVar("U")
#: The maximum number of combinations of controls that one value may depend on.
MAX_FRAMES = 50_000


class Control:
    """A slider over numbers, or a row of buttons for up to five strings, booleans or dict keys.

    Parameters
    ----------
    values
        A list, or a dict whose keys label its values.
    label
        The text beside the control, instead of its name.
    start
        The initial value or key. A number selects the nearest value.
    play
        Add buttons that step through the values, which must be 0, 1, 2, ...

    Raises
    ------
    ValueError
        If `values` is empty or does not suit `play`, or `start` is not one of its keys.
    """

    def __init__(
        self, values: Iterable[Any], label: str = "", start: Any = None, play: bool = False
    ) -> None:
        keys = values.tolist() if isinstance(values, np.ndarray) else list(values)
        if not keys:
            raise ValueError("values must not be empty")
        if play and keys != list(range(len(keys))):
            raise ValueError("with play=True, values must be 0, 1, 2, ...")
        self.values = list(values.values()) if isinstance(values, Mapping) else keys
        self.label, self.play = label, play
        numeric = all(isinstance(x, int | float | np.number) and type(x) is not bool for x in keys)
        self.has_buttons = not numeric and len(keys) <= 5
        self.options = _format_options(keys)
        if start is None:
            self.start = len(keys) - 1 if play else len(keys) // 2 if numeric else 0
        else:
            self.start = int(abs(np.array(keys) - start).argmin()) if numeric else keys.index(start)


def _format_options(keys: list[object]) -> list[str]:
    """Format floats with three significant digits, or as many as make them distinct."""
    for digits in range(3, 13):
        options = [_format_option(key, digits) for key in keys]
        if len(set(options)) == len(keys):
            return options
    return [str(key) for key in keys]


def _format_option(key: object, digits: int) -> str:
    if isinstance(key, bool):
        return "on" if key else "off"
    if not isinstance(key, float):
        return str(key)
    # What matters in a decay rate such as 0.9999 is its distance from 1.
    value = 1 - float(f"{1 - key:.{digits - 1}g}") if 0.99 < key < 1 else float(f"{key:.{digits}g}")
    return f"{value:.12g}"


@dataclass(frozen=True)
class Frames(Generic[T]):
    """One value for each combination of indices of the controls in `control_names`."""

    control_names: tuple[str, ...]
    values: dict[tuple[int, ...], T]

    def get_value(self, indices: Mapping[str, int]) -> T:
        return self.values[tuple(indices[name] for name in self.control_names)]

    def map(self, function: Callable[[T], U]) -> "Frames[U]":
        return Frames(self.control_names, {key: function(x) for key, x in self.values.items()})


class Scope:
    """The variables that a function may take as parameters: controls, and defined values."""

    def __init__(self, controls: dict[str, Control]) -> None:
        self.controls = controls
        self.variables = {
            name: Frames((name,), {(i,): value for i, value in enumerate(control.values)})
            for name, control in controls.items()
        }

    def compute_frames(self, data: object) -> Frames[Any]:
        """Evaluate a function at every combination, split a sweep into runs, or wrap a constant."""
        if isinstance(data, Frames):
            return data
        if isinstance(data, Sweep):
            return self._split_sweep(data)
        if not callable(data):
            return Frames((), {(): data})
        parameters = inspect.signature(data).parameters.values()
        inputs = {p.name: self._get_variable(p.name) for p in parameters if p.default is p.empty}
        dependencies = {name for frames in inputs.values() for name in frames.control_names}
        names = tuple(name for name in self.controls if name in dependencies)
        sizes = [len(self.controls[name].values) for name in names]
        if math.prod(sizes) > MAX_FRAMES:
            raise ValueError(
                f"{' and '.join(names)} have {math.prod(sizes):,} combinations, and the limit is "
                f"{MAX_FRAMES:,}. Give the controls fewer values."
            )
        values = {}
        with np.errstate(all="ignore"):
            for key in product(*map(range, sizes)):
                indices = dict(zip(names, key))
                values[key] = data(**{name: x.get_value(indices) for name, x in inputs.items()})
        return Frames(names, values)

    def _get_variable(self, name: str) -> Frames[Any]:
        if name not in self.variables:
            suggestion = format_suggestion(name, self.variables)
            raise ValueError(f"{name!r} is not a control or a defined value.{suggestion}")
        return self.variables[name]

    def _split_sweep(self, sweep: Sweep) -> Frames[Run]:
        for name, axis in sweep.values.items():
            expected = self._get_variable(name).values.values()
            if len(axis) != len(expected) or not all(map(np.array_equal, axis, expected)):
                raise ValueError(f"the sweep and the control {name!r} have different values")
        runs = {
            i: Run(
                sweep.w[i], sweep.loss.item(i), sweep.diverged.item(i), sweep.losses[i],
                None if sweep.path is None else sweep.path[i], sweep.path_steps,
                {name: record[i] for name, record in sweep.records.items()}, sweep.record_steps,
            )
            for i in np.ndindex(np.shape(sweep.loss))
        }  # fmt: skip
        return Frames(tuple(sweep.axes), runs)
