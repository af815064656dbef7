"""Why an answer that fails here might have worked for the student.

A failure counts against the student only if the answer is self-contained: everything that it
depends on ran here, and uses nothing that differs between two machines.
"""

import platform
import re
import sys
from collections.abc import Iterator

from course_lib.exercises.kinds import Implement
from course_lib.translation import gettext

from ..assignments.question import Question
from ..sandbox.dependencies import DependencyGraph
from ..sandbox.names import ANY_NAME
from ..sandbox.notebook_file import NotebookFile
from ..sandbox.session import STOPPED
from ..sandbox.statements import Statement
from ..sandbox.worker.errors import ErrorInfo

#: Modules whose results do not depend on the machine, its files or the time.
_DETERMINISTIC_MODULES = {
    "__future__", "abc", "array", "bisect", "cmath", "collections", "contextlib", "copy",
    "course_lib", "course_tools", "dataclasses", "decimal", "enum", "fractions", "functools",
    "heapq", "itertools", "math", "matplotlib", "numbers", "numpy", "operator", "pprint", "random",
    "re", "statistics", "string", "types", "typing", "warnings",
}  # fmt: skip
_INPUT_BUILTINS = {"open", "input", "exec", "eval", "globals", "__import__"}
_INPUT_ATTRIBUTES = {"load", "loadtxt", "genfromtxt", "fromfile", "memmap", "__version__"}
_OUTPUT_HISTORY = re.compile(r"In|Out|_{1,3}|_i*\d*|_[io]h")
#: Syntax added after Python 3.11: in f-strings, t-strings, type parameters and except clauses.
_RECENT_SYNTAX = re.compile(
    r"""\b[rR]?[fFtT][rR]?["']|^\s*(type \w|(def|class) \w+\[|except [^(\n]+,)""", re.M
)


def find_review_reasons(
    question: Question, notebook: NotebookFile, graph: DependencyGraph, errors: list[ErrorInfo]
) -> Iterator[str]:
    """Yield nothing if the failed answer to `question` is certainly not correct.

    Each reason continues "The answer ...". `errors` are the exceptions that the answer raised
    while it was checked.
    """
    variable = question.exercise.variable
    is_value = not isinstance(question.exercise, Implement)
    names, dependencies = (
        graph.find_reaching_statements(variable)
        if is_value
        else graph.find_dependencies([variable])
    )
    # The names that a star import provides differ between versions, and can shadow builtins.
    has_star_import = any(name == ANY_NAME for x in graph.statements for name, _ in x.names.imports)
    # A failed call such as ``fill(table)`` binds nothing, but would have changed the answer.
    failed_calls = [x for x in graph.find_modifiers(variable) if graph.outcomes[x].error]
    _, prerequisites = graph.find_dependencies(name for x in failed_calls for name in x.names.reads)
    for statement in [*dependencies, *failed_calls, *(prerequisites if failed_calls else [])]:
        error = graph.outcomes[statement].error
        if error and (has_star_import or _may_work_elsewhere(error, notebook)):
            template = gettext("depends on cell {cell}, which did not run here: {error}")
            yield template.format(cell=statement.cell, error=error.message)
        if statement.syntax_error and _may_parse_elsewhere(statement, notebook):
            template = gettext(
                "depends on cell {cell}, which is not valid in the grader's Python {version}, but "
                "may be in the student's"
            )
            yield template.format(cell=statement.cell, version=platform.python_version())
    for error in errors:
        if error.type_name == STOPPED:
            template = gettext("{cause}, and was stopped. It may be wrong, or only slow")
            yield template.format(cause=error.message)
        elif has_star_import or _may_work_elsewhere(error, notebook):
            template = gettext("may work with other versions or files, but here it raised {error}")
            yield template.format(error=f"{error.type_name}: {error.message}")
    # A function is given its own generator, but a value may come from a random search.
    for statement in dependencies:
        for source in _list_external_inputs(statement, names, graph, include_random=is_value):
            template = gettext(
                "depends on {source} in cell {cell}, which may behave differently here"
            )
            yield template.format(source=source, cell=statement.cell)
    definition = re.compile(rf"\bdef\s+{variable}\b|\b{variable}\s*[=＝](?!=)")
    for cell in notebook.cells:
        text = cell.source.replace(question.text, "").replace("\\_", "_")
        if cell.type != "code" and definition.search(text):
            template = gettext("is defined in cell {cell}, which is not a code cell")
            yield template.format(cell=cell.number)


def _may_work_elsewhere(error: ErrorInfo, notebook: NotebookFile) -> bool:
    is_other_python = notebook.python_version not in (None, sys.version_info[:2])
    is_api_error = bool(error.location) and error.type_name in ("AttributeError", "TypeError")
    return error.is_environmental or (is_other_python and is_api_error)


def _may_parse_elsewhere(statement: Statement, notebook: NotebookFile) -> bool:
    is_recent = bool(_RECENT_SYNTAX.search(statement.source))
    if notebook.python_version is None:  # Colab does not record it.
        return is_recent
    error = statement.syntax_error
    # Python describes a typo such as a missing colon. Syntax that it has never seen, it cannot.
    is_unrecognized = error is not None and error.msg == "invalid syntax"
    return notebook.python_version > sys.version_info[:2] and (is_recent or is_unrecognized)


def _list_external_inputs(
    statement: Statement, needed_names: set[str], graph: DependencyGraph, include_random: bool
) -> list[str]:
    """What `statement` uses from outside the notebook, on behalf of `needed_names`."""
    names = statement.names
    paths = [
        module.split(".")
        for name, module in names.imports
        if not names.is_import or name in needed_names or name == ANY_NAME
    ]
    modules = {path[0] for path in paths}
    builtins = {name for name in names.reads & _INPUT_BUILTINS if not _is_defined(name, graph)}
    history = {x for x in names.reads if _OUTPUT_HISTORY.fullmatch(x) and not _is_defined(x, graph)}
    is_random = {"random", "default_rng"} & names.attributes.union(names.reads, *paths)
    return [
        *(
            gettext("the module {name}").format(name=module)
            for module in sorted(modules - _DETERMINISTIC_MODULES)
        ),
        *sorted(builtins | history | (names.attributes & _INPUT_ATTRIBUTES) | names.shell_calls),
        *([gettext("random numbers")] if include_random and is_random else []),
    ]


def _is_defined(name: str, graph: DependencyGraph) -> bool:
    """Whether the notebook's own code assigns `name`. With `_`, IPython's may still be read."""
    return name != "_" and any(name in x.names.binds for x in graph.get_writers(name))
