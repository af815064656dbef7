"""Running a notebook's statements without Jupyter, the same way every time."""

import __future__

import ast
import builtins
import inspect
import itertools
import linecache
import math
import random
import sys
from numbers import Number
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ...selfcheck import self_check
from .errors import CELL_PREFIX, describe_error
from .library import import_library_lazily
from .magics import NullObject, Shell

#: IPython's limit is 3,000, of which its own frames use some.
_RECURSION_LIMIT = 3_100
_IMMUTABLE_TYPES = (
    Number, str, bytes, range, type(None), type(...), np.generic, np.ufunc, type(np.sum),
    ModuleType, FunctionType, BuiltinFunctionType,
)  # fmt: skip
_UNBOUND = object()


class Namespace:
    """The notebook's ``__main__`` module."""

    def __init__(self) -> None:
        main = sys.modules["__main__"] = ModuleType("__main__")
        self.names = vars(main)
        # These are there from the start, in case the cell that imports them was moved or lost.
        self.names.update(np=np, math=math, itertools=itertools, cl=import_library_lazily())
        self.names.update(__builtins__=builtins)
        shell, null = Shell(main), NullObject()
        vars(builtins).update(get_ipython=lambda: shell, input=lambda prompt="": "")
        vars(builtins).update(display=null, breakpoint=null, self_check=self_check)
        vars(builtins).update(exit=sys.exit, quit=sys.exit)
        sys.setrecursionlimit(_RECURSION_LIMIT)
        # Seed every source of random numbers, including generators that are given no seed.
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        vars(sys.modules["numpy.random.bit_generator"])["randbits"] = random.Random(1).getrandbits
        self._cell_lines: dict[str, list[str]] = {}
        self._last_output: Any = _UNBOUND

    def run_statement(self, cell: int, line: int, source: str, is_last: bool) -> Any:
        """Run `source`, which starts at `line` of `cell`. Return the fields of an `Outcome`."""
        before, error_info = dict(self.names), None
        try:
            self._execute(f"{CELL_PREFIX}{cell}", line, source, is_last)
        except MemoryError:
            raise
        except BaseException as error:
            error_info = tuple(describe_error(error))
        bindings = {name: "deleted" for name in before.keys() - self.names.keys()}
        for name, value in list(self.names.items()):
            if before.get(name, _UNBOUND) is not value:
                bindings[name] = "immutable" if isinstance(value, _IMMUTABLE_TYPES) else "mutable"
        return bindings, error_info

    def evaluate(self, expression: str) -> Any:
        return eval(expression, self.names)

    def _execute(self, filename: str, line: int, source: str, is_last: bool) -> None:
        # Tracebacks and `inspect` read the cell's lines from this cache.
        lines = self._cell_lines.setdefault(filename, [])
        linecache.cache[filename] = (0, None, lines, filename)
        own_lines = [f"{text}\n" for text in source.split("\n")]
        lines += ["\n"] * (line - 1 - len(lines))
        lines[line - 1 : line - 1 + len(own_lines)] = own_lines
        tree: Any = ast.increment_lineno(ast.parse(source), line - 1)
        is_output = is_last and isinstance(tree.body[0], ast.Expr)
        tree, mode = (ast.Expression(tree.body[0].value), "eval") if is_output else (tree, "exec")
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        if not self._can_evaluate_annotations(tree):
            flags |= __future__.annotations.compiler_flag
        code = compile(tree, filename, mode, flags)
        value = eval(code, self.names)
        if code.co_flags & inspect.CO_COROUTINE:
            import asyncio  # It is slow to import, and rarely needed.

            value = asyncio.run(value)
        # IPython keeps a cell's output in `_`, unless the notebook has its own `_`.
        is_shown = value is not None and not isinstance(value, NullObject)
        if is_shown and self.names.get("_", self._last_output) is self._last_output:
            self.names["_"] = self._last_output = value

    def _can_evaluate_annotations(self, tree: ast.AST) -> bool:
        """Python 3.14 and a __future__ import both allow annotations that cannot be evaluated.

        So they stay strings, unless they are a class's fields and each is a builtin's name.
        """
        match tree:
            case ast.Module([ast.ClassDef()]):
                fields = ("annotation", "returns")
                annotations = (getattr(x, field, None) for x in ast.walk(tree) for field in fields)
                return all(hasattr(builtins, getattr(x, "id", "")) for x in annotations if x)
        return False
