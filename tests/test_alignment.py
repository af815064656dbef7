"""An index into a record never selects the weights of another step."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl
from course_lib.training import recording


def make_ramp(size):
    """With lr=1, every weight equals the step."""
    return cl.Problem(lambda w: abs(w[0] - 13), lambda w: -np.ones_like(w), np.zeros(size))


def test_large_path_holds_every_recorded_step():
    result = cl.run(cl.sgd, make_ramp(4810), 1000, lr=1, record={"val": lambda w: abs(w[0] - 200)})
    assert result.path[result.records["val"].argmin()][0] == 200


@given(
    st.integers(1, 7), st.integers(14, 60), st.sampled_from([20, 1000]), st.sampled_from([30, 1000])
)
def test_index_selects_the_right_weights_or_raises(every, steps, max_path, max_recorded_path):
    record = {"val": lambda w: abs(w[0] - 2 * every), "accuracy": lambda w: -abs(w[0] - 2 * every)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recording, "MAX_PATH", max_path)
        patch.setattr(recording, "MAX_RECORDED_PATH", max_recorded_path)
        result = cl.run(cl.sgd, make_ramp(2), steps, lr=1, record=record, every=every)
    val, accuracy = result.records.values()
    indices = val.argmin(), np.argmin(val), np.nanargmin(val), accuracy.argmax()
    for index, step in [*((index, 2 * every) for index in indices), (result.losses.argmin(), 13)]:
        try:
            assert result.path[index][0] == result.path[index, 0] == step
        except ValueError as error:
            assert "get_weights" in str(error)
    if max_recorded_path == 1000:
        assert result.get_weights(result.record_steps[val.argmin()])[0] == 2 * every


def test_guarded_arrays_behave_as_plain_arrays():
    result = cl.run(cl.sgd, make_ramp(2), 20, lr=1, record={"val": np.sum}, every=5)
    val = result.records["val"]
    assert result.path[7].tolist() == [7, 7]
    assert result.path[result.losses.argmin()][0] == 13
    assert (type(val.mean()), type(val + 1), val[val.argmax()]) == (np.float64, np.ndarray, 40)
    assert repr(val) == repr(np.array([0.0, 10, 20, 30, 40]))
    with pytest.raises(ValueError, match="get_weights"):
        pickle.loads(pickle.dumps(result)).path[val.argmax()]


def test_sweep_guards_its_paths_and_finds_weights_by_step():
    settings = {"lr": [1, 2], "record": {"val": np.sum}, "every": 5}
    result = cl.sweep(cl.sgd, make_ramp(3), 20, paths=True, **settings)
    assert result.get_weights(5).tolist() == [[5] * 3, [10] * 3]
    cell = result.at(lr=2)
    with pytest.raises(ValueError, match="get_weights"):
        cell.path[cell.records["val"].argmax()]
    with pytest.raises(ValueError, match="does not hold step 21"):
        result.get_weights(21)
    with pytest.raises(ValueError, match="paths=True"):
        cl.sweep(cl.sgd, make_ramp(3), 20, **settings).get_weights(5)
