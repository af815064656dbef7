"""Exercises whose answer is a value: a prediction, a diagnosis, or tuned hyperparameters."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from .exercise import Exercise
from .messages import Message, Prose, make_message
from .rendering import Status, format_value
from .results import Report


@dataclass(frozen=True)
class Guess:
    """A wrong `value` that a known line of reasoning gives, and `why` it does not hold."""

    id: str
    value: float
    why: Prose = ""
    convention: bool = False


@dataclass(kw_only=True, eq=False)
class Predict(Exercise):
    """A number to work out before running anything.

    Attributes
    ----------
    measure
        Runs the experiment, and returns the true value.
    formula
        The solution's expression. A test checks it against the measurement.
    tolerance
        Relative, and 0 for a count.
    """

    measure: Callable[[], Any]
    formula: str
    tolerance: float = 0.02
    mistakes: Sequence[Guess] = ()

    @property
    def code(self) -> str:
        return f"{self.variable} = {self.formula}"

    @cached_property
    def expected(self) -> float:
        """The measured value."""
        return float(self.measure())

    def prepare(self) -> None:
        self.expected  # noqa: B018

    def check(self, answer: Any) -> Report:
        if answer is ...:
            return self.report_not_attempted()
        if isinstance(answer, np.ndarray) and answer.size == 1:
            answer = answer.item()
        is_number = isinstance(answer, Real) and not isinstance(answer, bool)
        if not (is_number and abs(answer) < 1e308):  # float() of a larger integer overflows.
            message = make_message("not_a_number", actual=format_value(answer))
            if isinstance(answer, tuple | str):
                message = make_message("decimal_comma", problem=message)
            return self.make_report("failed", message, mistake="not_a_number")
        answer = float(answer)
        if self._is_close(answer, self.expected):
            message = make_message("computed_value", value=format_value(self.expected))
            return self.make_report("passed", message, self.takeaway)
        for guess in self.mistakes:
            if self._is_close(answer, guess.value):
                status: Status = "other convention" if guess.convention else "failed"
                return self.make_report(status, guess.why, mistake=guess.id)
        precision = "within_percent" if self.tolerance else "exactly"
        message = make_message(
            "too_high" if answer > self.expected else "too_low",
            actual=format_value(answer),
            precision=make_message(precision, percent=100 * self.tolerance),
        )
        advice = make_message("offer_hint", name=self.name) if self.hints else None
        return self.make_report("failed", message, advice)

    def _is_close(self, answer: float, value: float) -> bool:
        return abs(answer - value) <= max(self.tolerance, 1e-9) * abs(value)


@dataclass(frozen=True)
class Cause:
    """An offered cause: its accepted `names`, the first preferred, and its `signs`."""

    names: Sequence[Prose]
    signs: Prose


@dataclass(kw_only=True, eq=False)
class Diagnose(Exercise):
    """Match each run in a figure to its cause.

    Attributes
    ----------
    expected
        The id of each run's cause, by the run's letter.
    draw
        Makes the runs and shows the figure.
    causes
        The causes that are offered, by id.
    """

    expected: Mapping[str, str]
    draw: Callable[[], None] | None = None
    causes: Mapping[str, Cause] = field(default_factory=dict)

    @property
    def code(self) -> str:
        rows = [
            f'    "{run}": "{self.causes[id].names[0]}",\n' for run, id in self.expected.items()
        ]
        return f"{self.variable} = {{\n{''.join(rows)}}}"

    def check(self, answer: Any) -> Report:
        if _is_blank(answer):
            return self.report_not_attempted()
        if isinstance(answer, dict):
            answer = {str(run).strip().upper(): cause for run, cause in answer.items()}
        if problem := _validate_keys(answer, list(self.expected)):
            return self.make_report("failed", problem, mistake="wrong_form")
        ids = {_normalize(x): id for id, cause in self.causes.items() for x in [id, *cause.names]}
        for name in answer.values():
            if _normalize(name) not in ids:
                names = [str(cause.names[0]) for cause in self.causes.values()]
                problem = make_message(
                    "unknown_cause", actual=format_value(name), causes=str(names)
                )
                problem = _add_suggestion(problem, _normalize(name), names)
                return self.make_report("failed", problem, mistake="wrong_form")
        actual = {run: ids[_normalize(answer[run])] for run in self.expected}
        wrong_runs = [run for run in actual if actual[run] != self.expected[run]]
        if not wrong_runs:
            return self.make_report("passed", self.takeaway)
        id = actual[wrong_runs[0]]
        counts = {"correct_count": len(actual) - len(wrong_runs), "count": len(actual)}
        cause = self.causes[id]
        message = make_message("wrong_cause", run=wrong_runs[0], cause=cause.names[0], **counts)
        return self.make_report("failed", message, cause.signs, mistake=f"not_{id}")


@dataclass(frozen=True)
class Symptom:
    """A known way to miss a target: ``when(score, **settings)`` is true, as it is for `example`."""

    id: str
    when: Callable[..., Any]
    why: Prose = ""
    example: Mapping[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True, eq=False)
class Tune(Exercise):
    """Find hyperparameters whose `score` is at most `target`.

    Attributes
    ----------
    score
        Runs the fixed budget with the learner's hyperparameters. It is inf if the run diverges,
        and raises ValueError for values that the exercise does not allow.
    settings
        Hyperparameters that succeed, each as a Python expression.
    measured
        What the score is, such as "the loss after 100 steps".
    """

    score: Callable[..., Any]
    target: float
    settings: Mapping[str, str]
    measured: Prose = ""
    mistakes: Sequence[Symptom] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.measured, str):  # It starts a sentence.
            self.measured = self.measured[:1].upper() + self.measured[1:]

    @property
    def code(self) -> str:
        pairs = ", ".join(f'"{key}": {value}' for key, value in self.settings.items())
        return f"{self.variable} = {{{pairs}}}"

    def check(self, answer: Any) -> Report:
        if _is_blank(answer):
            return self.report_not_attempted()
        if problem := _validate_keys(answer, list(self.settings)):
            return self.make_report("failed", problem, mistake="wrong_form")
        for key, value in answer.items():
            if value is None or isinstance(value, list | tuple) or np.ndim(value):
                problem = make_message("not_a_scalar", key=key, actual=format_value(value))
                return self.make_report("failed", problem, mistake="wrong_form")
        try:
            score = float(self.score(**answer))
        except Exception as error:  # A hyperparameter may be the learner's own schedule.
            problem = make_message("cannot_run", error=str(error))
            return self.make_report("failed", problem, mistake="exception")
        details = {
            "measured": self.measured,
            "score": format_value(score, 3),
            "target": self.target,
        }
        outcome = make_message("score" if math.isfinite(score) else "diverged", **details)
        if score <= self.target:
            return self.make_report("passed", outcome, self.takeaway)
        # Symptoms are stated in terms of numbers, so a schedule is judged by its first value.
        numbers = {key: value(0) if callable(value) else value for key, value in answer.items()}
        for symptom in self.mistakes:
            if symptom.when(score, **numbers):
                return self.make_report("failed", outcome, symptom.why, mistake=symptom.id)
        return self.make_report("failed", outcome, Message("vary_one_setting"))


def _is_blank(answer: Any) -> bool:
    values = answer.values() if isinstance(answer, dict) else [answer]
    return len(values) > 0 and all(value is ... for value in values)


def _validate_keys(answer: Any, keys: list[str]) -> Message | None:
    """Return why `answer` is not a filled-in dict with exactly `keys`, or None if it is one."""
    if not isinstance(answer, dict):
        return make_message("not_a_dict", keys=str(keys), actual=format_value(answer))
    for key in answer:
        if key not in keys:
            problem = make_message("unknown_key", key=repr(key), keys=str(keys))
            return _add_suggestion(problem, str(key), keys)
    missing = [key for key in keys if answer.get(key, ...) is ...]
    return make_message("missing_keys", keys=", ".join(missing)) if missing else None


def _add_suggestion(problem: Message, name: str, candidates: Iterable[str]) -> Message:
    for match in get_close_matches(name, candidates, n=1):
        return make_message("suggestion", problem=problem, suggestion=repr(match))
    return problem


def _normalize(name: object) -> str:
    return " ".join(str(name).casefold().replace("_", " ").split())
