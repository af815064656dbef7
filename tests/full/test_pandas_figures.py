import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import course_lib as cl

matplotlib.use("agg")
HISTORY = pd.DataFrame({"train": [3, 2, 1], "val": [3, 2.5, 2.6]}, index=[10, 20, 40])
VALLEY = cl.problems.quadratic(10)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def get_curves(ax):
    return {line.get_label(): line.get_xydata().T.tolist() for line in ax.lines}


@pytest.mark.parametrize("draw", [cl.viz.lines, cl.viz.loss_curves])
@pytest.mark.parametrize("data", [HISTORY, HISTORY.convert_dtypes(), dict(HISTORY), HISTORY["val"]])
def test_curves_are_those_of_pandas(draw, data):
    assert get_curves(draw(data)) == get_curves(pd.DataFrame(data).astype(float).plot())


def test_x_names_column():
    ax = cl.viz.lines(HISTORY, x="train")
    assert (get_curves(ax), ax.get_xlabel()) == ({"val": [[3, 2, 1], [3, 2.5, 2.6]]}, "train")


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020-01-01", periods=3),
        pd.date_range("2020-01-01", periods=3, tz="UTC"),
        pd.period_range("2020-01-01", periods=3, freq="D"),
        ["a", "b", "c"],
    ],
)
def test_index_of_dates_or_names_is_x_axis(index):
    (line,) = cl.viz.lines(pd.Series([1, None, 3], index, dtype="Int64")).lines
    x, y = line.get_xydata().T
    assert np.diff(x).tolist() == [1, 1]
    np.testing.assert_array_equal(y, [1, np.nan, 3])


def test_data_frame_is_path_and_series_are_titles_and_explorer_lines():
    ax = cl.viz.landscape(VALLEY, {"mine": HISTORY})
    assert get_curves(ax)["mine"] == [[3, 2, 1], [3, 2.5, 2.6]]
    axes = cl.viz.images(pd.DataFrame(np.eye(4)[:2]), pd.Series(["a", "b"], index=[1, 0]))
    assert [ax.get_title() for ax in axes] == ["a", "b"]
    (layer,) = cl.viz.Explorer(a=[1, 2]).chart().line("y", HISTORY["train"]).layers
    assert layer.frames.get_value({}).tolist() == [[10, 3], [20, 2], [40, 1]]


def test_heatmap_rejects_transposed_data_frame():
    sweep = cl.sweep(cl.momentum, VALLEY, 3, lr=[0.01, 0.1], beta=[0, 0.5])
    table = pd.DataFrame(sweep.loss, sweep.axes["lr"], sweep.axes["beta"])
    np.testing.assert_array_equal(cl.viz.heatmap(sweep, table).collections[0].get_array(), table.T)
    with pytest.raises(ValueError, match="labelled"):
        cl.viz.heatmap(sweep, table.T)


@pytest.mark.parametrize(
    "data, x, cause",
    [
        ({"a": HISTORY}, None, "not one curve"),
        (HISTORY[["val", "val"]], None, "duplicate"),
        (HISTORY.assign(name="adam"), None, r"series\['name'\]"),
        (HISTORY["val"], HISTORY["train"][::-1], "different indexes"),
        (HISTORY.stack(), None, "x must be|x has shape"),
    ],
)
def test_undrawable_table_is_named(data, x, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        cl.viz.lines(data, x)
