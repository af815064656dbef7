"""The formulas, against hand calculations and properties. tests/full compares them with torch."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl

RULES = [
    cl.sgd,
    cl.momentum,
    cl.momentum_ewma,
    cl.nesterov,
    cl.adagrad,
    cl.rmsprop,
    cl.adam,
    cl.adamw,
]
BOWL = cl.Problem(lambda w: w**2 / 2, lambda w: w, start=1.0)
seeds, betas = st.integers(0, 10**6), st.floats(0, 0.99)


def compute_iterates(rule, w, gradients, **hyper):
    optimizer, path = cl.Optimizer(rule, **hyper), []
    for g in gradients:
        w = optimizer.step(w, g)
        path.append(w)
    return np.array(path)


@pytest.mark.parametrize(
    "rule, expected",
    [
        (cl.sgd, [0.9, 0.81, 0.729]),
        (cl.momentum, [0.9, 0.72, 0.486]),
        (cl.momentum_ewma, [0.99, 0.9711, 0.94438]),
        (cl.nesterov_lookahead, [0.9, 0.729, 0.51759]),
        (cl.nesterov, [0.81, 0.5751, 0.32732]),
    ],
)
def test_three_steps_against_worked_example(rule, expected):
    assert cl.run(rule, BOWL, 3, lr=0.1).path[1:] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "rule, w, gradients, hyper, expected",
    [
        (cl.adagrad, [0, 0], [[2, 0.5], [-1, 0.5]], {}, [-0.05528, -0.17071]),
        (cl.rmsprop, [0, 0], [[2, 0.5], [-1, 0.5]], {}, [-0.16879, -0.54564]),
        (cl.adam, 1, [2, -1], {}, 0.87337),
        (cl.adam, 1, [1e-6], {}, 0.90099),
        (cl.adam, 1, [0], {}, 1),
        (cl.adamw, 1, [2], {"weight_decay": 0.5}, 0.85),
    ],
)
def test_adaptive_steps_against_worked_example(rule, w, gradients, hyper, expected):
    assert compute_iterates(rule, w, gradients, lr=0.1, **hyper)[-1] == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize("rule", RULES)
def test_rules_keep_float32_and_their_arguments(rule):
    w, g = np.ones(3, np.float32), np.full(3, 2, np.float32)
    w.flags.writeable = g.flags.writeable = False
    out = rule(w, g, lr=0.1)
    if rule is not cl.sgd:
        for array in [x for x in out if isinstance(x, np.ndarray)]:
            array.flags.writeable = False
        out = rule(out[0], g, *out[1:], lr=0.1)[0]
    assert out.dtype == np.float32


@given(seeds, betas)
def test_momentum_ewma_equals_momentum_with_scaled_learning_rate(seed, beta):
    gradients = np.random.default_rng(seed).normal(size=(30, 3))
    averaged = compute_iterates(cl.momentum_ewma, np.zeros(3), gradients, lr=0.3, beta=beta)
    summed = compute_iterates(cl.momentum, np.zeros(3), gradients, lr=0.3 * (1 - beta), beta=beta)
    np.testing.assert_allclose(averaged, summed, atol=1e-12)


@given(seeds, betas)
def test_library_nesterov_follows_the_look_ahead_point(seed, beta):
    problem = cl.problems.noisy(cl.problems.himmelblau(), 0.5)
    settings = {"lr": 0.002, "beta": beta, "seed": seed}
    ahead = cl.run(cl.nesterov_lookahead, problem, 40, record="v", **settings)
    library = cl.run(cl.nesterov, problem, 40, **settings)
    np.testing.assert_allclose(
        library.path, ahead.path - 0.002 * beta * ahead.records["v"], atol=1e-9
    )


@given(seeds, st.sampled_from([cl.adagrad, cl.rmsprop, cl.adam]), st.floats(1e-3, 1e3))
def test_adaptive_rules_ignore_the_scale_of_the_gradient(seed, rule, scale):
    gradients = np.random.default_rng(seed).normal(size=(20, 3))
    paths = [compute_iterates(rule, np.zeros(3), k * gradients, lr=0.1, eps=0) for k in (1, scale)]
    np.testing.assert_allclose(*paths, atol=1e-12)


@pytest.mark.parametrize("rule", RULES)
def test_run_equals_a_loop_over_the_bare_rule(rule):
    problem, state = cl.problems.himmelblau(), ()
    w = problem.start
    for _ in range(30):
        out = rule(w, problem.grad(w), *state, lr=0.005)
        w, *state = out if isinstance(out, tuple) else (out,)
    np.testing.assert_allclose(cl.run(rule, problem, 30, lr=0.005).w, w, rtol=1e-13)


def test_schedules_against_worked_example():
    assert [cl.step_decay(1, [4, 2], 0.5)(t) for t in range(6)] == [1, 1, 0.5, 0.5, 0.25, 0.25]
    assert [cl.cosine_decay(3, 2, lr_min=1)(t) for t in (0, 1, 2, 4)] == pytest.approx([3, 2, 1, 1])
    assert [cl.warmup(lambda t: t + 1, 2)(t) for t in range(3)] == [0.5, 2, 3]


@given(st.integers(1, 50), st.integers(0, 200))
def test_schedules_give_python_floats_and_warm_up_is_never_zero(steps, t):
    lr = np.float32(0.5)
    for schedule in (
        cl.step_decay(lr, np.array([3])),
        cl.cosine_decay(lr, steps),
        cl.warmup(lr, steps),
    ):
        assert type(schedule(np.int64(t))) is float
    assert 0 < cl.warmup(1, steps)(t) <= 1


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: cl.cosine_decay(-1, 10), "lr must be"),
        (lambda: cl.cosine_decay(1, 0), "steps must be"),
        (lambda: cl.step_decay(1, 10), "list of steps"),
        (lambda: cl.step_decay(1, [0.5]), "milestone"),
        (lambda: cl.ewma([1, 2], 1), "beta must be"),
        (lambda: cl.ewma([1, np.nan], 0.5), "NaN"),
    ],
)
def test_invalid_hyperparameter_raises(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()


@given(seeds, betas, st.integers(1, 700), st.booleans(), st.sampled_from([(), (2,), (2, 3)]))
def test_ewma_equals_its_recurrence(seed, beta, n, corrected, shape):
    x, v, expected = np.random.default_rng(seed).normal(size=(n, *shape)), 0, []
    for t, value in enumerate(x, start=1):
        v = beta * v + (1 - beta) * value
        expected.append(v / (1 - beta**t) if corrected else v)
    np.testing.assert_allclose(cl.ewma(x, beta, corrected), expected, atol=1e-12)


ELEMENTWISE_RULES = [
    cl.sgd, cl.momentum, cl.momentum_ewma, cl.nesterov, cl.adagrad, cl.rmsprop, cl.adam, cl.adamw,
    cl.amsgrad, cl.lion,
]  # fmt: skip


@pytest.mark.parametrize("rule", ELEMENTWISE_RULES)
@pytest.mark.parametrize("shape", [(2,), (1201, 503)])
def test_built_in_rule_runs_exactly_as_a_wrapper_of_it(rule, shape):
    rng = np.random.default_rng(0)
    target = rng.normal(size=shape)
    bowl = cl.Problem(lambda w: np.sum((w - target) ** 2), lambda w: 2 * (w - target), 0 * target)
    whole = cl.run(lambda w, g, *state, **hyper: rule(w, g, *state, **hyper), bowl, 4, lr=0.1)
    np.testing.assert_array_equal(cl.run(rule, bowl, 4, lr=0.1).w, whole.w)
    optimizer, w = cl.Optimizer(rule, lr=0.1), bowl.start
    for layout in np.asfortranarray, np.ascontiguousarray, np.ascontiguousarray, np.asfortranarray:
        w = layout(w)
        w.flags.writeable = False
        w = optimizer.step(w, layout(bowl.grad(w)))
    np.testing.assert_array_equal(w, whole.w)


@pytest.mark.parametrize("rule", ELEMENTWISE_RULES)
def test_large_float32_step_stays_float32_and_owns_its_result(rule):
    w, g = np.random.default_rng(0).standard_normal((2, 1_100_001), np.float32)
    w.flags.writeable = g.flags.writeable = False
    optimizer = cl.Optimizer(rule, lr=0.1)
    first = optimizer.step(w, g)
    kept = first.copy()
    assert optimizer.step(first, g).dtype == np.float32
    np.testing.assert_array_equal(first, kept)
    np.testing.assert_array_equal(first[-9:], cl.Optimizer(rule, lr=0.1).step(w[-9:], g[-9:]))


def test_large_step_respects_errstate():
    w = np.full(600_000, 1e300)
    with np.errstate(over="ignore"):
        assert np.isneginf(cl.Optimizer(cl.sgd, lr=1e10).step(w, w)).all()
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        cl.Optimizer(cl.sgd, lr=1e10).step(w, w)
