"""The text of a solution, as a learner would write it."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from typing import Any


def extract_source(function: Callable[..., Any], name: str) -> str:
    """Return the source of `function` under `name`, with no decorator, annotation or docstring."""
    lines = textwrap.dedent(inspect.getsource(function)).splitlines()
    tree = ast.parse("\n".join(lines))
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    lines = [re.sub(rf"(?<![\w.]){functions[0].name}\(", f"{name}(", line) for line in lines]
    functions[0].name = name
    # Only the headers are rewritten, from the bottom up, so bodies keep their comments.
    for node in sorted(functions, key=lambda node: -node.lineno):
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        first, end = node.body[0], node.body[0].lineno - 1
        while lines[end - 1].lstrip().startswith("#"):
            end -= 1
        if ast.get_docstring(node):
            end = first.end_lineno or end
        start = min([node.lineno, *(part.lineno for part in node.decorator_list)]) - 1
        lines[start:end] = [f"{' ' * node.col_offset}def {node.name}({ast.unparse(node.args)}):"]
    return "\n".join(lines)


def apply_edits(code: str, *edits: Mapping[str, str]) -> str:
    """Apply each ``{old: new}`` to `code`. Raise ValueError unless `old` occurs exactly once."""
    for old, new in (pair for mapping in edits for pair in mapping.items()):
        if code.count(old) != 1:
            raise ValueError(f"{old!r} must occur once in the solution; got {code.count(old)}")
        code = code.replace(old, new)
    return code
