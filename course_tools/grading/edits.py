"""Finding the marks and comments that an instructor typed into grades.csv and gradebook.csv."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from ..assignments.assignment import Assignment
from ..errors import InputError
from ..lms import Roster
from .grades import Override
from .history import History
from .tables import normalize_name, parse_score, read_records, scores_match


def find_grades_edits(
    path: Path, assignment: Assignment, history: History
) -> Iterator[tuple[str, Override]]:
    """Yield each label whose score, question points or status was changed, with its new score."""
    names = [question.exercise.name.casefold() for question in assignment.questions]
    # A spreadsheet saves the label 00123 as 123.
    labels = {label.lstrip("0"): label for label in history.rows if label.isdigit()}
    labels |= {normalize_name(label): label for label in history.rows}
    for record in read_records(path, ["student", "score"]):
        label, status = labels.get(normalize_name(record["student"])), record.get("status", "")
        if label is None:
            if status and record["score"]:  # A row of totals has no status.
                raise InputError(
                    f"{path} has a score for {record['student']!r}, which is not a name that the "
                    "grader wrote. Restore the name, or move the score to overrides.csv."
                )
            continue
        old_status, old_score, old_points = history.rows[label]
        score = parse_score(record["score"], path.name, label)
        points = [parse_score(record.get(name, ""), path.name, label) for name in names]
        if score is not None and not scores_match(score, old_score):
            _check_not_stale(path.name, label, score, history.earlier_scores.get(label, []))
        elif (score := _sum_edited_points(points, old_points)) is not None:
            if label in history.overrides and not scores_match(score, old_score):
                raise InputError(
                    f"{path}: the points of {label} now add up to {score:g}, but overrides.csv "
                    f"gives {history.overrides[label]}. Change the score there instead."
                )
        elif status.casefold() == "graded" != old_status:
            score = old_score
        if score is not None:
            yield label, Override(score, assignment.max_score)


def find_gradebook_edits(gradebook: Roster, history: History) -> Iterator[tuple[str, Override]]:
    """Yield each label whose mark or comment was changed, with whichever of the two is new."""
    labels = {student_id: label for label, student_id in history.student_ids.items()}
    comments = gradebook.get_comments()
    for student in gradebook.students:
        score, comment = None, comments.get(student.id, "")
        if student.mark and not scores_match(student.mark, history.marks.get(student.id, "")):
            score = parse_score(student.mark, "gradebook.csv", student.label)
            earlier_marks = history.earlier_marks.get(student.id, [])
            _check_not_stale("gradebook.csv", student.label, student.mark, earlier_marks)
        if comment.split() == history.comments.get(student.id, "").split():
            comment = ""
        if score is not None or comment:
            label = labels.get(student.id, student.label)
            yield label, Override(score, gradebook.max_points, comment)


def _sum_edited_points(points: list[float | str | None], old_points: list[float]) -> float | None:
    """The total of a row's question cells, or None if none of them was changed."""
    pairs = list(zip_longest(points, old_points))
    if all(new is None or scores_match(new, old) for new, old in pairs):
        return None
    return sum(new if isinstance(new, float) else old or 0.0 for new, old in pairs)


def _check_not_stale(
    filename: str, name: str, value: float | str, earlier_values: list[float] | list[str]
) -> None:
    if any(scores_match(value, earlier) for earlier in earlier_values):
        raise InputError(
            f"{filename} gives {name} the mark {value} from an earlier run, so it may have been "
            "saved from a spreadsheet that was left open. Copy the marks that you intend into "
            f"overrides.csv, delete {filename}, and grade again."
        )
