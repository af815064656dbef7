"""Serialising an explorer: its controls, and every frame in one string for canvas.js.

The string is base 64 of a deflated stream: the length of a JSON header (uint32), the header,
and the points. A point is two int16 in units of 1/4096 of its panel, so the browser needs no
scales. The points are delta-encoded, which compresses well.
"""

import json
import struct
import zlib
from base64 import b64encode
from typing import Any, TypedDict

import numpy as np

from ...validation import Array
from ..conversion import format_axis_label
from .controls import Control, Frames
from .panel import Layer, Panel

UNIT, GAP = 4096, -32768
#: The maximum number of points in one explorer. Above it, a page would be slow to load.
MAX_POINTS = 5_000_000


class PackedControl(TypedDict):
    label: str
    options: list[str]
    index: int
    has_buttons: bool
    play: bool


class PackedExplorer(TypedDict):
    data: str
    controls: list[PackedControl]


def pack_explorer(
    panels: list[Panel], controls: dict[str, Control], text: Frames[str], alt: str
) -> PackedExplorer:
    names = list(controls)
    blocks: list[Array] = []

    def describe_frames(frames: Frames[Any]) -> dict[str, object]:
        indices = [names.index(name) for name in frames.control_names]
        return {"by": indices, "values": list(frames.values.values())}

    def describe_layer(panel: Panel, layer: Layer) -> dict[str, object]:
        offset = sum(block.size for block in blocks)
        blocks.append(_quantize_points(panel, layer, max_count=MAX_POINTS - offset // 2))
        return {
            "kind": layer.kind,
            "label": layer.label,
            "color": layer.color,
            "grow": layer.grow and names.index(layer.grow),
            "frames": describe_frames(layer.diverged.map(int)),  # 1 where the run diverged
            "offset": offset,
            "length": blocks[-1].shape[-1],
        }

    def describe_panel(panel: Panel) -> dict[str, object]:
        axes = [panel.x, panel.y]
        return {
            "title": panel.title,
            "labels": [axis.label for axis in axes],
            "ticks": [axis.compute_ticks() for axis in axes],
            "aspect": panel.aspect,
            "image": panel.image and describe_frames(panel.image.map(_encode_png)),
            "smooth": panel.smooth,
            "swatches": panel.swatches,
            "drag": [
                {
                    "control": names.index(x),
                    "at": axis.normalize_values(controls[x].values).tolist(),
                }
                for x, axis in zip(panel.drag or (), axes)
            ],
            "layers": [describe_layer(panel, layer) for layer in panel.layers],
        }

    header = {
        "alt": alt,
        "sizes": [len(control.values) for control in controls.values()],
        "panels": [describe_panel(panel) for panel in panels],
        "text": describe_frames(text),
    }
    encoded = json.dumps(header, separators=(",", ":"), allow_nan=False).encode()
    encoded += b" " * (len(encoded) % 2)
    points = np.concatenate([np.zeros(1, np.int16), *(block.ravel() for block in blocks)])
    stream = len(encoded).to_bytes(4, "little") + encoded + np.diff(points).astype("<i2").tobytes()
    return {
        "data": b64encode(zlib.compress(stream)).decode(),
        "controls": [_pack_control(name, control) for name, control in controls.items()],
    }


def _pack_control(name: str, control: Control) -> PackedControl:
    return {
        "label": control.label or format_axis_label(name),
        "options": control.options,
        "index": control.start,
        "has_buttons": control.has_buttons,
        "play": control.play,
    }


def _quantize_points(panel: Panel, layer: Layer, max_count: int) -> Array:
    """All x and then all y as int16, each with one row per frame, padded with GAP."""
    frames = list(layer.frames.values.values())
    length = max(map(len, frames))
    if len(frames) * length > max_count:
        raise ValueError(
            f"an explorer holds at most {MAX_POINTS:,} points. Use fewer steps, or give the "
            "controls fewer values."
        )
    padded = np.full((2, len(frames), length), np.nan)
    for index, frame in enumerate(frames):
        padded[:, index, : len(frame)] = frame.T
    xy = np.array([panel.x.normalize_values(padded[0]), panel.y.normalize_values(padded[1])])
    with np.errstate(all="ignore"):
        # To fit an int16, a distant point is moved towards the nearest point of the panel.
        nearest = xy.clip(0, 1)
        excess = xy - nearest
        units = UNIT * (nearest + excess / np.maximum(abs(excess).max(axis=0) / 6.5, 1))
    return np.where(np.isfinite(units).all(axis=0), units.round(), GAP).astype(np.int16)


def _encode_png(rgb: Array) -> str:
    """The base-64 PNG file of `rgb`, whose first row is the bottom one."""
    height, width, _ = rgb.shape
    rows = (255 * rgb[::-1]).round().astype(np.uint8).reshape(height, -1)
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),  # 8-bit RGB
        b"IDAT" + zlib.compress(np.pad(rows, [(0, 0), (1, 0)]).tobytes()),  # filter type 0
        b"IEND",
    ]
    body = (struct.pack(f">I{len(x)}sI", len(x) - 4, x, zlib.crc32(x)) for x in chunks)
    return b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(body)).decode()
