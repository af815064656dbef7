"""The ipywidgets of an explorer: its controls, linked in the browser to one canvas."""

from pathlib import Path

import anywidget
import ipywidgets as widgets
import traitlets

from .packing import PackedControl, PackedExplorer


class Canvas(anywidget.AnyWidget):
    """Draws the frame of `data` that the indices c0, c1, ... of the controls select."""

    _esm = Path(__file__).with_name("canvas.js").read_text("utf-8")
    _css = "".join(
        Path(__file__).with_name(x).read_text("utf-8") for x in ("canvas.css", "widget.css")
    )
    data = traitlets.Unicode().tag(sync=True)
    c0, c1, c2, c3, c4, c5 = (traitlets.Int().tag(sync=True) for _ in range(6))


def build_widget(explorer: PackedExplorer) -> widgets.VBox:
    controls = {f"c{i}": control for i, control in enumerate(explorer["controls"])}
    canvas = Canvas(data=explorer["data"], **{trait: x["index"] for trait, x in controls.items()})
    rows = [_build_control(control, (canvas, trait)) for trait, control in controls.items()]
    return widgets.VBox([canvas, *rows]).add_class("course-explorer")


def _build_control(control: PackedControl, target: tuple[Canvas, str]) -> widgets.Widget:
    options, index = control["options"], control["index"]
    selector_type = widgets.ToggleButtons if control["has_buttons"] else widgets.SelectionSlider
    selector = selector_type(options=options, index=index, description=control["label"])
    widgets.jslink((selector, "index"), target)
    if not control["play"]:
        return selector
    interval = min(400, max(30, 8000 // len(options)))
    play = widgets.Play(index, max=len(options) - 1, interval=interval, show_repeat=False)
    widgets.jslink((play, "value"), target)
    return widgets.HBox([selector, play])
