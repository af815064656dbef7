"""`course lab`: update the learner's copy of the notebooks, and open JupyterLab on it."""

from pathlib import Path

from ..errors import InputError
from .copies import find_copies
from .edition import get_notebook_directory
from .server import launch_jupyterlab
from .update import update_directory

__all__ = ["find_copies", "get_notebook_directory", "run_lab"]


def run_lab(directory: Path, jupyter_options: list[str], copy_only: bool) -> None:
    """Update `directory`, print the summary and, unless `copy_only`, run JupyterLab there."""
    report = update_directory(directory, get_notebook_directory())
    print(report.format_summary(), flush=True)
    if not copy_only:
        launch_jupyterlab(directory, jupyter_options)
    elif report.errors:
        raise InputError(f"The update is incomplete, and no work was lost. {report.errors[0]}")
