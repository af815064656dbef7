"""Apply the learner's changes to a new version of a notebook."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from . import notices
from .changes import Change, Work
from .definitions import find_missing_definitions, parse_statements, pin_course_cell
from .edition import Version
from .matching import align_versions
from .notebook import Cell, CellKey

#: JupyterLab and nbclient continue after an error in a cell with this tag.
CONTINUE_ON_ERROR_TAG = "raises-exception"


@dataclass
class Placement:
    """Where a change goes: after cell `index` of the new version, or at the top for -1."""

    change: Change
    cell: Cell
    index: int
    label: Cell | None = None
    #: The cell takes the position of cell `index`.
    replaces: bool = False
    #: The cell goes directly before cell `index + 1`, which is the course's version of it.
    is_conflict: bool = False
    has_new_stub: bool = False


@dataclass
class MergeResult:
    cells: list[Cell]
    placements: list[Placement]


def merge_work(new: Version, works: list[Work]) -> MergeResult:
    """Return the cells of `new` with the changes of `works`. A later work's answer runs last."""
    placements: list[Placement] = []
    for work in works:
        earlier_keys = {placement.change.cell.key for placement in placements}
        placements += [
            placement
            for placement in _place_changes(work, new)
            if placement.change.cell.key not in earlier_keys
        ]
    placements.sort(key=lambda placement: (placement.index, placement.is_conflict))
    return MergeResult(_restore_definitions(list(_interleave(new, placements))), placements)


def _place_changes(work: Work, new: Version) -> Iterator[Placement]:
    alignment = align_versions(work.base.cells, new.cells)
    labelled_exercises: set[str] = set()
    new_keys = {cell.key for cell in new.cells}
    outdated = {c.key: index for index, c in enumerate(work.base.cells) if c.key not in new_keys}
    new_sources = {work.base.cells[i].key: new.cells[j].source for i, j in alignment.items()}
    answer_indices: dict[str, int] = {}
    for change in work.changes:
        if change.cell.key in outdated:  # A duplicate of a cell must not undo its correction.
            change = replace(change, origin=outdated[change.cell.key])
        counterpart = None if change.origin is None else alignment.get(change.origin)
        if counterpart is not None and change.cell.key == new.cells[counterpart].key:
            continue  # The course has made the same change.
        index = _map_index(change.anchor, alignment, work.base, new)
        if change.answers & new.exercises.keys():
            change = _pin_context(change, new_sources)
            min_index = max(answer_indices.get(name, -1) for name in change.answers)
            placement = _place_answer(change, work, new, counterpart, min_index)
            answer_indices |= dict.fromkeys(change.answers, placement.index)
            yield placement
        elif removed := sorted(
            (change.exercises & work.base.exercises.keys()) - new.exercises.keys()
        ):
            prompt = work.base.cells[work.base.exercises[removed[0]].start]
            is_first = removed[0] not in labelled_exercises
            labelled_exercises.add(removed[0])
            label = notices.make_removed_exercise_notice(prompt) if is_first else None
            cell = change.cell.replace_tags(
                [*change.cell.tags, notices.REMOVED_TAG_PREFIX + removed[0]]
            )
            yield Placement(change, _detach_cell(cell), index, label)
        elif counterpart is not None:
            yield _place_edit(change, work, new, counterpart)
        elif change.origin is not None:
            index = _map_index(change.origin - 1, alignment, work.base, new)
            label = notices.make_removed_cell_notice()
            yield Placement(change, _detach_cell(change.cell), index, label)
        elif change.label and notices.get_notice_kind(change.label) == notices.NoticeKind.CONFLICT:
            following = alignment.get(change.anchor + 1)
            if following is None:
                yield Placement(change, change.cell, index, notices.make_removed_cell_notice())
            else:
                yield Placement(change, change.cell, following - 1, change.label, is_conflict=True)
        else:
            is_anchored = change.anchor < 0 or change.anchor in alignment
            cell = change.cell if is_anchored else _detach_cell(change.cell)
            yield Placement(change, cell, index, change.label)


def _pin_context(answer: Change, new_sources: dict[CellKey, str]) -> Change:
    """`new_sources` maps each course cell of the base version to its source in the new one."""
    context = []
    for source, is_own in answer.context:
        new_source = new_sources.get(Cell({"cell_type": "code", "source": source}).key, "")
        context += [(source, True)] if is_own else pin_course_cell(source, new_source)
    return replace(answer, context=tuple(context))


def _place_answer(
    change: Change, work: Work, new: Version, counterpart: int | None, min_index: int
) -> Placement:
    """Place an answer after each stub that it defines and each earlier attempt, at `min_index`."""
    name = max(change.answers & new.exercises.keys(), key=lambda name: new.exercises[name][-1])
    index = new.exercises[name][-1]
    if index < min_index:
        return Placement(change, _detach_cell(change.cell), min_index)
    old_span = work.base.exercises.get(name)
    is_changed = old_span and work.base.cells[old_span[-1]].key != new.cells[index].key
    is_returning = old_span is None and f'check("{name}"' in change.cell.source
    replaces = counterpart == index or is_returning
    has_new_stub = replaces and (bool(is_changed) or change.has_stub_notice)
    return Placement(change, change.cell, index, replaces=replaces, has_new_stub=has_new_stub)


