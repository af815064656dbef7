"""A sweep equals separate runs."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl
from course_lib import problems
from course_lib.training import grid

rng = np.random.default_rng(0)
X, LABELS = rng.normal(size=(14, 3)), np.arange(14) % 3
QUADRATIC = problems.quadratic(8, 30)


def clipped(w, g, v=0.0, *, lr):
    if np.linalg.norm(g) > 1:
        g = g / np.linalg.norm(g)
    return cl.momentum(w, g, v, lr=lr)


@functools.wraps(cl.sgd)
def halve_step_near_minimum(w, g, *, lr):
    """Mixes runs only near the minimum, where no spot check would see it."""
    return w - lr * g * (0.5 if np.linalg.norm(g) < 1 else 1)


RULES = [
    cl.sgd, cl.momentum, cl.momentum_ewma, cl.nesterov, cl.nesterov_lookahead, cl.adagrad,
    cl.rmsprop, cl.adam, cl.adamw, cl.amsgrad, cl.lion, cl.schedule_free, clipped, halve_step_near_minimum,
    cl.clipped(cl.nesterov_lookahead, 0.5),
]  # fmt: skip
PROBLEMS = [
    QUADRATIC,
    problems.rosenbrock(),
    problems.himmelblau(),
    problems.ripples(),
    problems.noisy(problems.saddle(), 0.1),
    cl.Problem(lambda w: np.sum(w**2) + math.sin(w[0]), start=[1, 2]),
    cl.Problem(
        QUADRATIC.loss, QUADRATIC.grad, [1, 1], sample_grad=lambda w, t, r: w + r.normal(size=2)
    ),
    cl.Problem(QUADRATIC.loss, QUADRATIC.grad, [1, 1], project=lambda w: w / np.linalg.norm(w)),
    cl.Problem(cl.batchable(lambda w: w**4), cl.batchable(lambda w: 4 * w**3), 1.0),
    cl.Problem(cl.batchable(lambda w: (w**2).sum((0, 1))), cl.batchable(lambda w: 2 * w), X[:2]),
    problems.linear_regression(X, LABELS),
    problems.logistic_regression(X, LABELS % 2),
    problems.logistic_regression(X, LABELS),
    problems.mlp(X, LABELS, [4, 3]),
    problems.mlp(X, LABELS, 4, activation="relu", loss="squared"),
    problems.saddle(),
]


def assert_equals_runs(rule, problem, steps, **settings):
    result = cl.sweep(rule, problem, steps, paths=True, **settings)
    fixed = {k: v for k, v in settings.items() if k not in [*result.axes, "seeds", "starts"]}
    for index in np.ndindex(result.loss.shape):
        cell = {name: values[i] for (name, values), i in zip(result.values.items(), index)}
        alone = cl.run(rule, problem, steps, **fixed, **cell)
        pairs = [(getattr(result, x), getattr(alone, x)) for x in ["w", "loss", "losses", "path"]]
        pairs += [(result.records[name], x) for name, x in alone.records.items()]
        assert result.diverged[index] == alone.diverged
        for swept, single in pairs:
            np.testing.assert_allclose(swept[index], single, rtol=1e-7, atol=1e-9, strict=True)
    return result


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_on_every_problem(rule, problem):
    sizes = {"batch_size": [5, None]} if isinstance(problem, problems.Model) else {}
    rates = [0.001, cl.cosine_decay(0.1, 10), 0.03]
    starts = [problem.start, problem.start + 0.5]
    seeds = [0, 1] if sizes or problem.sample_grad else [1]
    assert_equals_runs(rule, problem, 12, lr=rates, seeds=seeds, starts=starts, **sizes)


@given(st.permutations(["lr", "beta1", "seeds", "starts", "eps"]), st.integers(1, 3))
def test_axes_keep_the_order_given(order, n):
    axes = {
        "lr": np.geomspace(0.01, 1, n), "beta1": (0, 0.5), "seeds": range(2),
        "starts": {"a": [1, 2], "b": [0, 1]}, "eps": [0.1],
    }  # fmt: skip
    result = assert_equals_runs(cl.adam, PROBLEMS[4], 4, **{name: axes[name] for name in order})
    assert result.loss.shape == tuple(len(axes[name]) for name in order)


@pytest.mark.parametrize(
    "rule", [cl.momentum, lambda w, g, v=0.0, *, lr: cl.momentum(w, g, v, lr=lr)]
)
def test_records_and_divergence_across_chunks(rule, monkeypatch):
    monkeypatch.setattr(grid, "CHUNK_SIZE", 40)
    record = {"v": "v", "norm": np.linalg.norm, "loss": QUADRATIC.loss, "twice": lambda w: 2 * w}
    rates = [1e6, 0.01, 0.1, 0.6, 1e30]
    result = assert_equals_runs(rule, QUADRATIC, 30, lr=rates, record=record, every=7)
    assert result.diverged.tolist() == [True, False, False, True, True]


def test_state_of_a_run_that_stops_at_once():
    starts = [[1e200, 0], [1, 1], [1e200, 0]]
    result = cl.sweep(clipped, QUADRATIC, 3, starts=starts, lr=0.1, record="v")
    assert np.isnan(result.records["v"][[0, 2]]).all()
    alone = cl.run(clipped, QUADRATIC, 3, start=[1, 1], lr=0.1, record="v")
    np.testing.assert_array_equal(result.records["v"][1], alone.records["v"])


def test_flags_and_per_coordinate_learning_rates_are_not_broadcast_over_runs():
    @cl.batchable
    def rule(w, g, *, lr, flip):
        return w - lr * (g[::-1] if flip else g)

    assert_equals_runs(rule, QUADRATIC, 5, flip=[True, False], lr=[0.1, 0.2])
    assert_equals_runs(cl.sgd, QUADRATIC, 5, lr={"each": np.array([0.1, 0.2])}, starts=np.eye(2))


@pytest.mark.parametrize(
    "rule",
    [lambda w, g, *, lr: w - lr * g / np.linalg.norm(g), lambda w, g, *, lr: w - min(lr, 1) * g],
)
def test_wrong_mark_falls_back_to_loop(rule):
    with pytest.warns(UserWarning, match="Remove the mark"):
        assert_equals_runs(cl.batchable(rule), QUADRATIC, 6, lr=[1e-7, 1e-6])


def test_marked_runs_are_stepped_together():
    calls = []

    @cl.batchable
    def rule(w, g, *, lr):
        calls.append(w.shape)
        return w - lr * g

    cl.sweep(rule, QUADRATIC, 50, lr=np.linspace(0, 0.1, 100))
    assert calls.count((2, 100)) == 50


def test_best_averages_over_seeds_and_can_be_rerun():
    noisy = problems.noisy(QUADRATIC, 1)
    rates = {"still": 0.0, "decay": cl.cosine_decay(0.1, 60), "wild": 1.0}
    result = cl.sweep(cl.sgd, noisy, 60, seeds=4, lr=rates)
    assert result.best == {"lr": rates["decay"]}
    assert result.axes == {"seed": [0, 1, 2, 3], "lr": list(rates)}
    rerun = cl.run(cl.sgd, noisy, 60, seed=2, **result.best)
    assert result.at(lr="decay", seed=2).loss == result.at(**result.best).loss[2] == rerun.loss
    score = np.array([[1, 0, 0], [1, 0, 0], [1, 0, 0], [1, 5, 0]])
    assert result.best_by(score) == {"lr": 0.0}
    assert cl.sweep(cl.sgd, QUADRATIC, 60, lr=[1, 2]).best is None
    assert result.path is None


def test_start_is_one_point_even_as_a_list():
    assert cl.sweep(cl.sgd, QUADRATIC, 3, start=[1, 2], lr=[0.1, 0.2, 0.3]).loss.shape == (3,)


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"lr": []}, "no values of lr"),
        ({"lr": [0.1, -1]}, "lr must be"),
        ({"lr": [0.1, lambda t: 1 - t]}, "schedule, at step 2"),
        ({"lr": [0.1, lambda t: float("nan")]}, "must be finite"),
        ({"lr": 0.1, "seed": [0, 1]}, "seeds="),
        ({"lr": 0.1, "start": [0, 1], "starts": [[0, 1]]}, "not both"),
        ({"lr": 0.1, "starts": [0, 1]}, "start has shape"),
        ({"lr": np.ones(10**4), "seeds": 10**5}, "limit"),
    ],
)
def test_invalid_axis_raises(settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        cl.sweep(cl.sgd, QUADRATIC, 5, **settings)


@pytest.mark.parametrize("start", [1.0, [1, 2], [[1, 2, 3], [4, 5, 6]]])
def test_marked_loss_without_a_gradient_is_stepped_together(start):
    shapes = []

    @cl.batchable
    def loss(w):
        shapes.append(w.shape)
        return np.sum(np.cos(w), axis=tuple(range(np.ndim(start))))

    assert_equals_runs(cl.momentum, cl.Problem(loss, start=start), 9, lr=[0.1, 0.2, 0.3, 0.4])
    assert (*np.shape(start), 4) in shapes


@pytest.mark.parametrize("size", [2, 3, 4])
def test_wrong_mark_on_loss_without_gradient_falls_back_to_loop(size):
    problem = cl.Problem(cl.batchable(lambda w: np.sum(w**2)), start=np.arange(size))
    with pytest.warns(UserWarning, match="Remove the mark"):
        assert_equals_runs(cl.sgd, problem, 5, lr=[0.1, 0.2, 0.3])


def test_sweep_loops_over_model_subclass():
    class Ridge(problems.Model):
        def _objective(self, w, rows=None):
            loss, grad = super()._objective(w, rows)
            return loss + np.sum(w**2), lambda: grad() + 2 * w

    plain = problems.linear_regression(np.eye(3), [1, 2, 3])
    ridge = Ridge(plain.X, plain.y, None, plain.shapes, plain._head)
    np.testing.assert_allclose(cl.numerical_gradient(ridge.loss, [1, 2, 3]), [2, 4, 6])
    with pytest.warns(UserWarning, match="one by one"):
        assert_equals_runs(cl.sgd, ridge, 5, lr=[0.1, 0.2, 0.3])
