"""The instructor's own scores: overrides.csv, and marks typed into the other two tables.

A mark typed into grades.csv or gradebook.csv is moved to overrides.csv by the next run.
"""

from dataclasses import replace
from pathlib import Path

from ..assignments.assignment import Assignment
from ..errors import InputError
from ..lms import Entry, Roster, parse_number
from .edits import find_gradebook_edits, find_grades_edits
from .grades import Grade, Override
from .history import History
from .tables import format_csv, normalize_name, parse_score, read_records, scores_match

FILENAME = "overrides.csv"
_HEADER = ["student", "score", "out_of", "comment"]
#: A score may include a bonus, up to this multiple of its maximum.
_MAX_BONUS_RATIO = 1.5


def read_overrides(
    directory: Path, assignment: Assignment, entries: list[Entry], history: History,
    old_gradebook: Roster | None,
) -> dict[str, Override]:  # fmt: skip
    """Every override in `directory`, by label. One whose student has left keeps its old label."""
    labels, max_score = _index_labels(entries, history), assignment.max_score
    overrides = _read_overrides_file(directory / FILENAME, labels, max_score)
    old_scores = {labels[normalize_name(x)]: score for x, score in history.overrides.items()}
    sources = {
        label: FILENAME
        for label, override in overrides.items()
        if override.score is not None
        and not scores_match(override.scale_score(max_score), old_scores.get(label))
    }
    edits = {
        "grades.csv": find_grades_edits(directory / "grades.csv", assignment, history),
        "gradebook.csv": find_gradebook_edits(old_gradebook, history) if old_gradebook else [],
    }
    for filename, name, edit in [(x, *pair) for x, pairs in edits.items() for pair in pairs]:
        label = labels.get(normalize_name(name), name)
        override = overrides.get(label, Override(None, max_score))
        if edit.score is not None and label not in sources:
            override, sources[label] = replace(edit, comment=override.comment), filename
        elif edit.score is not None and not scores_match(
            override.scale_score(edit.out_of), edit.score
        ):
            raise InputError(
                f"{label} was given different marks in {sources[label]} and {filename}: "
                f"{override.score} of {override.out_of:g}, and {edit.score} of {edit.out_of:g}. "
                "Keep one."
            )
        overrides[label] = replace(override, comment=edit.comment or override.comment)
    for label, override in overrides.items():
        if (
            isinstance(override.score, float)
            and override.score > _MAX_BONUS_RATIO * override.out_of
        ):
            raise InputError(
                f"{sources.get(label, FILENAME)} gives {label} {override.score:g} out of "
                f"{override.out_of:g}. Is it on another scale?"
            )
    return overrides


def format_overrides(grades: list[Grade]) -> bytes:
    """The content of overrides.csv, with a row to fill in for each student under review."""
    rows = [
        [grade.label, grade.override.score, grade.override.out_of, grade.override.comment]
        for grade in grades
        if grade.status == "review" or grade.override.score is not None or grade.override.comment
    ]
    return format_csv([_HEADER, *rows])


def _index_labels(entries: list[Entry], history: History) -> dict[str, str]:
    """A map to current labels from each way to name a student, later ways taking precedence."""
    by_id = {entry.student.id: entry.label for entry in entries if entry.student}
    labels = by_id | {entry.student.label: entry.label for entry in entries if entry.student}
    # A student's label changes when a late submission arrives.
    for label in [*history.rows, *history.overrides]:
        labels[label] = by_id.get(history.student_ids.get(label, ""), label)
    labels |= {entry.label: entry.label for entry in entries}
    labels = {normalize_name(name): label for name, label in labels.items()}
    folded: dict[str, set[str]] = {}
    for name, label in labels.items():
        folded.setdefault(name.casefold(), set()).add(label)
        if name.isdigit():  # A spreadsheet saves 00123 as 123.
            folded.setdefault(name.lstrip("0"), set()).add(label)
    return {name: found.pop() for name, found in folded.items() if len(found) == 1} | labels


def _read_overrides_file(
    path: Path, labels: dict[str, str], max_score: float
) -> dict[str, Override]:
    overrides: dict[str, Override] = {}
    for record in read_records(path, _HEADER[:2]):
        name, comment = normalize_name(record["student"]), record.get("comment", "")
        if not (record["score"] or comment):
            continue
        label = labels.get(name) or labels.get(name.casefold())
        if label is None:
            raise InputError(f"{path} names {name!r}, who is not a student in grades.csv")
        if label in overrides:
            raise InputError(f"{path} has two rows for {label}. Keep one.")
        out_of = parse_number(record.get("out_of") or f"{max_score}")
        if not out_of or out_of < 0:
            raise InputError(
                f"{path}: out_of for {name} must be positive; got {record['out_of']!r}"
            )
        overrides[label] = Override(parse_score(record["score"], path.name, name), out_of, comment)
    return overrides
