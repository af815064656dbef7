"""Parse a Moodle grading worksheet.

mod/assign/gradingtable.php writes these columns, with headings in the user's language:

    Identifier, [Full name, identity fields...], Status, [Group], [Marker], Grade,
    Maximum grade or Scale, [Marking workflow state], Grade can be changed,
    [Last modified (submission), [Online text]], Last modified (grade), [Feedback comments]

A column is found by its English heading, or else by its position and content.
"""

import re

from ..errors import InputError
from .columns import (
    EMPTY_MARKS,
    build_column_error,
    find_requested_column,
    is_annotation_row,
    resolve_max_points,
)
from .names import normalize_identifier, normalize_text, split_words
from .roster import Roster, Student
from .table import Row, parse_number

_IDENTIFIER = re.compile(r"(?P<prefix>[^\d,;\t]+)(?P<id>\d+)")
# The importer finds its columns by their exact headings.
_IMPORT_HEADINGS = ("Identifier", "Grade", "Last modified (grade)", "Feedback comments")
_STATUS_HEADINGS = ("status", "statut", "estado", "estatus", "stato", "статус", "状态", "狀態")
_WORDS_FOR_NO = {
    "no", "nein", "non", "não", "nee", "nej", "nei", "ei", "nie", "ne", "nem", "nu", "hayır",
    "όχι", "нет", "ні", "не", "לא", "لا", "否", "いいえ", "아니오", "아니요", "không", "tidak",
}  # fmt: skip


def is_header(row: Row, next_row: Row) -> bool:
    """Return whether `row` has the English headings, or is above "Participant 12, ..."."""
    index = _find_heading(row, "identifier") or 0
    return _is_english(row) or (
        min(sum(map(bool, row)), len(next_row)) >= max(4, index + 1)
        and not _IDENTIFIER.fullmatch(row[index])
        and bool(_IDENTIFIER.fullmatch(next_row[index]))
    )


def parse_worksheet(
    header: Row, rows: list[Row], column: str | None, max_points: float | None
) -> Roster:
    """Return the roster in `rows`. Every column is kept, since all belong to this assignment."""
    if any(re.fullmatch(r"\?{2,}", heading) for heading in header):
        raise InputError(
            "the roster's headings are question marks, so it was saved in an encoding that lacks "
            "their letters. Download the worksheet again, or save it as CSV UTF-8."
        )
    spellings = {tuple(split_words(heading)): heading for heading in _IMPORT_HEADINGS}
    header = [spellings.get(tuple(split_words(heading)), heading) for heading in header]
    id_index = _find_heading(header, "identifier") or 0
    rows, identifiers = _parse_identifiers(rows, id_index)
    if not rows:
        raise InputError("the roster lists no students")
    columns = [[row[index] for row in rows] for index in range(len(header))]

    _reject_scale(header, columns)
    mark_index = _find_grade_column(header, columns, column)
    exported_max = _find_max_points(header, columns, mark_index)
    max_points = resolve_max_points(header[mark_index], exported_max, max_points)
    name_indices = _find_name_columns(header, columns)
    lock_indices = _find_lock_columns(header, mark_index)
    group_indices = _find_group_columns(header, mark_index)
    identity_indices = range(1, _find_heading(header, *_STATUS_HEADINGS) or mark_index - 1)

    students = []
    for row, identifier in zip(rows, identifiers, strict=True):
        participant_id = normalize_identifier(identifier["id"])
        name = " ".join(filter(None, (row[i] for i in name_indices)))
        student = Student(
            id=participant_id,
            label=f"{name or identifier['prefix'].strip()}_{participant_id}",
            mark="" if row[mark_index] in EMPTY_MARKS else row[mark_index],
            is_locked=any(normalize_text(row[i]) in _WORDS_FOR_NO for i in lock_indices),
            name=name,
            identifiers=(row[id_index], *(row[i] for i in identity_indices)),
            groups=tuple(row[i] for i in group_indices),
        )
        students.append(student)
    comment_index = _find_comment_column(header, mark_index)
    return Roster("Moodle", students, max_points, [header], rows, mark_index, comment_index)


def _find_heading(header: Row, *headings: str) -> int | None:
    """Return the last index with one of `headings`: an identity field may be called Grade too."""
    matches = (i for i, text in enumerate(header) if " ".join(split_words(text)) in headings)
    return max(matches, default=None)


def _is_english(header: Row) -> bool:
    return None not in (_find_heading(header, "identifier"), _find_heading(header, "grade"))


def _parse_identifiers(rows: list[Row], id_index: int) -> tuple[list[Row], list[re.Match[str]]]:
    """Return the participants' rows and their parsed identifiers, without notes and totals."""
    participant_rows, identifiers, prefix = [], [], None
    for row in rows:
        match = _IDENTIFIER.fullmatch(row[id_index])
        if match and prefix in (None, split_words(match["prefix"])):
            prefix = split_words(match["prefix"])
            participant_rows.append(row)
            identifiers.append(match)
        elif not is_annotation_row(row):
            raise InputError(
                f"the roster has the identifier {row[id_index]!r}, but each row of a Moodle "
                "grading worksheet has one like 'Participant 12'"
            )
    return participant_rows, identifiers


