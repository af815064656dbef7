"""The hyperparameters of one run: constants, and schedules that are evaluated at each step."""

from typing import Any

import numpy as np

from .rules import DECAY_RATE_NAMES, NONNEGATIVE_NAMES, check_hyper


class Hyperparameters:
    """Validated `constants` and `schedules`, each by name."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.given = given
        self.schedules = {name: x for name, x in given.items() if callable(x)}
        self.constants = {name: _validate(name, x) for name, x in given.items() if not callable(x)}

    def evaluate(self, step: int) -> dict[str, Any]:
        """The value of every hyperparameter at `step`. Calls each schedule once."""
        if not self.schedules:
            return self.constants
        values, context = dict(self.constants), f" (from its schedule, at step {step})"
        for name, schedule in self.schedules.items():
            try:
                value = schedule(step)
            except Exception as error:
                error.add_note(f"Raised by the schedule of {name}, at step {step}.")
                raise
            values[name] = _validate(name, value, context)
        return values


def _validate(name: str, value: Any, context: str = "") -> Any:
    if (
        isinstance(value, (list, tuple, range, dict))
        and name in NONNEGATIVE_NAMES + DECAY_RATE_NAMES
    ):
        raise TypeError(f"{name} takes one value here. To try several, use cl.sweep.")
    check_hyper(name, value, context)
    # A Python float leaves float32 weights as float32, and a NumPy float64 would not.
    return value.item() if isinstance(value, np.generic) else value
