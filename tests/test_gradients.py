import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl


@pytest.mark.parametrize(
    "method, expected", [("forward", 3.31), ("central", 3.01), ("five-point", 3), ("complex", 2.99)]
)
def test_cube_against_worked_example(method, expected):
    assert cl.numerical_gradient(lambda w: w**3, 1, 0.1, method) == pytest.approx(expected)


@pytest.mark.parametrize(
    "method, tolerance",
    [("forward", 1e-6), ("central", 1e-8), ("five-point", 1e-10), ("complex", 1e-15)],
)
@given(st.integers(0, 1000), st.sampled_from([(), (1,), (4,), (2, 3)]))
def test_any_shape_against_calculus(method, tolerance, seed, shape):
    w = np.random.default_rng(seed).normal(size=shape)
    found = cl.numerical_gradient(lambda w: np.sin(w).sum(), w, method=method)
    assert found.shape == shape
    np.testing.assert_allclose(found, np.cos(w), atol=tolerance, rtol=0)


@pytest.mark.parametrize("w", [np.array([3, 4]), np.float32([3, 4]), np.array([3e12, 4e12])])
def test_integers_float32_and_huge_values(w):
    np.testing.assert_allclose(cl.numerical_gradient(lambda w: w @ w, w), 2 * w, rtol=1e-9)


@pytest.mark.parametrize(
    "options, cause",
    [({"method": "back"}, "one of"), ({"h": 0}, "positive"), ({"method": "complex"}, "complex")],
)
def test_invalid_input_raises(options, cause):
    with pytest.raises(ValueError, match=cause):
        cl.numerical_gradient(np.linalg.norm, [1.0, 2.0], **options)


@given(st.integers(0, 3), st.sampled_from([-1, 0, 2, 1.0001, np.nan]))
def test_check_gradient_detects_error_in_small_coordinate(index, factor):
    scales = np.array([1, 10, 0.1, 0.01])

    def grad(w):
        g = scales * np.cos(w)
        g[index] *= factor
        return g

    check = cl.check_gradient(lambda w: scales @ np.sin(w), grad, [0.3, -0.5, 1.0, 0.2])
    assert not check
    assert check.worst == (index,)


def test_check_gradient_rejects_what_would_broadcast():
    with pytest.raises(ValueError, match=r"shape \(2, 1\)"):
        cl.check_gradient(sum, lambda w: np.ones((2, 1)), [1, 2])


def test_check_gradient_does_not_pass_unverifiable_gradient():
    assert cl.check_gradient(lambda w: 1e12 + w @ w, lambda w: -w, [1, 2]).status == "wrong"
    for grad in np.negative, np.zeros_like, np.cos:
        check = cl.check_gradient(lambda w: 1e17 + np.sin(w).sum(), grad, [1, 2])
        assert check.status == "inconclusive" and "rounding hides" in str(check)


@pytest.mark.parametrize("method", ["forward", "central", "five-point", "complex"])
@pytest.mark.parametrize("rows, hidden", [(12, 2), (300, 9)])
def test_model_gives_the_same_derivatives_in_one_call_as_in_many(method, rows, hidden):
    X, y = cl.datasets.digits()
    model = cl.problems.mlp(X[:rows, 20:30], y[:rows], hidden)
    alone = cl.numerical_gradient(lambda w: model.loss(w), model.start, 1e-4, method)
    found = cl.numerical_gradient(model.loss, model.start, 1e-4, method)
    np.testing.assert_allclose(found, alone, rtol=0, atol=1e-10)
    np.testing.assert_allclose(found, model.grad(model.start), rtol=0, atol=1e-4)


def test_the_hessian_of_least_squares():
    X = np.random.default_rng(0).normal(size=(3000, 100))
    model = cl.problems.linear_regression(X, X[:, 0])
    for grad in model.grad, lambda w: model.grad(w):
        H = cl.numerical_hessian(grad, model.start)
        np.testing.assert_allclose(H, 2 * X.T @ X / len(X), rtol=0, atol=1e-9)


def test_wrong_mark_cannot_corrupt_a_numerical_gradient():
    centred = cl.batchable(lambda w: ((w - w.mean()) ** 3).sum(axis=0))
    np.testing.assert_allclose(cl.numerical_gradient(centred, [0, 0, 3]), [-3, -3, 6], atol=1e-8)


