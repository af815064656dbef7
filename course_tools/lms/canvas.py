"""Parse a Canvas gradebook export.

The format is that of lib/gradebook_exporter.rb and lib/gradebook_importer.rb in canvas-lms.
"""

import re

from ..errors import InputError
from .columns import (
    EMPTY_MARKS,
    build_column_error,
    find_requested_column,
    is_annotation_row,
    remove_assignment_id,
    resolve_max_points,
)
from .names import normalize_identifier, normalize_text, split_words
from .roster import Roster, Student
from .table import Row, parse_number

# Canvas does not translate these. Its importer requires this spelling and this order.
_IDENTITY_HEADINGS = (
    "Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID", "Integration ID",
    "Root Account", "Section",
)  # fmt: skip
_TOTAL_HEADING = re.compile(r"(current|final|override) (score|points|grade|status)", re.IGNORECASE)
# With any other word beside the assignment's name, a title may belong to a quiz, an exam or so on.
_HOMEWORK_WORDS = {
    "a", "assignment", "coding", "exercise", "exercises", "homework", "hw", "notebook", "problem",
    "programming", "ps", "pset", "set", "aufgabe", "hausaufgabe", "devoir", "tarea", "作业",
}  # fmt: skip
# These are accepted only beside a word for homework: "Week 3: Momentum" may be a lecture's quiz.
_QUALIFIER_WORDS = {"chapter", "module", "points", "pts", "unit", "week"}
_EXAM_WORDS = {"exam", "midterm", "quiz"}


def is_header(row: Row) -> bool:
    """Return whether `row` has the name and ID headings of a Canvas export."""
    found = _find_identity_columns(row).keys()
    return found >= {"Student", "ID"} or found >= {"LastName", "FirstName", "ID"}


def parse_export(
    header: Row, rows: list[Row], assignment_name: str, column: str | None, max_points: float | None
) -> Roster:
    """Return the roster in `rows`, reduced to the identity columns and one assignment's column."""
    identity_indices = _find_identity_columns(header)
    points_row, student_rows = _split_rows(header, rows, identity_indices["ID"])
    if not student_rows:
        raise InputError("the roster lists no students")
    identities = [_parse_identity(row, identity_indices) for row in student_rows]
    choices = [
        index
        for index, heading in enumerate(header)
        if heading
        and index not in identity_indices.values()
        and not _TOTAL_HEADING.search(heading)
        and not points_row[index].startswith("(")  # "(read only)", in the user's language
    ]
    if column is None:
        mark_index = _infer_column(header, student_rows, choices, assignment_name)
    else:
        mark_index = find_requested_column(header, column, choices)
    heading, points_text = header[mark_index], points_row[mark_index]
    # Canvas writes two decimals, so the separator in "1,000" may be either kind.
    is_ambiguous = re.fullmatch(r"\d{1,3}[.,]\d{3}", points_text)
    exported_max = None if is_ambiguous else parse_number(points_text)
    max_points = resolve_max_points(heading, exported_max, max_points)

    headings = _list_import_headings(set(identity_indices))
    header_rows = [[*headings, heading]]
    if exported_max is not None:  # Importing this row sets the assignment's maximum.
        padding = [""] * (len(headings) - 1)
        header_rows.append(["    Points Possible", *padding, _format_points(exported_max)])
    students, output_rows = [], []
    test_student_indices = _find_test_students(identities)
    for index, (identity, row) in enumerate(zip(identities, student_rows, strict=True)):
        if index not in test_student_indices:
            students.append(_build_student(identity, row[mark_index]))
            output_rows.append([*(identity[key] for key in headings), row[mark_index]])
    return Roster("Canvas", students, max_points, header_rows, output_rows, len(headings))


def _find_identity_columns(header: Row) -> dict[str, int]:
    keys = ["".join(split_words(heading)) for heading in header]
    return {
        heading: keys.index(key)
        for heading in _IDENTITY_HEADINGS
        if (key := "".join(split_words(heading))) in keys
    }


def _list_import_headings(found: set[str]) -> list[str]:
    """Return the identity headings in `found`, with those that the importer requires of them."""
    headings = found | {"Section"}
    headings -= {"LastName", "FirstName"} if "Student" in found else set()
    if found & {"SIS User ID", "Integration ID", "Root Account"}:
        headings |= {"SIS User ID", "SIS Login ID"}
    return [heading for heading in _IDENTITY_HEADINGS if heading in headings]


