import itertools
import tracemalloc
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl
from course_lib import progress


@given(st.integers(0, 1000), st.lists(st.integers(1, 5), min_size=1, max_size=4))
def test_grid_search_equals_nested_loops(seed, counts):
    rng = np.random.default_rng(seed)
    bounds, target = np.sort(rng.normal(size=(len(counts), 2))), rng.normal(size=len(counts))

    def loss(w):
        return np.linalg.norm(np.array(w) - target)

    points = list(itertools.product(*(np.linspace(*b, m) for b, m in zip(bounds, counts))))
    found = cl.grid_search(loss, bounds, counts)
    np.testing.assert_array_equal(found.points, points)
    assert tuple(found.w) == min(points, key=loss)
    assert found.loss == loss(found.w)


def test_centres_and_log_axes():
    found = cl.grid_search(sum, [(0, 4), (1e-4, 1)], 2, log=[False, True], centres=True)
    np.testing.assert_allclose(found.points, [[1, 1e-3], [1, 0.1], [3, 1e-3], [3, 0.1]])


def test_batched_loss_gives_the_same_losses_across_chunks():
    loss = cl.problems.himmelblau().loss
    batched, looped = (cl.random_search(f, [(-5, 5)] * 2, 9000) for f in (loss, lambda w: loss(w)))
    np.testing.assert_allclose(batched.losses, looped.losses, rtol=1e-13)


def test_random_search_is_uniform_in_the_exponent_and_seeded():
    def points(trials, seed):
        return cl.random_search(sum, [(1e-5, 0.1), (2, 4)], trials, seed, log=[True, False]).points

    many = points(4000, 1)
    assert np.quantile(np.log10(many[:, 0]), [0, 0.25, 1]) == pytest.approx([-5, -4, -1], abs=0.1)
    assert np.quantile(many[:, 1], [0, 0.5, 1]) == pytest.approx([2, 3, 4], abs=0.06)
    np.testing.assert_array_equal(points(10, 1), many[:10])
    assert not np.allclose(points(10, 2), many[:10])


def test_search_ignores_nan():
    assert cl.grid_search(lambda w: np.sqrt(w[0]), [(-1, 1)], 3).w == [0]
    assert cl.grid_search(lambda w: [np.nan, np.inf, 7][int(w[0])], [(0, 2)], 3).w == [2]


def test_loss_cannot_corrupt_the_points():
    def loss(w):
        w -= 1
        return w @ w

    assert cl.grid_search(loss, [(0, 2)], 3).w == [1]


@pytest.mark.parametrize(
    "arguments, options, cause",
    [
        ((lambda w: np.nan, [(0, 1)], 3), {}, "NaN at all 3"),
        ((lambda w: np.inf, [(0, 1)], 3), {}, "infinite at all 3"),
        ((lambda w: -np.inf, [(0, 1)], 3), {}, "infinite at all 3"),
        ((lambda w: np.inf if w[0] > 0.5 else np.nan, [(0, 1)], 3), {}, "NaN or infinite at all 3"),
        ((sum, [(1, 2)], 3), {"log": "no"}, "True or False"),
        ((cl.batchable(lambda w: (w[0] - w.mean()) ** 2), [(0, 1)], 4), {}, "Remove the mark"),
        ((sum, (0, 1), 3), {}, "pairs"),
        ((sum, [(1, 0)], 3), {}, "low is above"),
        ((sum, [(0, 1)], 3), {"log": True}, "positive bounds"),
        ((sum, [(0, 1)], 0), {}, "whole number"),
        ((sum, [(0, 1)] * 30, 10**7), {}, "too many"),
        ((lambda w: w, [(0, 1)] * 2, 3), {}, "one number"),
        ((cl.batchable(lambda w: np.sum(w)), [(0, 1)], 3), {}, "Remove the mark"),
    ],
)
@pytest.mark.parametrize("search", [cl.grid_search, cl.random_search])
def test_invalid_input_raises(search, arguments, options, cause):
    with pytest.raises(ValueError, match=cause):
        search(*arguments, **options)


