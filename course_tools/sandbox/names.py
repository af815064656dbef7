"""Static analysis of the global names, modules and magics that one statement uses."""

import ast
import symtable
from collections.abc import Iterator
from dataclasses import dataclass

from .worker.magics import DELEGATED_MAGICS, IGNORED_MAGICS

#: In `Names.binds`: the statement can bind names that its text does not show.
ANY_NAME = "*"
_MUTATING_METHODS = {"append", "extend", "insert", "update", "setdefault", "pop", "remove", "fill"}
_NAMESPACE_FUNCTIONS = {"exec", "eval", "globals"}


@dataclass(frozen=True)
class Names:
    """The names in a statement, including those in the bodies of the functions that it defines.

    Attributes
    ----------
    binds
        The global names that it assigns, or that its functions declare global and assign.
    mutates
        The global names whose items or attributes it changes.
    imports
        Pairs of an imported name and its module.
    shell_calls
        The magics and shell commands in it whose effect the grader does not reproduce.
    """

    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    mutates: frozenset[str] = frozenset()
    attributes: frozenset[str] = frozenset()
    imports: frozenset[tuple[str, str]] = frozenset()
    shell_calls: frozenset[str] = frozenset()
    is_import: bool = False
    is_function: bool = False


def analyze_names(statement: ast.stmt, source: str) -> Names:
    """The names of `statement`, whose text is `source`."""
    binds, reads = set(), set()
    # symtable rejects a top-level `await`, and a unary plus leaves every name as it is.
    for table in _walk_tables(symtable.symtable(source.replace("await ", "+"), "", "exec")):
        for symbol in table.get_symbols():
            if table.get_type() == "module" or symbol.is_global():
                if symbol.is_assigned() or symbol.is_imported():
                    binds.add(symbol.get_name())
                if symbol.is_referenced():
                    reads.add(symbol.get_name())
    mutates, attributes, imports, shell_calls = set(), set(), set(), set()
    for node in ast.walk(statement):
        match node:
            case ast.Import(names=aliases):
                imports |= {(x.asname or x.name.partition(".")[0], x.name) for x in aliases}
            case ast.ImportFrom(module=module, names=aliases):
                imports |= {(x.asname or x.name, f"{module}.{x.name}") for x in aliases}
            case ast.Call(ast.Attribute(attr="getoutput")):
                shell_calls.add("a shell command")
            case ast.Call(
                ast.Attribute(attr="run_line_magic" | "run_cell_magic"),
                [ast.Constant(str(magic)), *_],
            ):
                if magic == "run" or magic not in IGNORED_MAGICS | DELEGATED_MAGICS:
                    binds.add(ANY_NAME)
                shell_calls |= set() if magic in DELEGATED_MAGICS - {"run"} else {f"%{magic}"}
            case ast.Attribute() | ast.Subscript():
                attributes.add(attribute := getattr(node, "attr", ""))
                root = _get_root_name(node)
                is_mutating_method = attribute in _MUTATING_METHODS and root != "np"
                if is_mutating_method or not isinstance(node.ctx, ast.Load):
                    mutates.add(root)
    if reads & _NAMESPACE_FUNCTIONS or any(name == ANY_NAME for name, _ in imports):
        binds.add(ANY_NAME)
    return Names(
        binds=frozenset(binds),
        reads=frozenset(reads),
        mutates=frozenset(mutates & reads),
        attributes=frozenset(attributes),
        imports=frozenset(imports),
        shell_calls=frozenset(shell_calls),
        is_import=isinstance(statement, ast.Import | ast.ImportFrom),
        is_function=isinstance(statement, ast.FunctionDef),
    )


def _walk_tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _walk_tables(child)


def _get_root_name(node: ast.expr) -> str:
    """For ``a.b[0].c``, "a". Empty if the expression does not start with a name."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
