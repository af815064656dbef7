"""The axes of a sweep, and the arguments of each cell, which is an index into its flat result."""

import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from ..validation import Array, as_count
from .rules import Rule, check_hyper

_RUN_DEFAULTS = {"start": None, "seed": 0, "batch_size": None}


class Axes:
    """The `fixed` arguments, and the `labels` and `values` of the swept ones."""

    def __init__(self, settings: dict[str, Any], rule: Rule) -> None:
        self.fixed: dict[str, Any] = dict(_RUN_DEFAULTS)
        self.labels: dict[str, list[Any]] = {}
        self.values: dict[str, list[Any]] = {}
        for name, given in settings.items():
            if name == "seeds" and not _is_axis(given):
                given = range(as_count(given, "seeds"))
            if name == "seed" and _is_axis(given):
                raise TypeError("seed is one number. To sweep over several, write seeds=")
            if name in ("starts", "seeds"):
                name = name[:-1]
                if name in settings:
                    raise TypeError(f"give {name} or {name}s, not both")
            elif name == "start" or not _is_axis(given):
                self.fixed[name] = given
                continue
            if len(given) == 0:
                raise ValueError(f"there are no values of {name} to sweep")
            self.labels[name] = given.tolist() if hasattr(given, "tolist") else list(given)
            self.values[name] = [*given.values()] if isinstance(given, dict) else self.labels[name]
        self._validate_counts()
        self._hyper_names = [name for name in self.fixed | self.values if name not in _RUN_DEFAULTS]
        rule.check_names(self._hyper_names)
        for name in self._hyper_names:
            for value in self.get_values(name):
                if not callable(value):
                    check_hyper(name, value)
        # What the runs get: as `get_values`, but with each schedule checked for hidden state.
        self._arguments = {
            name: [_require_stateless(name, x) if callable(x) else x for x in self.get_values(name)]
            for name in [*self._hyper_names, "seed", "batch_size"]
        }
        self.shape = tuple(map(len, self.values.values()))
        self.run_count = math.prod(self.shape)
        #: The swept hyperparameters that can differ between the runs of one array.
        self.numeric_names = [
            n for n in self._hyper_names if n in self.values and self._is_true_of_all(n, _is_number)
        ]

    def get_values(self, name: str) -> list[Any]:
        return self.values[name] if name in self.values else [self.fixed[name]]

    def can_batch(self) -> bool:
        """A per-coordinate hyperparameter would be broadcast along the runs instead."""
        return all(
            self._is_true_of_all(name, lambda value: np.ndim(value) == 0)
            for name in self._hyper_names
        )

    def check_schedules(self, steps: int) -> None:
        """Raise ValueError if a schedule now returns another value for a step below `steps`."""
        for schedule in filter(callable, chain.from_iterable(self._arguments.values())):
            for step in range(steps):
                schedule(step)

    def iterate_groups(self) -> Iterator[Array]:
        """The cells that differ only in numbers, the start and the seed, with a row per seed."""
        for cells in self._partition_cells([*self.numeric_names, "start", "seed"]):
            order = np.argsort(self.get_indices("seed", cells), kind="stable")
            yield cells[order].reshape(len(self.get_values("seed")), -1)

    def iterate_variants(self) -> Iterator[Array]:
        """The cells that share their non-numeric hyperparameters, which can select other code."""
        return self._partition_cells([*self.numeric_names, *_RUN_DEFAULTS])

    def _partition_cells(self, varying: list[str]) -> Iterator[Array]:
        shared = [i for i, name in enumerate(self.values) if name not in varying]
        cells = np.arange(self.run_count).reshape(self.shape)
        cells = np.moveaxis(cells, shared, range(len(shared)))
        return iter(cells.reshape(math.prod(cells.shape[: len(shared)]), -1))

    def get_indices(self, name: str, cells: Array) -> Array:
        """Where along the axis `name` each cell lies."""
        if name not in self.values:
            return np.zeros_like(cells)
        return np.unravel_index(cells, self.shape)[list(self.values).index(name)]

    def get_settings(self, cells: Array, vectorized: bool) -> dict[str, Any]:
        """The seed, batch size and hyperparameters of some cells of one group."""
        settings = {}
        for name, values in self._arguments.items():
            indices = self.get_indices(name, cells)
            has_many_seeds = name == "seed" and indices.min() < indices.max()
            is_stacked = has_many_seeds or (vectorized and name in self.numeric_names)
            settings[name] = _stack_values(values, indices) if is_stacked else values[indices[0]]
        return settings

    def _validate_counts(self) -> None:
        for name, minimum in ("seed", 0), ("batch_size", 1):
            counts = [
                None if x is None and name == "batch_size" else as_count(x, name, minimum)
                for x in self.get_values(name)
            ]
            if name in self.values:
                self.values[name] = counts
            else:
                self.fixed[name] = counts[0]
        if len(set(seeds := self.get_values("seed"))) < len(seeds):
            raise ValueError(f"seeds must be distinct, not {seeds}")

    def _is_true_of_all(self, name: str, predicate: Callable[[Any], bool]) -> bool:
        return all(predicate(x(0) if callable(x) else x) for x in self._arguments[name])


def _require_stateless(name: str, schedule: Callable[[int], Any]) -> Callable[[int], Any]:
    """`schedule`, raising ValueError if it returns two different values for one step."""
    first_values: dict[int, Any] = {}

    def evaluate(step: int) -> Any:
        value = schedule(step)
        first = first_values.setdefault(step, value)
        is_same = first is value or (type(first) is type(value) is float and first == value)
        if not (is_same or np.array_equal(first, value) or str(first) == str(value) == "nan"):
            raise ValueError(
                f"the schedule of {name} is stateful: for step {step} it returned {first} and "
                f"then {value}. The runs of a sweep share it, so it must depend on the step alone."
            )
        return value

    return evaluate


def _stack_values(values: list[Any], indices: Array) -> Array | Callable[[int], Array]:
    """The value at each of `indices`, as an array or as a schedule of arrays."""
    used, indices = np.unique(indices, return_inverse=True)
    values = [values[i] for i in used]
    if any(map(callable, values)):
        return lambda t: np.array([x(t) if callable(x) else x for x in values])[indices]
    return np.array(values)[indices]


def _is_axis(value: object) -> bool:
    return isinstance(value, list | tuple | range | dict) or getattr(value, "ndim", 0) > 0


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)
