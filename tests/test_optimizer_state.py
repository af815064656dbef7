"""Saving, resuming and changing an `Optimizer`."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course_lib as cl

MODEL = cl.problems.mlp(np.random.default_rng(0).normal(size=(9, 3)), np.arange(9) % 3, 4)
SCHEDULES = [
    0.05,
    cl.step_decay(0.05, [2, 5]),
    cl.cosine_decay(0.05, 8),
    cl.warmup(0.05, 4),
    cl.warmup(cl.cosine_decay(0.05, 8), 3),
    cl.warmup_stable_decay(0.05, 8, 2, 3),
]


def forward_to_adam(w, g, *state, **hyper):
    return cl.adam(w, g, *state, **hyper)


def update_in_place(w, g, v=np.zeros(MODEL.start.size), *, lr):  # noqa: B008
    v += g
    return w - lr * v, v


RULES = [
    cl.sgd, cl.momentum, cl.nesterov_lookahead, cl.adagrad, cl.rmsprop, cl.adamw, cl.amsgrad,
    cl.lion, cl.schedule_free, forward_to_adam, update_in_place, cl.clipped(cl.adam, 0.1),
    cl.clipped(cl.schedule_free, 0.1), cl.layerwise(cl.muon, MODEL),
    cl.clipped(cl.layerwise(cl.shampoo, MODEL, cl.clipped(cl.momentum, 1)), 0.1),
]  # fmt: skip


def take_steps(optimizer, w, count):
    for _ in range(count):
        w = optimizer.step(w, MODEL.grad if optimizer.rule.looks_ahead else MODEL.grad(w))
    return w


def is_plain_data(value):
    if isinstance(value, dict | list):
        return all(map(is_plain_data, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float | np.ndarray | np.number)


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=12)
@given(lr=st.sampled_from(SCHEDULES), saved_step=st.integers(0, 8))
def test_resumed_run_equals_uninterrupted_run(rule, lr, saved_step):
    expected, optimizer = cl.run(rule, MODEL, 8, lr=lr).w, cl.Optimizer(rule, lr=lr)
    w = take_steps(optimizer, MODEL.start, saved_step)
    state, resumed = optimizer.state_dict(), [pickle.loads(pickle.dumps(optimizer))]
    resumed.append(copy.deepcopy(optimizer))
    assert is_plain_data(state)
    np.testing.assert_array_equal(take_steps(optimizer, w, 8 - saved_step), expected)
    for _ in range(2):
        resumed.append(cl.Optimizer(rule, lr=lr))
        resumed[-1].load_state_dict(state)
    for optimizer in resumed:
        np.testing.assert_array_equal(take_steps(optimizer, w, 8 - saved_step), expected)


def test_resume_with_dict_weights_and_an_assigned_learning_rate():
    first, second = (cl.Optimizer(cl.adam, lr=0.1, beta1=cl.warmup(0.9, 5)) for _ in range(2))
    w = {"W": np.ones((2, 3), np.float32), "b": np.float64(2)}
    w = first.step(w, w)
    first.lr = 0.01
    second.load_state_dict(first.state_dict())
    np.testing.assert_equal(second.step(w, w), first.step(w, w))
    for other in {"W": np.ones(3), "b": 1.0}, {"V": np.ones(3)}, np.ones(3):
        with pytest.raises(ValueError, match="has stepped"):
            second.step(other, other)


@pytest.mark.parametrize(
    "rule, hyper, size, cause",
    [
        (cl.nesterov, {}, 2, "for the rule momentum"),
        (cl.clipped(cl.momentum, 1), {}, 2, "for the rule momentum"),
        (cl.momentum, {"lr": 0.2}, 2, "lr is 0.1, but in this Optimizer it is 0.2"),
        (cl.momentum, {"lr": cl.cosine_decay(0.1, 9)}, 2, "it is a schedule"),
        (cl.momentum, {"beta": 0.5}, 2, "beta is 0.9"),
        (cl.momentum, {}, 3, r"shape \(2,\)"),
    ],
)
def test_mismatching_state_raises_and_changes_nothing(rule, hyper, size, cause):
    saved, optimizer = cl.Optimizer(cl.momentum, lr=0.1), cl.Optimizer(rule, **{"lr": 0.1} | hyper)
    saved.step(np.ones(2), np.ones(2))
    optimizer.step(np.ones(size), np.arange(size))
    expected = optimizer.state_dict()
    with pytest.raises(ValueError, match=cause):
        optimizer.load_state_dict(saved.state_dict())
    np.testing.assert_equal(optimizer.state_dict(), expected)


def test_malformed_state_raises():
    optimizer = cl.Optimizer(cl.adam, lr=0.1)
    optimizer.step(1.0, 1.0)
    incomplete = optimizer.state_dict()
    del incomplete["state"]["adam"]["v"]
    for state in {}, optimizer.state, optimizer.state_dict() | {"t": -1}, incomplete:
        with pytest.raises(ValueError, match="state"):
            optimizer.load_state_dict(state)


def test_assigned_hyperparameter_takes_effect():
    optimizer = cl.Optimizer(cl.momentum, lr=cl.cosine_decay(0.1, 9))
    optimizer.lr = 0
    assert (optimizer.step(1.0, 1.0), optimizer.lr, optimizer.beta) == (1, 0, 0.9)
    optimizer.lr, optimizer.beta = (lambda t: t / 4), 0.5
    assert optimizer.step(1.0, 1.0) == 1 - 0.25 * 1.5


@pytest.mark.parametrize("name", ["learning_rate", "bta", "v", "rule", "state", "step"])
def test_assigning_another_attribute_raises(name):
    with pytest.raises(AttributeError, match=f"'{name}' is not a hyperparameter"):
        setattr(cl.Optimizer(cl.momentum, lr=0.1), name, 0)


def test_invalid_assignment_or_failed_step_changes_nothing():
    optimizer, w = cl.Optimizer(cl.muon, lr=0.1), {"W": np.eye(2), "b": np.ones(2)}
    with pytest.raises(ValueError, match="lr must be"):
        optimizer.lr = -1
    with pytest.raises(ValueError, match="one weight matrix"):
        optimizer.step(w, w)
    assert optimizer.state_dict() == cl.Optimizer(cl.muon, lr=0.1).state_dict()
