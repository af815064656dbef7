"""Execute the notebooks, stage them beside the book's own pages, and build the site."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import nbformat

from course_lib.exercises.catalog import load_chapter, read_index

from . import assets, bibliography, launch, playground, runtime
from .execution import compute_library_hash, execute_notebook
from .exercises import get_answer_kind
from .pages import prepare_notebook
from .paths import BOOK, HTML, ROOT, STAGE


def stage_notebook(library_hash: str, path: Path) -> None:
    notebook = execute_notebook(path, library_hash)
    prepare_notebook(notebook, path.stem)
    nbformat.write(notebook, STAGE / f"{path.stem}.ipynb")


def stage_sources(chapters: list[Path], repository: launch.Repository | None) -> None:
    """Fill STAGE with Sphinx's sources, and with site.json, which the theme reads."""
    ignored = shutil.ignore_patterns("_build", "web", "index.md", "playground.md")
    shutil.copytree(BOOK, STAGE, ignore=ignored)
    shutil.copy(ROOT / "docs" / "data.md", STAGE)
    (STAGE / "bibliography.md").write_text(bibliography.format_page(chapters), "utf-8")
    (STAGE / "playground.md").write_text(playground.format_page(), "utf-8")
    assets.install_packages()
    site = {"assets": assets.bundle_assets()}
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        manifest = pool.submit(runtime.write_runtime)
        stage = partial(stage_notebook, compute_library_hash())
        # The last chapters take longest, so they start first.
        list(pool.map(stage, [*reversed(chapters), BOOK / "index.md"]))
    site["runtime"] = manifest.result()
    site["launch_links"] = {
        x.stem: repository.list_links(x.name) if repository else {} for x in chapters
    }
    site["exercises"] = {
        chapter: [exercise.name for exercise in load_chapter(chapter) if get_answer_kind(exercise)]
        for chapter in read_index()
    }
    (STAGE / "site.json").write_text(json.dumps(site))


def main() -> int:
    chapters, repository = sorted((ROOT / "notebooks").glob("*.ipynb")), launch.find_repository()
    for directory in STAGE, HTML:
        shutil.rmtree(directory, ignore_errors=True)
    stage_sources(chapters, repository)
    command = [str(Path(sys.executable).with_name("jupyter-book")), "build", str(STAGE)]
    options = ["--path-output", str(BOOK), "--all", "--quiet", "--warningiserror", "--keep-going"]
    if exit_code := subprocess.call([*command, *options], env=assets.get_node_environment()):
        return exit_code
    launch.write_notebooks(chapters, HTML / "_sources", repository)
    print(f"To read it: python -m http.server --bind 127.0.0.1 --directory {HTML}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
