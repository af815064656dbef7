"""An explorer beside `interact` in JupyterLab."""

import tempfile
from pathlib import Path
from typing import Any

import nbformat

from scripts.browser import launch_chromium, run_in_lab, start_jupyterlab

from .timing import print_comparison, print_header

_CELLS = [
    """
import ipywidgets, matplotlib.pyplot as plt, numpy as np
import course_lib as cl
valley, rates = cl.problems.quadratic(30), np.geomspace(1e-3, 0.1, 33)
cl.viz.explore(cl.momentum, valley, 60, lr=rates)
""",
    """
x, y = np.meshgrid(*[np.linspace(-1.6, 1.6, 121)] * 2)
z = valley.loss(np.array([x, y]))

@ipywidgets.interact(lr=ipywidgets.SelectionSlider(options=rates, index=16))
def draw(lr):
    run = cl.run(cl.momentum, valley, 60, lr=lr)
    _, (left, right) = plt.subplots(1, 2, figsize=(8.6, 3.5))
    left.contourf(x, y, z, 12)
    left.plot(*run.path.T, ".-")
    right.semilogy(run.losses)
    plt.show()
""",
]
#: From a key press on the first slider until the new pixels exist, 20 times.
_REDRAW = """async (box) => {
    const handle = box.querySelector(".noUi-handle"), times = [];
    const canvases = [...box.querySelectorAll(".panels canvas")];
    const state = () => canvases.length
        ? canvases.map((c) => c.toDataURL()).join() : box.querySelector("img")?.src;
    const tick = () => new Promise((resolve) => {
        const channel = new MessageChannel();
        channel.port1.onmessage = resolve;
        channel.port2.postMessage(0);
    });
    const atEnd = +handle.ariaValueNow > handle.ariaValueMax / 2;
    for (let i = 0; handle && i < 20; i++) {
        await new Promise((resolve) => setTimeout(resolve, 50));
        const before = state(), key = (i % 2 === 0) === atEnd ? "ArrowLeft" : "ArrowRight";
        const began = performance.now();
        let ended;
        handle.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        do {
            await (canvases.length ? tick() : new Promise((resolve) => setTimeout(resolve, 2)));
            canvases.forEach((c) => c.getContext("2d").getImageData(0, 0, 1, 1));
            ended = performance.now();
        } while ([before, undefined].includes(state()) && ended - began < 2000);
        if (state() === before) return times;  // The neighbouring frame looks the same.
        times.push(ended - began);
    }
    return times;
}"""


def bench_lab(browser: Any, scratch: Path) -> None:
    (scratch / "course").mkdir()
    cells = [nbformat.v4.new_code_cell(source) for source in _CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=kernel), scratch / "course/both.ipynb"
    )
    with start_jupyterlab(scratch) as address:
        page = browser.new_page(viewport={"width": 1280, "height": 1800})
        page.goto(address)
        run_in_lab(page, "both.ipynb")
        boxes = [".course-explorer:has(canvas[height])", ".widget-interact:has(img)"]
        times = [page.locator(box).evaluate(_REDRAW) for box in boxes]
        page.close()
    print_header()
    print_comparison(
        "An explorer's redraw in JupyterLab; `interact` with matplotlib", (times[0], times[1])
    )


def main() -> None:
    with launch_chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        bench_lab(browser, Path(scratch))
