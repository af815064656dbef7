"""Typesetting formulas with KaTeX when the site is built, so that no page has to."""

import json
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from docutils import nodes
from sphinx.errors import ExtensionError


@cache
def _start_katex() -> Any:
    """It exits when its standard input closes, as this process ends."""
    command = ["node", str(Path(__file__).with_name("katex.cjs"))]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    )


@cache
def render_formula(tex: str, is_block: bool) -> str:
    """Return `tex` as HTML, with MathML for screen readers."""
    katex = _start_katex()
    print(json.dumps([tex, is_block]), file=katex.stdin, flush=True)
    result = json.loads(katex.stdout.readline())
    if "error" in result:
        raise ExtensionError(f"KaTeX cannot typeset {tex!r}: {result['error']}")
    return result["html"]


def attach_punctuation(app: Any, tree: nodes.document, name: str) -> None:
    """Move the punctuation after an inline formula into it, so that it cannot start a line."""
    for formula in list(tree.findall(nodes.math)):
        following = formula.next_node(descend=False, siblings=True)
        if isinstance(following, nodes.Text) and (match := re.match(r"[.,;:?)]+", following)):
            formula[:] = [nodes.Text(rf"{formula.astext()}\text{{{match[0]}}}")]
            # Text nodes compare by value, so `replace` could find an earlier one.
            formula.parent[formula.parent.index(formula) + 1] = nodes.Text(following[match.end() :])


def _split_equations(tex: str) -> list[str]:
    """The side-by-side equations in `tex`, which a narrow screen puts on separate lines."""
    parts = tex.split(r"\qquad")
    pairs = [("{", "}"), (r"\left", r"\right"), (r"\begin", r"\end")]
    are_complete = all(x.count(start) == x.count(end) for x in parts for start, end in pairs)
    return parts if are_complete else [tex]


def visit_inline(translator: Any, node: nodes.math) -> NoReturn:
    translator.body.append(f'<span class="math">{render_formula(node.astext(), False)}</span>')
    raise nodes.SkipNode


def visit_block(translator: Any, node: nodes.math_block) -> NoReturn:
    # In a docstring's math directive, a blank line separates equations.
    for tex in filter(str.strip, node.astext().split("\n\n")):
        html = "".join(render_formula(part, True) for part in _split_equations(tex))
        translator.body.append(f'<div class="math">{html}</div>')
    raise nodes.SkipNode
