"""Grids of coloured cells: a sweep of two hyperparameters, and small images."""

from collections.abc import Iterable

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from numpy.typing import ArrayLike

from ..training import Sweep
from ..validation import Array, as_finite
from .conversion import format_axis_label
from .figure import legend, panels
from .grids import compute_cell_edges, compute_cells
from .palette import CONTOUR_COLOR, DIVERGED_COLOR


def heatmap(
    sweep: Sweep, values: ArrayLike | None = None, *, ax: Axes | None = None,
    label: str = "final loss", title: str = "", log: bool = True,
    limits: tuple[float, float] | None = None,
) -> Axes:  # fmt: skip
    """Draw a sweep of two hyperparameters, the first along x, and return the axes.

    Low values are bright, diverged runs are grey, and seeds are averaged. An axis whose values
    have equal ratios gets a log scale.

    Parameters
    ----------
    values
        One value per run of `sweep`, to draw instead of the final loss.
    label, title
        The colour bar's label, and the title of the axes.
    log, limits
        Whether the colour scale is logarithmic, and the (low, high) that it is clipped to.

    Raises
    ------
    TypeError, ValueError
        If `sweep` is not a `Sweep` with two axes besides seed, or `values` or `limits` is invalid.
    """
    names, z, log, limits = compute_cells(sweep, values, log, limits)
    ax = ax or panels()
    x, y = (_set_up_axis(a, name, sweep.axes[name]) for a, name in zip([ax.xaxis, ax.yaxis], names))
    colormap = mpl.colormaps["viridis_r"].with_extremes(bad=DIVERGED_COLOR)
    mesh = ax.pcolormesh(x, y, z.T, cmap=colormap, norm=(LogNorm if log else Normalize)(*limits))
    colorbar = ax.figure.colorbar(mesh, ax=ax, label=label, aspect=30, pad=0.02)
    colorbar.ax.spines[:].set_visible(False)
    if np.any(sweep.diverged):
        ax.plot([], [], "s", color=DIVERGED_COLOR, markersize=9, label="diverged")
    ax.set(title=title)
    legend(ax)
    return ax


def _set_up_axis(axis: Axis, name: str, values: list[object]) -> Array:
    """Set the label, scale and ticks of one axis of a heat map. Returns the cell edges."""
    axis.set_label_text(format_axis_label(name))
    if len(values) > 5 and (spacing := compute_cell_edges(values)):
        edges, log = spacing
        set_scale = axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale
        set_scale("log" if log else "linear")
        return edges
    ticks = range(0, len(values), 1 + len(values) // 9)
    labels = [f"{x:.4g}" if isinstance(x, float) else str(x) for x in values[:: ticks.step]]
    axis.set_ticks(ticks, labels)
    return np.arange(len(values) + 1) - 0.5


def images(rows: ArrayLike, titles: Iterable[object] | None = None, signed: bool = False) -> Array:
    """Draw square images side by side on one colour scale, and return the array of axes.

    Parameters
    ----------
    rows, titles
        The images, flattened or square, and a title for each.
    signed
        Draw negative values blue and positive values red, instead of in greyscale.

    Raises
    ------
    ValueError
        If an image is not square or not finite, or there are fewer titles than images.
    """
    rows = np.atleast_2d(as_finite(rows, "rows"))
    side, high = round(rows[0].size ** 0.5), abs(rows).max()
    if rows.shape[1:] not in [(side * side,), (side, side)]:
        raise ValueError(f"each of rows must be a square image; got shape {rows.shape}")
    titles = [""] * len(rows) if titles is None else list(titles)
    if len(titles) < len(rows):
        raise ValueError(f"rows has {len(rows)} images, but titles has {len(titles)} entries")
    colormap, low = ("RdBu_r", -high) if signed else ("gray_r", min(0, rows.min()))
    axes = np.atleast_1d(panels(len(rows), height=min(8 / len(rows), 2.0)))
    for ax, row, title in zip(axes, rows, titles):
        ax.imshow(row.reshape(side, side), cmap=colormap, vmin=low, vmax=high)
        ax.set_title(str(title), loc="center", weight="normal")
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color=CONTOUR_COLOR)
    return axes
