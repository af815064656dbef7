"""Splitting a notebook's code into top-level statements.

Statements run one at a time, so that one bad line affects only what depends on it.
"""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate

from ..errors import InputError
from .names import Names, analyze_names
from .notebook_file import Cell

MAX_CODE_CHARACTERS, MAX_STATEMENTS = 1_000_000, 5_000
#: IPython tokenizes a cell again for each magic, so characters x magics is bounded by this.
_MAX_TRANSFORM_COST = 2_000_000
#: Magics that run the code after them as Python, in the notebook's namespace.
_TIMING_MAGICS = re.compile(
    r"\A(?:\s*%%(?:time|capture|prun)\b.*)+|^([ \t]*(?:[\w, ]+=[ ]*)?)%time[ \t]+", re.M
)
#: IPython accepts a magic without its % when it is a cell's only line.
_AUTOMAGIC = re.compile(r"\A\s*(?=(?:run|time|pylab|reset|store|load|cd|env) .*\s*\Z)")
_STATEMENT_START = re.compile(r"^(?!else\b|elif\b|except\b|finally\b)[\w@%!]", re.M)
#: A definition with no content, as `ast.unparse` writes it.
_BLANK_ANSWER = re.compile(
    r'def my_.*:\n(    """(?s:.*?)"""\n)?    (raise NotImplementedError.*|pass|\.\.\.)'
    r"|my_\w+ = \.\.\."
)


@dataclass(frozen=True, eq=False)
class Statement:
    """One top-level statement or, with a `syntax_error`, a part of a cell that is not Python.

    Attributes
    ----------
    line
        The line of its cell on which it starts, from 1.
    normalized
        Its source without comments and layout.
    is_salvaged
        Whether its cell has a syntax error, so that IPython would not run it.
    """

    cell: int
    line: int
    source: str
    names: Names
    normalized: str = ""
    syntax_error: SyntaxError | None = None
    is_salvaged: bool = False


def split_statements(cells: Iterable[Cell]) -> list[Statement]:
    """The statements of the code cells, in order, without the assignments' self-checks."""
    cells = [cell for cell in cells if cell.type == "code"]
    if sum(len(cell.source) for cell in cells) > MAX_CODE_CHARACTERS:
        raise InputError(f"has more than {MAX_CODE_CHARACTERS:,} characters of code")
    statements: list[Statement] = []
    for cell in cells:
        statements += [replace(x, cell=cell.number) for x in _split_cell(cell.source)]
        if len(statements) > MAX_STATEMENTS:
            raise InputError(f"has more than {MAX_STATEMENTS:,} statements")
    return statements


def find_stubs(statements: list[Statement], stub_sources: Iterable[str]) -> set[Statement]:
    """The statements that equal one of `stub_sources`, or that define a blank answer."""
    stubs = {x.normalized for source in stub_sources for x in _split_cell(source)}
    return {x for x in statements if x.normalized in stubs or _BLANK_ANSWER.fullmatch(x.normalized)}


@lru_cache(maxsize=64)  # Most cells are the same in every submission.
def _split_cell(source: str) -> list[Statement]:
    source = re.sub(r"\r\n?", "\n", source).lstrip("\ufeff")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        statements = _parse(source)
        if _has_syntax_error(statements):
            source = _transform_magics(source)
            statements = _parse(source)
        if _has_syntax_error(statements):
            statements = [replace(x, is_salvaged=True) for x in _salvage_statements(source)]
    return [x for x in statements if not x.normalized.startswith("self_check(")]


def _has_syntax_error(statements: list[Statement]) -> bool:
    return any(statement.syntax_error for statement in statements)


def _transform_magics(source: str) -> str:
    """IPython's translation of `source` to Python."""
    from IPython.core.inputtransformer2 import TransformerManager  # Most notebooks need none.

    source = _AUTOMAGIC.sub("%", source)
    # The captured output is not reproduced, so it counts as the output of a command.
    source = re.sub(r"\A(\s*)%%capture(?: +--\S+)* +(\w+) *$", r"\1\2 = !true", source, flags=re.M)
    source = _TIMING_MAGICS.sub(lambda m: m[1] or "\n" * m[0].count("\n"), source)
    magic_count = len(re.findall(r"(?:^|=)[ \t]*[%!?,;/]|\?[ \t]*$", source, re.M))
    if magic_count * len(source) > _MAX_TRANSFORM_COST:
        return source
    try:
        transformed = TransformerManager().transform_cell(source)
    except Exception:
        return source
    return "\n" * (len(source) - len(source.lstrip("\n"))) + transformed


def _salvage_statements(source: str) -> Iterator[Statement]:
    """Parse separately each piece that starts in the first column. Drop those that are prose."""
    offsets = [0, *(match.start() for match in _STATEMENT_START.finditer(source, 1)), len(source)]
    pieces = [source[start:end] for start, end in zip(offsets, offsets[1:])]
    lines = [1, *(1 + count for count in accumulate(piece.count("\n") for piece in pieces))]
    index = 0
    while index < len(pieces):
        statements, piece_count = _parse(pieces[index], lines[index]), 1
        # A decorator, a string or a bracket can continue in the first column.
        if _has_syntax_error(statements) and re.search(r"\A@|[(\[{\\]|'''|\"\"\"", pieces[index]):
            for count in range(2, 12):
                longer = _parse("".join(pieces[index : index + count]), lines[index])
                if not _has_syntax_error(longer):
                    statements, piece_count = longer, count
                    break
        yield from (x for x in statements if x.names.binds or not x.syntax_error)
        index += piece_count


def _parse(source: str, first_line: int = 1) -> list[Statement]:
    """The statements of `source`, or a single one that holds its syntax error."""
    try:
        lines = source.encode().split(b"\n")
        return [_make_statement(node, lines, first_line) for node in ast.parse(source).body]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        syntax_error = error if isinstance(error, SyntaxError) else SyntaxError(str(error)[:200])
        syntax_error.lineno = (syntax_error.lineno or 1) + first_line - 1
        pattern = r"^[ \t]*(?:def|class|type)[ \t]+(\w+)|^[ \t]*(\w+)[ \t]*[=＝]"
        names = Names(binds=frozenset(map("".join, re.findall(pattern, source, re.M))))
        return [Statement(0, first_line, source, names, "", syntax_error.with_traceback(None))]


def _make_statement(node: ast.stmt, lines: list[bytes], first_line: int) -> Statement:
    start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    own_lines = lines[start - 1 : node.end_lineno]
    own_lines[-1] = own_lines[-1][: node.end_col_offset]
    own_lines[0] = own_lines[0][node.col_offset :]
    source = b"\n".join(own_lines).decode()
    return Statement(
        0, first_line + start - 1, source, analyze_names(node, source), ast.unparse(node)
    )
