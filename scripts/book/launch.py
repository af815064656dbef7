"""The notebooks that readers take away: to download, and to open in Colab or Binder.

Colab and Binder open only files in a repository. The workflow therefore pushes the site's
``_sources`` directory to the branch LAUNCH_BRANCH.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import nbformat

from .paths import ROOT

LAUNCH_BRANCH = "notebooks"
_INSTALL_CELL = """\
# This installs the course where it is missing, as on Colab. It takes about a minute.
import importlib.util
import subprocess
import sys

if importlib.util.find_spec("course_lib") is None:
    requirement = {requirement!r}
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", requirement], check=True)
    importlib.invalidate_caches()
if "google.colab" in sys.modules:
    sys.modules["google.colab"].output.enable_custom_widget_manager()"""


@dataclass(frozen=True)
class Repository:
    """A git URL from which pip can install the course at `commit`."""

    url: str
    commit: str

    @property
    def requirement(self) -> str:
        return f"git+{self.url}@{self.commit}"

    @property
    def github_name(self) -> str | None:
        """OWNER/REPOSITORY, if it is on GitHub."""
        match = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+)", self.url)
        return match[1] if match else None

    def list_links(self, filename: str) -> dict[str, str]:
        """The addresses that open the notebook `filename`, by the name of the service."""
        if self.github_name is None:
            return {}
        name = self.github_name
        return {
            "Colab": f"https://colab.research.google.com/github/{name}/blob/{LAUNCH_BRANCH}/{filename}",
            "Binder": f"https://mybinder.org/v2/gh/{name}/{LAUNCH_BRANCH}?labpath={filename}",
        }


def find_repository() -> Repository | None:
    """The repository that $COURSE_REPOSITORY_URL names, or else GitHub Actions' or the origin.

    An origin counts only if it is on GitHub, since any other may be private to this machine.
    """
    explicit = os.environ.get("COURSE_REPOSITORY_URL")
    in_actions = os.environ.get("GITHUB_REPOSITORY")
    url = explicit or (
        f"github.com/{in_actions}" if in_actions else _run_git("remote", "get-url", "origin")
    )
    # This also drops any user name or token from the URL.
    if match := re.search(r"\bgithub\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url):
        url = f"https://github.com/{match[1]}"
    elif explicit:
        url = re.sub(r"//[^/@]*@", "//", url.removeprefix("git+"))
    else:
        return None
    return Repository(url, _run_git("rev-parse", "HEAD") or "main")


def _run_git(*arguments: str) -> str:
    if shutil.which("git") is None:
        return ""
    process = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True)
    return process.stdout.strip() if process.returncode == 0 else ""


def write_notebooks(chapters: list[Path], directory: Path, repository: Repository | None) -> None:
    """Copy `chapters` to `directory`. With a `repository`, add what installs the course."""
    directory.mkdir(parents=True, exist_ok=True)
    for chapter in chapters:
        shutil.copy(chapter, directory)
    if repository is None:
        return
    for path in (directory / chapter.name for chapter in chapters):
        notebook = nbformat.read(path, 4)
        source = _INSTALL_CELL.format(requirement=repository.requirement)
        notebook.cells.insert(1, nbformat.v4.new_code_cell(source, id="install"))
        nbformat.write(notebook, path)
    # Binder builds its image from these two files.
    (directory / "requirements.txt").write_text(f"{repository.requirement}\n")
    (directory / "runtime.txt").write_text("python-3.12\n")
