"""Explaining full-width punctuation, which stops a cell before any check can run."""

import re
import sys
import unicodedata
from typing import Any

from .messages import Message, make_message

_LOOKALIKES = {"。": ".", "、": ",", "【": "[", "】": "]", "“": '"', "”": '"', "‘": "'", "’": "'",
               "−": "-", "–": "-", "×": "*"}  # fmt: skip


def explain_syntax_error(error: BaseException | None) -> Message | None:
    """Return advice if `error` comes from a character that only looks like one of Python's.

    >>> print(explain_syntax_error(SyntaxError("invalid character '，' (U+FF0C)", ("", 2, 9, ""))))
    Line 2 has '，', where Python needs ','. Switch your keyboard to English and retype it.
    """
    if isinstance(error, SyntaxError) and (match := re.search(r"character '(.)'", error.msg)):
        actual = match[1]
        expected = _LOOKALIKES.get(actual, unicodedata.normalize("NFKC", actual))
        if expected.isascii() and not expected.isalnum():
            characters = {"actual": repr(actual), "expected": repr(expected)}
            return make_message("lookalike_character", line=error.lineno, **characters)
    return None


def register_ipython_hook() -> None:
    """In IPython, print that advice under any cell that needs it."""

    def print_advice(result: Any) -> None:
        if advice := explain_syntax_error(getattr(result, "error_before_exec", None)):
            print(advice)

    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.events.register("post_run_cell", print_advice)
