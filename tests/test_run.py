"""`Optimizer` and `run`: what they return, what they forgive, and what they refuse."""

import functools
import math
import subprocess
import sys

import numpy as np
import pytest

import course_lib as cl
from course_lib import progress

QUADRATIC = cl.problems.quadratic(4)
X = np.random.default_rng(0).normal(size=(20, 3))
MODEL = cl.problems.linear_regression(X, X @ [1, 2, 3] + np.sin(np.arange(20)))


def test_path_and_losses_follow_the_closed_form():
    result, t = cl.run(cl.sgd, QUADRATIC, 10, lr=0.1), np.arange(11)
    np.testing.assert_allclose(result.path, np.column_stack([0.9**t, 0.6**t]))
    np.testing.assert_allclose(result.losses, (0.81**t + 4 * 0.36**t) / 2)
    assert (result.loss, result.diverged) == (result.losses[-1], False)


def test_minibatch_losses_and_the_full_final_loss():
    result = cl.run(cl.sgd, MODEL, 4, lr=0.1, batch_size=8, seed=3)
    rng, w = np.random.default_rng(3), MODEL.start
    batches = cl.minibatches(20, 8, rng) + cl.minibatches(20, 8, rng)
    for t, rows in enumerate(batches[:5]):
        np.testing.assert_allclose(result.path[t], w)
        residual = X[rows] @ w - MODEL.y[rows]
        assert result.losses[t] == pytest.approx(np.mean(residual**2))
        w = w - 0.1 * 2 * X[rows].T @ residual / len(rows)
    assert result.loss == MODEL.loss(result.w)


def test_both_nesterovs_see_the_same_minibatches():
    settings = {"lr": 0.02, "beta": 0.8, "batch_size": 5}
    ahead = cl.run(cl.nesterov_lookahead, MODEL, 30, record="v", **settings)
    expected = ahead.w - 0.02 * 0.8 * ahead.records["v"][-1]
    np.testing.assert_allclose(cl.run(cl.nesterov, MODEL, 30, **settings).w, expected)


def test_records_of_state_and_functions():
    result = cl.run(cl.adam, QUADRATIC, 7, lr=0.1, record=["t", "m", QUADRATIC.loss], every=3)
    assert result.record_steps.tolist() == result.records["t"].tolist() == [0, 3, 6, 7]
    assert result.records["m"].shape == (4, 2)
    np.testing.assert_array_equal(result.records["loss"], result.losses[[0, 3, 6, 7]])


def test_large_model_thins_its_path():
    big = cl.Problem(lambda w: w[0], np.ones_like, np.zeros(100_000))
    result = cl.run(cl.sgd, big, 101, lr=1)
    assert result.path.size < 2_300_000
    assert result.path_steps[[0, -1]].tolist() == [0, 101]
    np.testing.assert_array_equal(result.path[:, 0], -result.path_steps)


def test_numerical_gradient_and_projection():
    boxed = cl.Problem(lambda w: (w[0] - 3) ** 2, start=[0], project=lambda w: np.clip(w, -1, 1))
    assert cl.run(cl.sgd, boxed, 20, lr=0.1).path[[1, -1], 0] == pytest.approx([0.6, 1])


@pytest.mark.parametrize(
    "problem, lr, steps",
    [
        (QUADRATIC, 0.55, 50),
        (QUADRATIC, 1e3, 500),
        (cl.problems.rosenbrock(), 1, 50),
        (cl.Problem(lambda w: math.cosh(w), math.sinh, 2.0), 10, 50),
        (cl.Problem(np.sqrt, lambda w: 0.5 / np.sqrt(w), 1.0), 10, 50),
    ],
)
def test_divergence_is_a_result_without_warnings(problem, lr, steps, capsys):
    result = cl.run(cl.sgd, problem, steps, lr=lr)
    assert result.diverged is True
    assert result.loss == np.inf
    assert len(result.losses) == len(result.path) == steps + 1
    assert capsys.readouterr() == ("", "")


