import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl
from course_lib import problems
from course_lib.problems import networks

SURFACES = [
    problems.quadratic(30, 20), problems.rosenbrock(), problems.himmelblau(), problems.saddle(),
    problems.ripples(),
]  # fmt: skip
rng = np.random.default_rng(0)
X, LABELS = rng.normal(size=(12, 3)), np.arange(12) % 3
MODELS = [
    problems.linear_regression(X, LABELS),
    problems.logistic_regression(X, LABELS % 2),
    problems.logistic_regression(X, LABELS),
    problems.mlp(X, LABELS, 4),
    problems.mlp(X, LABELS % 2, [4, 2], activation="relu"),
    problems.mlp(X, LABELS, 4, loss="squared"),
]


@pytest.mark.parametrize("problem", SURFACES + MODELS)
@given(seed=st.integers(0, 10**6))
def test_every_gradient_passes_a_numerical_check(problem, seed):
    w = np.random.default_rng(seed).normal(size=problem.start.shape)
    check = cl.check_gradient(problem.loss, problem.grad, w)
    assert check, str(check)


@pytest.mark.parametrize("problem", SURFACES + MODELS)
def test_the_complex_step_agrees_to_rounding(problem):
    w = np.cos(np.arange(problem.start.size))
    found = cl.numerical_gradient(problem.loss, w, method="complex")
    np.testing.assert_allclose(found, problem.grad(w), atol=1e-12)


@pytest.mark.parametrize("problem", SURFACES)
def test_known_minima_are_minima(problem):
    lowest = cl.grid_search(problem.loss, problem.bounds, 101).loss
    for w in problem.minima:
        np.testing.assert_allclose(problem.grad(w), 0, atol=1e-12)
        assert problem.loss(w) <= lowest + 1e-20
        assert cl.check_gradient(problem.loss, problem.grad, w)


@given(st.floats(1, 1e4), st.floats(-360, 360))
def test_rotated_quadratic_keeps_curvatures_and_start(condition, angle):
    valley = problems.quadratic(condition, angle)
    assert np.linalg.eigvalsh(valley.grad(np.eye(2))) == pytest.approx([1, condition])
    assert valley.loss(valley.start) == pytest.approx((1 + condition) / 2)


