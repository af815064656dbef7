"""Interactive figures that work with or without a kernel.

Python computes every frame in advance, and the browser selects one and draws it. Only
`Explorer.show` imports `static_preview` and `widget`, which need matplotlib and ipywidgets.
"""

from .controls import Control
from .explorer import Explorer
from .presets import explore, race

__all__ = ["Control", "Explorer", "explore", "race"]
