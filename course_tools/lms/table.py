"""Read CSV files as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .encoding import detect_encoding

MAX_TABLE_BYTES = 20 * 10**6
MAX_ROW_COUNT = 100_000
MAX_CELL_COUNT = 3_000_000
# The header must be among this many rows at the start of the file.
HEADER_SEARCH_ROW_COUNT = 50

Row = list[str]

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]{1,2})?")
_GROUPED_DECIMAL = re.compile(r"[+-]?[0-9]{1,3}([., '])[0-9]{3}(?:\1[0-9]{3})*(?!\1)[.,][0-9]+")


def read_table(path: Path) -> list[Row]:
    """Return the non-empty rows of the CSV file at `path`, with each cell stripped.

    The separator may be a comma, a semicolon or a tab. Rows may differ in length.
    """
    text = _read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TABLE_BYTES))
    if declaration := _SEPARATOR_LINE.match(text):
        separator, text = declaration[1], text[declaration.end() :]
    else:
        separator = max(",;\t", key=lambda candidate: _score_separator(text, candidate))
    lines = io.StringIO(text, newline="")
    # Without strict=True, an unclosed quotation mark would absorb the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    column_count = 0
    try:
        for row_count, row in enumerate(filter(any, reader), 1):
            column_count = max(column_count, len(row))
            if row_count > MAX_ROW_COUNT or row_count * column_count > MAX_CELL_COUNT:
                raise InputError(
                    f"{path} is too large: the limits are {MAX_ROW_COUNT:,} rows and "
                    f"{MAX_CELL_COUNT:,} cells"
                )
            rows.append([cell.strip() for cell in row])
    except csv.Error as error:
        raise InputError(
            f"{path} is not valid CSV: {error} at line {reader.line_num}. Check the quotation "
            "marks on that line and the lines before it."
        ) from None
    return list(filter(any, rows))


def parse_number(text: str) -> float | None:
    """Return the value of `text`, written with a decimal point or comma, or else None.

    A single separator is always the decimal one.

    >>> [parse_number(text) for text in ("-2,5", "1,000.00", "1,000", "EX")]
    [-2.5, 1000.0, 1.0, None]
    """
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if len(text) > 50:  # A few hundred digits would overflow to infinity.
        return None
    if grouped := _GROUPED_DECIMAL.fullmatch(text):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    if len(content) > MAX_TABLE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_TABLE_BYTES // 10**6} MB")
    if content.startswith(_WORKBOOK_SIGNATURES):
        raise InputError(f"{path} is a workbook or a zip file. Save it as CSV UTF-8.")
    encoding = detect_encoding(content, _ENCODINGS)
    if encoding is None or "\0" in (text := content.decode(encoding, "replace")):
        raise InputError(f"{path} is not text in a supported encoding. Save it as CSV UTF-8.")
    return text.lstrip("\ufeff")


def _score_separator(text: str, separator: str) -> tuple[int, int]:
    """Score the longest run of consecutive rows that `separator` splits, at the start of `text`.

    A comma in names or numbers splits the data rows too, but not the header above them.

    Returns:
        The number of lines in the run, and the number of cells in its first row.
    """
    lines = islice(io.StringIO(text[: 10**6], newline=""), 4 * HEADER_SEARCH_ROW_COUNT)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    best_score = (0, 0)
    run_start = header_length = previous_line = 0
    for row in reader:
        if len(row) > 1 and any(row):
            if not header_length:
                run_start, header_length = previous_line, len(row)
            best_score = max(best_score, (reader.line_num - run_start, header_length))
        elif any(row):
            header_length = 0
        previous_line = reader.line_num
    return best_score
