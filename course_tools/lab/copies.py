"""Find a sync client's conflict copies, and the notebooks that the learner has renamed."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from .edition import get_notebook_directory, list_notebooks, read_shipped_notebooks
from .history import History
from .notebook import parse_notebook
from .saved import read_content

#: A notebook with this fraction of a chapter's cells is a copy of it, whatever its name.
MIN_SHARED_CELL_FRACTION = 1 / 3


def find_copies(directory: Path, name: str) -> list[Path]:
    """Return the conflict or renamed copies in `directory` of the notebook with file name `name`.

    They include the notebook under its name in an earlier edition.
    """
    stats = [(path, path.stat()) for path in list_notebooks(directory)]
    listing = tuple((path.name, stat.st_mtime_ns, stat.st_size) for path, stat in stats)
    copies = _list_copies_cached(directory, listing)
    return [path for path, original_name in copies.items() if original_name == name]


@lru_cache(maxsize=1)
def _list_copies_cached(
    directory: Path, listing: tuple[tuple[str, int, int], ...]
) -> dict[Path, str]:
    notebook_directory = get_notebook_directory()
    if all((notebook_directory / name).exists() for name, _, _ in listing):
        return {}
    return list_copies(directory, History(directory, read_shipped_notebooks(notebook_directory)))


def list_copies(directory: Path, history: History) -> dict[Path, str]:
    """Map each copy in `directory` to the current file name of its original."""
    paths = [path for path in list_notebooks(directory) if path.name not in history.current]
    return {path: name for path in paths if (name := _find_original(path, history))}


def _find_original(path: Path, history: History) -> str | None:
    for name in sorted(history.successors, key=len, reverse=True):
        if Path(name).stem.casefold() in path.stem.casefold():
            return history.successors[name]
    with suppress(OSError, InputError):
        if notebook := parse_notebook(read_content(path)):
            keys = {cell.key for cell in notebook.cells}
            fraction, name = max(
                (sum(cell.key in keys for cell in version.cells) / len(version.cells), name)
                for name in history.current
                for version in history.list_versions(name)
            )
            if fraction >= MIN_SHARED_CELL_FRACTION:
                return name
    return None
