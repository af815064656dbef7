"""What the previous run wrote to an output directory, so that later edits can be recognized."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..assignments.assignment import Assignment
from ..errors import InputError

FILENAME = ".grading.json"
FORMAT = 1


@dataclass
class History:
    """The content of `FILENAME`.

    Attributes
    ----------
    column, max_points
        The gradebook's column and its maximum, if there is a gradebook.
    rows
        For each student's label, the status, score and question points in grades.csv.
    student_ids
        For each label, the LMS's id.
    overrides
        For each label, the overriding score, scaled to the assignment's maximum.
    marks
        For each LMS id, the text in gradebook.csv.
    replaceable_marks
        For each LMS id, the marks that a run may replace if the roster has them: the last one seen
        there that was replaced, followed by the grader's own since then.
    earlier_marks, earlier_scores
        Every value that gradebook.csv has held for each LMS id, and grades.csv for each label.
        An edit back to one of them may be a spreadsheet's stale copy.
    comments
        For each LMS id, the text in the feedback column of gradebook.csv.
    page_hashes
        For each feedback page's file name, its SHA-256.
    """

    class_code: str
    column: str | None = None
    max_points: float | None = None
    rows: dict[str, tuple[str, float | None, list[float]]] = field(default_factory=dict)
    student_ids: dict[str, str] = field(default_factory=dict)
    overrides: dict[str, float | str] = field(default_factory=dict)
    marks: dict[str, str] = field(default_factory=dict)
    replaceable_marks: dict[str, list[str]] = field(default_factory=dict)
    earlier_marks: dict[str, list[str]] = field(default_factory=dict)
    earlier_scores: dict[str, list[float]] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    page_hashes: dict[str, str] = field(default_factory=dict)

    def serialize(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode()


def read_history(directory: Path, assignment: Assignment) -> History:
    """The history of `directory`, which is empty if none is recorded."""
    path = directory / FILENAME
    if not path.exists():
        return History(assignment.class_code)
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") != FORMAT:
            raise InputError(f"{directory} was written by a newer version of `course`")
        history = History(**fields)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError(f"{path} is damaged. Delete it, and grade again.") from None
    if history.class_code != assignment.class_code:
        raise InputError(
            f"{directory} holds the grades of another assignment or class. "
            "Choose another output directory."
        )
    return history
