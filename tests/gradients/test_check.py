import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course_lib as cl
from course_lib.gradients.noise import measure_loss_noise
from tests.gradients.generated_losses import (
    DIFFICULT,
    ORDINARY,
    check_case,
    make_rounded,
    make_smooth,
)

SEEDS = st.integers(0, 10**6)


def sum_relu(w):
    return np.maximum(w, 0).sum()


def sum_sines(w):
    return np.sin(w).sum()


@pytest.mark.parametrize("make_case", ORDINARY)
@settings(max_examples=20)
@given(seed=SEEDS)
def test_ordinary_loss_gets_correct_verdict(make_case, seed):
    assert [check.status for check in check_case(make_case, seed)] == ["passed", "wrong"]


@pytest.mark.parametrize("make_case", DIFFICULT)
@settings(max_examples=20)
@given(seed=SEEDS)
def test_difficult_loss_never_gets_opposite_verdict(make_case, seed):
    right, wrong = check_case(make_case, seed)
    assert right.status != "wrong", str(right)
    assert not wrong


def test_staircase_sampled_once_per_stair_is_not_wrong():
    assert check_case(make_rounded, 10769)[0].status == "inconclusive"


@given(SEEDS)
def test_uncertainty_bounds_error_of_numerical_gradient(seed):
    loss, grad, w = make_smooth(np.random.default_rng(seed))
    check = cl.check_gradient(loss, grad, w)
    assert (abs(check.numerical - grad(w)) <= check.uncertainty).all()
    assert check.error == check.errors[check.worst] == check.errors.max() <= 1e-6


@given(SEEDS, st.integers(-12, -3))
def test_measured_noise_matches_added_noise(seed, exponent):
    rng, sigma = np.random.default_rng(seed), 10.0**exponent
    noise = measure_loss_noise(lambda w: w @ w + sigma * rng.normal(), np.array([1.0, 2.0]), 5.0)
    assert sigma / 4 < noise.level < 4 * sigma


@given(SEEDS, st.sampled_from([-2, 2]))
def test_random_loss_is_inconclusive(seed, factor):
    rng = np.random.default_rng(seed)
    check = cl.check_gradient(lambda w: w @ w + 0.01 * rng.normal(), lambda w: factor * w, [1, 2])
    assert not check and "not deterministic" in str(check)


def test_loss_that_cycles_through_minibatches_is_inconclusive():
    targets = itertools.cycle([0, 0, 0, 1])
    check = cl.check_gradient(lambda w: (w - next(targets)) ** 2, lambda w: 2 * w, 3)
    assert check.reason == "nondeterministic loss"


def test_gradient_that_accumulates_is_inconclusive():
    total = np.zeros(2)
    check = cl.check_gradient(lambda w: w @ w, lambda w: np.add(total, 2 * w, out=total), [1, 2])
    assert check.reason == "nondeterministic gradient"


@pytest.mark.parametrize(
    "loss, grad, w, reason",
    [
        (lambda w: sum_sines(np.float32(w)), np.cos, [0.3, 0.7], "precision"),
        (lambda w: sum_sines(np.float16(w)), np.cos, [0.3, 0.7], "precision"),
        (sum_sines, lambda w: np.cos(np.float16(w)), [0.3, 0.7], "precision"),
        (lambda w: round(sum_sines(w), 4), np.cos, [0.3, 0.7], "precision"),
        (sum_relu, lambda w: w > 0, [0.0, 1.0], "kink"),
        (sum_relu, lambda w: [0.5, 1], [0.0, 1.0], "kink"),
        (lambda w: 1 + sum_relu(w), lambda w: w > 0, [1e-12], "kink"),
        (np.linalg.norm, lambda w: w / np.linalg.norm(w), [0.0, 0.0], "kink"),
        (lambda w: np.sign(w[0]) + w[0], np.ones_like, [0.0], "kink"),
        (lambda w: 1e12 + sum_sines(w), np.cos, [1, 2], "rounding"),
        (lambda w: 1e16 * w[0] ** 2 + np.sin(w[1]), lambda w: [2e16, 0], [1, 1], "rounding"),
        (lambda w: 1e8 * w[0] ** 2 + 1e-9 * np.sin(w[1]), lambda w: [2e8, -1e-9], [1, 0], "rounding"),
        (lambda w: (1e20 + w @ w) - 1e20, lambda w: 2 * w, [1, 2], "constant"),
        (lambda w: np.nan, np.zeros_like, [1], "non-finite"),
        (lambda w: np.log(w[0]), lambda w: 1 / w, [0], "non-finite"),
        (lambda w: math.sqrt(w[0]), np.ones_like, [0], "non-finite"),
        (lambda w: w[0] + 1e-9 * np.sin(1e9 * w[0]), np.ones_like, [1], "step-dependent"),
        (lambda w: w[0] + 1e-9 * np.sin(1e9 * w[0]), lambda w: 1 + np.cos(1e9 * w), [1], "step-dependent"),
    ],
)  # fmt: skip
def test_inconclusive_result_names_its_reason(loss, grad, w, reason):
    check = cl.check_gradient(loss, grad, w)
    assert (bool(check), check.status, check.reason) == (False, "inconclusive", reason)
    assert str(check).startswith("The check is inconclusive: ")


