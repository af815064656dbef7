"""Recognize which LMS exported a roster, and read it."""

from pathlib import Path

from ..errors import InputError
from . import canvas, moodle
from .roster import Roster
from .table import HEADER_SEARCH_ROW_COUNT, Row, read_table


def read_roster(
    path: Path, assignment_name: str, column: str | None = None, max_points: float | None = None
) -> Roster:
    """Read a Canvas gradebook export or a Moodle grading worksheet.

    Args:
        path: The CSV file.
        assignment_name: The name to look for in Canvas's headings when `column` is None.
        column: The heading, title or 1-based position of the column that takes the marks.
        max_points: The column's maximum, for an export that gives none.

    Raises:
        InputError: If the file is neither export, or its column or maximum is uncertain.
    """
    rows = read_table(path)
    for index, header in enumerate(rows[:HEADER_SEARCH_ROW_COUNT]):
        if canvas.is_header(header):
            header, body = _align_rows(header, rows[index + 1 :])
            roster = canvas.parse_export(header, body, assignment_name, column, max_points)
        elif moodle.is_header(header, rows[index + 1] if index + 1 < len(rows) else []):
            header, body = _align_rows(header, rows[index + 1 :])
            roster = moodle.parse_worksheet(header, body, column, max_points)
        else:
            continue
        if not roster.students:
            raise InputError(f"{path} lists no students")
        return roster
    raise InputError(
        f"{path} is neither a Canvas gradebook export (with the columns Student and ID) nor a "
        "Moodle grading worksheet (whose first column is like 'Participant 12')"
    )


def _align_rows(header: Row, rows: list[Row]) -> tuple[Row, list[Row]]:
    """Give each row the length of `header`, and drop empty columns and repeats of `header`."""
    rows = [row + [""] * (len(header) - len(row)) for row in rows if row != header]
    for row in rows:
        if any(row[len(header) :]):
            raise InputError(
                f"the roster's row for {row[0]!r} has more cells than the header's {len(header)}, "
                "so its columns may be shifted. Export the roster again."
            )
    indices = [i for i, heading in enumerate(header) if heading or any(row[i] for row in rows)]
    return [header[i] for i in indices], [[row[i] for i in indices] for row in rows]
