"""The search index: one record for each section, exercise and library entry of the built pages."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx

#: What a search neither matches nor quotes: code, folded answers, and TeX or its duplicate HTML.
_EXCLUDED = "pre, details, annotation, .katex-html, .headerlink, .answer, .playground, noscript"
#: A key term is bold where it is defined, and its Chinese name follows in parentheses.
_CHINESE_NAME = re.compile(r"\s*\(([^)]*[一-鿿][^)]*)\)")


def write_index(app: Sphinx, exception: Exception | None) -> None:
    if exception is not None:
        return
    pages = [Path(app.outdir, f"{name}.html") for name in sorted(app.env.found_docs)]
    records = [record for page in pages for record in _list_records(page)]
    text = json.dumps(records, ensure_ascii=False, separators=(",", ":"))
    Path(app.outdir, "search-index.json").write_text(text, "utf-8")
    Path(app.outdir, "searchindex.js").unlink(missing_ok=True)  # Sphinx's own


def _list_records(page: Path) -> Iterator[dict[str, Any]]:
    article: Any = BeautifulSoup(page.read_bytes(), "html.parser").article
    for element in article.select(_EXCLUDED):
        element.extract()
    # As plain text, only a simple formula keeps its meaning.
    for formula in article.select("div.math, span.math:has(mfrac, msup, msubsup, msqrt, mover)"):
        formula.replace_with(" … ")
    page_title = _get_text(article.h1)
    # Inner parts come first and are removed, so that each text belongs to one record.
    for part in reversed(article.select("section, .exercise, dl.py")):
        heading = part.extract().select_one("h1, h2, h3, h4, .exercise-title, dt").extract()
        kind = "exercise" if "exercise" in part.get("class", []) else "section"
        anchor = part.get("id") or heading.get("id")
        if anchor:
            yield {
                "url": f"{page.name}#{anchor}",
                "page": page_title,
                "kind": kind if re.match(r"[01]\d_", page.name) else "reference",
                "heading": _get_text(heading.select_one(".sig-name") or heading),
                "terms": list(_list_terms(part)),
                "text": _get_text(part),
            }


def _list_terms(part: Tag) -> Iterator[str]:
    for strong in part.select("strong"):
        if match := _CHINESE_NAME.match(str(strong.next_sibling or "")):
            yield from [_get_text(strong), match[1]]
        elif name := re.fullmatch(r"[A-Z]\w+", _get_text(strong)):  # a method, such as AdamW
            yield name[0]


def _get_text(element: Tag) -> str:
    return " ".join(element.get_text().split())
