"""Find the definitions that a learner's cell needs and a new edition no longer provides."""

import ast
import builtins
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

_TIME_MAGIC = re.compile(r"^([ \t]*)%time +", re.MULTILINE)
#: IPython's magics, shell commands and help: `%who`, `!ls`, `files = !ls`, `?abs` and `abs?`.
_MAGIC_LINE = re.compile(
    r"^([ \t]*)(?:(?:\w+ *= *)?(?:%%?[a-z]|![^=\n]).*|\?\??[\w.]+ *|[\w.]+\?\?? *)$", re.MULTILINE
)
_BUILTIN_NAMES = frozenset(vars(builtins))
_MUTATING_METHODS = {"append", "extend", "insert", "update", "setdefault", "add", "fill"}


@dataclass(frozen=True)
class Statement:
    """A top-level statement, with the global names that it sets or mutates and that it reads."""

    source: str
    binds: frozenset[str]
    reads: frozenset[str]

    @property
    def is_import(self) -> bool:
        return self.source.startswith(("import ", "from "))

    @property
    def signature(self) -> str:
        """The `def` line of a function, or "" for any other statement."""
        return self.source.partition("\n")[0] if self.source.startswith("def ") else ""


#: Earlier code in the learner's file, and whether an answer must keep exactly its definitions.
ContextCell = tuple[str, bool]


def find_missing_definitions(
    source: str, context: Sequence[ContextCell], bindings: dict[str, str], is_answer: bool
) -> list[str]:
    """Return the statements from `context` to run before `source`.

    `bindings` maps each name that is defined at this point of the merged notebook to the
    statement that set it. An answer also needs its previous definition of a name that another
    statement has replaced, or its result would change.
    """
    required: set[str] = set()
    for statement in reversed(parse_statements(source)):
        required = (required - statement.binds) | statement.reads
    missing = []
    for earlier_source, is_pinned in reversed(context):
        for statement in reversed(parse_statements(earlier_source)):
            names = statement.binds & required
            if "*" in statement.binds and required - bindings.keys() - _BUILTIN_NAMES:
                names = statement.binds  # A star import may define any name that is still unknown.
            if not names:
                continue
            required -= names
            is_replaced = any(bindings.get(name) != statement.source for name in names)
            if not names <= bindings.keys() or (is_answer and is_pinned and is_replaced):
                missing.append(statement.source)
                required |= statement.reads
    return missing[::-1]


def pin_course_cell(old_source: str, new_source: str) -> list[ContextCell]:
    """Return the context that stands for a course cell, whose new version is `new_source`.

    An answer follows the corrections to that cell, unless a function's parameters have changed.
    It does not follow another cell that reuses a name. Imports may come from anywhere.
    """
    old = parse_statements(old_source)
    signatures = {(name, statement.signature) for statement in old for name in statement.binds}
    corrections = [
        statement
        for statement in parse_statements(new_source)
        if any((name, statement.signature) in signatures for name in statement.binds)
    ]
    return [
        (statement.source, not statement.is_import)
        for statement in [*old, *corrections]
        if not any(name.startswith("my_") for name in statement.binds)  # A stub is not an answer.
    ]


@lru_cache(maxsize=4096)
def parse_statements(source: str) -> tuple[Statement, ...]:
    """Return the statements of a code cell, or none if it has a syntax error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(_MAGIC_LINE.sub(r"\1pass", _TIME_MAGIC.sub(r"\1", source)))
        return tuple(map(_analyze_statement, module.body))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()


def _analyze_statement(statement: ast.stmt) -> Statement:
    loads: list[tuple[str, int]] = []
    stores: dict[str, int] = {}
    local_names, mutated_names = set(), set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(target=ast.Name(name)):
                loads.append((name, node.lineno))
            case ast.Name(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                stores[name] = min(node.lineno, stores.get(name, node.lineno))
            case ast.alias(name, alias):
                stores[alias or name.partition(".")[0]] = node.lineno
            case ast.arg(name):
                local_names.add(name)
            case ast.comprehension(target):
                local_names |= {n.id for n in ast.walk(target) if isinstance(n, ast.Name)}
            case ast.Subscript(ast.Name(name), _, ast.Store()):
                mutated_names.add(name)
            case ast.Attribute(ast.Name(name), method) if method in _MUTATING_METHODS:
                mutated_names.add(name)
    reads = {name for name, line in loads if line <= stores.get(name, line)} - local_names
    binds = (stores.keys() | mutated_names) - local_names
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        binds = {statement.name}
    if isinstance(statement, ast.FunctionDef):  # A default value is global, as in f(lr=lr).
        reads |= {node.id for node in ast.walk(statement.args) if isinstance(node, ast.Name)}
    return Statement(ast.unparse(statement), frozenset(binds), frozenset(reads))
