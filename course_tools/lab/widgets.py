"""Remove widget views from saved notebooks: without its kernel, a view renders as an error."""

from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def remove_widget_views(notebook: Any) -> None:
    """Remove the widget view from each output of `notebook` that also has a static image."""
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output["data"].pop(WIDGET_VIEW, None)
