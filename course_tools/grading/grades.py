"""One row for each student, which combines the grader's result and the instructor's override."""

from dataclasses import dataclass

from ..assignments.assignment import Assignment
from ..lms import Entry
from .scoring import Result
from .tables import format_csv


@dataclass(frozen=True)
class Override:
    """The instructor's `score` out of `out_of`. It may also be EXCUSED, or None for a comment."""

    score: float | str | None
    out_of: float
    comment: str = ""

    def scale_score(self, maximum: float) -> float | str | None:
        return self.score * maximum / self.out_of if isinstance(self.score, float) else self.score


@dataclass(frozen=True)
class Grade:
    """`result` is empty if `entry` has no submission."""

    entry: Entry
    result: Result
    override: Override
    max_score: float

    @property
    def label(self) -> str:
        return self.entry.label

    @property
    def review_reasons(self) -> list[str]:
        return [*self.entry.review_reasons, *self.result.review_reasons]

    @property
    def is_overridden(self) -> bool:
        return isinstance(self.override.score, float)

    @property
    def status(self) -> str:
        if self.is_overridden:
            return "graded"
        return "review" if self.review_reasons else "graded" if self.entry.submission else "missing"

    @property
    def score(self) -> float | None:
        """Provisional while the status is "review"."""
        score = self.override.scale_score(self.max_score)
        return score if isinstance(score, float) else self.result.score


def format_grades(assignment: Assignment, grades: list[Grade]) -> bytes:
    """The content of grades.csv."""
    names = [question.exercise.name for question in assignment.questions]
    blanks = [""] * len(names)
    rows = [[x.label, x.status, x.score, x.max_score, *(x.result.points or blanks)] for x in grades]
    return format_csv([["student", "status", "score", "max_score", *names], *rows])
