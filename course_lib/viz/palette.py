"""The book's colours, and the one place where an optimizer is given its colour."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..validation import Array

#: A hex string, a name that matplotlib knows, or (red, green, blue) from 0 to 1.
Color = str | Sequence[float] | Array

INK, MUTED = "#222222", "#8a8f98"
CONTOUR_COLOR, DIVERGED_COLOR = "#aab2bd", "#d9d9d9"

#: One colour per method id throughout the book, mostly from Okabe and Ito's and Paul Tol's
#: palettes for colour-blind readers.
COLORS = {
    "grid": "#882255",
    "random": "#999933",
    "sgd": "#0072B2",
    "momentum": "#E69F00",
    "nesterov": "#B2182B",
    "adagrad": "#56B4E9",
    "rmsprop": "#009E73",
    "adam": "#CC79A7",
    "adamw": "#332288",
    "amsgrad": "#8C510A",
    "lion": "#B8A000",
    "shampoo": "#117733",
    "muon": "#7B3FBF",
    "schedule-free": "#00A6B8",
    "newton": "#555555",
}
_METHOD_IDS = {method_id: method_id for method_id in COLORS} | {
    "gradient descent": "sgd",
    "descent": "sgd",
    "heavy ball": "momentum",
    "schedule free": "schedule-free",
}
_METHOD_NAME = re.compile(rf"({'|'.join(_METHOD_IDS)})(?![a-z])")

#: The viridis colour map of Stéfan van der Walt and Nathaniel Smith (CC0), as 256 RGB triples.
_VIRIDIS = bytes.fromhex(
    "44015444025645045745055946075a46085c460a5d460b5e470d60470e61471063471164471365481467481668"
    "48176948186a481a6c481b6d481c6e481d6f481f70482071482173482374482475482576482677482878482979"
    "472a7a472c7a472d7b472e7c472f7d46307e46327e46337f463480453581453781453882443983443a83443b84"
    "433d84433e85423f854240864241864142874144874045884046883f47883f48893e49893e4a893e4c8a3d4d8a"
    "3d4e8a3c4f8a3c508b3b518b3b528b3a538b3a548c39558c39568c38588c38598c375a8c375b8d365c8d365d8d"
    "355e8d355f8d34608d34618d33628d33638d32648e32658e31668e31678e31688e30698e306a8e2f6b8e2f6c8e"
    "2e6d8e2e6e8e2e6f8e2d708e2d718e2c718e2c728e2c738e2b748e2b758e2a768e2a778e2a788e29798e297a8e"
    "297b8e287c8e287d8e277e8e277f8e27808e26818e26828e26828e25838e25848e25858e24868e24878e23888e"
    "23898e238a8d228b8d228c8d228d8d218e8d218f8d21908d21918c20928c20928c20938c1f948c1f958b1f968b"
    "1f978b1f988b1f998a1f9a8a1e9b8a1e9c891e9d891f9e891f9f881fa0881fa1881fa1871fa28720a38620a486"
    "21a58521a68522a78522a88423a98324aa8325ab8225ac8226ad8127ad8128ae8029af7f2ab07f2cb17e2db27d"
    "2eb37c2fb47c31b57b32b67a34b67935b77937b87838b9773aba763bbb753dbc743fbc7340bd7242be7144bf70"
    "46c06f48c16e4ac16d4cc26c4ec36b50c46a52c56954c56856c66758c7655ac8645cc8635ec96260ca6063cb5f"
    "65cb5e67cc5c69cd5b6ccd5a6ece5870cf5773d05675d05477d1537ad1517cd2507fd34e81d34d84d44b86d549"
    "89d5488bd6468ed64590d74393d74195d84098d83e9bd93c9dd93ba0da39a2da37a5db36a8db34aadc32addc30"
    "b0dd2fb2dd2db5de2bb8de29bade28bddf26c0df25c2df23c5e021c8e020cae11fcde11dd0e11cd2e21bd5e21a"
    "d8e219dae319dde318dfe318e2e418e5e419e7e419eae51aece51befe51cf1e51df4e61ef6e620f8e621fbe723"
    "fde725"
)


def parse_method_id(label: object) -> str | None:
    """The id of the method whose name begins `label`, ignoring case, or None."""
    match = _METHOD_NAME.match(str(label).lower())
    return _METHOD_IDS[match[1]] if match else None


def colors(labels: Iterable[object]) -> list[str]:
    """Return a hex colour for each of `labels`, the legend entries of one panel.

    A label that begins with a method's name gets that method's colour, if no other label
    names the same method. The others, usually hyperparameter values, get a dark-to-light ramp.

    >>> colors(["Adam, tuned", "Heavy ball"]) == [COLORS["adam"], COLORS["momentum"]]
    True
    """
    method_ids = [parse_method_id(label) for label in labels]
    assigned = [COLORS[x] if x and method_ids.count(x) == 1 else None for x in method_ids]
    count = assigned.count(None)
    fractions = np.linspace(0.12, min(0.3 * count + 0.02, 0.88), count) if count > 1 else [0.45]
    ramp = [format_color(rgb) for rgb in sample_viridis(fractions)]
    if count == 1 and {"sgd", "rmsprop"} & set(method_ids):
        ramp = [MUTED]  # The ramp's teal is too close to the colours of these two methods.
    return [color or ramp.pop(0) for color in assigned]


def sample_viridis(fractions: ArrayLike) -> Array:
    """The RGB of viridis, from dark purple at 0 to yellow at 1, along a new last axis."""
    table = np.frombuffer(_VIRIDIS, np.uint8).reshape(256, 3) / 255
    return table[np.clip(256 * np.asarray(fractions), 0, 255).astype(int)]


def make_contour_shades(count: int) -> Array:
    """The RGB of `count` bands between contour lines, from white to grey."""
    return np.linspace(parse_color("white"), parse_color("#d5dbe3"), count)


def parse_color(color: Color) -> Array:
    """RGB from 0 to 1. Only a string other than "#rrggbb", "white" or "black" needs matplotlib."""
    if not isinstance(color, str):
        rgb = np.array(color, float)
        if rgb.shape not in [(3,), (4,)] or not ((rgb >= 0) & (rgb <= 1)).all():
            raise ValueError(f"color must be (red, green, blue), each from 0 to 1; got {color}")
        return rgb[:3]
    color = {"white": "#ffffff", "black": "#000000"}.get(color, color)
    if re.fullmatch("#[0-9a-fA-F]{6}", color):
        return np.array(list(bytes.fromhex(color[1:]))) / 255
    from matplotlib.colors import to_rgb

    return np.array(to_rgb(color))


def format_color(color: Color) -> str:
    """`color` as "#rrggbb"."""
    return "#" + np.round(255 * parse_color(color)).astype(np.uint8).tobytes().hex()
