import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl

MASKED = np.ma.masked_equal([1.0, -999, 5, 2], -999)


@given(st.integers(0, 1000), st.integers(-300, 300))
def test_standardize_matches_statistics_module_at_any_scale(seed, exponent):
    column = np.random.default_rng(seed).normal(size=7)
    expected = (column - statistics.mean(column)) / statistics.pstdev(column)
    np.testing.assert_allclose(cl.standardize(column * 10.0**exponent), expected, atol=1e-12)


@given(st.floats(-1e300, 1e300), st.integers(1, 9))
def test_constant_column_becomes_exactly_zero(value, row_count):
    assert not cl.standardize(np.full((row_count, 2), value)).any()


def test_float32_column_with_large_mean_is_centred():
    actual = cl.standardize(np.float32([1e7, 1e7 + 1]))
    assert (actual.dtype, actual.tolist()) == (np.float32, [-1, 1])


def test_standardize_does_not_modify_arguments():
    X, like = np.array([1.0, 5.0]), np.array([0.0, 2.0])
    assert cl.standardize(X, like).tolist() == [0, 4]
    assert (X.tolist(), like.tolist()) == ([1, 5], [0, 2])


@pytest.mark.parametrize(
    "function",
    [
        cl.standardize,
        cl.with_intercept,
        lambda x: cl.standardize([1, 2], like=x),
        lambda x: cl.split(x, range(4)),
        lambda x: cl.split(range(4), x),
        lambda x: cl.ewma(x, 0.5, True),
    ],
)
@pytest.mark.parametrize("values", [MASKED, list(MASKED), MASKED[:, None]])
def test_masked_entry_is_rejected(function, values):
    with pytest.raises(ValueError, match="masked"):
        function(values)


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: cl.standardize(3), "one row per example"),
        (lambda: cl.with_intercept(np.ones((2, 2, 2))), r"shape \(2, 2, 2\)"),
        (lambda: cl.split({"a": [1, 2]}, [1, 2]), "got a dict"),
        (lambda: cl.split(range(9), range(9), held_out=3), "fraction"),
        (lambda: cl.ewma([1j, 2], 0.5), "complex"),
    ],
)
def test_invalid_input_raises(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@given(st.integers(0, 1000), st.floats(0, 0.999), st.sampled_from([(40,), (40, 2), (5, 2, 3)]))
def test_corrected_ewma_is_weighted_mean(seed, beta, shape):
    x = np.random.default_rng(seed).normal(size=shape)
    expected = np.average(x, axis=0, weights=beta ** np.arange(len(x))[::-1])
    np.testing.assert_allclose(cl.ewma(x, beta, True)[-1], expected, atol=1e-11)


def test_float32_ewma_accumulates_in_float64():
    actual = cl.ewma(np.ones((20_000, 1), np.float32), 0.99999, True)
    assert actual.dtype == np.float32 and (actual == 1).all()
