"""The history of a run: its losses, its path, and what ``record=`` specifies."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from ..problems.problem import Function
from ..validation import Array, as_count, as_floats, as_real_number
from .rules import Rule, State, format_suggestion

#: A path is thinned to about this many numbers: 16 MB.
MAX_PATH = 2_000_000
#: A path holds the weights of every recorded step, up to this many numbers: 200 MB.
MAX_RECORDED_PATH = 25_000_000
#: The most numbers that one result may hold: 2 GB.
MAX_RESULT = 250_000_000
#: Stop a run when abs(loss) >= OVERFLOW_THRESHOLD.
OVERFLOW_THRESHOLD = 1e100
_RESERVED_NAMES = {
    "steps", "start", "starts", "seed", "seeds", "batch_size", "record", "every", "paths",
}  # fmt: skip

#: A function of the weights, or the name of one of the rule's state variables.
Record = Function | str
#: The argument ``record=``: one `Record`, a sequence of them, or a dict of them by name.
Records = Record | Sequence[Record] | Mapping[str, Record] | None
#: The arrays of a result by field name, and by ("record", name) for each record.
Columns = dict[str | tuple[str, str], Array]


def check_size(value_count: float) -> None:
    """Raise ValueError if `value_count` exceeds MAX_RESULT."""
    if value_count > MAX_RESULT:
        raise ValueError(
            f"the result would hold {value_count:.3g} numbers, and the limit is {MAX_RESULT:.3g}. "
            "Use fewer runs or steps, leave out paths, or record less often with every=."
        )


@dataclass(frozen=True)
class Plan:
    """How long a run is, and what it keeps at which steps."""

    steps: int
    path_steps: Array
    record_steps: Array
    record: dict[str, Record]

    @classmethod
    def make(
        cls, rule: Rule, steps: int, size: int, record: Records, every: int, path: bool
    ) -> "Plan":
        steps, every = as_count(steps, "steps", minimum=0), as_count(every, "every")
        check_size(steps)
        if reserved := _RESERVED_NAMES & rule.hyper.keys():
            raise TypeError(
                f"{rule.name} must rename its hyperparameter {min(reserved)}, which `run` takes"
            )
        record = _name_records(record, rule)
        path_stride = 1 + steps * size // MAX_PATH
        if record and path_stride > 1:
            path_stride = every * (1 + steps // every * size // MAX_RECORDED_PATH)

        def select_steps(stride: int, is_enabled: bool) -> Array:
            return np.append(np.arange(0, steps, stride), steps) if is_enabled else np.arange(0)

        return cls(
            steps, select_steps(path_stride, path), select_steps(every, bool(record)), record
        )

    def count_numbers(self, size: int) -> int:
        """About how many numbers the result of one run of `size` weights holds."""
        recorded = sum(1 if callable(item) else size for item in self.record.values())
        return self.steps + size * (1 + len(self.path_steps)) + recorded * len(self.record_steps)


def _name_records(record: Records, rule: Rule) -> dict[str, Record]:
    if not isinstance(record, Mapping):
        listed = [record] if isinstance(record, str) or callable(record) else record or []
        record = {getattr(item, "__name__", str(item)).lstrip("_"): item for item in listed}
        if len(record) < len(listed):
            raise ValueError("two records have the same name. Give a dict, to name them.")
    for item in record.values():
        if not callable(item) and item not in rule.state:
            raise ValueError(
                f"cannot record {item!r}: give a function of w, or a state of {rule.name} "
                f"({', '.join(rule.state) or 'it names none'})."
                f"{format_suggestion(str(item), rule.state)}"
            )
    return dict(record)


class History:
    """The losses, path and records of one run, or of the runs that lie along the last axis."""

    def __init__(self, plan: Plan, rule: Rule, start: Array, run_shape: tuple[int, ...]) -> None:
        self.plan, self.rule, self.run_shape = plan, rule, run_shape
        self.run_count = math.prod(run_shape)
        #: How many steps have been appended.
        self.length = 0
        #: The first step at which each run's loss overflowed, or `steps + 1`.
        self.overflow_step = np.full(run_shape, plan.steps + 1)
        self.losses = np.empty((plan.steps + 1, *run_shape))
        self._path = np.empty((len(plan.path_steps), *start.shape), start.dtype)
        self._path_rows = dict(zip(plan.path_steps.tolist(), count()))
        self.record_steps = set(plan.record_steps.tolist())
        self._records: dict[str, list[Array]] = {name: [] for name in plan.record}
        self._state: State = ()
        #: The weights of the last step that was appended.
        self.w = start

    def append(self, step: int, w: Array, loss: Any, state: State) -> bool:
        """Store one step. Return False once every run's loss has overflowed."""
        if self.run_shape:
            self.losses[step] = loss = as_floats(loss, "the loss", copy=None)
            magnitude = np.maximum.reduce(abs(loss), axis=None)
        else:
            self.losses[step] = loss = loss if isinstance(loss, float) else as_real_number(loss)
            magnitude = abs(loss)
        self.length, self.w, self._state = step + 1, w, state
        if not magnitude < OVERFLOW_THRESHOLD:
            is_finite = abs(self.losses[step]) < OVERFLOW_THRESHOLD
            self.overflow_step[~is_finite & (self.overflow_step > step)] = step
            if (self.overflow_step <= step).all():
                return False
        if step in self._path_rows:
            self._path[self._path_rows[step]] = w
        return True

    def append_records(self, evaluate: Callable[[Function], Any]) -> None:
        """Store the records of the last step. `evaluate` calls a record function on its weights."""
        state = dict(zip(self.rule.state, self._state))
        for name, item in self.plan.record.items():
            if callable(item):
                value = evaluate(item)
            else:  # State that starts as None has no value yet.
                value = np.nan if state[item] is None else state[item]
            self._records[name].append(as_floats(value, f"the record {name!r}", dtype=float))

    def to_columns(self) -> Columns:
        """Return the final weights, the losses, the path and the records."""
        steps = np.arange(len(self.losses))
        return {
            "w": np.where(self.overflow_step > self.plan.steps, self.w, np.nan),
            "losses": self._mask_after_overflow(self.losses, steps, np.inf),
            "path": self._mask_after_overflow(self._path, self.plan.path_steps, np.nan),
            **self._stack_records(),
        }

    def _stack_records(self) -> Columns:
        """Each record with its steps on the first axis, and NaN for the steps never reached."""
        records: Columns = {}
        steps = self.plan.record_steps
        last_state = dict(zip(self.rule.state, self._state))
        for name, values in self._records.items():
            # State starts as one number, such as 0.0, and takes its shape at the first step.
            item = self.plan.record[name]
            last = () if callable(item) else np.shape(last_state[item])
            shape = np.broadcast_shapes(self.run_shape, last, *{value.shape for value in values})
            record = np.full((len(steps), *shape), np.nan)
            for row, value in enumerate(values):
                record[row] = value
            records["record", name] = self._mask_after_overflow(record, steps, np.nan)
        return records

    def _mask_after_overflow(self, array: Array, steps: Array, fill: float) -> Array:
        """Fill each run from the step at which it overflowed, as if it had been stopped there."""
        if len(steps) and self.overflow_step.min() <= steps[-1]:
            is_stopped = np.greater_equal.outer(steps, self.overflow_step)
            array.swapaxes(0, -1 - len(self.run_shape))[..., is_stopped] = fill
        return array
