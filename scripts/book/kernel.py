"""How figures and explorers are displayed in a kernel that executes a notebook for the site."""

from base64 import b64encode
from collections.abc import Mapping
from unittest.mock import patch

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure

from course_lib.viz import Explorer, figure
from course_lib.viz.explorers.static_preview import draw_static_preview

from .narrow_figures import render_narrow_png

#: The MIME types of a packed explorer, and of a figure's PNG for narrow screens.
EXPLORER_TYPE = "application/vnd.course.explorer+json"
NARROW_FIGURE_TYPE = "application/vnd.course.narrow-figure+json"


def _has_columns(current: Figure) -> bool:
    specs = filter(None, (ax.get_subplotspec() for ax in current.axes))
    return any(not spec.is_first_col() for spec in specs)


def install_display_hooks() -> None:
    """Add a narrow variant to each figure, and display an explorer as data and not as a widget."""
    show_wide_figure = figure.show

    def show_figure(alt: str, live: Mapping[str, object] | None = None) -> None:
        current = plt.gcf()
        with patch("IPython.display.display") as recorder:
            show_wide_figure(alt, live)
        (data,), options = recorder.call_args
        had_columns = _has_columns(current)
        if not live and (png := render_narrow_png(current)):
            is_stacked = had_columns and not _has_columns(current)
            data[NARROW_FIGURE_TYPE] = {"png": b64encode(png).decode(), "is_stacked": is_stacked}
        display(data, **options)

    def show_explorer(explorer: Explorer, alt: str) -> None:
        packed = explorer.pack(alt)
        draw_static_preview(explorer.panels, explorer.controls, explorer.text)
        show_figure(alt, {EXPLORER_TYPE: packed})

    patch.object(figure, "show", show_figure).start()
    patch.object(Explorer, "show", show_explorer).start()
