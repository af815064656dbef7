"""The hook that JupyterLab calls before it saves a notebook."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import write_atomically
from .backups import list_backups
from .edition import compute_digest, get_notebook_directory, read_shipped_notebooks
from .history import History
from .notebook import Notebook, parse_notebook
from .saved import extract_work, read_content
from .widgets import remove_widget_views


def prepare_for_save(model: dict[str, Any], path: str, contents_manager: Any) -> None:
    """Jupyter's `pre_save_hook`. `path` is relative to the server's root directory."""
    if model.get("type") != "notebook":
        return
    remove_widget_views(model["content"])
    target = Path(contents_manager.root_dir, path)
    incoming = parse_notebook(json.dumps(model["content"]).encode())
    if incoming and "/" not in path:
        with suppress(OSError, InputError):  # Nothing here may prevent the save itself.
            keep_overwritten_work(target, incoming, get_notebook_directory())


def keep_overwritten_work(path: Path, incoming: Notebook, notebook_directory: Path) -> None:
    """Copy `path` if `incoming` is from another edition and would overwrite newer work in it.

    That happens when a tab that was open during an update saves after another tab has.
    """
    content = read_content(path)
    existing = parse_notebook(content)
    if existing is None:
        return
    if {cell.key for cell in existing.cells} <= {cell.key for cell in incoming.cells}:
        return
    history = History(path.parent, read_shipped_notebooks(notebook_directory))
    if path.name not in history.successors:
        return
    if history.find_base(path.name, existing) is history.find_base(path.name, incoming):
        return
    backups = (parse_notebook(p.read_bytes()) for p in list_backups(path.parent, path.name))
    kept_keys = {cell.key for copy in [incoming, *backups] if copy for cell in copy.cells}
    changes = extract_work(path.name, existing, history).changes
    if any(change.cell.key not in kept_keys for change in changes):
        label = f"overwritten {time.strftime('%Y-%m-%d')} {compute_digest(content)[:8]}"
        write_atomically(path.with_stem(f"{path.stem} ({label})"), content)