def _holds_marks(cells: list[str]) -> bool:
    return all(cell in EMPTY_MARKS or parse_number(cell) is not None for cell in set(cells))


def _reject_scale(header: Row, columns: list[list[str]]) -> None:
    """Raise InputError if the column after Grade lists the items of a scale, one per line."""
    index = _find_heading(header, "scale")
    if index is None and _find_heading(header, "maximum grade") is None:
        for candidate, cells in enumerate(columns):
            if candidate > 2 and len(set(cells)) == 1 and len(cells[0].splitlines()) > 1:
                grades = set(columns[candidate - 1]) - {""}
                if grades <= {item.strip() for item in cells[0].splitlines()}:
                    index = candidate
                    break
    if index is not None:
        items = " / ".join(item.strip() for item in columns[index][0].splitlines())
        raise InputError(
            f"the Moodle assignment is graded on the scale {items!r}, and Moodle skips numbers "
            "imported into a scale. Set its grade type to Point and download the worksheet "
            "again, or grade without --roster and enter the scale's items yourself."
        )


def _find_grade_column(header: Row, columns: list[list[str]], column: str | None) -> int:
    english_index = _find_heading(header, "grade")
    if english_index is not None:
        choices = [english_index]
    else:
        choices = [
            index
            for index in range(2, len(header))
            if header[index] and any(_holds_marks([cell]) for cell in set(columns[index]))
        ]
    if column is not None:
        return find_requested_column(header, column, choices)
    if english_index is not None:
        return english_index
    # Grade precedes the maximum, a number shared by all rows. If all grades are equal too, an
    # empty column before Grade passes the same test, so the last of adjacent matches is taken.
    matches = {
        index
        for index in choices
        if index + 1 < len(header)
        and _holds_marks(columns[index])
        and len(numbers := set(map(parse_number, set(columns[index + 1])))) == 1
        and None not in numbers
    }
    candidates = [index for index in matches if index + 1 not in matches]
    if len(candidates) != 1:
        raise build_column_error("the worksheet's grade column is unclear", header, choices)
    return candidates[0]


def _find_max_points(header: Row, columns: list[list[str]], mark_index: int) -> float | None:
    index = _find_heading(header, "maximum grade")
    if index is None and not _is_english(header) and mark_index + 1 < len(header):
        index = mark_index + 1 if _holds_marks(columns[mark_index + 1]) else None
    if index is None:
        return None
    numbers = sorted({n for cell in set(columns[index]) if (n := parse_number(cell)) is not None})
    if len(numbers) > 1:
        raise InputError(
            f"the column {header[index]!r} must hold one maximum grade; got {numbers[0]:g} and "
            f"{numbers[-1]:g}. Download the worksheet again."
        )
    return numbers[0] if numbers else None


def _find_name_columns(header: Row, columns: list[list[str]]) -> list[int]:
    """Return the indices of the parts of the name. There are none if identities are hidden."""
    if (index := _find_heading(header, "full name", "name")) is not None:
        return [index]
    if _is_english(header):
        parts = _find_heading(header, "first name"), _find_heading(header, "last name", "surname")
        return [index for index in parts if index is not None]
    # Without names there are no email addresses, and the second column is Status.
    if (status_index := _find_heading(header, *_STATUS_HEADINGS)) is not None:
        return [1] if status_index > 1 else []
    has_emails = any("@" in cells[0] for cells in columns[2:4])
    return [1] if has_emails or 2 * len(set(columns[1])) > len(columns[1]) else []


def _find_group_columns(header: Row, mark_index: int) -> list[int]:
    """Return the index of Group or, in another language, the indices that it may have."""
    if _is_english(header):
        index = _find_heading(header, "group")
        return [] if index is None else [index]
    status_index = _find_heading(header, *_STATUS_HEADINGS) or 1
    return list(range(max(status_index + 1, mark_index - 2), mark_index))


def _find_lock_columns(header: Row, mark_index: int) -> list[int]:
    """Return the indices that "Grade can be changed" may have."""
    index = _find_heading(header, "grade can be changed")
    return list(range(len(header))[mark_index + 2 : mark_index + 4]) if index is None else [index]


def _find_comment_column(header: Row, mark_index: int) -> int | None:
    index = _find_heading(header, "feedback comments")
    if index is not None or _is_english(header):
        return index
    # It follows the second "Last modified (...)" column.
    dates = [i for i in range(mark_index + 1, len(header)) if "(" in normalize_text(header[i])]
    return dates[1] + 1 if len(dates) == 2 and dates[1] + 1 < len(header) else None
