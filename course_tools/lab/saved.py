"""Read one of the learner's files, and find their work in it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError
from .backups import list_backups, list_jupyter_copies
from .changes import Work, extract_changes
from .edition import Version, compute_cell_id, compute_digest
from .history import History, get_base_digest
from .notebook import Cell, Notebook, parse_notebook, salvage_cells

MAX_FILE_BYTES = 100_000_000
MAX_CELL_COUNT = 2_000


@dataclass(frozen=True)
class SavedFile:
    path: Path
    content: bytes
    #: One item, except that a damaged file can have a recovered copy and its own intact cells.
    works: list[Work] = field(default_factory=list)
    #: None if the file is damaged or `is_as_shipped`.
    notebook: Notebook | None = None
    #: The file is byte for byte what some edition shipped.
    is_as_shipped: bool = False
    #: The file is known to be based on the installed edition.
    is_current: bool = False
    #: The checkpoint or backup that a damaged file's work came from.
    recovered_from: Path | None = None

    @property
    def is_damaged(self) -> bool:
        return self.notebook is None and not self.is_as_shipped


def read_content(path: Path) -> bytes:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(
            f"it has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Clear its outputs"
        )
    return path.read_bytes()


def read_saved_file(path: Path, history: History, installed_digest: str) -> SavedFile:
    """Read `path`. `installed_digest` is the manifest's entry for it, or ""."""
    content = read_content(path)
    digest, current = compute_digest(content), history.current.get(path.name)
    shipped_as = [
        version for version in history.list_versions(path.name) if version.digest == digest
    ]
    if shipped_as or digest == installed_digest:
        works = [Work(version, []) for version in shipped_as]
        return SavedFile(path, content, works, is_as_shipped=True, is_current=current in shipped_as)
    notebook = parse_notebook(content)
    if notebook is None:
        return _recover_file(path, content, history)
    work = extract_work(path.name, notebook, history, installed_digest)
    claimed_digest = get_base_digest(notebook) or installed_digest
    is_current = current is not None and current.digest == work.base.digest == claimed_digest
    return SavedFile(path, content, [work], notebook, is_current=is_current)


def extract_work(
    name: str, notebook: Notebook, history: History, installed_digest: str = ""
) -> Work:
    if len(notebook.cells) > MAX_CELL_COUNT:
        raise InputError(
            f"it has {len(notebook.cells):,} cells, and the limit is {MAX_CELL_COUNT:,}. "
            "Move some to another notebook"
        )
    base, is_exact = history.find_base(name, notebook, installed_digest), True
    claimed_digest = get_base_digest(notebook) or installed_digest
    if base.digest != claimed_digest:
        # The notebook may come from an edition of which this directory has no record.
        is_exact = not history.recorded_digests.isdisjoint([base.digest, claimed_digest])
        base = _add_unrecorded_cells(base, notebook.cells, history)
    successor = history.successors[name]
    new_exercises = history.current[successor].exercises if successor else {}
    return Work(base, extract_changes(notebook.cells, base, new_exercises), is_exact)


def _add_unrecorded_cells(base: Version, cells: list[Cell], history: History) -> Version:
    """Extend `base` with the `cells` whose id is the CRC of their source: the course's own."""
    indices = {cell.key: index for index, cell in enumerate(base.cells)}
    roles = {(c.exercise, c.type): index for index, c in enumerate(base.cells) if c.exercise}
    pasted_keys = {  # A cell of another chapter is here because the learner pasted it.
        cell.key
        for name, successor in history.successors.items()
        if successor != history.successors[base.name]
        for version in history.list_versions(name)
        for cell in version.cells
    }
    positions: list[tuple[int, Cell]] = list(enumerate(base.cells))
    index = -1
    for cell in cells:
        index = indices.get(cell.key, index)
        is_known = cell.key in indices or cell.key in pasted_keys
        if is_known or cell.id != compute_cell_id(cell.source.replace("\r\n", "\n"), 1):
            continue
        if cell.exercise and (cell.exercise, cell.type) in roles:
            index = roles[cell.exercise, cell.type]
            positions[index] = index, cell
        else:
            positions.append((index, cell))
    return replace(base, cells=[cell for _, cell in sorted(positions, key=lambda pair: pair[0])])


def _recover_file(path: Path, content: bytes, history: History) -> SavedFile:
    """Recover the intact cells of `content`, and the rest from the newest copy with work in it."""
    cells = salvage_cells(content)
    works = [extract_work(path.name, Notebook(cells, {}), history)] if cells else []
    candidates = [
        candidate
        for name in {version.name for version in history.list_versions(path.name)}
        for candidate in list_backups(path.parent, name) + list_jupyter_copies(path.parent, name)
    ]
    salvaged_ids = {change.cell.id for work in works for change in work.changes} - {""}
    for candidate in sorted(candidates, key=lambda p: p.stat().st_mtime_ns, reverse=True):
        with suppress(OSError, InputError):
            copy = parse_notebook(read_content(candidate))
            if copy and (work := extract_work(path.name, copy, history)).changes:
                changes = [change for change in work.changes if change.cell.id not in salvaged_ids]
                works.insert(0, replace(work, changes=changes))
                return SavedFile(path, content, works, recovered_from=candidate)
    return SavedFile(path, content, works)
