"""An explorer's packed data equals what Python computed. tests/full runs it in a browser."""

import io
import json
import subprocess
import sys
import zlib
from base64 import b64decode
from pathlib import Path

import ipywidgets
import matplotlib
import nbformat
import numpy as np
import pytest
from PIL import Image

import course_lib as cl
from course_lib import viz
from course_lib.viz.explorers import presets
from course_lib.viz.explorers.axis import Axis
from course_tools.lab.widgets import WIDGET_VIEW

matplotlib.use("agg")
QUADRATIC = cl.problems.quadratic(4)


def unpack_data(data):
    """The header and the points, decoded as in canvas.js."""
    raw = zlib.decompress(b64decode(data))
    end = 4 + int.from_bytes(raw[:4], "little")
    return json.loads(raw[4:end]), np.cumsum(np.frombuffer(raw[end:], "<i2"), dtype=np.int16)


@pytest.fixture
def get_last_explorer(monkeypatch):
    """A function that returns the header, points and MIME bundle of the last explorer shown."""
    bundles = []
    monkeypatch.setattr("IPython.display.display", lambda data, **_: bundles.append(data))

    def unpack_last():
        reference = "IPY_MODEL_" + bundles[-1][WIDGET_VIEW]["model_id"]
        box = ipywidgets.widget_serialization["from_json"](reference, None)
        return *unpack_data(box.children[0].data), bundles[-1]

    return unpack_last


BUILD_EXPLORERS = """
import numpy as np
import course_lib as cl
from course_lib import viz

problem = cl.problems.rosenbrock()
viz.explore(cl.adam, problem)
viz.explore(cl.momentum, problem, plane=True, lr=np.geomspace(1e-4, 1, 5), beta=[0, 0.4, 0.8])
viz.race(problem, {"SGD": cl.run(cl.sgd, problem, 9, lr=1e-3), "other": cl.run(cl.adam, problem, 9, lr=1)})
explorer = viz.Explorer(a=viz.Control([1, 2], "label"), b=[True, False])
panel = explorer.chart(logy=True).regions(np.eye(2), {"zero": "white", "one": viz.MUTED})
panel.line("line", lambda a: [a, 1e5]).prediction("prediction", [1, 2], color=(1, 0, 0))
panel.arrow("arrow", ([0, 1], [1, 1]), color=viz.colors(range(3))[0])
explorer.show("alt")
"""
WITHOUT_DRAWING_PACKAGES = """
import json, sys

class RejectImports:
    def find_spec(self, name, path, target=None):
        allowed = {"numpy", "contourpy", "course_lib", *sys.stdlib_module_names}
        if name.partition(".")[0] not in allowed and not name.startswith("_sysconfigdata"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, RejectImports())
from course_lib.viz import Explorer
Explorer.show = lambda self, alt: print(json.dumps(self.pack(alt)))
"""


def run_python(source):
    root = Path(__file__).parents[1]
    return subprocess.run([sys.executable, "-c", source], cwd=root, capture_output=True, text=True)


def test_explorers_are_built_and_packed_with_only_numpy_and_contourpy(monkeypatch):
    expected = []
    monkeypatch.setattr(viz.Explorer, "show", lambda self, alt: expected.append(self.pack(alt)))
    exec(BUILD_EXPLORERS, {})
    process = run_python(WITHOUT_DRAWING_PACKAGES + BUILD_EXPLORERS + "viz.lines")
    assert [json.loads(line) for line in process.stdout.splitlines()] == expected, process.stderr
    assert len(expected) == 4
    assert process.stderr.endswith("ModuleNotFoundError: matplotlib\n")


def test_pack_describes_controls():
    explorer = viz.Explorer(lr=viz.Control([0.1, 0.25], start=0.11), bias=[True, False])
    assert [list(control.values()) for control in explorer.pack("")["controls"]] == [
        ["learning rate η", ["0.1", "0.25"], 0, False, False],
        ["bias", ["on", "off"], 0, True, False],
    ]


def test_plane_image_has_colors_of_heatmap():
    axes = {"lr": np.geomspace(0.01, 10, 4), "beta": [0, 0.4, 0.8]}
    sweep, explorer = cl.sweep(cl.momentum, QUADRATIC, 30, **axes), viz.Explorer(**axes)
    explorer.plane(sweep)
    (png,) = unpack_data(explorer.pack("")["data"])[0]["panels"][0]["image"]["values"]
    (mesh,) = viz.heatmap(sweep).collections
    expected = 255 * mesh.to_rgba(mesh.get_array())[::-1, :, :3]
    assert sweep.diverged.any()
    np.testing.assert_allclose(np.array(Image.open(io.BytesIO(b64decode(png)))), expected, atol=0.5)


