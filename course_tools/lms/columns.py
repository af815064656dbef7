"""Choose an export's mark column and its maximum, or name the option that is needed."""

import math
import re
from collections.abc import Sequence

from ..errors import InputError
from .names import normalize_text
from .table import Row, parse_number

EMPTY_MARKS = ("", "-")


def remove_assignment_id(heading: str) -> str:
    """Return a Canvas heading without the assignment's id: "HW 1 (7)" gives "HW 1"."""
    return re.sub(r"\(\d+\)$", "", heading).rstrip()


def find_requested_column(header: Row, column: str, choices: Sequence[int]) -> int:
    """Return the index that `--column` gives as a heading, a title or a 1-based position."""
    requested = normalize_text(column)
    headings = [normalize_text(heading) for heading in header]
    indices = [
        index
        for index, heading in enumerate(headings)
        if requested in (heading, remove_assignment_id(heading), str(index + 1))
    ]
    indices = [i for i in indices if headings[i] == requested and i in choices] or indices
    if len(indices) != 1:
        problem = f"--column {column!r} matches {len(indices) or 'no'} columns of the roster"
        raise build_column_error(problem, header, choices)
    if indices[0] not in choices:
        problem = f"the LMS does not import marks from the column {header[indices[0]]!r}"
        raise build_column_error(problem, header, choices)
    return indices[0]


def build_column_error(problem: str, header: Row, choices: Sequence[int]) -> InputError:
    """Return an error that states `problem` and lists the columns at the indices `choices`."""
    if not choices:
        return InputError(
            f"{problem}, and --column has no assignment column to select. Publish the "
            "assignment in the LMS, and export the roster again."
        )
    lines = "".join(f"\n  {index + 1}: {header[index]!r}" for index in choices)
    return InputError(f"{problem}. Say which column takes the marks, with --column:{lines}")


def resolve_max_points(heading: str, exported: float | None, requested: float | None) -> float:
    """Return the maximum of the column `heading`, from the export or from `--max-points`."""
    if requested is not None and not 0 < requested < math.inf:
        raise InputError(f"--max-points must be a finite number > 0; got {requested:g}")
    if exported is None:
        if requested is None:
            raise InputError(
                f"the roster gives no maximum for the column {heading!r}, so marks cannot be "
                "scaled. Give the assignment's maximum in the LMS with --max-points."
            )
        return float(requested)
    if exported <= 0:
        raise InputError(
            f"the column {heading!r} is out of {exported:g} points. Set the assignment's maximum "
            "in the LMS, and export the roster again."
        )
    if requested is not None and not math.isclose(requested, exported):
        raise InputError(
            f"--max-points is {requested:g}, but the roster gives {exported:g} as the maximum of "
            f"the column {heading!r}. Omit --max-points, or export the roster again."
        )
    return exported


def is_annotation_row(row: Row) -> bool:
    """Return whether `row` has at most one cell of text, as a note or a row of totals has."""
    return sum(bool(cell) and parse_number(cell) is None for cell in row) <= 1
