"""Executing a notebook for the site, or reusing the result if nothing that it runs has changed."""

from importlib.metadata import version
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

from ..refresh_notebooks import execute
from .hashing import compute_hash, list_files
from .paths import CACHE, ROOT

_SETUP_CELL = f"""\
import sys; sys.path.append({str(ROOT)!r})
from scripts.book.kernel import install_display_hooks; install_display_hooks()"""


def compute_library_hash() -> str:
    """Hash all that a notebook's outputs depend on, apart from its own code."""
    hooks = [Path(__file__).with_name(name) for name in ("kernel.py", "narrow_figures.py")]
    versions = " ".join(map(version, ["numpy", "matplotlib"])).encode()
    sources = list_files(ROOT / "course_lib", ROOT / "course_exercises")
    return compute_hash(versions, *hooks, *(x for x in sources if x.suffix not in (".js", ".css")))


def execute_notebook(path: Path, library_hash: str) -> NotebookNode:
    """Return the notebook at `path`, with the site's outputs in its code cells."""
    notebook = jupytext.read(path)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    code_hash = compute_hash(library_hash.encode(), *(cell.source.encode() for cell in cells))
    cached = CACHE / "executed" / f"{path.stem}-{code_hash}.ipynb"
    if not cached.exists():
        sources = [_SETUP_CELL, *(cell.source for cell in cells)]
        executed = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        execute(executed, path.name)
        cached.parent.mkdir(parents=True, exist_ok=True)
        for outdated in cached.parent.glob(f"{path.stem}-*"):
            outdated.unlink()
        nbformat.write(executed, cached.with_suffix(".partial"))
        cached.with_suffix(".partial").replace(cached)
        print(f"executed {path.name}", flush=True)
    executed = nbformat.read(cached, 4)
    for cell, executed_cell in zip(cells, executed.cells[1:], strict=True):
        cell.outputs, cell.execution_count = executed_cell.outputs, executed_cell.execution_count
    notebook.metadata = executed.metadata
    return notebook
