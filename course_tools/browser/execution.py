"""Running the source from an editor on the site, and describing its errors."""

import ast
import builtins
import linecache
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

import course_lib as cl
from course_lib.exercises.diagnosis import classify_error, find_learner_line, format_error
from course_lib.exercises.exercise import make_imports
from course_lib.exercises.messages import Prose, make_message
from course_lib.exercises.results import Report
from course_lib.exercises.syntax_hints import explain_syntax_error
from course_lib.translation import gettext


def make_namespace() -> dict[str, Any]:
    """Return the names that a chapter's first cell imports."""
    helpers = {name: getattr(cl.exercises, name) for name in ("check", "hint", "solution")}
    return {"__name__": "__main__", **make_imports(), **helpers}


def run_source(source: str, filename: str, namespace: dict[str, Any]) -> None:
    """Execute `source` in `namespace`. As in a notebook, a final expression's value is shown."""
    # Tracebacks quote the source's lines from this cache.
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    module = ast.parse(source, filename)
    has_expression = bool(module.body) and isinstance(module.body[-1], ast.Expr)
    last: Any = module.body.pop() if has_expression else ast.parse("None").body[0]
    exec(compile(module, filename, "exec"), namespace)
    value = eval(compile(ast.Expression(last.value), filename, "eval"), namespace)
    if value is not None:
        print(repr(value))


@contextmanager
def restore_modules() -> Iterator[None]:
    """Undo assignments such as ``np.sum = 0``, since a reader has no kernel to restart."""
    snapshots = [(vars(module), dict(vars(module))) for module in (builtins, math, np, cl)]
    try:
        yield
    finally:
        for names, snapshot in snapshots:
            names.update(snapshot)


def report_error(name: str, error: BaseException) -> Report:
    """Return a failed report that quotes the reader's line."""
    if isinstance(error, SyntaxError):
        template = gettext("Line {line} has a syntax error: {error}.")
        messages: list[Prose | None] = [template.format(line=error.lineno, error=error.msg)]
        messages.append(explain_syntax_error(error))
        mistake, quoted = "syntax_error", (error.text or "").rstrip()[:300]
    else:
        mistake, advice = classify_error(error)
        messages = [make_message("code_raised", error=format_error(error)), advice]
        quoted = find_learner_line(error)
    return Report(name, "failed", tuple(filter(None, messages)), mistake, quoted)
