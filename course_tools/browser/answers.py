"""Checking an answer that was typed on the site."""

import gc
from contextlib import suppress
from dataclasses import replace
from typing import Any

from course_lib.exercises.catalog import load_exercise
from course_lib.exercises.execution import suppress_output
from course_lib.exercises.exercise import Exercise
from course_lib.exercises.messages import Message
from course_lib.exercises.quizzes import Predict
from course_lib.exercises.results import Report
from course_lib.translation import N_, gettext

from .execution import make_namespace, report_error, restore_modules, run_source

#: The site's wording for the checker's messages that refer to a notebook, by id.
_SITE_MESSAGES = {
    "offer_help": N_("Fill in your answer, and check it again. The hints are below."),
    "offer_hint": N_("The hints below suggest a way in."),
    "not_a_function": N_(
        "The answer must be a function. Keep the `def` line of the starting code."
    ),
}


def prepare_exercise(name: str) -> None:
    """Do the work that does not depend on the answer, while the reader is typing."""
    with suppress_output():
        load_exercise(name).prepare()
    # Otherwise a full collection, over every imported module, could fall inside a check.
    gc.collect()
    gc.freeze()


def check_answer(name: str, source: str, helpers: dict[str, str]) -> dict[str, Any]:
    """Check `source` as the answer to the exercise `name`.

    Parameters
    ----------
    helpers
        The reader's other answers that `source` mentions, by exercise name.

    Returns
    -------
    dict
        The report's "status", "mistake", "html" and "text", and the top-level printed "output".
    """
    exercise, namespace = load_exercise(name), make_namespace()
    with restore_modules():
        for helper, helper_source in helpers.items():
            # If it fails, the answer's own NameError is the useful report.
            with suppress(Exception, SystemExit), suppress_output():
                run_source(helper_source, f"<{helper}>", namespace)
        namespace.pop(exercise.variable, None)
        with suppress_output() as output:
            report = _check_source(exercise, source, namespace)
    messages = (
        gettext(_SITE_MESSAGES[x.id]) if isinstance(x, Message) and x.id in _SITE_MESSAGES else x
        for x in report.messages
    )
    report = replace(report, messages=tuple(messages))
    return {
        "status": report.status,
        "mistake": report.mistake,
        "html": report._repr_html_(),
        "text": str(report),
        "output": output.getvalue(),
    }


def _check_source(exercise: Exercise, source: str, namespace: dict[str, Any]) -> Report:
    try:
        run_source(source, "<answer>", namespace)
        if exercise.variable not in namespace:
            template = gettext("Your code must define `{name}`, as the starting code does.")
            message = template.format(name=exercise.variable)
            return exercise.make_report("failed", message, mistake="not_defined")
        return exercise.check(namespace[exercise.variable])
    except BaseException as error:  # Here no one can press Ctrl-C, so it came from the answer.
        if isinstance(exercise, Predict):  # Its field holds an expression, and not `source`.
            advice = gettext("Enter a number without units, or arithmetic such as `1 / (1 - 0.9)`.")
            return exercise.make_report("failed", advice, mistake="not_a_number")
        return report_error(exercise.name, error)
