"""The text that an update shows: its translation, and the facts that are kept as data."""

import subprocess
import sys
from gettext import NullTranslations

import pytest

from course_lib import translation
from course_tools.lab.report import REPORT_NAME, take_unseen_report
from tests.lab.editions import FIRST, SECOND, make_text, remove_exercise, write_cells


class Uppercase(NullTranslations):
    def gettext(self, message):
        parts = message.replace("}", "{").split("{")
        return "".join(f"{{{x}}}" if i % 2 else x.upper() for i, x in enumerate(parts))

    def ngettext(self, singular, plural, count):
        return self.gettext(super().ngettext(singular, plural, count))


@pytest.fixture
def uppercase(monkeypatch):
    monkeypatch.setattr(translation, "_active", Uppercase())


def test_summary_notices_and_page_are_translated(course, uppercase):
    course.edit("my_alpha = ...", "my_alpha = 7")
    course.correct_typo()
    summary = course.update().format_summary()
    assert (
        summary.replace(FIRST, "")
        .replace(str(course.directory), "")
        .replace("course-backups", "")
        .isupper()
    )
    assert "THIS NOTEBOOK WAS UPDATED" in course.read_cells()[0].source
    page = (course.directory / REPORT_NAME).read_text("utf-8")
    assert "COURSE UPDATES" in page and "1 ANSWER WAS CARRIED OVER" in page


def test_removed_exercise_is_recognized_in_another_language_without_tags(course, uppercase):
    course.edit("my_alpha = ...", "my_alpha = 7")
    exercise = remove_exercise(course.edition[FIRST], "alpha")
    course.update()
    cells = course.read_cells()
    assert any("NO LONGER IN THE COURSE" in cell.source for cell in cells)
    for cell in cells:
        cell.metadata = {}
    course.save(cells)
    course.edition[SECOND] += exercise
    course.update()
    assert course.run_all(SECOND)["results"]["alpha"] == 7


def test_warning_is_escaped_and_shown_once_even_if_the_page_is_reformatted(course):
    write_cells(course.directory / "01_first R&D.ipynb", [make_text("Mine")])
    course.update()
    page = course.directory / REPORT_NAME
    assert "R&amp;D" in page.read_text("utf-8")
    assert take_unseen_report(course.directory)
    page.write_text(page.read_text("utf-8").replace(" ", "\n"), "utf-8")
    course.update()
    assert not take_unseen_report(course.directory)


def test_advice_about_a_copy_does_not_overwrite_the_original(course):
    write_cells(course.directory / "01_first_notes.ipynb", [make_text("Mine")])
    (warning,) = course.update().warnings
    assert f"move {FIRST} to another directory" in warning


def test_update_does_not_import_numpy(tmp_path):
    code = "import sys, course_tools.cli as c; c.main(sys.argv[1:]); print('numpy' in sys.modules)"
    (tmp_path / "08_momentum.ipynb").touch()
    command = [sys.executable, "-c", code, "lab", str(tmp_path), "--copy-only"]
    assert subprocess.check_output(command, text=True).endswith("False\n")
    assert (tmp_path / REPORT_NAME).exists()
