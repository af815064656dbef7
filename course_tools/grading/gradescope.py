"""The program that runs inside a Gradescope autograder. Its argument is the root directory."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from course_lib.translation import gettext

from ..assignments import key
from ..assignments.assignment import Assignment
from ..errors import InputError
from ..lms import read_single_notebook
from ..sandbox.launch import Limits
from ..sandbox.session import check_sandbox
from .feedback import STATUS_HEADINGS, redact_report
from .parallel import score_notebooks
from .scoring import Result

_NOBODY_UID = 65534


def _choose_limits(root: Path) -> Limits:
    """A sandbox if the container allows one. If not, a user who cannot open the autograder."""
    # The container holds one submission, and its bubblewrap may be too old to limit /tmp.
    limits = Limits(scratch_bytes=None)
    try:
        check_sandbox(limits)
    except InputError:
        if os.geteuid() != 0:
            raise
        root.chmod(0o700)
        return Limits(sandbox=False, user=_NOBODY_UID)
    return limits


def format_results(assignment: Assignment, result: Result) -> dict[str, Any]:
    """The content of results.json. What is visible at once never depends on an answer's score."""
    tests = []
    for question, report, points in zip(assignment.questions, result.reports, result.points):
        report = redact_report(question, report)
        lines = [gettext(STATUS_HEADINGS[report.status]), *report.paragraphs, report.quoted]
        text = "\n".join(filter(None, lines))
        test = _format_test(question.title, text, "after_published")
        tests.append(test | {"score": points, "max_score": question.points})
    reasons = " ".join(result.review_reasons)
    output = gettext("Your notebook was received. Its results appear when grades are published.")
    if result.score is None:
        template = gettext(
            "NOT GRADED, and needs review. {reasons} Resubmit, or tell your instructor."
        )
        output = template.format(reasons=reasons)
    if reasons:
        visibility = "visible" if result.score is None else "after_published"
        review = _format_test(gettext("Needs review by the instructor"), reasons, visibility)
        tests.insert(0, review | {"status": "failed"})
    return {
        "score": result.score or 0,
        "output": output,
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def _format_test(name: str, output: str, visibility: str) -> dict[str, Any]:
    return {"name": name, "output": output, "output_format": "text", "visibility": visibility}


def main(root: Path) -> None:
    assignment = key.load((root / "source" / "key.json").read_bytes())
    reader = partial(read_single_notebook, root / "submission")
    [(_, result)] = score_notebooks(assignment, [reader], _choose_limits(root))
    (root / "results").mkdir(exist_ok=True)
    results = json.dumps(format_results(assignment, result), indent=1)
    (root / "results" / "results.json").write_text(results, "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
