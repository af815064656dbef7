"""Start JupyterLab on the learner's directory."""

import os
import sys
from pathlib import Path

from .report import REPORT_NAME, take_unseen_report


def launch_jupyterlab(directory: Path, options: list[str]) -> None:
    """Serve JupyterLab from `directory` until it is stopped."""
    from jupyterlab.labapp import LabApp

    os.chdir(directory)
    # Kernels and terminals should find this environment's programs first.
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ.get("PATH", "")
    defaults = [
        f"--ServerApp.root_dir={Path.cwd()}",
        f"--ContentsManager.pre_save_hook={__package__}.saving.prepare_for_save",
        # The course works offline, so JupyterLab need not look for updates or extensions.
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    if take_unseen_report(Path.cwd()):
        defaults.append(f"--LabApp.default_url=/lab/tree/{REPORT_NAME}")
    elif not Path(".ipynb_checkpoints").exists():  # Later visits reopen the learner's own tabs.
        defaults.append("--LabApp.default_url=/lab/tree/00_welcome.ipynb")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        defaults.append("--allow-root")
    LabApp.launch_instance([*defaults, *options])
