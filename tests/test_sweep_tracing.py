"""A sweep over a built-in problem traces an elementwise rule, and repeats runs for any other rule."""

import itertools

import numpy as np
import pytest

import course_lib as cl

X, LABELS = (array[:60] for array in cl.datasets.digits())
MODEL = cl.problems.mlp(X, LABELS, 4)
RATES = [0.01, 0.1, 0.3]


def collect_shapes(rule, problem, **settings):
    """The shape of each array that a 20-step sweep passes to `rule` as `w`."""
    shapes = []

    @cl.batchable
    def recording_rule(w, g, v=0.0, *, lr):
        if type(w) is np.ndarray:
            shapes.append(w.shape)
        return rule(w, g, v, lr=lr)

    cl.sweep(recording_rule, problem, 20, **settings)
    return shapes


def normalize(g):
    return g / np.linalg.norm(g)


def normalize_or_ignore_error(g):
    try:
        return normalize(g)
    except Exception:
        return g


@pytest.mark.parametrize("problem", [MODEL, cl.problems.ripples()])
def test_elementwise_rule_is_not_repeated_alone(problem):
    shapes, size = collect_shapes(cl.rmsprop, problem, lr=RATES), problem.start.size
    assert shapes == [(size,)] * 6 + [(size, 3)] * 20  # Two probes of three steps come first.


def test_wrong_mark_on_a_replaced_gradient_is_detected():
    problem = cl.problems.quadratic()
    problem.grad = cl.batchable(lambda w: normalize(w))
    with pytest.warns(UserWarning, match="Remove the mark"):
        cl.sweep(cl.sgd, problem, 9, lr=RATES)


def test_untraceable_rule_is_repeated_alone():
    def rule(w, g, v, *, lr):
        return w - lr * np.where(g > 0, g, 2 * g), v

    assert collect_shapes(rule, MODEL, lr=RATES).count(MODEL.start.shape) >= 6 + 20


def test_seeds_are_stepped_together():
    shapes = collect_shapes(cl.momentum, MODEL, lr=RATES, seeds=2, batch_size=7)
    assert shapes.count((MODEL.start.size, 6)) == 20


@pytest.mark.parametrize("first_step", [0, 18])
@pytest.mark.parametrize(
    "mix",
    [
        normalize,
        normalize_or_ignore_error,
        lambda g: g / np.add.reduce(g * g, axis=None) ** 0.5,
        lambda g: g / abs(g).max(),
        lambda g: g / np.asarray(g).std(),
        lambda g: g[..., ::-1],
        lambda g: normalize(g) if isinstance(g, np.ndarray) else g,
        lambda g: normalize(g) if hasattr(g, "shape") else g,
    ],
)
def test_rule_that_mixes_runs_is_detected(mix, first_step):
    @cl.batchable
    def rule(w, g, t=0, *, lr):
        return w - lr * (mix(g) if t >= first_step else g), t + 1

    with pytest.warns(UserWarning, match="Remove the mark"):
        result = cl.sweep(rule, MODEL, 20, lr=RATES)
    np.testing.assert_array_equal(result.w, [cl.run(rule, MODEL, 20, lr=lr).w for lr in RATES])


def test_rule_that_overwrites_its_hyperparameter_is_detected():
    @cl.batchable
    def rule(w, g, *, lr):
        lr *= 0.5
        return w - lr * g

    with pytest.warns(UserWarning, match="Remove the mark"):
        cl.sweep(rule, MODEL, 20, lr=RATES)


def test_wrong_mark_on_a_record_or_a_projection_of_a_model_is_detected():
    with pytest.warns(UserWarning, match="Remove the mark"):
        cl.sweep(cl.sgd, MODEL, 9, lr=RATES, record=cl.batchable(lambda w: np.linalg.norm(w)))
    projected = cl.problems.mlp(X, LABELS, 4)
    projected.project = cl.batchable(lambda w: normalize(w))
    with pytest.warns(UserWarning, match="Remove the mark"):
        cl.sweep(cl.sgd, projected, 9, lr=RATES)


@pytest.mark.parametrize("factor", [lambda n: 0.5 ** (n // 70), lambda n: 1 if n < 70 else 0.5])
def test_hidden_state_that_takes_effect_late_raises(factor):
    counter = itertools.count()
    rule = cl.batchable(lambda w, g, *, lr: w - lr * g * factor(next(counter)))
    with pytest.raises(ValueError, match="is stateful"):
        cl.sweep(rule, MODEL, 100, lr=RATES)


def test_swept_schedule_that_becomes_stateful_late_raises():
    counter = itertools.count(1)
    schedules = [0.01, lambda t: 0.1 if t < 15 else 0.1 / next(counter), 0.3]
    with pytest.raises(ValueError, match="schedule of lr is stateful"):
        cl.sweep(cl.sgd, MODEL, 20, lr=schedules)