def _place_edit(change: Change, work: Work, new: Version, index: int) -> Placement:
    assert change.origin is not None
    if work.is_exact and work.base.cells[change.origin].key == new.cells[index].key:
        return Placement(change, change.cell, index, replaces=True)
    # The course's version runs second, so the cells below get the definitions that they expect.
    label = notices.make_conflict_notice()
    return Placement(change, _detach_cell(change.cell), index - 1, label, is_conflict=True)


def _detach_cell(cell: Cell) -> Cell:
    """Return `cell` without a course cell's id and exercise tag, and unable to stop Run All."""
    tags = [tag for tag in cell.tags if not tag.startswith("exercise:")]
    tags += [CONTINUE_ON_ERROR_TAG] if cell.type == "code" else []
    return Cell({**cell.replace_tags(tags).data, "id": ""})


def _map_index(index: int, alignment: dict[int, int], base: Version, new: Version) -> int:
    """Map an index in `base` to `new`, interpolating between the nearest aligned cells."""
    anchors = {-1: -1, **alignment, len(base.cells): len(new.cells)}
    if index in anchors:
        return anchors[index]
    before, after = max(i for i in anchors if i < index), min(i for i in anchors if i > index)
    gap = max(anchors[after] - anchors[before] - 1, 0)
    mapped = anchors[before] + round(gap * (index - before) / (after - before - 1))
    exercise = new.get_exercise(mapped)
    if exercise and exercise != base.get_exercise(index):
        return new.exercises[exercise][-1]  # Never between another exercise's prompt and stub.
    return mapped


def _interleave(new: Version, placements: list[Placement]) -> Iterator[tuple[Cell, Change | None]]:
    for index in range(-1, len(new.cells)):
        here = [placement for placement in placements if placement.index == index]
        replacement = next((placement for placement in here if placement.replaces), None)
        if index >= 0 and replacement is None:
            yield new.cells[index], None
        for placement in here:
            cell = placement.cell
            if placement is replacement:
                original = new.cells[index]
                cell = Cell(
                    {**cell.replace_tags(cell.tags + original.tags).data, "id": original.id}
                )
            if placement.label:
                yield placement.label, None
            yield cell, placement.change
            if placement is replacement and placement.has_new_stub:
                yield notices.make_new_stub_notice(new.cells[index]), None


def _restore_definitions(cells: list[tuple[Cell, Change | None]]) -> list[Cell]:
    """Insert, before each of the learner's cells, the definitions that it would otherwise lack.

    If those replace the course's, the course's are repeated before its next cell that needs them.
    """
    merged: list[Cell] = []
    bindings: dict[str, str] = {}
    replaced_names: set[str] = set()
    for index, (cell, change) in enumerate(cells):
        if cell.type != "code":
            merged.append(cell)
            continue
        missing = []
        if change:
            is_answer = bool(change.answers)
            missing = find_missing_definitions(cell.source, change.context, bindings, is_answer)
            replaced_names |= _list_bindings("\n".join(missing)).keys() & bindings.keys()
        elif replaced_names and not cell.exercise:
            missing = _find_course_definitions(cells[:index], cell, bindings, replaced_names)
            replaced_names -= _list_bindings("\n".join(missing)).keys()
        if missing:
            notice = notices.make_definitions_notice(missing, is_for_learner=change is not None)
            has_label = bool(merged and notices.get_notice_kind(merged[-1]) in notices.LABEL_KINDS)
            merged.insert(len(merged) - has_label, _detach_cell(notice))
        merged.append(cell)
        bindings |= _list_bindings("\n".join(missing)) | _list_bindings(cell.source)
        replaced_names -= _list_bindings(cell.source).keys()
    return merged


def _find_course_definitions(
    earlier: list[tuple[Cell, Change | None]],
    cell: Cell,
    bindings: dict[str, str],
    replaced_names: set[str],
) -> list[str]:
    """Return the `earlier` statements that set the `replaced_names` on which `cell` depends."""
    context = [(other.source, False) for other, _ in earlier if other.type == "code"]
    dependencies = find_missing_definitions(cell.source, context, {}, is_answer=False)
    statements = parse_statements("\n".join(dependencies))
    names = {name for statement in statements for name in statement.binds} & replaced_names
    intact = {name: source for name, source in bindings.items() if name not in replaced_names}
    return find_missing_definitions("\n".join(names), context, intact, is_answer=False)


def _list_bindings(source: str) -> dict[str, str]:
    """Map each name that `source` sets to the last statement that sets it."""
    return {name: s.source for s in parse_statements(source) for name in s.binds}
