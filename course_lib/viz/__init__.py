"""The book's figures and explorers.

Each figure function draws on `ax`, or on a new figure if `ax` is None. Building an explorer
needs only NumPy and contourpy; matplotlib is imported on the first use of a figure function.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .explorers import Control, Explorer, explore, race
from .palette import COLORS, INK, MUTED, colors

if TYPE_CHECKING:
    from .curves import lines, loss_curves, prediction, tuning_curves
    from .figure import legend, panels, show, use_style
    from .heatmaps import heatmap, images
    from .landscapes import arrows, landscape, trials
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = ".figure", ".curves", ".heatmaps", ".landscapes"
        namespaces = (vars(import_module(module, __name__)) for module in modules)
        return next(namespace[name] for namespace in namespaces if name in namespace)


__all__ = [
    "COLORS", "INK", "MUTED", "Control", "Explorer", "arrows", "colors", "explore", "heatmap",
    "images", "landscape", "legend", "lines", "loss_curves", "panels", "prediction", "race", "show",
    "trials", "tuning_curves", "use_style",
]  # fmt: skip


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
