"""The checks in a student's copy of an assignment. They try public examples only."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from course_lib.exercises.results import Report


def self_check(answer: Any, example: Callable[[], Any], expected: Any) -> "Report":
    """Compare ``example()``, which uses `answer`, with its `expected` value to five digits.

    >>> self_check(abs, lambda: abs(-2), 2).status
    'example passed'
    """
    # Every graded notebook imports this module, and hardly any needs the checker.
    from course_lib.exercises.comparison import values_match
    from course_lib.exercises.diagnosis import classify_error, find_learner_line, format_error
    from course_lib.exercises.messages import Message, make_message
    from course_lib.exercises.rendering import format_value
    from course_lib.exercises.results import Report

    name = "self-check"
    try:
        if answer is ... or (isinstance(answer, dict) and any(x is ... for x in answer.values())):
            raise NotImplementedError
        actual = example()
    except NotImplementedError:
        return Report(name, "not attempted")
    except Exception as error:
        message = make_message("code_raised", error=format_error(error))
        _, advice = classify_error(error)
        messages = (message, advice) if advice else (message,)
        return Report(name, "failed", messages, quoted=find_learner_line(error))
    if values_match(actual, expected, rtol=1e-5, atol=1e-9):
        return Report(name, "example passed", (Message("example_only"),))
    values = {"expected": format_value(expected, 6), "actual": format_value(actual, 6)}
    return Report(name, "failed", (make_message("example_differs", **values),))
