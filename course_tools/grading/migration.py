"""Reconstructing the history of an output directory that has none, as version 0.1.0 left them."""

from dataclasses import replace
from pathlib import Path

from ..assignments.assignment import Assignment
from ..errors import InputError
from ..lms import Entry, Roster, parse_number
from .history import History
from .tables import read_records


def infer_history(
    directory: Path, assignment: Assignment, entries: list[Entry], export: Roster | None,
    old_gradebook: Roster | None,
) -> History:  # fmt: skip
    """Take each score that the grader wrote to be the sum of that row's points.

    `export` is the roster of this run, unless `old_gradebook` is serving as that.
    """
    history = History(assignment.class_code)
    names = [question.exercise.name.casefold() for question in assignment.questions]
    records = read_records(directory / "grades.csv", ["student", "status", "score"])
    if records and not set(names) <= records[0].keys():
        raise InputError(
            f"{directory} holds the grades of another assignment. Choose another output directory."
        )
    for record in records:
        points = [x for name in names if (x := parse_number(record[name])) is not None]
        history.rows[record["student"]] = record["status"], sum(points) if points else None, points
    if old_gradebook is None:
        return history
    history.marks = {student.id: student.mark for student in export.students} if export else {}
    history.comments = export.get_comments() if export else old_gradebook.get_comments()
    ids = {student.label: student.id for student in old_gradebook.students}
    ids |= {entry.label: entry.student.id for entry in entries if entry.student}
    for label, (status, score, _) in history.rows.items():
        student_id = history.student_ids[label] = ids.get(label, label.rpartition("_")[2])
        if status == "graded" and score is not None:
            mark = f"{score * old_gradebook.max_points / assignment.max_score:.2f}"
            history.marks[student_id], history.replaceable_marks[student_id] = mark, [mark]
    return replace(history, column=old_gradebook.column_heading)
