"""The cells that an update adds to a notebook.

A notice ends with its kind, a checksum of its text and, for a removed exercise, that exercise's
name. The next update therefore recognizes it in any language and without an id or metadata, and
treats it as the learner's cell if they have edited it.
"""

import re
import textwrap
from enum import StrEnum
from pathlib import Path
from urllib.parse import quote

from .edition import compute_cell_id
from .notebook import Cell
from .translation import gettext

REMOVED_TAG_PREFIX = "removed-exercise:"
_SIGNATURE = re.compile(
    r"(?:<!--|#) course notice: (?P<kind>\w+) (?P<checksum>[0-9a-f]{8})(?: (?P<exercise>\w+))?"
    r"(?: -->)?"
)


class NoticeKind(StrEnum):
    SUMMARY = "summary"
    CONFLICT = "conflict"
    REMOVED_CELL = "removed_cell"
    REMOVED_EXERCISE = "removed_exercise"
    NEW_STUB = "new_stub"
    DEFINITIONS = "definitions"
    COURSE_DEFINITIONS = "course_definitions"


#: The notices that describe the cell after them, and stay with it.
LABEL_KINDS = {NoticeKind.CONFLICT, NoticeKind.REMOVED_CELL, NoticeKind.REMOVED_EXERCISE}


def get_notice_kind(cell: Cell) -> str | None:
    """Return the kind of an unedited notice, or None for any other cell."""
    match = _SIGNATURE.fullmatch(cell.lines[-1]) if cell.lines else None
    if match and match["checksum"] == compute_cell_id("\n".join(cell.lines[:-1]), 1):
        return match["kind"]
    return None


def make_summary_notice(messages: list[str], backups: list[Path]) -> Cell:
    """`backups` are relative to the notebook's directory."""
    links = ", ".join(f"[{path.name}]({quote(path.as_posix())})" for path in backups)
    sentences = [gettext("**This notebook was updated.**"), *messages]
    sentences += [gettext("Your previous file is {links}.").format(links=links)] if backups else []
    sentences.append(gettext("You can delete this cell."))
    return _make_notice(NoticeKind.SUMMARY, " ".join(sentences))


def make_conflict_notice() -> Cell:
    text = gettext(
        "**Your version is the next cell. The course's new version is the cell after it.** "
        "You and the course both changed this cell. When you have compared them, you can delete "
        "yours and this notice."
    )
    return _make_notice(NoticeKind.CONFLICT, text)


def make_removed_cell_notice() -> Cell:
    text = gettext(
        "**Your version is the next cell.** The course has rewritten or removed the cell that "
        "it was based on."
    )
    return _make_notice(NoticeKind.REMOVED_CELL, text)


def make_removed_exercise_notice(prompt: Cell) -> Cell:
    text = gettext(
        "**The exercise `{exercise}` is no longer in the course.** Your work on it follows, but "
        "`check` may not recognize its name."
    ).format(exercise=prompt.exercise)
    return _make_notice(NoticeKind.REMOVED_EXERCISE, f"{text}\n\n{prompt.source}", prompt.exercise)


def list_removed_exercises(cells: list[Cell]) -> set[str]:
    """Return the exercises that an earlier update marked as removed, by a signature or a tag."""
    signatures = filter(None, (_SIGNATURE.fullmatch(line) for c in cells for line in c.lines))
    names = {signature["exercise"] for signature in signatures if signature["exercise"]}
    tags = (tag for cell in cells for tag in cell.tags if tag.startswith(REMOVED_TAG_PREFIX))
    return names | {tag.removeprefix(REMOVED_TAG_PREFIX) for tag in tags}


def make_new_stub_notice(stub: Cell) -> Cell:
    text = gettext(
        "**Your answer is above. The course has changed this exercise's starting code** to the "
        "following. Run your answer to check it again."
    )
    return _make_notice(NoticeKind.NEW_STUB, f"{text}\n\n````python\n{stub.source}\n````")


def make_definitions_notice(statements: list[str], is_for_learner: bool) -> Cell:
    """Return a code cell of `statements`, for the learner's next cell or for the course's."""
    if is_for_learner:
        kind = NoticeKind.DEFINITIONS
        text = gettext(
            "Copied from your previous notebook, because your next cell uses these names."
        )
    else:
        kind = NoticeKind.COURSE_DEFINITIONS
        text = gettext("The next cell needs the course's own definitions of these names.")
    source = "\n".join([textwrap.indent(text, "# "), *statements])
    return Cell({"cell_type": "code", "source": f"{source}\n# {_format_signature(kind, source)}"})


def _make_notice(kind: NoticeKind, text: str, exercise: str | None = None) -> Cell:
    source = "\n".join(f"> {line}" for line in text.splitlines())
    signature = _format_signature(kind, source) + (f" {exercise}" if exercise else "")
    return Cell({"cell_type": "markdown", "source": f"{source}\n\n<!-- {signature} -->"})


def _format_signature(kind: NoticeKind, source: str) -> str:
    checksum = compute_cell_id("\n".join(Cell({"source": source}).lines), 1)
    return f"course notice: {kind} {checksum}"
