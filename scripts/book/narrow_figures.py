"""Laying a figure out again for a phone, so that its text keeps its size."""

import math
import textwrap
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from course_lib.viz.figure import arrange_legends
from course_lib.viz.rendering import render_png

#: 374 CSS pixels, which a phone shows almost unscaled.
WIDTH_INCHES = 3.9
_TITLE_CHARACTERS, _LABEL_CHARACTERS = 34, 44


def render_narrow_png(figure: Figure) -> bytes | None:
    """Stack the panels of `figure`, which has already been shown, and render it.

    Returns None for a figure without a grid of panels, or a diagram, whose labels would collide.
    """
    panels = [ax for ax in figure.axes if ax.get_subplotspec() and ax.get_label() != "<colorbar>"]
    if not any(ax.images or _has_ticks(ax) for ax in panels):
        return None
    # An untitled panel belongs to the titled one above it, so each column stays together.
    specs: dict[Axes, Any] = {ax: ax.get_subplotspec() for ax in panels}
    if all(bool(_get_title(ax)) == specs[ax].is_first_row() for ax in panels):
        panels.sort(key=lambda ax: specs[ax].colspan.start)
    # Pictures without axes stay readable when small.
    are_pictures = all(ax.images and not _has_ticks(ax) for ax in panels)
    has_long_titles = any(len(_get_title(ax)) > _TITLE_CHARACTERS // 3 for ax in panels)
    column_count = min(len(panels), 2 if has_long_titles else 4) if are_pictures else 1
    row_count = math.ceil(len(panels) / column_count)
    row_height = (
        0.3 + WIDTH_INCHES / column_count if are_pictures else 2.6 if row_count > 1 else 3.0
    )
    figure.set_size_inches(WIDTH_INCHES, row_count * row_height)
    figure.set_layout_engine("constrained")
    grid = figure.add_gridspec(row_count, column_count)
    for index, ax in enumerate(panels):
        ax.set_subplotspec(grid[index])
        _move_colorbars(ax)
        _wrap_text(ax, _TITLE_CHARACTERS // column_count + 3 * (column_count > 1))
        if not are_pictures:
            _restore_shared_labels(ax)
    for legend in list(figure.legends):
        legend.remove()
    arrange_legends(figure)
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in panels))]
    legend_inches = sum(x.get_window_extent().height for x in legends) / figure.dpi
    figure.set_figheight(figure.get_figheight() + legend_inches)
    png = render_png(figure)
    crowded = [ax for ax in panels if _has_overlapping_ticks(ax)]
    # Panels may share an axis, so every new list of ticks is made before any is set.
    for ax, labels in [(ax, _list_tick_labels(ax)[::2]) for ax in crowded]:
        ax.set_xticks([x.get_position()[0] for x in labels], [x.get_text() for x in labels])
    return render_png(figure) if crowded else png


def _has_ticks(ax: Axes) -> bool:
    return ax.axison and len(ax.get_xticks()) + len(ax.get_yticks()) > 0


def _get_title(ax: Axes) -> str:
    return ax.get_title("left") or ax.get_title("center")


def _move_colorbars(ax: Axes) -> None:
    """The layout engine would make room for a colorbar at its old position."""
    _, bottom, _, height = ax.get_position().bounds
    for colorbar in filter(None, (getattr(x, "colorbar", None) for x in ax.get_children())):
        colorbar.ax.set_position((0.92, bottom, 0.03, height))
        colorbar.ax.set_in_layout(True)


def _list_tick_labels(ax: Axes) -> list[Text]:
    low, high = sorted(ax.get_xlim())
    return [x for x in ax.get_xticklabels() if x.get_text() and low <= x.get_position()[0] <= high]


def _has_overlapping_ticks(ax: Axes) -> bool:
    """Only a numeric axis counts, since a reader cannot infer an omitted category."""
    boxes = [label.get_window_extent().padded(2) for label in _list_tick_labels(ax)]
    return ax.get_xscale() != "linear" and any(a.overlaps(b) for a, b in pairwise(boxes))


def _wrap_text(ax: Axes, title_characters: int) -> None:
    titles = [(x, ax.get_title(x)) for x in ("left", "center")]
    for location, title in titles:
        if "$" not in title and len(title) > title_characters:
            ax.set_title(textwrap.fill(title, title_characters), loc=location)  # type: ignore[arg-type]
    for label, width in (ax.xaxis.label, _LABEL_CHARACTERS), (ax.yaxis.label, _TITLE_CHARACTERS):
        if "$" not in label.get_text() and "\n" not in label.get_text():
            label.set_text(textwrap.fill(label.get_text(), width))


def _restore_shared_labels(ax: Axes) -> None:
    """Panels that shared an axis side by side each need its ticks and its label once stacked."""
    for name, axis in ("x", ax.xaxis), ("y", ax.yaxis):
        siblings = getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax)
        if len(siblings) > 1:
            axis.set_tick_params(which="both", label1On=True)
            labels = (getattr(sibling, f"get_{name}label")() for sibling in siblings)
            axis.set_label_text(axis.get_label_text() or next(filter(None, labels), ""))
