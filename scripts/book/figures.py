"""Writing a figure's files, and the HTML that shows it."""

import json
from base64 import b64decode
from html import escape
from io import BytesIO

from nbformat import NotebookNode
from PIL import Image

from .hashing import compute_hash
from .kernel import EXPLORER_TYPE, NARROW_FIGURE_TYPE
from .paths import EXTRA

_STACKING_NOTE = (
    '<p class="stacking-note">Panels that the text calls left and right are stacked here.</p>'
)


def write_figure(output: NotebookNode, name: str) -> str:
    """Write the files of a figure or explorer `output` under `name`, and return its HTML."""
    alt = escape(output.metadata["image/png"]["alt"])
    path, size = _write_image(output.data["image/png"], name)
    image = f'<img src="{path}" alt="{alt}" {size} loading="lazy">'
    if packed := output.data.get(EXPLORER_TYPE):
        data_path = _write_file(json.dumps(packed).encode(), name, "json")
        controls = f'style="--control-count: {len(packed["controls"])}"'
        # The picture is fetched only if scripts are off, or the explorer cannot be loaded.
        return (
            f'<div class="explorer" data-explorer="{data_path}" {controls}>'
            f'<noscript><div class="figure">{image}</div></noscript></div>'
        )
    if narrow := output.data.get(NARROW_FIGURE_TYPE):
        narrow_path, narrow_size = _write_image(narrow["png"], name)
        image = f'<source media="(max-width: 560px)" srcset="{narrow_path}" {narrow_size}>{image}'
    note = _STACKING_NOTE if narrow and narrow.get("is_stacked") else ""
    return f'<div class="figure"><picture>{image}</picture>{note}</div>'


def _write_image(png: str, name: str) -> tuple[str, str]:
    """Write a base-64 PNG as lossless WebP, which is smaller. Return its path and its size."""
    image, file = Image.open(BytesIO(b64decode(png))), BytesIO()
    image.save(file, "webp", lossless=True)
    width, height = (round(length / 1.5) for length in image.size)  # 144 dpi in CSS pixels
    return _write_file(file.getvalue(), name, "webp"), f'width="{width}" height="{height}"'


def _write_file(content: bytes, name: str, extension: str) -> str:
    path = f"figures/{name}-{compute_hash(content)}.{extension}"
    (EXTRA / path).parent.mkdir(parents=True, exist_ok=True)
    (EXTRA / path).write_bytes(content)
    return path
