"""Recognizing the common causes of an exception that an answer raised."""

import re
import traceback
from pathlib import Path

import numpy as np

from .messages import Message

#: For each mistake id, a pattern in Python's or NumPy's exception. The id also names the advice.
_EXCEPTION_PATTERNS = {
    "caret_for_power": r"bitwise_xor|for \^",
    "math_on_array": r"only (length-1|size-1|0-dimensional) arrays",
    "method_on_array": (
        r"(ndarray|float64|float)' object has no attribute '(sqrt|exp|log|abs|pow|square|sign)'"
    ),
    "if_on_array": r"truth value of an array",
    "division_by_zero": r"ZeroDivisionError",
    "shapes_do_not_fit": r"could not be broadcast|matmul: Input operand|not aligned",
    "assigned_inside": r"UnboundLocalError",
    "missing_times": r"'(float|int|numpy.\w+)' object is not callable",
    "undefined_name": r"NameError",
    "wrong_signature": r"unexpected keyword argument|positional arguments? but|missing \d+ req",
}
_PACKAGES = ["course_lib", "course_exercises", "course_tools"]
_LIBRARY_DIRECTORIES = (
    *(str(Path(__file__).parents[2] / name) for name in _PACKAGES),
    str(Path(np.__file__).parent),
)


def format_error(error: BaseException) -> str:
    """Return the type and message of `error`, truncated to 500 characters."""
    return f"{type(error).__name__}: {error}"[:500]


def classify_error(error: BaseException) -> tuple[str, Message | None]:
    """Return a mistake id for `error`, and advice if its cause is a common one."""
    for id, pattern in _EXCEPTION_PATTERNS.items():
        if re.search(pattern, format_error(error)):
            return id, Message(id)
    return "exception", None


def find_learner_line(error: BaseException) -> str:
    """Return the innermost line of the learner's code in the traceback, or an empty string."""
    if hasattr(error, "answer_line"):  # It was raised in a grader's worker process.
        return error.answer_line
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not frame.filename.startswith(_LIBRARY_DIRECTORIES)]
    for frame in reversed(frames):
        if frame.filename == frames[0].filename:
            return f"line {frame.lineno}, in {frame.name}:\n    {frame.line or ''}"
    return ""
