"""Reports and values as plain text and as HTML."""

import re
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import Any, Literal

import numpy as np

from ..translation import N_, gettext
from ..validation import Array

Status = Literal[
    "passed", "failed", "other convention", "not attempted", "not checked", "example passed"
]
#: The symbol, heading and color of each status.
_STATUS_STYLES = {
    "passed": ("✓", N_("Correct"), "#009E73"),
    "example passed": ("✓", N_("This example works"), "#009E73"),
    "failed": ("✗", N_("Not yet"), "#D55E00"),
    "other convention": ("≈", N_("A valid convention, but not the one asked for"), "#0072B2"),
    "not attempted": ("○", N_("Not attempted"), "#8a8f98"),
    "not checked": ("○", N_("Not checked automatically"), "#8a8f98"),
}


class Markdown(str):
    """Text that a notebook renders and a terminal prints."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return str(self)


def render_text(name: str, status: Status, paragraphs: Sequence[str], quoted: str) -> str:
    """Return a report as plain text."""
    _, heading, _ = _STATUS_STYLES[status]
    return "\n".join(filter(None, [f"{gettext(heading)}: {name}", *paragraphs, quoted]))


def render_html(
    status: Status, paragraphs: Sequence[str], quoted: str, curves: tuple[Array, Array] | None
) -> str:
    """Return a report as HTML, in which all of the learner's text is escaped."""
    symbol, heading, color = _STATUS_STYLES[status]
    parts = [f"<strong>{symbol} {escape(gettext(heading))}</strong>"]
    parts += [f'<div style="margin-top:0.35em">{render_code_spans(x)}</div>' for x in paragraphs]
    if quoted:
        parts.append(f'<pre style="margin:0.5em 0 0">{escape(quoted)}</pre>')
    if curves:
        parts.append(render_curves(*curves))
    style = f"border-left:4px solid {color};background:{color}14;padding:0.5em 0.9em"
    # The two classes stop MathJax from reading a learner's dollar signs as maths.
    classes = "tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}" style="{style};max-width:46em">{"".join(parts)}</div>'


def render_code_spans(text: str) -> str:
    """Return `text` as HTML, with what is between backticks set as code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))


def render_curves(expected: Array, actual: Array) -> str:
    """Return both curves as SVG. matplotlib is too slow to import."""
    both = np.concatenate([expected, actual])
    low, high = both.min(), both.max()
    shapes = ['<path d="M62 8V112H352" fill="none" stroke="#aaa"/>']
    for values, color, dash, label, x in [
        (actual, "#D55E00", "none", "― " + gettext("yours"), 250),
        (expected, "#222", "5 3", "- - " + gettext("expected"), 110),
    ]:
        xs, ys = np.linspace(68, 346, len(values)), 106 - 92 * (values - low) / (high - low)
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(xs, ys))
        shapes.append(
            f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2" '
            f'stroke-dasharray="{dash}"/>'
            f'<text x="{x}" y="130" fill="{color}">{escape(label)}</text>'
        )
    for value, y in [(high, 18), (low, 110)]:
        shapes.append(f'<text x="57" y="{y}" text-anchor="end">{value:.3g}</text>')
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="360" height="138" font-size="12" '
        f'font-family="sans-serif" style="background:white">{"".join(shapes)}</svg>'
    )
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    alt = escape(gettext("Your values beside the expected ones"))
    return f'<img src="{source}" alt="{alt}" style="margin-top:0.5em">'


def format_value(value: Any, digits: int = 4) -> str:
    """Return `value` as it reads in a sentence, with floats rounded to `digits` digits."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return gettext("yes") if value else gettext("no")
    if isinstance(value, float):
        return f"{value + 0.0:.{digits}g}"
    if isinstance(value, list | tuple):
        items = [format_value(item, digits) for item in value[:8]] + ["..."] * (len(value) > 8)
        return f"[{', '.join(items)}]"
    return repr(value)[:80]
