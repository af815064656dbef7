"""Rendering a figure to a 256-colour PNG."""

import io
from functools import lru_cache

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from PIL import Image

from ..validation import Array
from .ticks import batch_ticks

#: 1.5 times the 96 dpi of CSS, so that text is sharp on high-density screens.
DPI = 144
_FONT_PARAMETERS = [x for x in mpl.rcParams if x.startswith(("font.", "mathtext.", "text."))]


def render_png(figure: Figure) -> bytes:
    """The PNG file of `figure`. A palette makes it a third of the size of a true-colour one."""
    figure.set(dpi=DPI, facecolor="white")
    renderer = FigureCanvasAgg(figure).get_renderer()
    vars(renderer).update(_get_text_caches(repr([mpl.rcParams[x] for x in _FONT_PARAMETERS])))
    with batch_ticks(figure):
        figure.draw(renderer)
    file = io.BytesIO()
    _quantize_colors(np.asarray(renderer.buffer_rgba())).save(file, "png")
    return file.getvalue()


@lru_cache(maxsize=1)
def _get_text_caches(font_parameters: str) -> dict[str, object]:
    """Renderer attributes that figures share while `font_parameters` is unchanged.

    matplotlib caches per renderer, so each figure would parse and measure the same labels again.
    """
    renderer = RendererAgg(1, 1, DPI)
    return {
        "mathtext_parser": renderer.mathtext_parser,
        "get_text_width_height_descent": lru_cache(4096)(renderer.get_text_width_height_descent),
    }


def _quantize_colors(rgba: Array) -> Image.Image:
    pixels = rgba.view(np.uint32).ravel()
    # Run-length encoding leaves a small fraction of the pixels to sort.
    starts = np.flatnonzero(np.append(True, pixels[1:] != pixels[:-1]))
    lengths = np.diff(starts, append=len(pixels))
    colors, color_indices = np.unique(pixels[starts], return_inverse=True)
    rgb = colors.view(np.uint8).reshape(-1, 4)[:, :3]
    palette, nearest = _select_palette(rgb, np.bincount(color_indices, lengths))
    image = Image.frombytes(
        "P", rgba.shape[1::-1], nearest[color_indices].repeat(lengths).tobytes()
    )
    image.putpalette(rgb[palette].tobytes())
    return image


def _select_palette(rgb: Array, pixel_counts: Array) -> tuple[list[int], Array]:
    """The indices of 256 rows of `rgb`, and each row's nearest palette entry.

    This is farthest-point sampling, weighted by `pixel_counts`. Pillow's methods either shift
    the background colour, or are slower and give larger errors and files.
    """
    channels, weights = np.array(rgb.T, np.float32, order="C"), np.float32(pixel_counts**0.4)
    squared_norms = (channels**2).sum(axis=0)
    errors, nearest = np.full(len(rgb), 1e6, np.float32), np.zeros(len(rgb), np.uint8)
    palette = []
    for entry in range(min(256, len(rgb))):
        palette.append(index := int((errors * weights).argmax()))
        distances = squared_norms + squared_norms[index] - 2 * channels[:, index] @ channels
        nearest[distances < errors] = entry
        np.minimum(errors, distances, out=errors)
    return palette, nearest
