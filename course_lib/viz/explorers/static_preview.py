"""An explorer's initial frame, drawn with matplotlib."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, FixedLocator

from ..conversion import format_axis_label
from ..figure import panels as create_axes
from ..palette import INK
from .controls import Control, Frames
from .panel import Panel

_LAYER_STYLES: dict[str, dict[str, Any]] = {
    "contour": {"lw": 0.5},
    "line": {},
    "dashed": {"lw": 1.1, "ls": (0, (4, 2.5)), "zorder": 4},
    "path": {"lw": 1.2, "marker": "o", "ms": 2.4},
    "arrow": {"lw": 2},
    "dot": {"ls": "", "marker": "o", "ms": 4},
    "ring": {"ls": "", "marker": "o", "ms": 11, "mfc": "none", "mew": 1.6, "zorder": 6},
    "start": {"ls": "", "marker": "o", "ms": 6, "mfc": "white", "zorder": 6},
    "star": {"ls": "", "marker": "*", "ms": 11, "mec": "white", "mew": 0.5, "zorder": 5},
}


def draw_static_preview(
    panels: list[Panel], controls: dict[str, Control], text: Frames[str]
) -> None:
    """Draw on a new figure, which becomes matplotlib's current figure."""
    indices = {name: control.start for name, control in controls.items()}
    axes = np.atleast_1d(create_axes(len(panels), height=3.9))
    for ax, panel in zip(axes, panels):
        _draw_panel(ax, panel, indices)
    selection = ", ".join(
        f"{control.label or format_axis_label(name)}: {control.options[control.start]}"
        for name, control in controls.items()
    )
    width = round(14 * axes[0].figure.get_figwidth())
    lines = [f"An explorer, shown still at {selection}.", text.get_value(indices)]
    caption = "\n".join(textwrap.fill(line, width) for line in lines if line)
    axes[0].figure.suptitle(caption, x=0.01, ha="left", fontsize=9, color=INK, parse_math=False)


def _draw_panel(ax: Axes, panel: Panel, indices: dict[str, int]) -> None:
    """Draw in normalized coordinates, as canvas.js does, so that the two agree."""
    if panel.image is None:
        ax.grid(True)
    else:
        image = panel.image.get_value(indices)
        interpolation = "bilinear" if panel.smooth else "nearest"
        ax.imshow(image, extent=(0, 1, 0, 1), origin="lower", interpolation=interpolation)
    for label, swatch in panel.swatches.items():
        ax.plot([], [], "s", color=swatch[0], ms=9, label=label)
    for layer in panel.layers:
        rows = layer.frames.get_value(indices)[: indices[layer.grow] + 1 if layer.grow else None]
        x, y = panel.x.normalize_values(rows[:, 0]), panel.y.normalize_values(rows[:, 1])
        x, y = np.where(np.maximum(abs(x), abs(y)) < 1e6, [x, y], np.nan)
        label = layer.label + " (diverged)" * layer.diverged.get_value(indices)
        if layer.kind == "arrow":
            style = {"arrowstyle": "-|>", "color": layer.color, "lw": 2, "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", (x[1], y[1]), (x[0], y[0]), arrowprops=style).set_in_layout(False)
            x, y = x[:0], y[:0]
        ax.plot(x, y, color=layer.color, label=label, **_LAYER_STYLES[layer.kind])
    for axis, source in (ax.xaxis, panel.x), (ax.yaxis, panel.y):
        ticks = source.compute_ticks()
        # Unlike set_ticks, these create no Tick objects, so `batch_ticks` applies.
        axis.set_major_locator(FixedLocator([position for position, _ in ticks]))
        axis.set_major_formatter(FixedFormatter([label for _, label in ticks]))
        axis.set_label_text(source.label)
    ax.set(xlim=(0, 1), ylim=(0, 1), title=panel.title, aspect=panel.aspect or "auto")
