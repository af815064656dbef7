"""One pair of axes in an explorer, and the layers drawn on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...training import Run
from ...validation import Array
from ..conversion import is_series, read_floats, read_points
from ..palette import INK, Color, colors, format_color, parse_color
from .axis import Axis
from .controls import Frames, Scope


@dataclass
class Layer:
    """Each of its `frames` is an array of (x, y) rows. `kind` says how to draw them."""

    kind: str
    label: str
    frames: Frames[Array]
    diverged: Frames[bool]
    color: str | None
    grow: str | None


@dataclass
class Panel:
    """One pair of axes of an `Explorer`. Each method adds a layer and returns the panel.

    The methods share these parameters, and raise ValueError if one is invalid:

    label
        The legend entry. An empty string omits the layer from the legend.
    data
        A constant, or a function whose parameters name controls or defined values.
    color
        By default, the colour that `colors` gives to `label`.
    grow
        The name of a control. The layer is drawn only up to that control's index.
    """

    scope: Scope
    x: Axis
    y: Axis
    title: str = ""
    equal: bool = False
    #: The controls that dragging on the panel sets, for x and for y.
    drag: tuple[str, str] | None = None
    layers: list[Layer] = field(default_factory=list)
    #: RGB arrays that fill the panel, bottom row first; whether to interpolate; their legend.
    image: Frames[Array] | None = None
    smooth: bool = False
    swatches: dict[str, list[str]] = field(default_factory=dict)

    def path(
        self, label: str, data: object, *, color: Color | None = None, grow: str | None = None
    ) -> Self:
        """Add connected points, from a run or rows of (x, y)."""
        return self.add_layer("path", label, data, _read_rows, color, grow)

    def line(
        self, label: str, data: object, *, color: Color | None = None, grow: str | None = None
    ) -> Self:
        """Add a curve, from `y` by step, a tuple ``(x, y)``, or a run's losses."""
        return self.add_layer("line", label, data, _read_line, color, grow)

    def prediction(self, label: str, data: object, *, color: Color | None = INK) -> Self:
        """Add a dashed `line` that does not affect the limits."""
        return self.add_layer("dashed", label, data, _read_line, color)

    def points(
        self, label: str, data: object, *, marker: str = "dot", color: Color | None = None,
        grow: str | None = None,
    ) -> Self:  # fmt: skip
        """Add one (x, y), or rows of them. `marker` is "dot", "ring", "star" or "start"."""
        if marker not in ("dot", "ring", "star", "start"):
            raise ValueError(f"marker must be 'dot', 'ring', 'star' or 'start', not {marker!r}")
        color = INK if color is None and marker != "dot" else color
        return self.add_layer(marker, label, data, _read_rows, color, grow)

    def arrow(self, label: str, data: object, *, color: Color | None = None) -> Self:
        """Add an arrow, from a tuple ``(tail, vector)``."""
        return self.add_layer("arrow", label, data, _read_arrow, color)

    def regions(self, data: object, legend: Mapping[str, Color]) -> Self:
        """Tint cell ``[i, j]``, i along x, with entry ``data[i, j]`` of ``{label: colour}``."""
        tints = 0.65 + 0.35 * np.array([parse_color(color) for color in legend.values()])
        self.image = self.scope.compute_frames(data).map(lambda k: tints[np.asarray(k, int).T])
        self.smooth = False
        self.swatches = {label: [format_color(tint)] for label, tint in zip(legend, tints)}
        return self

    def add_layer(
        self, kind: str, label: str, data: object, read: Callable[[Any], Array],
        color: Color | None, grow: str | None = None,
    ) -> Self:  # fmt: skip
        """Add a layer of `kind`. `read` converts each frame of `data` to rows of (x, y)."""
        if grow is not None and grow not in self.scope.controls:
            raise ValueError(f"grow must name a control, not {grow!r}")
        frames = self.scope.compute_frames(data)
        diverged = frames.map(lambda value: isinstance(value, Run) and bool(value.diverged))
        color = None if color is None else format_color(color)
        self.layers.append(Layer(kind, str(label), frames.map(read), diverged, color, grow))
        return self

    def resolve_defaults(self) -> None:
        """Assign the missing colours and limits. Of a diverged run, only the first point counts."""
        uncolored = [layer for layer in self.layers if layer.color is None]
        for layer, color in zip(uncolored, colors(layer.label for layer in uncolored)):
            layer.color = color
        rows = [
            points[:1] if layer.diverged.values[key] else points
            for layer in self.layers
            if layer.kind != "dashed"
            for key, points in layer.frames.values.items()
        ]
        x, y = np.concatenate([np.empty((0, 2)), *rows]).T
        self.x.fit_limits(x)
        self.y.fit_limits(y, max_decades=12)

    @property
    def aspect(self) -> float | None:
        """The height divided by the width if both axes share a scale, and otherwise None."""
        return float(np.ptp(self.y.limits) / np.ptp(self.x.limits)) if self.equal else None


def _read_rows(value: object) -> Array:
    return read_points(value, "a layer's data")


def _read_arrow(value: tuple[ArrayLike, ArrayLike]) -> Array:
    tail, vector = value
    return np.array([tail, np.add(tail, vector)], float)


def _read_line(value: object) -> Array:
    if is_series(value):
        value = value.index, value
    if isinstance(value, tuple) and len(value) == 2:
        x, y = (read_floats(part, "a line's data") for part in value)
    else:
        y = read_floats(value.losses if isinstance(value, Run) else value, "a line's data")
        x = np.arange(y.size)
    x, y = (part[:, 0] if part.shape[1:] == (1,) else part for part in (x, y))
    if max(x.ndim, y.ndim) > 1:
        raise ValueError(f"a line takes one curve, as y or (x, y); got y of shape {y.shape}")
    return np.column_stack(np.broadcast_arrays(x, y))
