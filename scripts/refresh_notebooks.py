"""Run notebooks and store their outputs: all of them, or the ones named.

A notebook is saved only if it runs without an error or a warning.
"""

import os
import sys
import time
from collections import Counter
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from course_tools.lab.edition import compute_cell_id
from course_tools.lab.widgets import remove_widget_views

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def execute(notebook: nbformat.NotebookNode, name: str) -> None:
    """Run every cell, and raise RuntimeError if one warns."""
    os.environ["COURSE_PROGRESS"] = "0"
    notebook.metadata = nbformat.from_dict(METADATA)
    options = {"record_timing": False, "coalesce_streams": True, "store_widget_state": False}
    # A kernel that is asked politely sometimes takes four seconds to go.
    NotebookClient(notebook, shutdown_kernel="immediate", **options).execute()  # type: ignore[arg-type]
    notebook.metadata.update(nbformat.from_dict(METADATA))
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                raise RuntimeError(f"{name} printed a warning:\n{output.text}\nin:\n{cell.source}")


def refresh_notebook(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    start_time = time.monotonic()
    execute(notebook, path.name)
    remove_widget_views(notebook)
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        cell.source = cell.source.strip("\n")
        # An id derived from the source keeps diffs small, and marks the cell as unedited.
        seen[cell.source] += 1
        cell.id = compute_cell_id(cell.source, seen[cell.source])
        cell.metadata = {key: cell.metadata[key] for key in ["tags"] if cell.metadata.get(key)}
    nbformat.write(notebook, path)
    print(f"{path.name}: {time.monotonic() - start_time:.1f} s, {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(map(str, NOTEBOOKS.glob("*.ipynb"))):
        refresh_notebook(Path(name))
