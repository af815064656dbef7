"""A roster's students, and the gradebook file that holds their marks."""

import csv
import io
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import InputError
from .table import Row


@dataclass(frozen=True)
class Student:
    """One row of a roster.

    Attributes:
        id: The Canvas user id, or the Moodle participant number.
        label: The name and the id, as in "Alpha, Ann_101".
        mark: The text of the assignment's cell, or "" if there is no mark.
        is_locked: Whether the LMS will ignore an imported mark.
        name: The name alone. It is "" where Moodle hides identities.
        identifiers: The other cells that identify the student, such as the login.
        groups: The cells that may hold the name of the student's Moodle group.
    """

    id: str
    label: str
    mark: str
    is_locked: bool
    name: str = field(default="", compare=False)
    identifiers: tuple[str, ...] = field(default=(), compare=False)
    groups: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Roster:
    """The students of an export, and the cells that the LMS's importer needs.

    `lms` is "Canvas" or "Moodle". `student_rows[i]` belongs to `students[i]`, and `mark_index`
    and `comment_index` are indices into it.
    """

    lms: str
    students: list[Student]
    max_points: float
    header_rows: list[Row]
    student_rows: list[Row]
    mark_index: int
    comment_index: int | None = None

    def __post_init__(self) -> None:
        labels: dict[str, str] = {}
        for student in self.students:
            if student.id in labels:
                raise InputError(
                    f"the roster has two rows with the id {student.id}: {labels[student.id]!r} "
                    f"and {student.label!r}. Delete one, or export the roster again."
                )
            labels[student.id] = student.label

    @property
    def column_heading(self) -> str:
        """The heading of the column that takes the marks."""
        return self.header_rows[0][self.mark_index]

    def get_comments(self) -> dict[str, str]:
        """Return each student's text in Moodle's feedback column, by id."""
        index, rows = self.comment_index, zip(self.students, self.student_rows)
        return {} if index is None else {student.id: row[index] for student, row in rows}

    def format_gradebook(
        self, marks: Mapping[Student, float | str], comments: Mapping[Student, str]
    ) -> bytes:
        """Return the file to import, as comma-separated UTF-8 with a row for every student.

        Args:
            marks: A number is a mark out of `max_points`, and a string is written unchanged.
                A student who is not in `marks` keeps the present mark.
            comments: Written to Moodle's feedback column, where the student's cell is empty.
        """
        if unknown := (marks.keys() | comments.keys()) - set(self.students):
            raise ValueError(f"not on this roster: {sorted(s.label for s in unknown)}")
        rows = list(self.header_rows)
        for student, original_row in zip(self.students, self.student_rows, strict=True):
            row = list(original_row)
            if student in marks:
                row[self.mark_index] = _format_mark(marks[student])
            elif re.fullmatch(r"-?\d+,\d+", student.mark):
                row[self.mark_index] = student.mark.replace(",", ".")
            if self.comment_index is not None and not row[self.comment_index]:
                row[self.comment_index] = comments.get(student, "")
            rows.append(row)
        output = io.StringIO()
        csv.writer(output).writerows(rows)
        text = output.getvalue()
        # Excel needs a byte order mark to read UTF-8. Canvas rejects one before "LastName".
        needs_bom = not text.isascii() and rows[0][0] != "LastName"
        return text.encode("utf-8-sig" if needs_bom else "utf-8")


def _format_mark(mark: float | str) -> str:
    """Use a decimal point: both importers accept it in every language, unlike a comma."""
    if isinstance(mark, str):
        return mark
    if not math.isfinite(mark):
        raise ValueError(f"mark must be finite; got {mark}")
    return f"{mark:.2f}"