def test_transient_rise_and_noise_floor_are_not_divergence():
    root = math.sqrt(1e5)
    polyak = {"lr": 4 / (root + 1) ** 2, "beta": ((root - 1) / (root + 1)) ** 2}
    result = cl.run(cl.momentum, cl.problems.quadratic(1e5), 4000, **polyak)
    assert result.losses.max() > 1e3 * result.losses[0]
    assert not result.diverged
    assert not cl.run(cl.sgd, cl.problems.noisy(QUADRATIC, 1), 50, start=[0, 0], lr=0.1).diverged


def in_place(w, g, v=np.zeros(2), *, lr, beta=0.9):  # noqa: B008
    v *= beta
    v += g
    g *= 0
    w -= lr * v
    return w, v


def return_lists(w, g, v=0.0, *, lr, beta=0.9):
    w, v = cl.momentum(w, g, v, lr=lr, beta=beta)
    return [list(w), v]


def wrapper(w, g, *state, **hyper):
    return cl.momentum(w, g, *state, **hyper)


@functools.wraps(cl.momentum)
def decorated(*args, **kwargs):
    return cl.momentum(*args, **kwargs)


@pytest.mark.parametrize(
    "rule", [in_place, return_lists, wrapper, decorated, functools.partial(cl.momentum, beta=0.9)]
)
def test_other_ways_to_write_a_rule(rule):
    bowl = cl.Problem(lambda w: w @ w / 2, lambda w: w, [1, 2])
    expected = cl.run(cl.momentum, bowl, 5, lr=0.1).path
    for _ in range(2):
        np.testing.assert_array_equal(cl.run(rule, bowl, 5, lr=0.1).path, expected)
    w, g = np.ones(2), np.ones(2)
    assert cl.Optimizer(rule, lr=0.1).step(w, g).tolist() == [0.9, 0.9]
    assert w.tolist() == g.tolist() == [1, 1]


def test_stateless_rule_may_return_a_list_of_coordinates():
    result = cl.run(lambda w, g, *, lr: [a - lr * b for a, b in zip(w, g)], QUADRATIC, 1, lr=0.1)
    assert result.w == pytest.approx([0.9, 0.6])


def test_integer_starts_and_float32():
    assert cl.run(cl.sgd, QUADRATIC, 1, start=np.array([1, 1]), lr=0.1).w == pytest.approx(
        [0.9, 0.6]
    )
    w = np.ones(2, np.float32)
    optimizer = cl.Optimizer(cl.adam, lr=np.float64(0.1), beta1=lambda t: np.float64(0.9))
    assert optimizer.step(w, np.ones(2)).dtype == optimizer.state["m"].dtype == np.float32
    assert cl.run(cl.adam, QUADRATIC, 3, start=w, lr=np.float64(0.1)).w.dtype == np.float32


def test_dict_step_keeps_state_per_key_and_increments_t_once():
    together = cl.Optimizer(cl.adam, lr=cl.cosine_decay(0.1, 5))
    apart = {key: cl.Optimizer(cl.adam, lr=cl.cosine_decay(0.1, 5)) for key in "Wb"}
    ours = theirs = {"W": np.ones((2, 3)), "b": np.ones(3)}
    for t in range(4):
        grads = {"b": np.arange(3.0) - t, "W": np.full((2, 3), t - 1.5)}
        ours = together.step(ours, grads)
        theirs = {key: apart[key].step(theirs[key], grads[key]) for key in "Wb"}
    np.testing.assert_equal(ours, theirs)


