"""Separate the learner's work from the course's text in one notebook."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from .definitions import ContextCell, parse_statements
from .edition import Version
from .matching import Matching
from .notebook import Cell
from .notices import LABEL_KINDS, NoticeKind, get_notice_kind, list_removed_exercises

_ANSWER_DEFINITION = re.compile(r"^(?:def\s+my_(\w+)|my_(\w+)\s*[=＝](?!=))", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Change:
    """A cell that the learner wrote or edited. The indices refer to the base version."""

    cell: Cell
    #: The course cell that this is an edit of.
    origin: int | None
    #: The last course cell at or before this one, or -1.
    anchor: int
    #: The exercises whose `my_NAME` this cell defines.
    answers: frozenset[str]
    #: The exercises that this cell answers or is positioned in. It moves with them.
    exercises: frozenset[str]
    #: The notice that an earlier update put before this cell.
    label: Cell | None
    #: Whether an earlier update showed a new stub after this cell.
    has_stub_notice: bool
    #: The code cells before this one.
    context: tuple[ContextCell, ...]


@dataclass(frozen=True)
class Work:
    """The learner's `changes` to `base`. `is_exact` is False if `base` is an approximation."""

    base: Version
    changes: list[Change]
    is_exact: bool = True


def extract_changes(
    cells: list[Cell], base: Version, new_exercises: Collection[str] = ()
) -> list[Change]:
    """Return the learner's cells among `cells`, in order.

    Blank cells, outputs, whitespace, ids and metadata are not changes. `new_exercises` are those
    of the version to merge into, which a cell of the learner's may already answer.
    """
    cells = [cell for cell in cells if cell.lines]
    kinds = [get_notice_kind(cell) for cell in cells]
    untouched, edited = _match_to_base(cells, base, kinds)
    stubs = {cell.key for cell in base.cells if cell.exercise}
    # An answer pasted from another chapter is an ordinary cell here, and does not move there.
    answerable = {*base.exercises, *new_exercises, *list_removed_exercises(cells)}
    changes: list[Change] = []
    context: list[ContextCell] = []
    anchor = -1
    for index, cell in enumerate(cells):
        origin = edited.get(index)
        anchor = untouched.get(index, edited.get(index, anchor))
        # A duplicate of a blank stub has no work in it, and would replace the answer.
        is_change = index not in untouched and not kinds[index] and cell.key not in stubs
        if is_change:
            label = cells[index - 1] if index and kinds[index - 1] in LABEL_KINDS else None
            answers = _find_answer_names(cell) & answerable
            if spans := [base.exercises[name] for name in answers & base.exercises.keys()]:
                anchor = max(span[-1] for span in spans)
            is_labelled = label is not None and origin is None
            enclosing = None if is_labelled else base.get_exercise(anchor)
            exercises = answers or frozenset([enclosing] if enclosing else [])
            has_stub_notice = kinds[index + 1 : index + 2] == [NoticeKind.NEW_STUB]
            changes.append(
                Change(
                    cell, origin, anchor, answers, exercises, label, has_stub_notice, (*context,)
                )
            )
        if cell.type == "code" and kinds[index] != NoticeKind.COURSE_DEFINITIONS:
            context.append((cell.source, is_change or bool(kinds[index])))
    return changes


def _find_answer_names(cell: Cell) -> frozenset[str]:
    if cell.type != "code":
        return frozenset()
    if statements := parse_statements(cell.source):
        names = {name for statement in statements for name in statement.binds}
        return frozenset(name[3:] for name in names if name.startswith("my_"))
    return frozenset(map("".join, _ANSWER_DEFINITION.findall(cell.source)))


def _match_to_base(
    cells: list[Cell], base: Version, kinds: list[str | None]
) -> tuple[dict[int, int], dict[int, int]]:
    """Map indices in `cells` to indices in `base`: for the untouched cells, and the edited."""
    matching = Matching(cells, base.cells)
    for index, kind in enumerate(kinds):
        if kind:
            del matching.unmatched_left[index]
    # A stub that was duplicated and then answered pairs with the answer, not with the blank copy.
    stubs = {cell.key for cell in base.cells if cell.exercise and cell.type == "code"}
    answered = {c.exercise for c in cells if c.type == "code" and c.key not in stubs} - {None}
    for index, cell in list(matching.unmatched_left.items()):
        if cell.key in stubs and cell.exercise in answered:
            del matching.unmatched_left[index]
    matching.match_by_text()
    untouched = matching.pairs | _match_split_cells(matching) | _match_joined_cells(matching)
    matching.match_by_key(lambda cell: cell.id and (cell.id, _find_answer_names(cell)))
    matching.match_by_key(_find_answer_names)
    matching.match_by_key(lambda cell: cell.id)
    matching.match_by_exercise()
    matching.match_by_similarity()
    return untouched, {i: origin for i, origin in matching.pairs.items() if i not in untouched}


def _match_split_cells(matching: Matching) -> dict[int, int]:
    """Remove the course cells that were only split, and their parts, from `matching`."""
    pairs = {}
    for base_index, whole in list(matching.unmatched_right.items()):
        for index in _remove_parts(whole, matching.unmatched_left):
            pairs[index] = base_index
            matching.unmatched_right.pop(base_index, None)
    return pairs


def _match_joined_cells(matching: Matching) -> dict[int, int]:
    """Remove the course cells that were only joined, and the result, from `matching`."""
    pairs = {}
    for index, whole in list(matching.unmatched_left.items()):
        if base_indices := _remove_parts(whole, matching.unmatched_right):
            pairs[index] = base_indices[-1]
            del matching.unmatched_left[index]
    return pairs


def _remove_parts(whole: Cell, candidates: dict[int, Cell]) -> list[int]:
    """Remove and return the indices of two or more `candidates` that concatenate to `whole`."""
    indices, remainder = [], whole.lines
    for index, part in candidates.items():
        if part.lines and remainder[: len(part.lines)] == part.lines:
            indices.append(index)
            remainder = remainder[len(part.lines) :]
    if remainder or len(indices) < 2:
        return []
    for index in indices:
        del candidates[index]
    return indices
