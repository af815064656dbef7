"""The migration of key format 1, which records neither solutions nor expected values.

Every such key was written with the course_lib of version 0.1.0. format1_library.json holds what
they can depend on: for each public function, a probe expression with the value that it gave, and
its source text if it could serve as a solution. Never regenerate that file.
"""

import ast
import inspect
import json
from functools import cache
from pathlib import Path
from typing import Any

from course_lib.exercises.exercise import execute
from course_lib.exercises.kinds import Implement

from .question import Question
from .records import DriftError, to_json_value, values_match

CREDIT_FRACTIONS = {"passed": 1.0, "other convention": 0.5}


@cache
def _read_library() -> dict[str, dict[str, Any]]:
    return json.loads(Path(__file__).with_name("format1_library.json").read_bytes())


def migrate_record(question: Question, record: dict[str, Any]) -> dict[str, Any]:
    """`record` with the fields of format 2 that can be reconstructed."""
    return record | {
        "solution": _get_solution(question),
        "credit": {status: record["points"] * x for status, x in CREDIT_FRACTIONS.items()},
        "conventions": [
            mistake.id
            for mistake in question.exercise.mistakes
            if getattr(mistake, "convention", False)
        ],
    }


def _get_solution(question: Question) -> str:
    exercise = question.exercise
    if isinstance(exercise, Implement):
        function = inspect.unwrap(exercise.solution)
        source = _read_library().get(function.__name__, {}).get("source")
        if source and function.__module__.startswith("course_lib."):
            return source.replace(f"def {function.__name__}(", f"def {exercise.variable}(", 1)
    return exercise.code


def verify_library(assignment_source: str) -> None:
    """Raise DriftError if a library function that the source names has changed its results."""
    nodes = list(ast.walk(ast.parse(assignment_source)))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {node.name for node in nodes if isinstance(node, ast.alias)}
    for name in sorted(names & _read_library().keys()):
        probe, expected = _read_library()[name]["probe"], _read_library()[name]["value"]
        try:
            actual = to_json_value(execute(f"value = {probe}", "value"))
        except Exception as error:
            actual = repr(error)
        if not values_match(actual, expected, rtol=1e-7, atol=1e-9):
            raise DriftError(
                f"course_lib's {name} has changed: {probe} gave {expected!s:.200}, "
                f"and now gives {actual!s:.200}"
            )
