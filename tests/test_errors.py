"""A bug in the user's code is raised, and only a real overflow is reported as divergence."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl

QUADRATIC = cl.problems.quadratic(10)
DIGITS = cl.datasets.digits()
NETWORK = cl.problems.mlp(*DIGITS, hidden=16)
BUGS = [
    (lambda: 1 / 0, ZeroDivisionError),
    (lambda: math.sqrt(-1), ValueError),
    (lambda: math.exp(1000), OverflowError),
    (lambda: np.linalg.inv(np.zeros((2, 2))), np.linalg.LinAlgError),
]
LOSS_SCALES = st.integers(-12, 12).map(lambda exponent: 10.0**exponent)


def scale_problem(problem, scale, offset=0.0):
    loss = cl.batchable(lambda w: scale * (problem.loss(w) + offset))
    return cl.Problem(loss, cl.batchable(lambda w: scale * problem.grad(w)), problem.start)


def inject_bug(function, bug):
    """`function`, calling `bug` once the first weight has fallen below 0.5."""

    def buggy(w, *args, **kwargs):
        if np.any(w[0] < 0.5):
            bug()
        return function(w, *args, **kwargs)

    return cl.batchable(buggy)


@pytest.mark.parametrize("bug, error", BUGS)
@pytest.mark.parametrize("name", ["loss", "grad", "sample_grad", "project", "rule", "lr"])
@pytest.mark.parametrize("train, axes", [(cl.run, {}), (cl.sweep, {"starts": [[1, 1], [2, 1]]})])
def test_bug_at_ordinary_weights_is_raised(train, axes, name, bug, error):
    functions = {"loss": QUADRATIC.loss, "grad": QUADRATIC.grad}
    optional = {"sample_grad": lambda w, t, rng: QUADRATIC.grad(w), "project": lambda w: w}
    rule, lr = cl.sgd, 0.05
    if name == "rule":
        rule = cl.batchable(lambda w, g, *, lr: inject_bug(cl.sgd, bug)(w, g, lr=lr))
    elif name == "lr":
        lr = lambda t: 0.05 if t < 20 else bug()  # noqa: E731
    else:
        functions[name] = inject_bug((functions | optional)[name], bug)
    with pytest.raises(error, match=r"at step \d+"):
        train(rule, cl.Problem(**functions, start=[1, 1]), 50, lr=lr, **axes)


@pytest.mark.parametrize("bug, error", BUGS)
@pytest.mark.parametrize("train, lr", [(cl.run, 0.05), (cl.sweep, [0.05, 0.06])])
@pytest.mark.parametrize("mark", [lambda f: f, lambda f: lambda w: f(w)])
def test_bug_in_a_record_function_is_raised(mark, train, lr, bug, error):
    with pytest.raises(error):
        train(cl.sgd, QUADRATIC, 50, lr=lr, record=mark(inject_bug(QUADRATIC.loss, bug)))


@pytest.mark.parametrize("bug, error", BUGS)
def test_bug_in_the_loss_is_raised_after_the_first_step_from_zero(bug, error):
    problem = cl.Problem(lambda w: bug() if w[0] else 1.0, np.ones_like, [0])
    with pytest.raises(error, match="at step 1"):
        cl.run(cl.sgd, problem, 5, lr=0.1)


def test_bug_in_a_schedule_is_raised_even_in_a_diverging_run():
    with pytest.raises(ZeroDivisionError, match="schedule of lr, at step 30"):
        cl.run(cl.sgd, QUADRATIC, 50, lr=lambda t: 1 if t < 30 else 1 / (t - 30))


@pytest.mark.parametrize(
    "problem",
    [
        cl.Problem(lambda w: (w[0] - 1e9) ** 2, lambda w: 2 * (w - 1e9), [0]),
        cl.problems.noisy(cl.Problem(QUADRATIC.loss, QUADRATIC.grad, [0, 0]), 1),
    ],
)
def test_bug_is_raised_with_large_weights_or_in_a_noise_floor(problem):
    def rule(w, g, t=0, *, lr):
        return w - lr * g + 0 / (30 - t), t + 1

    with pytest.raises(ZeroDivisionError):
        cl.run(rule, problem, 50, lr=0.05)


@pytest.mark.parametrize("rule", [cl.sgd, cl.momentum, cl.nesterov_lookahead])
@pytest.mark.parametrize(
    "loss, grad, lr",
    [
        (lambda m, w: m.cosh(w), lambda m, w: m.sinh(w), 1000),
        (lambda m, w: m.exp(w * w), lambda m, w: 2 * w * m.exp(w * w), 1),
        (lambda m, w: w * w + m.sin(w), lambda m, w: 2 * w + m.cos(w), 50),
        (lambda m, w: w - m.log(w), lambda m, w: 1 - 1 / w, 10),
    ],
)
def test_overflow_in_math_is_divergence_as_in_numpy(rule, loss, grad, lr):
    def train(module):
        problem = cl.Problem(lambda w: loss(module, w), lambda w: grad(module, w), 2.0)
        return cl.run(rule, problem, 99, lr=lr)

    actual, expected = train(math), train(np)
    assert actual.diverged and expected.diverged
    np.testing.assert_allclose(actual.losses, expected.losses)


@pytest.mark.parametrize("train", [cl.run, cl.sweep])
@pytest.mark.parametrize("seed", range(3))
def test_network_that_levels_off_far_above_its_first_loss_has_diverged(train, seed):
    assert train(cl.sgd, NETWORK, 100, lr=100, batch_size=50, seed=seed).diverged


def test_trained_network_diverges_only_past_its_noise_floor():
    network = NETWORK.on(DIGITS[0][:100], DIGITS[1][:100])
    trained = cl.run(cl.adam, network, 600, lr=0.1)
    result = cl.sweep(cl.lion, network, 100, start=trained.w, lr=[0.05, 30], batch_size=5)
    assert network.loss(result.w[0]) > 100 * trained.loss
    assert result.diverged.tolist() == [False, True]


@given(LOSS_SCALES, st.integers(-9, 3), st.integers(5, 60))
def test_divergence_matches_the_stability_limit_at_any_scale(scale, start_exponent, steps):
    # The stiff coordinate is multiplied by 1 - 10 lr at each step, so the limit is lr = 0.2.
    rates, start = np.array([0.05, 0.199, 0.3, 1]) / scale, [10.0**start_exponent] * 2
    problem = scale_problem(QUADRATIC, scale)
    result = cl.sweep(cl.sgd, problem, steps, lr=rates, start=start)
    alone = [cl.run(cl.sgd, problem, steps, lr=lr, start=start).diverged for lr in rates]
    assert result.diverged.tolist() == alone == [False, False, True, True]


@given(LOSS_SCALES, st.sampled_from([0, 1e-9, 1e-3]), st.sampled_from([0.1, 1, 1e3]), st.data())
def test_noise_floor_is_not_divergence(scale, distance, sigma, data):
    problem = cl.problems.noisy(scale_problem(QUADRATIC, scale), sigma * scale)
    rule, steps = data.draw(st.sampled_from([cl.sgd, cl.momentum])), data.draw(st.integers(8, 80))
    settings = {"start": [distance] * 2, "lr": np.array([1e-4, 0.1]) / scale, "seeds": 3}
    assert not cl.sweep(rule, problem, steps, **settings).diverged.any()


def test_unstable_run_from_a_noisy_minimum_has_diverged():
    noisy = cl.problems.noisy(QUADRATIC, 1)
    assert cl.sweep(cl.sgd, noisy, 50, start=[0, 0], lr=0.22, seeds=5).diverged.all()


@pytest.mark.parametrize("rule", [cl.rmsprop, cl.lion, cl.adam])
@pytest.mark.parametrize("steps", [1, 2, 11, 500])
def test_adaptive_rule_that_oscillates_around_a_minimum_has_not_diverged(rule, steps):
    result = cl.sweep(rule, QUADRATIC, steps, start=[1e-7, 1e-7], lr=[1e-3, 0.1])
    assert (result.losses.max(axis=1) > 1e6 * result.losses[:, 0]).all()
    assert not result.diverged.any()


@given(LOSS_SCALES, st.sampled_from([-1e6, -5.5, -5.5 + 1e-9, -1]))
def test_negative_losses_diverge_only_upwards(scale, offset):
    result = cl.sweep(
        cl.sgd, scale_problem(QUADRATIC, scale, offset), 30, lr=[0.1 / scale, 1 / scale]
    )
    assert result.diverged.tolist() == [False, True]


@pytest.mark.parametrize("size", [2, 3, 4])
def test_huge_gradient_gives_the_same_result_on_every_route(size):
    problem = cl.Problem(lambda w: w[0], lambda w: 1e200 + 0 * w, np.ones(size))
    with np.errstate(over="ignore"):
        expected = cl.adam(problem.start, problem.grad(problem.start), lr=0.1)[0]
    for train, record in itertools.product([cl.run, cl.sweep], [None, "m"]):
        np.testing.assert_array_equal(train(cl.adam, problem, 1, lr=0.1, record=record).w, expected)


@pytest.mark.parametrize(
    "call",
    [
        lambda: cl.Optimizer(cl.sgd, lr=0.1).step(np.array([1j]), np.ones(1)),
        lambda: cl.Optimizer(cl.sgd, lr=0.1).step({"a": 1.0}, {"a": 1j}),
        lambda: cl.Optimizer(lambda w, g: w * 1j).step(np.ones(1), np.ones(1)),
        lambda: cl.run(cl.sgd, QUADRATIC, 3, lr=0.1, start=np.array([1j, 1])),
        lambda: cl.run(cl.sgd, QUADRATIC, 3, lr=0.1, record=np.fft.fft),
        lambda: cl.run(cl.sgd, cl.Problem(lambda w: w * 1j, np.sign, 1), 3, lr=0.1),
        lambda: cl.run(cl.sgd, cl.Problem(abs, np.sign, 1, project=lambda w: w * 1j), 3, lr=0.1),
        lambda: cl.clip_by_norm(np.array([3j, 4]), 1),
    ],
)
def test_complex_values_raise(call):
    with pytest.raises(ValueError, match="real numbers"):
        call()
