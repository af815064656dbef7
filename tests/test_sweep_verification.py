"""A sweep detects hidden state, wrong @batchable marks and seeds that have no effect."""

import itertools
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl

QUADRATIC = cl.problems.quadratic(10)
X, LABELS = (array[:60] for array in cl.datasets.digits())


def assert_warns_and_equals_runs(rule, problem, steps, rates, **settings):
    with pytest.warns(UserWarning, match="Remove the mark"):
        result = cl.sweep(rule, problem, steps, lr=rates, **settings)
    runs = [cl.run(rule, problem, steps, lr=lr, **settings) for lr in rates]
    np.testing.assert_array_equal(result.losses, [run.losses for run in runs])
    for name, record in result.records.items():
        np.testing.assert_array_equal(record, [run.records[name] for run in runs])


@pytest.mark.parametrize("steps, run_count", [(50, 30), (50, 200), (1000, 9)])
@pytest.mark.parametrize(
    "rule",
    [
        lambda w, g, *, lr: w if np.linalg.norm(g) < 1e-2 else w - lr * g,
        lambda w, g, *, lr: w - lr * (g if np.abs(g).max() < 1e6 else 0 * g),
        lambda w, g, t=0, *, lr: (w - lr * (g if t < 48 else g / np.linalg.norm(g)), t + 1),
    ],
    ids=["smallest_gradient", "largest_gradient", "late"],
)
def test_wrong_mark_that_shows_late_or_in_extreme_runs(rule, steps, run_count):
    rates = np.geomspace(1e-3, 1, run_count)
    assert_warns_and_equals_runs(cl.batchable(rule), QUADRATIC, steps, rates)


def test_wrong_mark_in_float32():
    rule = cl.batchable(lambda w, g, *, lr: w if np.linalg.norm(g) < 1e-2 else w - lr * g)
    assert_warns_and_equals_runs(rule, QUADRATIC, 500, [1e-3, 0.01], start=np.float32([1, 1]))


@given(st.integers(0, 14))
def test_small_sweep_verifies_every_run(index):
    rates = np.geomspace(1e-3, 0.1, 15)

    @cl.batchable
    def rule(w, g, *, lr):
        return w - lr * np.where(lr == rates[index], g / np.linalg.norm(g), g)

    assert_warns_and_equals_runs(rule, QUADRATIC, 10, rates)


def test_wrong_mark_behind_a_switch():
    @cl.batchable
    def rule(w, g, *, lr, normalize):
        return w - lr * (g / np.linalg.norm(g) if normalize else g)

    settings = {"lr": [0.01, 0.02, 0.3], "normalize": [False, True]}
    with pytest.warns(UserWarning, match="Remove the mark"):
        result = cl.sweep(rule, QUADRATIC, 2100, **settings)
    assert result.loss[0, 1] == cl.run(rule, QUADRATIC, 2100, lr=0.01, normalize=True).loss


def test_wrong_mark_on_a_record_or_a_projection():
    record = {"norm": cl.batchable(lambda w: np.linalg.norm(w))}
    assert_warns_and_equals_runs(cl.sgd, QUADRATIC, 9, [0.01, 0.1], record=record)
    project = cl.batchable(lambda w: w / max(1, np.linalg.norm(w)))
    problem = cl.Problem(QUADRATIC.loss, QUADRATIC.grad, [0.1, 1e-6], project=project)
    assert_warns_and_equals_runs(cl.sgd, problem, 30, [0.01, 0.3])


