"""The notebooks for Colab and Binder, and the cell in them that installs the course."""

import os
import subprocess
import venv

import nbformat
import pytest

from scripts.book import launch
from scripts.book.paths import ROOT


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/a-b/c.d",
        "git@github.com:a-b/c.d.git",
        "https://u:token@github.com/a-b/c.d/",
    ],
)
def test_a_github_url_gives_links_without_credentials(monkeypatch, url):
    monkeypatch.setenv("COURSE_REPOSITORY_URL", url)
    repository = launch.find_repository()
    assert repository.url == "https://github.com/a-b/c.d"
    assert repository.list_links("x.ipynb") == {
        "Colab": "https://colab.research.google.com/github/a-b/c.d/blob/notebooks/x.ipynb",
        "Binder": "https://mybinder.org/v2/gh/a-b/c.d/notebooks?labpath=x.ipynb",
    }


def test_the_cell_installs_the_course_into_an_empty_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("COURSE_REPOSITORY_URL", ROOT.as_uri())
    chapter = ROOT / "notebooks" / "08_momentum.ipynb"
    launch.write_notebooks([chapter], tmp_path, launch.find_repository())
    notebook = nbformat.read(tmp_path / chapter.name, 4)
    nbformat.validate(notebook)
    install, setup = [cell.source for cell in notebook.cells if cell.cell_type == "code"][:2]
    venv.create(tmp_path / "venv", with_pip=True)
    program = f"{install}\n{setup}\nprint(cl.__file__)\nprint(check('momentum', cl.sgd).status)"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [tmp_path / "venv" / "bin" / "python", "-c", program]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    path, status = output.splitlines()[-2:]
    assert path.startswith(str(tmp_path / "venv")) and status == "failed"
