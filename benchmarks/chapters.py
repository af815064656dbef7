"""The twenty chapters of version 0.1.0, unchanged, on this library and on that version's."""

import os
import subprocess
import sys
from pathlib import Path

from .release import ROOT, extract_release
from .timing import format_number, format_ratio, measure_milliseconds, print_header, print_row

_RUN_NOTEBOOK = """
import nbclient, nbformat, sys
nbclient.NotebookClient(nbformat.read(sys.argv[1], 4), shutdown_kernel="immediate").execute()
"""


def time_notebook(path: Path, library_root: Path) -> float:
    """Seconds to start Python and a kernel and run every cell, with the library in that root."""
    environment = os.environ | {"PYTHONPATH": str(library_root)}
    command = [sys.executable, "-c", _RUN_NOTEBOOK, str(path)]
    duration = measure_milliseconds(
        lambda: subprocess.run(command, cwd=path.parent, env=environment, check=True)
    )
    return duration / 1000


def main() -> None:
    release = extract_release()
    print_header("Chapter", "This library, s", "Version 0.1.0, s", "Times as fast")
    rows = {}
    for path in sorted(release.glob("notebooks/[01]*.ipynb")):
        rows[path.stem] = time_notebook(path, ROOT), time_notebook(path, release)
    rows["All"] = sum(x for x, _ in rows.values()), sum(x for _, x in rows.values())
    for name, (current, released) in rows.items():
        ratio = format_ratio(([current], [released]))
        print_row(name, format_number(current), format_number(released), ratio)