def test_wrong_mark_on_a_searched_loss():
    with pytest.raises(ValueError, match="Remove the mark"):
        cl.grid_search(cl.batchable(lambda w: w[0] / np.linalg.norm(w)), [(1, 2), (1, 2)], 5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize("rule", [cl.momentum, cl.rmsprop, cl.lion])
def test_chaotic_run_is_not_taken_for_a_wrong_mark(rule, activation, dtype, recwarn):
    model = cl.problems.mlp(X.astype(dtype), LABELS, 8, activation=activation)
    # A record that the user has marked makes the sweep repeat runs, instead of tracing the rule.
    accuracy = cl.batchable(lambda w: model.accuracy(w))
    cl.sweep(rule, model, 300, lr=np.geomspace(1e-3, 10, 6), batch_size=20, record=accuracy)
    assert not recwarn.list


@pytest.mark.parametrize("axes", [{"seeds": 3}, {"beta": [0, 0.5]}])
def test_stateful_schedule_raises(axes):
    counter = itertools.count()
    with pytest.raises(ValueError, match="schedule of lr is stateful"):
        cl.sweep(cl.momentum, QUADRATIC, 100, lr=lambda t: 0.1 * 0.95 ** next(counter), **axes)


@pytest.mark.parametrize("rule", [cl.momentum, cl.clipped(cl.momentum, 100)])
def test_schedule_that_becomes_stateful_late_raises(rule):
    lr = 0.01

    def schedule(t):
        nonlocal lr
        lr *= 0.5 if t == 90 else 1
        return lr

    with pytest.raises(ValueError, match="schedule of lr is stateful"):
        cl.sweep(rule, QUADRATIC, 100, lr=schedule, beta=[0, 0.5])


@pytest.mark.parametrize("mark", [cl.batchable, lambda function: function])
@pytest.mark.parametrize("steps", [20, 3000])
def test_stateful_rule_or_problem_raises(mark, steps):
    counter, rng = itertools.count(1), np.random.default_rng(0)
    decaying = mark(lambda w, g, *, lr: w - lr * g / next(counter))
    noisy_loss = mark(lambda w: QUADRATIC.loss(w) + rng.normal())
    for rule, loss in (decaying, QUADRATIC.loss), (cl.sgd, noisy_loss):
        with pytest.raises(ValueError, match="stateful, or draws its own random numbers"):
            cl.sweep(rule, cl.Problem(loss, QUADRATIC.grad, [1, 1]), steps, lr=[0.01, 0.1])


@pytest.mark.parametrize("mark", [cl.batchable, lambda function: function])
def test_hidden_velocity_raises_although_the_last_run_leaves_it_at_zero(mark):
    velocity = 0.0

    def rule(w, g, *, lr):
        nonlocal velocity
        velocity = 0.5 * velocity + g
        return w - lr * velocity

    with pytest.raises(ValueError, match="is stateful"):
        cl.sweep(mark(rule), QUADRATIC, 300, lr=[1e-4, 0.1])


@pytest.mark.parametrize("mark", [cl.batchable, lambda function: function])
def test_state_that_takes_effect_late_raises(mark):
    counter = itertools.count()
    rule = mark(lambda w, g, *, lr: w - lr * g * 0.5 ** (next(counter) // 70))
    with pytest.raises(ValueError, match="is stateful"):
        cl.sweep(rule, QUADRATIC, 100, lr=[0.01, 0.02])


def make_network(seed):
    train, _ = cl.split(X, LABELS, seed=seed)
    return cl.problems.mlp(train[0], train[1] % 2, 4, seed=seed)


@pytest.mark.parametrize("problem", [QUADRATIC, make_network(0), lambda seed: make_network(0)])
def test_seeds_without_effect_raise(problem):
    with pytest.raises(ValueError, match="seeds has no effect.*vary the initialization"):
        cl.sweep(cl.adam, problem, 5, lr=[0.01, 0.1], seeds=range(3))


def test_repeated_seeds_raise():
    with pytest.raises(ValueError, match="seeds must be distinct"):
        cl.sweep(cl.sgd, cl.problems.noisy(QUADRATIC, 1), 5, lr=0.1, seeds=[1, 1])


@pytest.mark.parametrize("batch_size", [None, 16])
@pytest.mark.parametrize("factory", [make_network, partial(cl.problems.mlp, X, LABELS)])
def test_problem_function_gets_each_seed(factory, batch_size):
    settings = {"steps": 5, "batch_size": batch_size}
    result = cl.sweep(cl.adam, factory, lr=[0.01, 0.1], seeds=[3, 7], **settings)
    for lr, seed in itertools.product([0.01, 0.1], [3, 7]):
        expected = cl.run(cl.adam, factory(seed=seed), lr=lr, seed=seed, **settings).w
        np.testing.assert_allclose(result.at(lr=lr, seed=seed).w, expected, atol=1e-9)
        np.testing.assert_array_equal(
            cl.run(cl.adam, factory, lr=lr, seed=seed, **settings).w, expected
        )


@pytest.mark.parametrize("problem", [cl.problems.quadratic, cl.problems.mlp, lambda w: w, "mlp"])
def test_function_that_is_not_from_seed_to_problem_raises(problem):
    with pytest.raises(TypeError, match="expected a problem|called with the seed 2"):
        cl.run(cl.sgd, problem, 3, lr=0.1, seed=2)


def test_problems_of_different_shapes_raise():
    with pytest.raises(ValueError, match="same shape"):
        cl.sweep(cl.sgd, lambda seed: cl.problems.mlp(X, LABELS, seed + 1), 3, lr=0.1, seeds=2)
