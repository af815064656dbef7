"""Version 0.1.0, as a peer: its files and its site, kept in _build/."""

import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

ROOT = Path(__file__).parents[1]
RELEASE_COMMIT = "1345f11"


def extract_release() -> Path:
    """Return a directory with the release's files, and its library compiled to bytecode."""
    directory = ROOT / "_build" / "release"
    archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
    with tarfile.open(fileobj=BytesIO(archive)) as tar:
        tar.extractall(directory, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", directory / "course_lib"], check=True)
    return directory


def build_release_site() -> Path:
    """Return the directory of the release's site, which is built once."""
    directory = extract_release()
    site = directory / "jupyter_book" / "_build" / "html"
    if not (site / "searchindex.js").exists():
        environment = os.environ | {"PYTHONPATH": str(directory)}
        command = [sys.executable, "-m", "scripts.book"]
        subprocess.run(command, cwd=directory, env=environment, check=True, stdout=sys.stderr)
    return site
