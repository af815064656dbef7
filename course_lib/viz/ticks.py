"""Ticks of a finished figure: plain labels on short log axes, and drawing in batches."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis, Tick
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullFormatter
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from ..validation import Array

#: The `Tick` that holds the style of a group of ticks, their values, and their labels.
TickGroup = tuple[Tick, Array, list[str]]


def simplify_log_ticks(figure: Figure) -> None:
    """Label log axes that span a factor of 3 to 40 with 1, 2, 5, 10, instead of 2 x 10^0."""
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        low, high = sorted(axis.get_view_interval())
        if isinstance(axis.get_major_locator(), LogLocator) and 3 * low < high < 40 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())


@contextmanager
def batch_ticks(figure: Figure) -> Iterator[None]:
    """Replace each axis that allows it with a `BatchedAxis`. The limits must not change inside."""
    alignment_groups = getattr(figure, "_align_label_groups", {}).values()
    with ExitStack() as restore:
        for ax in figure.axes:
            is_aligned = any(len(group.get_siblings(ax)) > 1 for group in alignment_groups)
            if ax.name != "rectilinear" or not ax.axison or is_aligned:
                continue
            for axis, side in (ax.xaxis, "bottom"), (ax.yaxis, "left"):
                if (batched := BatchedAxis(axis)).is_supported(side):
                    ax.add_artist(batched).set(clip_on=False, zorder=axis.get_zorder())
                    axis.set_visible(False)
                    restore.callback(batched.remove)
                    restore.callback(axis.set_visible, True)
        yield


class BatchedAxis(Artist):
    """Draws the same pixels as `axis`, reusing one major and one minor `Tick` for all values.

    matplotlib creates five artists per tick, and locates, formats and measures them about ten
    times per figure. This locates them once per axis length, and measures each label once.
    """

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.axis, self.dimension = axis, int(axis is axis.axes.yaxis)
        self._groups_by_space: dict[int, list[TickGroup]] = {}
        self._label_extents: dict[tuple[Text, str], Array] = {}

    def is_supported(self, side: str) -> bool:
        """Whether the axis is drawn only on `side`, automatically, with one style of tick."""
        axis = self.axis
        if not (axis.get_visible() and axis.get_in_layout()) or axis.get_label_position() != side:
            return False
        # A second Tick exists only if the caller has accessed the ticks, perhaps to restyle one.
        tick_count = max(len(vars(axis).get(name, ())) for name in ("majorTicks", "minorTicks"))
        templates = (tick for tick, _, _ in self._locate_ticks())
        return (
            tick_count <= 1
            and getattr(axis, "_autolabelpos", False)
            and not any(x.label2.get_visible() or x.tick2line.get_visible() for x in templates)
            and not axis.get_major_formatter().get_offset()
        )

    def _locate_ticks(self) -> list[TickGroup]:
        """The major and the minor ticks in view, at the current length of the axis."""
        axis, space = self.axis, self.axis.get_tick_space()
        if space in self._groups_by_space:
            return self._groups_by_space[space]
        groups = []
        low, high = axis.get_transform().transform(axis.get_view_interval())
        for values, formatter, get_ticks in [
            (axis.get_majorticklocs(), axis.get_major_formatter(), axis.get_major_ticks),
            (axis.get_minorticklocs(), axis.get_minor_formatter(), axis.get_minor_ticks),
        ]:
            labels = formatter.format_ticks(list(values))
            scaled = axis.get_transform().transform(np.asarray(values, float))
            indices = np.flatnonzero(abs((scaled - low) / (high - low) - 0.5) <= 0.5 + 1e-10)
            if len(indices):
                labels = [labels[i] for i in indices]
                groups.append((get_ticks(1)[0], np.take(values, indices), labels))
        if axis.get_major_formatter().get_offset():
            # This class draws no offset text, so keep the ticks of a length that needed none.
            groups = next(iter(self._groups_by_space.values()), groups)
        self._groups_by_space[space] = groups
        return groups

    def _make_points(self, values: ArrayLike, offsets: ArrayLike) -> Array:
        """Rows of (x, y): `values` along the axis, and `offsets` across it in axes coordinates."""
        points = np.column_stack(np.broadcast_arrays(values, offsets))
        return points[:, ::-1] if self.dimension else points

    def _measure_label(self, label: Text, text: str, renderer: RendererBase | None) -> Array:
        """The corners of `text` in the style of `label`, in pixels from its anchor."""
        if (label, text) not in self._label_extents:
            label.set_text(text)
            anchor = label.get_transform().transform(label.get_position())
            corners = label.get_window_extent(renderer).get_points()
            self._label_extents[label, text] = corners - anchor
        return self._label_extents[label, text]

    def _position_label(self, renderer: RendererBase | None) -> Array:
        """Move the axis label past the ticks. Returns points that bound the ticks, in pixels."""
        axis, pixels_per_point = self.axis, self.axis.axes.figure.dpi / 72
        transform = axis.majorTicks[0].tick1line.get_transform()
        corners = [transform.transform(self._make_points(axis.get_view_interval(), 0))]
        for tick, values, labels in self._locate_ticks():
            if tick.tick1line.get_visible():
                length = tick.get_tick_padding() * pixels_per_point
                bases = transform.transform(self._make_points(values, 0))
                corners.append(bases - self._make_points([0], length))
            if tick.label1.get_visible():
                anchors = tick.label1.get_transform().transform(self._make_points(values, 0))
                tick.update_position(values[0])
                corners += [
                    anchor + self._measure_label(tick.label1, text, renderer)
                    for anchor, text in zip(anchors, labels)
                    if text
                ]
        points = np.concatenate(corners)
        edge = points[:, 1 - self.dimension].min() - axis.labelpad * pixels_per_point
        (axis.label.set_x if self.dimension else axis.label.set_y)(edge)
        return points

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        points = self._position_label(renderer)
        if self.axis.label.get_visible() and self.axis.label.get_text():
            corners = self.axis.label.get_window_extent(renderer).get_points().copy()
            # As in matplotlib's layout, a label's extent along the axis is ignored.
            corners[:, self.dimension] = corners[:, self.dimension].mean()
            points = np.concatenate([points, corners])
        return Bbox([points.min(axis=0), points.max(axis=0)])

    def draw(self, renderer: RendererBase) -> None:
        self._position_label(renderer)
        for tick, values, labels in self._locate_ticks():
            segments = self._make_points(values.repeat(3), np.tile([0, 1, np.nan], len(values)))
            for line, points in (tick.gridline, segments), (tick.tick1line, segments[::3]):
                original_data = line.get_data()
                line.set_data(points.T)
                line.draw(renderer)
                line.set_data(*original_data)
            for anchor, text in zip(segments[::3], labels):
                tick.label1.set_position(tuple(anchor))
                tick.label1.set_text(text)
                tick.label1.draw(renderer)
        self.axis.label.draw(renderer)
