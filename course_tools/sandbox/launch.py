"""Starting a worker: inside bubblewrap, or as an ordinary process."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import course_lib

from ..errors import InputError
from . import seccomp

_TOOLS, _LIBRARY = Path(__file__).parents[1], Path(course_lib.__file__).parent
_WORKER = Path(__file__).with_name("worker")
_PYTHON = Path(sys.executable).resolve()
#: Imports are half of a worker's time, and make no garbage. `main` enables collection again.
_START_WORKER = (
    "import gc; gc.disable(); from course_tools.sandbox.worker.server import main; main()"
)
_PIPES: dict[str, Any] = {
    "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
    "start_new_session": True,
}  # fmt: skip
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1", "MPLBACKEND": "agg", "COURSE_PROGRESS": "0",
    # These choose the BLAS kernels, which must be the grader's own.
    **{name: os.environ[name] for name in ["OPENBLAS_CORETYPE"] if name in os.environ},
}  # fmt: skip

INSTALL_INSTRUCTIONS = """\
Students' code must run in a sandbox, which is bubblewrap 0.8 or later.
  Linux:   sudo apt install bubblewrap   (it is also in dnf, pacman and conda-forge)
           Ubuntu 24.04 also needs: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  Windows: run `wsl --install`, and follow the Linux steps inside it.
  macOS:   run `brew install lima && limactl start`, and follow the Linux steps inside `lima`.
With --no-sandbox, their code runs as you, and can read, change and send your files."""


@dataclass(frozen=True)
class Limits:
    """`seconds` of CPU time for each cell and each question, and `memory` bytes in all."""

    seconds: float = 10.0
    memory: int = 2**30
    sandbox: bool = True
    #: Without a sandbox, the id of a user to run as.
    user: int | None = None
    #: The size of the sandbox's /tmp. None means unlimited, which bubblewrap 0.6 also supports.
    scratch_bytes: int | None = 2**26

    @property
    def timeout_seconds(self) -> float:
        """The wall-clock limit, for code that waits instead of computing."""
        return 3 * self.seconds + 5

    @property
    def submission_timeout_seconds(self) -> float:
        """The wall-clock limit for one whole notebook."""
        return 20 * self.timeout_seconds


def start_worker(limits: Limits, scratch: str) -> "subprocess.Popen[bytes]":
    """A new worker. `scratch` is its working directory if it has no sandbox."""
    worker = ["-c", _START_WORKER, str(limits.memory)]
    if not limits.sandbox:
        if limits.user is not None:
            shutil.chown(scratch, limits.user)
        identity: dict[str, Any] = {"user": limits.user, "group": limits.user, "extra_groups": []}
        path = os.pathsep.join([str(_TOOLS.parent), str(_LIBRARY.parent)])
        environment = os.environ | _ENVIRONMENT | {"PYTHONPATH": path}
        options = _PIPES | (identity if limits.user is not None else {})
        return subprocess.Popen([sys.executable, *worker], cwd=scratch, env=environment, **options)
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise InputError("bubblewrap is not installed")
    with open(Path(scratch, "filter"), "w+b") as rules:
        rules.write(seccomp.program())
        rules.seek(0)
        arguments = [
            *_build_bwrap_arguments(limits.scratch_bytes),
            "--seccomp",
            str(rules.fileno()),
        ]
        command = [bwrap, *arguments, str(_PYTHON), "-S", *worker]
        path = os.pathsep.join(["/course", *map(str, _list_package_directories())])
        environment = _ENVIRONMENT | {
            "PYTHONPATH": path,
            "HOME": "/tmp",
            "MPLCONFIGDIR": "/tmp/.mpl",
        }
        return subprocess.Popen(command, env=environment, pass_fds=[rules.fileno()], **_PIPES)


def _list_package_directories() -> list[Path]:
    directories = [
        Path(np.__file__).parents[1],
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]
    return [
        Path(x) for x in dict.fromkeys(map(str, directories)) if x in sys.path and Path(x).is_dir()
    ]


def list_visible_paths() -> list[Path]:
    """What a submission can read: Python, its packages, and the system's libraries."""
    system = ["/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
    python: list[Any] = [
        _PYTHON,
        Path(sys.base_prefix, "lib"),
        sysconfig.get_path("stdlib"),
        *_list_package_directories(),
    ]
    return [Path(path) for path in [*system, *python] if Path(path).exists()]


def check_hidden(*paths: Path) -> None:
    """Raise InputError if a submission could read one of `paths`."""
    for path in paths:
        for directory in [*list_visible_paths(), _LIBRARY, _WORKER]:
            if path.resolve().is_relative_to(directory.resolve()):
                raise InputError(
                    f"{path} is inside {directory}, which students' code can read. Move it."
                )


@cache
def _build_bwrap_arguments(scratch_bytes: int | None) -> list[str]:
    import matplotlib.font_manager  # Makes the list of fonts, which each sandbox would else remake.

    arguments = ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]
    arguments += ["--cap-drop", "ALL", "--dev", "/dev"]
    arguments += [*(["--size", str(scratch_bytes)] if scratch_bytes else []), "--tmpfs", "/tmp"]
    binds = {path: path for path in list_visible_paths()}
    binds |= {
        Path("/course/course_lib"): _LIBRARY,
        Path("/course/course_tools/sandbox/worker"): _WORKER,
        Path("/course/course_tools/selfcheck.py"): _TOOLS / "selfcheck.py",
    }
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        binds[Path("/tmp/.mpl", fonts.name)] = fonts
    for inside, outside in binds.items():
        arguments += ["--ro-bind", str(outside), str(inside)]
    # An installed course_tools has the bundled assignments, with their solutions.
    for directory in _list_package_directories():
        if (directory / "course_tools").is_dir():
            arguments += [
                "--tmpfs",
                str(directory / "course_tools"),
                "--remount-ro",
                str(directory / "course_tools"),
            ]
    return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"]