@pytest.mark.parametrize(
    "loss, grad, w",
    [
        (sum_relu, lambda w: 1.0 * (w > 0), [-1, 3]),
        (lambda w: math.log(w[0]), lambda w: 1 / w, [1e-12]),
        (lambda w: 1 / w[0], lambda w: -1 / w**2, [1e-7]),
        (lambda w: w @ w, lambda w: 2 * w, [1e-30, 2e-30]),
        (lambda w: w @ w, lambda w: 2 * w, [1e30, 2e30]),
        (lambda w: np.sin(1e4 * w[0]), lambda w: 1e4 * np.cos(1e4 * w), [1]),
        (lambda w: 1e6 + w @ w, lambda w: 2 * w, [1, 2]),
        (lambda w: w**2 @ [1e4, 1e-4], lambda w: 2 * w * [1e4, 1e-4], [1, 1]),
        (lambda w: np.cos(w).sum(), lambda w: -np.sin(w), [[0, np.pi], [1, 2]]),
        (lambda w: w**3, lambda w: 3 * w**2, 2),
    ],
)
def test_scale_does_not_prevent_verdict(loss, grad, w):
    assert cl.check_gradient(loss, grad, w).status == "passed"
    for factor in 0, 0.55, 1.001:
        assert cl.check_gradient(loss, lambda w: factor * grad(w), w).status == "wrong"  # noqa: B023


@pytest.mark.parametrize("loss", [lambda w: w @ w, lambda w: 1 + np.sum(w**3), lambda w: 1 + np.sum(w**4), lambda w: 3.0])  # fmt: skip
def test_zero_gradient_passes_at_stationary_point(loss):
    assert cl.check_gradient(loss, np.zeros_like, [0, 0])
    assert not cl.check_gradient(loss, lambda w: [0, 1e-6], [0, 0])


def test_wrong_small_entry_is_found_beside_large_one():
    check = cl.check_gradient(lambda w: w**2 @ [1e8, 1e-8], lambda w: [2e8, 0], [1, 1])
    assert (check.status, check.worst) == ("wrong", (1,))


def test_slope_is_measured_on_near_side_of_kink():
    assert cl.check_gradient(sum_relu, np.ones_like, [2e-6])
    for slope in 0, 0.5, 0.55, 0.6, 1.001:
        assert not cl.check_gradient(sum_relu, lambda w, slope=slope: [slope], [2e-6])


def test_float32_quadratic_passes_or_names_precision():
    check = cl.check_gradient(lambda w: float(np.sum(np.float32(w) ** 2)), lambda w: 2 * w, [0.3, 0.7])  # fmt: skip
    assert check or check.reason == "precision"


def test_larger_tolerance_verifies_float32_loss():
    def loss(w):
        return sum_sines(np.float32(w))

    assert cl.check_gradient(loss, np.cos, [0.3, 0.7], tolerance=1e-2)
    assert cl.check_gradient(loss, np.sin, [0.3, 0.7], tolerance=1e-2).status == "wrong"


def test_relu_network_at_zero_biases_names_kink():
    X, y = cl.datasets.digits()
    model = cl.problems.mlp(X[:20], y[:20], hidden=(4, 4), activation="relu", seed=1)
    assert cl.check_gradient(model.loss, model.grad, model.start).reason == "kink"


def test_functions_that_modify_their_argument_do_not_move_point():
    def loss(w):
        w *= w
        return w.sum()

    w = np.array([1.0, 2.0])
    assert cl.check_gradient(loss, lambda w: np.multiply(w, 2, out=w), w)
    assert w.tolist() == [1, 2]


def test_exception_at_point_propagates():
    with pytest.raises(ZeroDivisionError):
        cl.check_gradient(lambda w: 1 / 0, np.cos, [1])


@pytest.mark.parametrize(
    "w, tolerance, cause",
    [([np.nan], 1e-6, "w has 1 NaN"), ([], 1e-6, "w is empty"), ([1], 0, "tolerance"), ([1], np.nan, "tolerance")],
)  # fmt: skip
def test_invalid_argument_is_named(w, tolerance, cause):
    with pytest.raises(ValueError, match=cause):
        cl.check_gradient(np.sum, np.ones_like, w, tolerance)