def test_losses_equal_their_definitions():
    def cross_entropy(scores):
        return -np.mean(np.log(np.exp(scores[np.arange(12), LABELS]) / np.exp(scores).sum(axis=1)))

    linear, binary, softmax, network, _, squared = MODELS
    w = np.linspace(-1, 1, network.start.size)
    p, y = 1 / (1 + np.exp(-X @ w[:3])), LABELS % 2
    W1, b1, W2, b2 = network.unflatten(w)
    assert linear.loss(w[:3]) == pytest.approx(np.mean((X @ w[:3] - LABELS) ** 2))
    assert binary.loss(w[:3]) == pytest.approx(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
    assert softmax.loss(w[:9]) == pytest.approx(cross_entropy(X @ w[:9].reshape(3, 3)))
    assert network.loss(w) == pytest.approx(cross_entropy(np.tanh(X @ W1 + b1) @ W2 + b2))
    misses = np.tanh(X @ W1 + b1) @ W2 + b2 - np.eye(3)[LABELS]
    assert squared.loss(w) == pytest.approx(np.sum(misses**2) / 24)
    assert softmax.accuracy(w[:9]) == np.mean((X @ w[:9].reshape(3, 3)).argmax(1) == LABELS)


@pytest.mark.parametrize("model", MODELS)
def test_huge_weights_do_not_overflow_and_batches_average_to_the_whole(model):
    w = 1e4 * np.sin(np.arange(model.start.size))
    parts = [model.grad(w, rows) for rows in cl.minibatches(12, 4, np.random.default_rng(1))]
    assert np.isfinite(model.loss(w))
    np.testing.assert_allclose(np.mean(parts, axis=0), model.grad(w), atol=1e-6)


@given(st.integers(1, 40), st.integers(1, 50))
def test_epoch_uses_each_row_once(n, size):
    batches = cl.minibatches(n, size, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(n))
    assert {len(rows) for rows in batches[:-1]} <= {size}
    assert 0 < len(batches[-1]) <= size


def test_column_y_lists_and_any_labels_give_the_same_model():
    w = np.array([0.3, -1, 2])
    assert problems.linear_regression(X.tolist(), LABELS[:, None]).loss(w) == MODELS[0].loss(w)
    for names in [-1, 1], ["cat", "dog"], [False, True], [0.0, 1.0]:
        model = problems.logistic_regression(X, np.array(names)[LABELS % 2])
        assert model.loss(w) == MODELS[1].loss(w)


def test_held_out_rows_keep_the_classes_even_if_one_is_absent():
    w, rows = np.linspace(-1, 1, 9), np.flatnonzero(LABELS > 0)
    assert MODELS[2].on(X[rows], LABELS[rows]).loss(w) == MODELS[2].loss(w, rows)


@pytest.mark.parametrize(
    "make, cause",
    [
        (
            lambda: problems.linear_regression([[1, 2], [3, np.nan]], [1, 2]),
            r"X has 1 NaN.*\[1, 1\]",
        ),
        (lambda: problems.linear_regression([1, 2], [1, None]), "y must .* contains None"),
        (lambda: problems.logistic_regression([1, 2], [1, np.nan]), "y has 1 NaN"),
        (lambda: problems.logistic_regression([1, 2], ["a", None]), "missing label"),
        (lambda: problems.logistic_regression([1, 2], np.array([1, np.nan], object)), "missing"),
        (lambda: problems.logistic_regression([1, 2], ["a", np.nan]), "missing label"),
        (lambda: problems.logistic_regression([1, 2], [0.2, 0.7]), "regression"),
        (lambda: problems.logistic_regression([1, 2], [1, 1]), "two or more classes"),
        (lambda: problems.linear_regression([["a"]], [1]), "X must be an array of numbers"),
        (lambda: problems.linear_regression(X, [1, 2]), "12 rows"),
        (lambda: problems.mlp(X, LABELS, 0), "hidden"),
        (lambda: MODELS[2].on(X, LABELS + 1), "label 3"),
        (lambda: MODELS[2].on(X[:, :2], LABELS), "3 columns"),
        (lambda: MODELS[2].loss(np.zeros(4)), "9 weights"),
        (lambda: problems.quadratic(0.5), "at least 1"),
    ],
)
def test_invalid_input_raises(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_momentum_reaches_nists_longley_coefficients():
    raw, y = cl.datasets.longley()
    model = problems.linear_regression(cl.with_intercept(cl.standardize(raw)), y)
    w = cl.run(cl.momentum, model, 3000, lr=0.3, beta=0.975).w
    slopes = w[1:] / raw.std(axis=0)
    certified = [
        -3482258.63459582, 15.0618722713733, -0.358191792925910e-01, -2.02022980381683,
        -1.03322686717359, -0.511041056535807e-01, 1829.15146461355,
    ]  # fmt: skip
    np.testing.assert_allclose([w[0] - slopes @ raw.mean(axis=0), *slopes], certified, rtol=1e-7)
    assert list(cl.datasets.LONGLEY_CERTIFIED) == certified


def test_the_data_matches_its_published_counts():
    assert np.unique(cl.datasets.penguins("species")[1], return_counts=True)[1].tolist() == [
        151,
        68,
        123,
    ]
    assert np.bincount(cl.datasets.digits()[1]).tolist() == [
        178, 182, 177, 183, 181, 182, 181, 179, 174, 180,
    ]  # fmt: skip
    train, test = (cl.datasets.state_of_the_union_sentences(part) for part in ("train", "test"))
    assert not {text for _, text in train} & {text for _, text in test}
    assert cl.datasets.state_of_the_union()[0].sum(axis=0).min() == 5


def test_held_out_rows_are_scaled_like_the_training_rows():
    (train, y), (held, y_held) = cl.split(X, np.arange(12))
    assert sorted([*y, *y_held]) == list(range(12))
    np.testing.assert_array_equal(held, X[y_held])
    restored = cl.standardize(held, like=train) * train.std(axis=0) + train.mean(axis=0)
    np.testing.assert_allclose(restored, held)


@pytest.mark.parametrize("order", "CF")
def test_standardize_does_not_lose_digits_over_many_float32_rows(order):
    X = np.random.default_rng(0).normal(50, 3, (10**6, 2)).astype(np.float32, order=order)
    scaled = cl.standardize(X)
    assert scaled.dtype == np.float32
    np.testing.assert_allclose(scaled.mean(axis=0, dtype=float), 0, atol=2e-6)
    np.testing.assert_allclose(scaled.std(axis=0, dtype=float), 1, atol=2e-6)


def make_ridge_parts():
    model = problems.linear_regression([1, 2, 3], [1, 3, 2])
    loss, grad = model.loss, model.grad
    return model, lambda w: loss(w) + 10 * w @ w, lambda w: grad(w) + 20 * w


@pytest.mark.parametrize(
    "order, is_consistent",
    [
        ("loss", False),
        ("loss grad", True),
        ("grad loss", True),
        ("loss numerical", True),
        ("numerical loss", True),
        ("grad train loss", False),
        ("other grad loss", False),
    ],
)
@pytest.mark.parametrize("is_model", [True, False])
def test_replaced_loss_never_trains_with_the_old_gradient(is_model, order, is_consistent):
    model, loss, grad = make_ridge_parts()
    problem = model if is_model else cl.Problem(model.loss, model.grad, [0])
    actions = {
        "loss": lambda: setattr(problem, "loss", loss),
        "other": lambda: setattr(problem, "loss", np.sum),
        "grad": lambda: setattr(problem, "grad", grad),
        "numerical": lambda: setattr(problem, "grad", None),
        "train": lambda: cl.run(cl.sgd, problem, 1, lr=0.01),
    }
    for action in order.split():
        actions[action]()
    if is_consistent:  # The ridge solution is x.y / (x.x + 10 n).
        assert cl.run(cl.sgd, problem, 99, lr=0.02).w == pytest.approx([13 / 44])
        return
    for call in (
        lambda: cl.run(cl.sgd, problem, 9, lr=0.02),
        lambda: cl.sweep(cl.sgd, problems.noisy(problem, 1), 9, lr=[0.01, 0.02]),
        lambda: problem.grad(problem.start),
    ):
        with pytest.raises(ValueError, match="loss was replaced"):
            call()


def test_new_gradient_may_call_the_old_one_after_the_loss_was_replaced():
    model, loss, _ = make_ridge_parts()
    model.loss = loss
    old_grad = model.grad
    model.grad = lambda w: old_grad(w) + 20 * w
    assert cl.run(cl.sgd, model, 99, lr=0.02).w == pytest.approx([13 / 44])


def test_noisy_problem_is_independent_of_its_argument_and_guards_its_own_gradient():
    model, loss, grad = make_ridge_parts()
    noisy = problems.noisy(model, 0)
    model.loss, model.grad = loss, grad
    assert cl.run(cl.sgd, noisy, 99, lr=0.1).w == pytest.approx([13 / 14])
    noisy.loss, noisy.grad = loss, grad
    with pytest.raises(ValueError, match="sample_grad is still"):
        cl.run(cl.sgd, noisy, 9, lr=0.02)


def test_classifier_rejects_masked_labels_and_non_finite_weights():
    with pytest.raises(ValueError, match="y has masked entries"):
        problems.logistic_regression([1, 2, 3], np.ma.masked_equal([0, 1, -9], -9))
    model = problems.logistic_regression([-1, 2], [0, 1])
    np.testing.assert_array_equal(model.accuracy(np.array([[1, np.nan]])), [1, np.nan])
    with pytest.raises(ValueError, match="w is not finite"):
        model.predict([np.nan])


@pytest.mark.parametrize("scale", [1e-200, 1e-8, 0.1, 1, 30, 1e200])
def test_tanh_of_a_large_layer_is_accurate_in_each_run(scale):
    Z = np.asfortranarray(np.random.default_rng(0).normal(size=(200, 2, 32)) * [[1], [scale]])
    expected, actual = np.tanh(Z), networks.ACTIVATIONS["tanh"].apply(Z)
    assert (abs(actual - expected).max(axis=(0, 2)) <= 5e-16 * abs(expected).max(axis=(0, 2))).all()


def test_network_uses_examples_that_were_modified_or_replaced():
    model, expected = problems.mlp(X, LABELS), problems.mlp(2 * X, LABELS)
    model.X[:] *= 2
    assert model.loss(model.start) == expected.loss(model.start)
    model.X = X
    assert model.loss(model.start) == problems.mlp(X, LABELS).loss(model.start)
