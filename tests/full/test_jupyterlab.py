"""`course lab` in a real browser: explorers, saved notebooks, and an update under an open tab."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from playing import assert_every_control_changes_the_picture
from playwright.sync_api import expect

import course_tools
from course_tools.lab import get_notebook_directory
from course_tools.lab.widgets import WIDGET_VIEW
from scripts.browser import run_in_lab, start_jupyterlab


def test_a_chapter_in_jupyterlab(visit, tmp_path):
    with start_jupyterlab(tmp_path) as address:
        # JupyterLab logs failed requests for optional extensions of its own.
        page = visit(address, strict=False)
        expect(page.locator(".jp-RenderedImage img").first).to_be_attached(timeout=60_000)
        assert "00_welcome" in page.url
        expect(page.get_by_text("Error displaying widget")).to_have_count(0)

        run_in_lab(page, "08_momentum.ipynb")
        chapter = page.locator(".jp-NotebookPanel:visible")
        expect(chapter.locator(".course-explorer .panels")).to_have_count(2, timeout=60_000)
        expect(chapter.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(
            0
        )
        expect(chapter.locator("mjx-merror")).to_have_count(0)
        for explorer in chapter.locator(".course-explorer").all():
            assert_every_control_changes_the_picture(explorer)

        page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        page.close()
    saved = (tmp_path / "course" / "08_momentum.ipynb").read_text("utf-8")
    assert '"language_info"' in saved and '"nbconvert_exporter"' in saved, "it was not saved"
    assert WIDGET_VIEW not in saved


CHAPTER, APPENDED_TEXT = "08_momentum.ipynb", "A correction in the second edition."


def install_second_edition(directory):
    """Copy the package, with a correction to the first cell of every notebook."""
    package = directory / "course_tools"
    shutil.copytree(Path(course_tools.__file__).parent, package)
    shutil.copytree(get_notebook_directory(), package / "notebooks", dirs_exist_ok=True)
    for path in (package / "notebooks").glob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        notebook.cells[0].source += f"\n\n{APPENDED_TEXT}"
        nbformat.write(notebook, path)
    return package / "notebooks"


def open_notebook(page, name):
    """Open `name` as `window.panel`. Unlike an awaited promise, each wait here has a timeout."""
    page.set_default_timeout(90_000)
    page.wait_for_function("window.jupyterapp?.shell.currentWidget")
    page.evaluate(
        """(path) => {
            window.panel = null;
            jupyterapp.restored
                .then(() => jupyterapp.commands.execute("docmanager:open", { path }))
                .then((opened) => { window.panel = opened; });
        }""",
        name,
    )
    page.wait_for_function("panel?.model.getMetadata('language_info')?.nbconvert_exporter")


def run_all_cells(page):
    page.wait_for_function("jupyterapp.shell.currentWidget === panel")
    page.evaluate(
        """() => {
            jupyterapp.commands.execute("notebook:run-all-cells").then(() => { panel.done = true; });
        }"""
    )
    page.wait_for_function("panel.done")


def set_answer(page, exercise, source):
    page.evaluate(
        """([tag, source]) => [...panel.model.cells]
            .find((cell) => cell.type === "code" && cell.getMetadata("tags")?.includes(tag))
            .sharedModel.setSource(source)""",
        [f"exercise:{exercise}", source],
    )


def save_notebook(page, overwrite=False):
    page.evaluate(
        "() => { window.saved = false; panel.context.save().then(() => { saved = true; }); }"
    )
    if overwrite:
        page.get_by_role("button", name="Overwrite").click()
    page.wait_for_function("saved")


def read_sources(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    return [cell.source for cell in notebook.cells]


def test_second_course_lab_updates_notebooks_that_the_first_has_open(visit, tmp_path, monkeypatch):
    directory, shipped = tmp_path / "course", install_second_edition(tmp_path / "site")
    answers = {name: f"my_{name} = 1.2" for name in ("top_speed", "damping", "long_valley")}
    with start_jupyterlab(tmp_path) as first_address:
        old_tab = visit(first_address, strict=False)
        open_notebook(old_tab, "14_adam.ipynb")
        save_notebook(old_tab)
        assert b"nbconvert_exporter" in (directory / "14_adam.ipynb").read_bytes(), "not saved"
        open_notebook(old_tab, "00_welcome.ipynb")
        run_all_cells(old_tab)
        save_notebook(old_tab)
        open_notebook(old_tab, CHAPTER)
        set_answer(old_tab, "top_speed", answers["top_speed"])
        save_notebook(old_tab)

        monkeypatch.chdir(tmp_path / "site")  # `python -m course_tools` now runs that copy.
        with start_jupyterlab(tmp_path) as second_address:
            new_tab = visit(second_address, strict=False)
            report = new_tab.frame_locator(".jp-HTMLViewer iframe")
            expect(report.get_by_text(f"{CHAPTER} was updated")).to_be_visible(timeout=60_000)
            for name in ("00_welcome.ipynb", "14_adam.ipynb"):
                assert (directory / name).read_bytes() == (shipped / name).read_bytes()
            open_notebook(new_tab, CHAPTER)
            notice = new_tab.get_by_role("blockquote").get_by_text("This notebook was updated.")
            expect(notice).to_be_visible(timeout=60_000)
            set_answer(new_tab, "long_valley", answers["long_valley"])
            save_notebook(new_tab)
            new_tab.close()

        set_answer(old_tab, "damping", answers["damping"])
        save_notebook(old_tab, overwrite=True)
        old_tab.close()
    assert APPENDED_TEXT not in read_sources(directory / CHAPTER)[0]

    command = [sys.executable, "-m", "course_tools", "lab", directory, "--copy-only"]
    output = subprocess.check_output(command, text=True)
    sources, expected = read_sources(directory / CHAPTER), read_sources(shipped / CHAPTER)
    assert len(sources) == len(expected) + 1
    assert set(sources[1:]) - set(expected) == {answers["top_speed"], answers["damping"]}
    (overwritten,) = directory.glob("*overwritten*")
    assert answers["long_valley"] in read_sources(overwritten)
    assert f"{overwritten.name} is a copy of {CHAPTER}" in output