@pytest.mark.parametrize(
    "log, limits, expected",
    [
        (False, (-0.3, 0.3), "−0.3 −0.2 −0.1 0 0.1 0.2 0.3"),
        (False, (104, -4), "0 20 40 60 80 100"),
        (True, (0.9, 11), "1 2 5 10"),
        (True, (1, 50), "1 3 10 30"),
        (True, (0.05, 200), "10⁻¹ 10⁰ 10¹ 10²"),
        (True, (1e-13, 10), "10⁻¹² 10⁻⁹ 10⁻⁶ 10⁻³ 10⁰"),
    ],
)
def test_ticks_are_round_values_within_limits(log, limits, expected):
    assert [label for _, label in Axis("", log, limits).compute_ticks()] == expected.split()


def test_explore_takes_color_from_method_id_and_not_from_label(get_last_explorer, monkeypatch):
    monkeypatch.setitem(presets._RULE_LABELS, "sgd", "Gradientenabstieg")
    viz.explore(cl.sgd, QUADRATIC, 3)
    (layer,) = get_last_explorer()[0]["panels"][1]["layers"]
    assert (layer["label"], layer["color"]) == ("Gradientenabstieg", viz.COLORS["sgd"].lower())


def test_every_frame_of_custom_rule_equals_its_run(get_last_explorer):
    def my_rule(w, g, v=0.0, *, lr, beta):
        return cl.momentum(w, g / max(1, np.linalg.norm(g)), v, lr=lr, beta=beta)

    learning_rates, betas = [0.01, 0.1, 0.2], [0.0, 0.5]
    viz.explore(my_rule, QUADRATIC, 9, beta=betas, lr=learning_rates, bounds=[(-2, 2), (-2, 2)])
    header, points, bundle = get_last_explorer()
    (layer,) = [x for x in header["panels"][0]["layers"] if x["kind"] == "path"]
    paths = points[layer["offset"] :][: 2 * 6 * 10].reshape(2, 2, 3, 10) / 4096 * 4 - 2
    assert header["sizes"] == [2, 3] and "image/png" in bundle
    for i, j in np.ndindex(2, 3):
        run = cl.run(my_rule, QUADRATIC, 9, lr=learning_rates[j], beta=betas[i])
        np.testing.assert_allclose(paths[:, i, j].T, run.path, atol=5e-4)


@pytest.mark.parametrize(
    "problem", [QUADRATIC, cl.Problem(lambda w: np.sum(w**2) - 5, start=[1, 2])]
)
def test_divergence_is_flagged_and_does_not_set_the_limits(get_last_explorer, problem):
    viz.explore(cl.sgd, problem, 400, lr=[0.1, 50])
    chart = get_last_explorer()[0]["panels"][1]
    assert chart["layers"][0]["frames"]["values"] == [0, 1]
    assert chart["ticks"][1][-1][1] in ("10⁰", "0")


def test_explore_sweeps_learning_rate_by_default(get_last_explorer):
    viz.explore(cl.adam, cl.problems.rosenbrock())
    assert get_last_explorer()[0]["sizes"] == [33]


def test_value_is_computed_once_per_combination_that_it_depends_on():
    explorer, calls = viz.Explorer(a=[1, 2, 3], b=[True, False]), []
    explorer.define(square=lambda a: calls.append(a) or a**2)
    explorer.readout(lambda b, square: f"{square} {b}")
    assert calls == [1, 2, 3]
    assert explorer.text.get_value({"a": 2, "b": 1}) == "9 False"


@pytest.mark.parametrize(
    "build, message",
    [
        (lambda: viz.Explorer(beta=[0, 1]).readout(lambda bta: ""), "Did you mean 'beta'"),
        (lambda: viz.Explorer(a=range(999), b=range(999)).readout(lambda a, b: ""), "limit"),
        (
            lambda: viz.Explorer(lr=[1, 2]).define(x=cl.sweep(cl.sgd, QUADRATIC, 1, lr=[2, 1])),
            "differ",
        ),
        (lambda: viz.explore(cl.sgd, cl.Problem(sum, start=[1, 2, 3])), "two coordinates"),
        (lambda: viz.explore(cl.sgd, QUADRATIC, lr=0.1), "must be a list"),
        (lambda: viz.Explorer(a=[1]).chart().line("", [1], color=(255, 0, 0)), "from 0 to 1"),
        (lambda: Axis("", True, (0, 1)).compute_ticks(), "limits must be"),
    ],
)
def test_invalid_input_raises_error_that_names_cause(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_every_chapter_has_explorer_with_question_and_stores_only_static_preview():
    counts = []
    for path in (Path(__file__).parents[1] / "notebooks").glob("[01]*.ipynb"):
        cells = nbformat.read(path, 4).cells
        tagged = [i for i, cell in enumerate(cells) if "explorer" in cell.metadata.get("tags", [])]
        for i in tagged:
            before = next(cell for cell in cells[i::-1] if cell.cell_type == "markdown")
            assert "?" in before.source.partition("**Explore.**")[2], path.name
            assert set(cells[i].outputs[-1].data) == {"image/png", "text/plain"}
        counts.append(len(tagged))
    assert min(counts) >= 1 and sum(counts) >= 24
