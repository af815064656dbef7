"""Conversions never drop information, and a bug in a loss is never reported as NaN."""

import datetime
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course_lib as cl
from course_lib.batching import evaluate_losses
from course_lib.validation import as_finite, as_floats

MASKED = np.ma.masked_equal([1.0, -999, 5], -999)


@pytest.mark.parametrize("convert", [as_floats, as_finite])
@pytest.mark.parametrize(
    "values",
    [
        1j,
        np.array([1 + 2j]),
        [np.complex64(1j), Fraction(1, 2)],
        MASKED,
        [MASKED, MASKED],
        [1.0, np.ma.masked],
        None,
        [1.0, None],
        np.array(["2020-01-01"], "datetime64[D]"),
        [np.timedelta64(3, "s"), Fraction(1, 2)],
        [datetime.date(2020, 1, 1)],
        np.zeros(2, [("a", float)]),
        [10**400],
        [[1, 2], [3]],
    ],
)
def test_lossy_conversion_raises_and_names_the_parameter(convert, values):
    with pytest.raises(ValueError, match="^heights "):
        convert(values, "heights")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False) | st.integers(-(2**53), 2**53) | st.booleans()))
def test_real_numbers_convert_exactly(values):
    for container in values, np.array(values, object), np.ma.array(values, mask=False):
        converted = as_floats(container, "x")
        assert type(converted) is np.ndarray and converted.tolist() == values


@pytest.mark.parametrize(
    ("loss", "error"),
    [
        (lambda w: 1 / (float(w[0]) - 2), ZeroDivisionError),
        (lambda w: math.sqrt(1 - w[0]), ValueError),
        (lambda w: np.linalg.inv([[w[0] - 2]])[0, 0], np.linalg.LinAlgError),
    ],
)
def test_evaluate_losses_raises_an_error_at_an_ordinary_point(loss, error):
    with pytest.raises(error, match=r"at w = \[2\.\]"):
        evaluate_losses(loss, np.array([[1.0], [2.0]]))


def test_evaluate_losses_returns_nan_for_overflow():
    losses = evaluate_losses(
        lambda w: math.exp(w[0]) + math.sin(w[0]), np.array([[0], [1e3], [np.inf]])
    )
    np.testing.assert_array_equal(losses, [1, np.nan, np.nan])


@pytest.mark.parametrize(
    "loss",
    [lambda w: float(w[0]) ** 0.5, cl.batchable(lambda w: w[0] * 1j), lambda w: np.ma.log(w[0])],
)
def test_evaluate_losses_rejects_a_complex_or_masked_loss(loss):
    with pytest.raises(ValueError, match="the loss .*(real numbers|masked)"):
        evaluate_losses(loss, np.array([[1.0], [-1.0]]))


def test_result_types_and_matrix_power_are_exported():
    assert isinstance(cl.grid_search(lambda w: w[0], [(0, 1)], 2), cl.Search)
    assert isinstance(cl.check_gradient(lambda w: w @ w, lambda w: 2 * w, [1]), cl.GradientCheck)
    np.testing.assert_allclose(cl.matrix_power(np.diag([4.0, 9.0]), 0.5, 0), np.diag([2, 3]))
