"""The HTML that grading writes: a feedback page for each student, and the class report."""

import re
import statistics
from collections import Counter
from functools import cache
from hashlib import sha256
from typing import Any

import jinja2
from markupsafe import Markup

from course_lib.exercises.rendering import render_code_spans, render_curves
from course_lib.translation import gettext, ngettext

from ..assignments.assignment import Assignment
from .feedback import STATUS_HEADINGS, redact_report
from .grades import Grade

#: Descriptions of the mistakes that any question can have.
_GENERAL_MISTAKES = {
    "exception": "The code raised an error.",
    "not_defined": "The answer was renamed or deleted.",
    "syntax_error": "The answer has a syntax error.",
}
_MISTAKE_COUNT = 15


def render_feedback_pages(assignment: Assignment, grades: list[Grade]) -> dict[str, bytes]:
    """Each page's content by its file name."""
    filenames = _choose_filenames(grades)
    return {
        filenames[grade.label]: _render("feedback.html", assignment=assignment, grade=grade)
        for grade in grades
        if grade.label in filenames
    }


def render_class_report(assignment: Assignment, grades: list[Grade], notices: list[str]) -> bytes:
    graded = [grade for grade in grades if grade.status == "graded"]
    scores = [grade.score or 0.0 for grade in graded]
    checked = [grade.result.reports for grade in graded if grade.result.reports]
    return _render(
        "report.html",
        assignment=assignment,
        grades=grades,
        notices=notices,
        filenames=_choose_filenames(grades),
        status_counts=Counter(grade.status for grade in grades),
        median=statistics.median(scores) if scores else None,
        mean=statistics.mean(scores) if scores else None,
        decile_counts=Counter(min(int(10 * x / assignment.max_score + 1e-9), 10) for x in scores),
        question_statuses=[Counter(x.status for x in reports) for reports in zip(*checked)],
        checked_count=len(checked),
        mistakes=_count_mistakes(assignment, checked),
    )


def _count_mistakes(assignment: Assignment, checked: list[Any]) -> list[tuple[int, int, str]]:
    """The commonest mistakes, each as its student count, question index and description."""
    rows = []
    for index, (question, reports) in enumerate(zip(assignment.questions, zip(*checked))):
        descriptions = _GENERAL_MISTAKES | {x.id: str(x.why) for x in question.exercise.mistakes}
        for mistake, count in Counter(x.mistake for x in reports if x.mistake).items():
            default = f"{mistake.replace('_', ' ').capitalize()}."
            rows.append((count, index, descriptions.get(mistake, default)))
    return sorted(rows, key=lambda row: -row[0])[:_MISTAKE_COUNT]


def _choose_filenames(grades: list[Grade]) -> dict[str, str]:
    """A safe file name for each label that gets a page, distinct even where case is ignored."""
    stems = {
        grade.label: re.sub(r"[^\w\- ]", "_", grade.label)[:60]
        for grade in grades
        if grade.entry.submission or grade.is_overridden or grade.override.comment
    }
    counts = Counter(stem.casefold() for stem in stems.values())
    return {
        label: f"{stem}.html"
        if counts[stem.casefold()] == 1
        else f"{stem}-{sha256(ascii(label).encode()).hexdigest()[:8]}.html"
        for label, stem in stems.items()
    }


@cache
def _create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        extensions=["jinja2.ext.i18n"],
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(gettext=gettext, ngettext=ngettext)
    environment.filters["code_spans"] = lambda text: Markup(render_code_spans(text))
    environment.filters["number"] = lambda value: "" if value is None else f"{value:g}"
    environment.globals.update(
        zip=zip, redact_report=redact_report, render_curves=render_curves, HEADINGS=STATUS_HEADINGS
    )
    return environment


def _render(template_name: str, **context: Any) -> bytes:
    template = _create_environment().get_template(template_name)
    return template.render(context).encode(errors="replace")
