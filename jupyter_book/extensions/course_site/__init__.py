"""The Sphinx extension of the site: its theme, its formulas and its search index."""

import json
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from . import formulas, search_index


def load_site_data(app: Sphinx) -> None:
    """Give the templates what scripts/book has staged."""
    app.config.html_context["site"] = json.loads(Path(app.srcdir, "site.json").read_bytes())


def find_first_explorer(app: Sphinx, name: str, template: str, context: Any, tree: Any) -> None:
    """Let the page's head preload the data of its first explorer."""
    paths = re.findall(r'data-explorer="([^"]+)"', context.get("body", ""))
    context["first_explorer_paths"] = paths[:1]


def setup(app: Sphinx) -> dict[str, Any]:
    # Jupyter Book always sets these, for extensions that _config.yml leaves out.
    for name in "comments_config", "use_jupyterbook_latex":
        app.add_config_value(name, None, "")
    app.add_html_theme("course", str(Path(__file__).parents[2] / "theme"))
    app.add_html_math_renderer("katex", (formulas.visit_inline, None), (formulas.visit_block, None))
    app.connect("builder-inited", load_site_data)
    app.connect("doctree-resolved", formulas.attach_punctuation)
    app.connect("html-page-context", find_first_explorer)
    app.connect("build-finished", search_index.write_index)
    return {}
