"""Deciding which marks go into the gradebook, so that none of the instructor's is replaced."""

from dataclasses import dataclass, field

from ..lms import Roster, Student, parse_number
from .grades import Grade
from .history import History
from .tables import EXCUSED, scores_match


@dataclass
class GradebookChanges:
    """The cells to write, the next run's `History.replaceable_marks`, and what to report."""

    marks: dict[Student, str] = field(default_factory=dict)
    replaceable_marks: dict[str, list[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def plan_gradebook(
    roster: Roster, grades: list[Grade], history: History, overwrite: bool
) -> GradebookChanges:
    """Fill empty cells, and update the grader's own earlier marks.

    Any other mark is replaced only by a new override or, if it is a number, under `overwrite`.
    """
    is_same_column = history.column == roster.column_heading
    changes = GradebookChanges({}, dict(history.replaceable_marks) if is_same_column else {})
    changes.notices.append(
        f"Marks are in the column {roster.column_heading!r}, out of {roster.max_points:g}."
    )
    old_overrides = {history.student_ids.get(x): score for x, score in history.overrides.items()}
    for row in roster.students:
        # The roster shows which mark was imported, so the ones before it cannot come back unasked.
        marks = changes.replaceable_marks.get(row.id, [])
        indices = [i for i, mark in enumerate(marks) if scores_match(row.mark, mark)]
        changes.replaceable_marks[row.id] = marks[max(indices, default=0) :]
    for grade in grades:
        student, mark = grade.entry.student, _format_mark(grade, roster.max_points)
        if mark is None or (student and scores_match(student.mark, mark)):
            continue
        if student is None or student.is_locked:
            cause = "is locked in the LMS" if student else "has no row on the roster"
            changes.notices.append(f"{grade.label} {cause}, so the mark {mark} was not written.")
            continue
        marks = changes.replaceable_marks[student.id]
        if student.mark and not any(scores_match(student.mark, x) for x in marks):
            override = grade.override.scale_score(grade.max_score)
            is_new = override is not None and not scores_match(
                override, old_overrides.get(student.id)
            )
            is_number = parse_number(student.mark) is not None
            if not (is_new or (overwrite and is_number)):
                advice = f" --overwrite would replace it with {mark}." * is_number
                changes.notices.append(
                    f"{student.label} has {student.mark}, which was kept.{advice}"
                )
                continue
            marks[:] = [student.mark]
        if student.mark:
            changes.notices.append(f"{student.label} had {student.mark}, now {mark}.")
        changes.marks[student] = mark
        marks += [mark] * (marks[-1:] != [mark])
    return changes


def _format_mark(grade: Grade, max_points: float) -> str | None:
    if grade.override.score == EXCUSED:
        return EXCUSED
    if grade.status != "graded" or grade.score is None:
        return None
    return f"{grade.score * max_points / grade.max_score:.2f}"
