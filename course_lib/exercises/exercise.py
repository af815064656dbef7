"""What all kinds of exercise share."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from inspect import cleandoc
from typing import Any

import numpy as np

from .messages import Prose, make_message
from .rendering import Status
from .results import Report


def make_imports() -> dict[str, Any]:
    """Return the modules that a solution or an answer may use without importing them, by name."""
    return {"np": np, "cl": import_module("course_lib"), "math": math, "itertools": itertools}


def execute(code: str, variable: str) -> Any:
    """Run trusted `code` with the names that a chapter imports, and return its `variable`."""
    namespace = make_imports()
    exec(compile(code, f"<{variable}>", "exec"), namespace)
    return namespace[variable]


@dataclass(kw_only=True, eq=False)
class Exercise:
    """The part of an exercise that is not in the notebook.

    Attributes
    ----------
    name
        The learner's answer is called ``my_<name>``.
    hints
        Two or three, in Markdown, each more specific than the last.
    explanation
        The worked solution, in Markdown.
    takeaway
        What a correct answer is told.
    """

    name: str
    hints: Sequence[Prose] = ()
    explanation: Prose = ""
    takeaway: Prose = ""

    def __post_init__(self) -> None:
        self.hints = [_dedent(hint) for hint in self.hints]
        self.explanation = _dedent(self.explanation)

    @property
    def variable(self) -> str:
        return f"my_{self.name}"

    @property
    def code(self) -> str:
        """The solution as a learner would type it."""
        return ""

    def build_solution(self) -> Any:
        """Return the answer that `code` defines."""
        return execute(self.code, self.variable)

    def prepare(self) -> None:
        """Compute in advance what `check` needs for any answer."""

    def check(self, answer: Any) -> Report:
        """Judge `answer`. A wrong answer gives a report, never an exception."""
        raise NotImplementedError

    def make_report(self, status: Status, *messages: Prose | None, **details: Any) -> Report:
        """Return a report with the non-empty `messages`, and `details` as its other fields."""
        return Report(self.name, status, tuple(filter(None, messages)), **details)

    def report_not_attempted(self) -> Report:
        advice = make_message("offer_help", name=self.name) if self.hints else None
        return self.make_report("not attempted", advice)


@dataclass(kw_only=True, eq=False)
class Derive(Exercise):
    """Work on paper, which the learner compares with the `explanation`."""

    def check(self, answer: Any) -> Report:
        return self.make_report("not checked", make_message("offer_solution", name=self.name))


def _dedent(text: Prose) -> Prose:
    return cleandoc(text) if isinstance(text, str) else text