def test_swapped_loss_and_gradient_raise():
    model = cl.problems.linear_regression(np.eye(2), [1, 2])
    with pytest.raises(ValueError, match=r"gradient has shape \(\), but w has shape \(2,\)"):
        cl.numerical_hessian(model.loss, model.start)
    with pytest.raises(ValueError, match="must return one number"):
        cl.numerical_gradient(model.grad, model.start)


def test_function_may_return_integers_and_booleans():
    assert not cl.numerical_hessian(lambda w: [1, 2], [0, 0]).any()
    assert cl.numerical_gradient(lambda w: w > 0, 0, h=0.5) == 1


def test_only_the_losses_own_warnings_are_shown():
    with pytest.warns(RuntimeWarning, match="log"):
        cl.numerical_gradient(lambda w: np.log(w[0]), [1e-6])
    with np.errstate(all="raise"):
        assert np.isnan(cl.numerical_gradient(lambda w: np.inf, [1])).all()


@pytest.mark.parametrize("returned", [{"w": 1}, np.sum, [1, [2]]])
def test_non_numeric_gradient_raises(returned):
    with pytest.raises(ValueError, match="the gradient must be an array of numbers"):
        cl.check_gradient(np.sum, lambda w: returned, [1, 2])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_problem_without_a_gradient_can_be_copied(duplicate):
    model = cl.problems.linear_regression([1], [3])
    twin = duplicate(cl.Problem(model.loss, start=model.start))
    model.y[:] = 0
    assert twin.batchable
    assert twin.grad([1]) == pytest.approx([-4])
    assert twin.grad([1], h=1, method="forward") == pytest.approx([-3])


@pytest.mark.parametrize("method", ["forward", "central", "five-point"])
@pytest.mark.parametrize("convert", [np.float32, float])
@given(seed=st.integers(0, 1000))
def test_default_step_suits_float32_loss(method, convert, seed):
    w = np.random.default_rng(seed).uniform(0.5, 1, 3)
    actual = cl.numerical_gradient(lambda w: convert(np.sin(np.float32(w)).sum()), w, method=method)
    tolerance = 2e-3 if method == "forward" else 1e-4
    np.testing.assert_allclose(actual, np.cos(w), rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    "loss, w, options, cause",
    [
        (lambda w: 1e12 + w @ w, [1, 2], {}, "rounding hides"),
        (lambda w: np.float16(w @ w), [1, 2], {}, "rounding hides"),
        (lambda w: w @ w, [1, 1e12], {"h": 1e-5}, "rounds to w"),
        (lambda w: 1 / w[0], [1e-7], {}, "Pass a smaller h"),
        (lambda w: np.log(w[0]), [3e-5], {}, "Pass a smaller h"),
        (lambda w: np.maximum(w, 0).sum(), [2e-6], {}, "Pass a smaller h"),
        (lambda w: w @ w + abs(w).sum(), [1, 2], {"method": "complex"}, "not analytic"),
        (lambda w: np.vdot(w, w), [1, 2], {"method": "complex"}, "not analytic"),
        (lambda w: 1j * w[0], [1], {}, "real numbers"),
        (np.sum, [1, 2], {"h": np.inf}, "finite"),
        (np.sum, [1, 2], {"h": [1, 1, 1]}, r"h has shape \(3,\)"),
    ],
)
def test_numerical_gradient_rejects_unreliable_estimate(loss, w, options, cause):
    with pytest.raises(ValueError, match=cause):
        cl.numerical_gradient(loss, w, **options)


def test_numerical_gradient_accepts_tiny_coordinate_of_ordinary_scale():
    np.testing.assert_allclose(cl.numerical_gradient(lambda w: w @ w, [1e-7]), [2e-7])


def test_hessian_step_suits_float32_gradient():
    w = np.array([0.3, 1.1])
    actual = cl.numerical_hessian(lambda w: np.sin(np.float32(w)), w)
    np.testing.assert_allclose(actual, np.diag(np.cos(w)), rtol=0, atol=3e-5)


def test_hessian_rejects_vector_field_that_is_not_a_gradient():
    with pytest.raises(ValueError, match="grad is wrong"):
        cl.numerical_hessian(lambda w: [w[1], -w[0]], [1, 2])