def test_searching_a_model_with_many_rows_takes_little_memory():
    x = np.linspace(-1, 1, 50_000)
    model = cl.problems.linear_regression(cl.with_intercept(x), 1 + 2 * x)
    tracemalloc.start()
    found = cl.grid_search(model.loss, [(-4, 4), (-4, 4)], 17)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.w.tolist() == [1, 2]
    assert peak < 20e6


def test_marked_loss_may_return_python_objects():
    distance = np.frompyfunc(lambda x: abs(x - 1), 1, 1)
    assert cl.grid_search(cl.batchable(lambda w: distance(w[0])), [(0, 2)], 3).w == [1]


def get_axis(low, high, count, **options):
    return cl.grid_search(sum, [(low, high)], count, **options).points[:, 0].tolist()


@given(
    st.sampled_from([2, 3, 10]), st.sampled_from([1, 3, 5]), st.integers(0, 8), st.integers(2, 9)
)
def test_log_grid_holds_exact_integers(base, factor, first, count):
    expected = [factor * base**k for k in range(first, first + count)]
    assert get_axis(expected[0], expected[-1], count, log=True) == expected


@given(st.integers(-60, 20), st.integers(2, 12), st.sampled_from(["1", "3", "2.5"]))
def test_log_grid_holds_exact_decades_and_powers_of_two(first, count, digits):
    exponents = range(first, first + count)
    for expected in [float(f"{digits}e{k}") for k in exponents], [2.0**k for k in exponents]:
        assert get_axis(expected[0], expected[-1], count, log=True) == expected


@given(st.integers(-999, 999), st.integers(1, 99), st.integers(-30, 30), st.integers(2, 30))
def test_linear_grid_holds_values_as_typed(first, stride, exponent, count):
    expected = [float(Decimal(first + k * stride).scaleb(exponent)) for k in range(count)]
    assert get_axis(expected[0], expected[-1], count) == expected


def test_centres_are_exact():
    assert get_axis(0, 1, 5, centres=True) == [0.1, 0.3, 0.5, 0.7, 0.9]
    assert get_axis(4, 256, 3, centres=True, log=True) == [8, 32, 128]


@given(st.floats(1e-30, 1e30), st.floats(1, 1e9), st.integers(2, 9), st.booleans())
def test_any_grid_ends_at_its_bounds_and_is_close_to_numpys(low, ratio, count, log):
    actual = get_axis(low, low * ratio, count, log=log)
    assert (actual[0], actual[-1]) == (low, low * ratio)
    expected = (np.geomspace if log else np.linspace)(low, low * ratio, count)
    np.testing.assert_allclose(actual, expected, rtol=1e-13)


def test_random_search_keeps_fixed_log_axis_exact():
    assert cl.random_search(sum, [(8, 8), (1e-3, 1e-3)], 2, log=True).w.tolist() == [8, 1e-3]


@pytest.mark.parametrize("search", [cl.grid_search, cl.random_search])
def test_exception_in_loss_propagates(search):
    with pytest.raises(ZeroDivisionError):
        search(lambda w: 1 / int(w[0] < 0.5), [(0, 1)], 9)


@pytest.mark.parametrize("search", [cl.grid_search, cl.random_search])
@pytest.mark.parametrize("seconds_per_call, is_shown", [(1, True), (0.01, False)])
def test_only_slow_search_shows_progress(search, seconds_per_call, is_shown, monkeypatch, capsys):
    calls = []
    monkeypatch.delenv("COURSE_PROGRESS")
    for module in progress, cl.search:
        monkeypatch.setattr(module, "monotonic", lambda: len(calls) * seconds_per_call)
    search(lambda w: calls.append(w) or w[0], [(0, 1)], 10)
    assert (f"{search.__name__}: 50%" in "".join(capsys.readouterr())) == is_shown