def test_optimizer_rejects_other_weights_and_keeps_its_state():
    optimizer = cl.Optimizer(cl.momentum, lr=1, beta=0.5)
    optimizer.step(np.zeros(1), np.ones(1))
    with pytest.raises(ValueError, match=r"shape \(1,\), not \(3,\)"):
        optimizer.step(np.zeros(3), np.ones(3))
    with pytest.raises(ValueError, match="gradient has shape"):
        optimizer.step(np.zeros(1), np.ones(3))
    with pytest.raises(ValueError, match="same keys"):
        optimizer.step({"W": 0.0}, {"b": 1.0})
    assert (optimizer.step(np.zeros(1), np.ones(1)), optimizer.t) == (-1.5, 2)


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"lr": -0.1}, "lr must be finite and not negative"),
        ({"lr": np.nan}, "lr must be"),
        ({"lr": "0.1"}, "lr must be a number"),
        ({"lr": lambda t: 0.1 - 0.04 * t}, "schedule, at step 3"),
        ({"beta": 1}, "beta must be at least 0 and below 1"),
        ({"rule": cl.adam, "beta2": 1.5}, "beta2 must be"),
        ({"bta": 0.5}, "Did you mean 'beta'"),
        ({"rule": wrapper, "bta": 0.5}, "bta"),
        ({"rule": lambda w, g, *, lr, scale: w}, "needs a value for scale"),
        ({"rule": lambda w, g, lr: w}, r"go after a \*"),
        ({"rule": lambda w, g, v, *, lr: (w, v)}, "v=0.0"),
        ({"rule": lambda w, g, m=0, v=0, *, lr: (w, m)}, r"must return \(w, m, v\)"),
        ({"rule": lambda w, g, v=0, *, lr: w}, r"must return \(w, v\)"),
        ({"rule": lambda w, g, *, lr: (w, g)}, r"must return \(w\)"),
        ({"rule": lambda w, g, *, lr: None}, "returned None"),
        ({"rule": lambda w, g, *, lr: w[:1]}, "into shape"),
        ({"rule": lambda w, g, *, lr, seed=1: w}, "rename its hyperparameter seed"),
        ({"problem": cl.Problem(sum, start=[1], project=lambda w: None)}, "project must"),
        ({"rule": "adam"}, "must be a function"),
        ({"problem": cl.Problem(sum, lambda w: w[:, None], [1, 2])}, "gradient has shape"),
        ({"problem": cl.Problem(sum, lambda w: 1.0, [1, 2])}, "gradient has shape"),
        ({"problem": cl.Problem(lambda w: w, start=[1, 2])}, "one number"),
        ({"problem": cl.Problem(sum)}, "no start"),
        ({"problem": cl.problems.rosenbrock}, "expected a problem"),
        ({"batch_size": 4}, "needs a problem with data"),
        ({"problem": MODEL, "batch_size": 0}, "batch_size must be"),
        ({"start": [1, 2, 3]}, "start has shape"),
        ({"start": [1, np.nan]}, "start has 1 NaN"),
        ({"steps": 2.5}, "steps must be"),
        ({"steps": 10**10}, "limit"),
        ({"record": "velocity"}, "cannot record"),
    ],
)
@pytest.mark.parametrize("train", [cl.run, cl.sweep])
def test_invalid_input_raises(train, changes, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        train(**{"rule": cl.momentum, "problem": QUADRATIC, "steps": 5, "lr": 0.1, **changes})


def test_list_of_learning_rates_raises_and_suggests_sweep():
    with pytest.raises(TypeError, match="cl.sweep"):
        cl.run(cl.sgd, QUADRATIC, 5, lr=[0.1, 0.2])


def test_slow_run_shows_progress(monkeypatch, capsys):
    monkeypatch.delenv("COURSE_PROGRESS")
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 0)
    cl.sweep(cl.sgd, QUADRATIC, 16, lr=[0.1, 0.2])
    assert "sweep: 50%" in "".join(capsys.readouterr())


def test_importing_the_library_loads_only_numpy():
    code = "import sys, course_lib; print({'matplotlib', 'IPython'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_loss_that_changes_its_argument_does_not_move_the_run():
    def loss(w):
        w -= 1
        return w @ w

    assert cl.run(cl.sgd, cl.Problem(loss, start=[3, 3]), 99, lr=0.1).w == pytest.approx([1, 1])


