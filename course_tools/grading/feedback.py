"""What a student may read of a report."""

from dataclasses import replace

from course_lib.exercises.kinds import Predict
from course_lib.exercises.results import Report
from course_lib.translation import N_

from ..assignments.question import Question

STATUS_HEADINGS = {
    "passed": N_("Correct"),
    "failed": N_("Incorrect"),
    "other convention": N_("A valid convention, but not the one asked for"),
    "not attempted": N_("Not attempted"),
}


def redact_report(question: Question, report: Report) -> Report:
    """`report` without the true value of a prediction, which is that question's solution."""
    is_revealing = report.passed and isinstance(question.exercise, Predict)
    return replace(report, messages=()) if is_revealing else report
