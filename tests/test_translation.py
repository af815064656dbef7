"""Babel extracts every text that is shown to a learner through gettext."""

import subprocess
import sys
from gettext import NullTranslations
from pathlib import Path

from babel.messages.pofile import read_po

from course_lib import translation
from course_lib.exercises import check
from course_lib.exercises.templates import TEMPLATES
from course_tools.assignments import key
from course_tools.grading.grades import Grade, Override
from course_tools.grading.pages import render_feedback_pages
from course_tools.grading.scoring import Result
from course_tools.lms import Entry

ROOT = Path(__file__).parents[1]


def test_rendered_text_is_in_the_extracted_catalog(tmp_path, monkeypatch):
    requested = set()

    class Recorder(NullTranslations):
        def gettext(self, text):
            requested.add(text)
            return text

    monkeypatch.setattr(translation, "_active", Recorder())
    check("momentum", lambda w, g, v=0, *, lr, beta: (w - lr * g**3, v))._repr_html_()
    assignment = key.create("sgd", 0)
    reports = [question.exercise.check(...) for question in assignment.questions]
    grade = Grade(
        Entry("a", None, None), Result(reports, [0.0] * 8), Override(1.0, 100, "Seen"), 100
    )
    render_feedback_pages(assignment, [grade])
    assert {"Not yet", "Not attempted", "From your instructor: %(comment)s"} <= requested

    command = [sys.executable, "-m", "babel.messages.frontend", "extract", "-F", "babel.cfg"]
    subprocess.run(
        [*command, "-o", tmp_path / "pot", "course_lib", "course_tools"],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    with open(tmp_path / "pot", "rb") as file:
        extracted = {message.id for message in read_po(file)}
    assert requested | set(TEMPLATES.values()) <= extracted