def _split_rows(header: Row, rows: list[Row], id_index: int) -> tuple[Row, list[Row]]:
    """Return the Points Possible row, which is blank if absent, and the students' rows."""
    points_row = [""] * len(header)
    student_rows: list[Row] = []
    for row in rows:
        texts = [cell.casefold() for cell in row if cell]
        if any(text.split() == ["points", "possible"] for text in texts):
            points_row = row
        elif row[id_index]:
            student_rows.append(row)
        elif all(text.startswith(("manual posting", "muted")) for text in texts):
            continue
        elif not is_annotation_row([cell for cell in row if not cell.startswith("(")]):
            raise InputError(f"the roster's row for {next(filter(None, row))!r} has no ID")
        elif not student_rows and not any(points_row) and any(map(parse_number, row)):
            points_row = row  # Its label has been translated or deleted.
    return points_row, student_rows


def _parse_identity(row: Row, indices: dict[str, int]) -> dict[str, str]:
    identity = {key: row[indices[key]] if key in indices else "" for key in _IDENTITY_HEADINGS}
    identity["Student"] = identity["Student"] or ", ".join(
        filter(None, [identity["LastName"], identity["FirstName"]])
    )
    # A spreadsheet may write 101 as 101.0, '101 or ="101".
    match = re.fullmatch(r"""(?:'|=")?([0-9]+)(?:[.,]00?)?"?""", identity["ID"])
    if not match:
        raise InputError(
            f"the roster gives {identity['Student']!r} the ID {identity['ID']!r}, which is not an "
            "integer. A spreadsheet may have reformatted it: export the roster again."
        )
    return identity | {"ID": normalize_identifier(match[1])}


def _find_test_students(identities: list[dict[str, str]]) -> set[int]:
    """Return the indices of the accounts that Student View creates.

    Such an account is exported last and has no SIS id. Its name is translated, but its login is
    always 40 hexadecimal digits.
    """
    last_index = len(identities) - 1
    named = {
        index
        for index, identity in enumerate(identities)
        if sorted(split_words(identity["Student"])) == ["student", "test"]
        and (index == last_index or not identity["SIS User ID"])
    }
    hashed = {
        index
        for index, identity in enumerate(identities)
        if re.fullmatch(r"[0-9a-fA-F]{40}", identity["SIS Login ID"])
        and not identity["SIS User ID"]
    }
    return named | hashed if len(hashed) == 1 else named


def _build_student(identity: dict[str, str], mark: str) -> Student:
    return Student(
        id=identity["ID"],
        label=f"{identity['Student']}_{identity['ID']}",
        mark="" if mark in EMPTY_MARKS else mark,
        is_locked=mark.upper() == "N/A",  # Not assigned to the student, or still anonymous.
        name=identity["Student"],
        identifiers=(identity["SIS User ID"], identity["SIS Login ID"], identity["Integration ID"]),
    )


def _infer_column(header: Row, rows: list[Row], choices: list[int], assignment_name: str) -> int:
    """Return the index of the only column that can be the assignment's, or raise InputError."""
    name = " ".join(_split_title(assignment_name))
    pattern = re.compile(rf"(?<![a-z\d.]){re.escape(name)}(?![a-z\d.])")
    titles = {i: " ".join(_split_title(remove_assignment_id(header[i]))) for i in choices}
    # A heading without an id is a column of notes, or an assignment that the import creates.
    assignments = [i for i in choices if remove_assignment_id(header[i]) != header[i]]
    candidates = [i for i in assignments if pattern.search(titles[i])]
    candidates = candidates or [i for i in choices if pattern.fullmatch(titles[i])]
    # A name with a number, such as hw3, is contradicted by a title such as "HW2".
    if not candidates and len(assignments) == 1 and not re.search(r"\d", name):
        is_empty = all(parse_number(row[assignments[0]]) is None for row in rows)
        candidates = assignments if is_empty else []
    words = {i: set(re.findall(r"[^\W\d]+", pattern.sub(" ", titles[i]))) for i in candidates}
    candidates = [i for i in candidates if words[i].isdisjoint(_EXAM_WORDS)]
    if len(candidates) == 1:
        other_words = words[candidates[0]]
        qualifiers = _QUALIFIER_WORDS if other_words & _HOMEWORK_WORDS else set()
        if other_words <= _HOMEWORK_WORDS | qualifiers:
            return candidates[0]
    problem = f"no single column of the roster is clearly for {normalize_text(assignment_name)!r}"
    raise build_column_error(problem, header, assignments or choices)


def _split_title(title: str) -> list[str]:
    """Return the words and numbers of `title`: "HW3.1" gives ["hw", "3.1"]."""
    return re.findall(r"[^\W\d_]+|\d+(?:\.\d+)*", normalize_text(title))


def _format_points(points: float) -> str:
    return f"{points:.2f}" if round(points, 2) == points else str(points)