def test_arithmetic_error_marks_only_its_own_run_as_diverged():
    logarithm = cl.Problem(lambda w: w - math.log(w), lambda w: 1 - 1 / w, 3.0)
    assert cl.sweep(cl.sgd, logarithm, 9, lr=[0.1, 10]).diverged.tolist() == [False, True]
    assert cl.run(cl.newton, cl.Problem(lambda w: np.hypot(1, w[0]), start=[2]), 9).diverged
    recorded = cl.sweep(cl.sgd, QUADRATIC, 50, lr=[0.01, 1], record=lambda w: math.exp(w[1]))
    assert recorded.diverged.tolist() == [False, True]
    with pytest.raises(ZeroDivisionError):
        cl.run(lambda w, g, t=0, *, lr: (w - lr / t * g, t + 1), QUADRATIC, 3, lr=0.1)


def test_model_uses_replaced_gradient():
    model = cl.problems.linear_regression(X, X[:, 0])
    model.grad = np.ones_like
    assert cl.run(cl.sgd, model, 2, lr=1).w.tolist() == [-2, -2, -2]


def test_user_exception_is_not_divergence():
    def loss(w):
        if w[0] < 0.5:
            raise ValueError("expected a matrix")
        return w @ w

    with pytest.raises(ValueError, match="expected a matrix"):
        cl.run(cl.sgd, cl.Problem(loss, start=[1.0]), 20, lr=0.1)


def test_schedule_is_called_once_per_step():
    rates = iter([0.1, 0.2, 0.3])
    result = cl.run(cl.momentum, QUADRATIC, 3, lr=lambda t: next(rates), beta=0)
    assert result.w[0] == pytest.approx(0.9 * 0.8 * 0.7)


def test_schedule_may_return_per_weight_learning_rates():
    result = cl.run(cl.sgd, QUADRATIC, 2, lr=lambda t: np.array([0.1, 0.05]))
    np.testing.assert_allclose(result.w, [0.9**2, 0.8**2])


@pytest.mark.parametrize("lr, diverged", [(0.01, False), (5, True)])
def test_large_minibatch_loss_is_judged_against_the_first_loss_on_all_rows(lr, diverged):
    def in_place(w, g, *, lr):
        w -= lr * g
        return w

    model = cl.problems.linear_regression(X, 1e4 * X[:, 0])
    result = cl.run(in_place, model, 9, batch_size=5, lr=lr)
    assert 1e6 < model.loss(result.w) < 1e100
    assert result.diverged == diverged


def test_wrapper_of_surface_receives_arrays():
    loss = functools.wraps(QUADRATIC.loss)(lambda w: QUADRATIC.loss(2 * w))
    grad = functools.wraps(QUADRATIC.grad)(lambda w: 2 * QUADRATIC.grad(2 * w))
    result = cl.run(cl.sgd, cl.Problem(loss, grad, [1, 1]), 1, lr=0.01)
    np.testing.assert_allclose(result.w, [1 - 0.04, 1 - 0.16])
    assert result.losses[0] == 10


@pytest.mark.parametrize("rule", [cl.sgd, cl.momentum, cl.adam])
def test_schedule_may_switch_from_scalar_to_array(rule):
    def lr(t):
        return 0.1 if t < 3 else np.array([0.1, 0.01])

    optimizer, w = cl.Optimizer(rule, lr=lr), QUADRATIC.start
    for _ in range(6):
        w = optimizer.step(w, QUADRATIC.grad(w))
    np.testing.assert_allclose(cl.run(rule, QUADRATIC, 6, lr=lr).w, w, rtol=1e-12)


def test_float32_start_is_computed_in_float32():
    result = cl.run(cl.sgd, QUADRATIC, 9, lr=0.1, start=np.float32([0.3, 0.7]))
    np.testing.assert_array_equal(result.losses, [QUADRATIC.loss(w) for w in result.path])
