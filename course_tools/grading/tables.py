"""Reading and writing the cells of the CSV files that an instructor opens in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..lms import parse_number, read_table

#: Canvas's mark for an excused student.
EXCUSED = "EX"
_FORMULA_START = r"\s*[=+\-@]|[\t\r]"


def scores_match(first: float | str | None, second: float | str | None) -> bool:
    """Whether two scores or cells are equal to two decimal places."""
    a, b = (parse_number(x) if isinstance(x, str) else x for x in (first, second))
    return first == second if a is None or b is None else math.isclose(a, b, abs_tol=0.00501)


def read_records(path: Path, columns: list[str]) -> list[dict[str, str]]:
    """The rows below the header that has `columns`, each as a dict by lower-case heading."""
    rows = read_table(path) if path.exists() else []
    for index, row in enumerate(rows):
        header = [cell.casefold() for cell in row]
        if set(columns) <= set(header):
            # An unquoted comma in the last column, which may be a comment, splits it.
            last = len(header) - 1
            cells = ([*x[:last], ", ".join(filter(None, x[last:]))] for x in rows[index + 1 :])
            blank = dict.fromkeys(header, "")
            return [blank | dict(zip(header, map(_unescape_cell, x))) for x in cells]
    if any(len(row) > 1 for row in rows):
        raise InputError(f"{path} has no header with the columns {', '.join(columns)}. Restore it.")
    return []


def normalize_name(name: str) -> str:
    return " ".join(name.split())


def parse_score(text: str, filename: str, name: str) -> float | str | None:
    score = parse_number(text)
    if text.upper() in ("", EXCUSED):
        return text.upper() or None
    if score is None or score < 0:
        raise InputError(
            f"{filename}: the mark of {name} must be a number >= 0 or {EXCUSED}; got {text!r}"
        )
    return score


def format_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """A CSV file in which a spreadsheet reads every string as text."""
    output = io.StringIO()
    csv.writer(output).writerows([_format_cell(cell) for cell in row] for row in rows)
    text = output.getvalue()
    # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def _unescape_cell(text: str) -> str:
    """`text` without the apostrophe that `format_csv` puts before a formula."""
    return re.sub(f"^'(?={_FORMULA_START})", "", text)


def _format_cell(value: object) -> str:
    if isinstance(value, str):
        return f"'{value}" if re.match(_FORMULA_START, value) else value
    return "" if value is None else f"{value:g}"
