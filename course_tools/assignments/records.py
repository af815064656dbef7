"""What a key records about each question, and the check that this version reproduces it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.exercises.cases import select_judged
from course_lib.exercises.exercise import execute
from course_lib.exercises.kinds import Implement, Predict, Tune

from .question import Question

#: The fraction of a question's points that each report status earns in a new key.
CREDIT_FRACTIONS = {"passed": 1.0, "other convention": 0.5}


class DriftError(Exception):
    """A question no longer equals its record. The message names the part that differs."""


@dataclass(frozen=True)
class Measurement:
    """A value that grading depends on, and how closely another machine must reproduce it."""

    description: str
    value: Any
    rtol: float = 1e-9
    atol: float = 0.0


def record_question(question: Question) -> dict[str, Any]:
    """The entry of `question` in a key of format 2."""
    exercise = question.exercise
    return {
        "name": exercise.name,
        "points": question.points,
        "prompt": question.text,
        "solution": exercise.code,
        "credit": {status: question.points * x for status, x in CREDIT_FRACTIONS.items()},
        "conventions": _list_accepted_conventions(exercise),
        "expected": [to_json_value(measurement.value) for measurement in _measure(exercise)],
    }


def restore_question(question: Question, record: dict[str, Any]) -> None:
    """Give `question` its recorded solution, and raise DriftError unless it matches `record`.

    A record migrated from format 1 has no "expected" values.
    """
    exercise = question.exercise
    if question.text != record["prompt"]:
        raise DriftError("its prompt differs from the one that was handed out")
    if not question.points == record["points"] == record["credit"]["passed"]:
        raise DriftError(
            f"its source gives {question.points:g} points, but the key records "
            f"points={record['points']} and credit={record['credit']}"
        )
    if not all(0 <= points <= question.points for points in record["credit"].values()):
        raise DriftError(f"its credit {record['credit']} is not between 0 and its points")
    if isinstance(exercise, Implement):
        # Expected values, mistakes and the stub all derive from this text.
        exercise.code = record["solution"]
    if "expected" in record:
        _compare_measurements(_measure(exercise), record["expected"])
    if not (report := exercise.check(execute(record["solution"], exercise.variable))):
        raise DriftError(f"its recorded solution no longer passes. {' '.join(report.paragraphs)}")
    if (conventions := _list_accepted_conventions(exercise)) != record["conventions"]:
        raise DriftError(
            f"the conventions that earn credit were {record['conventions']}, "
            f"and are now {conventions}"
        )


def _compare_measurements(measurements: list[Measurement], expected_values: list[Any]) -> None:
    if len(measurements) != len(expected_values):
        raise DriftError("its number of cases has changed")
    for measurement, expected in zip(measurements, expected_values):
        actual = to_json_value(measurement.value)
        if not values_match(actual, expected, measurement.rtol, measurement.atol):
            raise DriftError(
                f"{measurement.description} was {expected!s:.200}, and is now {actual!s:.200}"
            )


def _measure(exercise: Implement | Predict | Tune) -> list[Measurement]:
    if isinstance(exercise, Predict):
        rtol = max(exercise.tolerance / 100, 1e-9)
        return [
            Measurement("the tolerance", exercise.tolerance),
            Measurement("the measured value", exercise.expected, rtol),
            *(
                Measurement(f"{x.id}'s value", x.value, rtol)
                for x in exercise.mistakes
                if x.convention
            ),
        ]
    if isinstance(exercise, Tune):
        score = float(exercise.score(**exercise.build_solution()))
        return [
            Measurement("the target", exercise.target, 1e-6),
            Measurement("the solution's score", score, 1e-3, 1e-6 * abs(exercise.target)),
        ]
    measurements = [Measurement("the tolerances", [[x.rtol, x.atol] for x in exercise.cases])]
    for case, observations in zip(exercise.cases, exercise.expected):
        judged = list(select_judged(observations).values())
        description = f"the expected result with {case.given}"
        measurements.append(Measurement(description, judged, case.rtol, case.atol))
    return measurements


def _list_accepted_conventions(exercise: Implement | Predict | Tune) -> list[str]:
    """The ids of the exercise's conventions that the checker accepts as such."""
    answers: list[tuple[str, Any]] = []
    if isinstance(exercise, Implement):
        answers = [(x.id, exercise.build_variant(x)) for x in exercise.mistakes if x.convention]
    elif isinstance(exercise, Predict):
        answers = [(x.id, x.value) for x in exercise.mistakes if x.convention]
    return [id for id, answer in answers if exercise.check(answer).status == "other convention"]


def to_json_value(value: Any) -> Any:
    """`value` as nested lists of finite numbers, strings and None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, complex):
        value = [value.real, value.imag]
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | range):
        return [to_json_value(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, int | float | str) else type(value).__name__


def values_match(actual: Any, expected: Any, rtol: float, atol: float) -> bool:
    """Whether two results of `to_json_value` have equal structure and close numbers."""
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(
            values_match(a, b, rtol, atol) for a, b in zip(actual, expected)
        )
    if isinstance(actual, int | float) and isinstance(expected, int | float):
        return abs(actual - expected) <= atol + rtol * abs(expected)
    return actual == expected
