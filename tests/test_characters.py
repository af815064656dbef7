import math
import tracemalloc

import numpy as np
import pytest

import course_lib as cl
from course_lib.exercises import check
from course_lib.problems import character_model
from course_lib.problems.characters import BLOCK_SIZE

TEXT = cl.datasets.moby_dick()[:3000]
MODEL = character_model(TEXT, context=3, embedding=2, hidden=4)
W = np.random.default_rng(0).normal(size=MODEL.start.shape)


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum()


def compute_expected_logits(w, context):
    E, W1, b1, W2, b2 = MODEL.unflatten(w)
    inputs = np.concatenate([E[sorted(set(TEXT)).index(c)] for c in context])
    return np.maximum(inputs @ W1 + b1, 0) @ W2 + b2


def test_the_three_passages_spell_the_text_and_share_no_character():
    parts = MODEL, MODEL.held_out, MODEL.test
    passages = [part.decode(part.X[0]) + part.decode(part.y) for part in parts]
    assert passages == [TEXT[:2700], TEXT[2700:2850], TEXT[2850:]]
    for part, passage in zip(parts, passages):
        assert all(part.decode(row) == passage[i : i + 3] for i, row in enumerate(part.X))


def test_loss_and_predictions_equal_their_definitions_over_several_blocks():
    assert len(MODEL.y) > 2 * BLOCK_SIZE
    p = np.array(
        [softmax(compute_expected_logits(W, TEXT[i : i + 3])) for i in range(len(MODEL.y))]
    )
    each = -np.log(p[np.arange(len(p)), MODEL.y])
    assert MODEL.loss(W) == pytest.approx(each.mean())
    assert MODEL.loss(W, slice(500, None)) == pytest.approx(each[500:].mean())
    assert MODEL.accuracy(W) == np.mean(p.argmax(axis=1) == MODEL.y)
    assert MODEL.on(MODEL.X[:9], MODEL.y[:9]).loss(W) == pytest.approx(each[:9].mean())


@pytest.mark.parametrize("rows", [[7], [7, 7, 8, 9], np.arange(BLOCK_SIZE + 5)])
def test_the_gradient_passes_a_numerical_check(rows):
    result = cl.check_gradient(lambda w: MODEL.loss(w, rows), lambda w: MODEL.grad(w, rows), W)
    assert result, str(result)


@pytest.mark.parametrize("batch_size", [32, None])
@pytest.mark.parametrize("rule", [cl.adam, cl.schedule_free, cl.layerwise(cl.muon, MODEL)])
def test_sweep_equals_its_runs(rule, batch_size):
    settings = dict(start=W, batch_size=batch_size, record={"held out": MODEL.held_out.loss})
    seeds = [0, 1] if batch_size else [0]
    sweep = cl.sweep(rule, MODEL, 5, lr=[0.01, 0.03, 0.1], seeds=seeds, **settings)
    for lr, seed in [(0.01, 0), (0.03, seeds[-1]), (0.1, seeds[-1])]:
        run, cell = cl.run(rule, MODEL, 5, lr=lr, seed=seed, **settings), sweep.at(lr=lr, seed=seed)
        assert run.loss < MODEL.loss(W)
        np.testing.assert_allclose(cell.w, run.w, atol=1e-9)
        np.testing.assert_allclose(cell.records["held out"], run.records["held out"])


def test_the_start_is_seeded_nearly_uniform_and_stays_float32():
    first, again, other = (character_model(TEXT, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first.start, again.start) and (first.start != other.start).any()
    assert first.loss(first.start) == pytest.approx(math.log(len(set(TEXT))), abs=0.05)
    assert first.grad(first.start).dtype == np.float32


def test_the_gradient_of_a_whole_book_takes_little_memory():
    model = character_model(cl.datasets.moby_dick())
    tracemalloc.start()
    model.grad(model.start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


@pytest.mark.parametrize("temperature", [0.5, 2])
def test_samples_follow_the_tempered_softmax(temperature):
    w = W.copy()
    *_, W2, b2 = MODEL.unflatten(w)
    W2[:] = 0  # Every context now has the scores b2.
    drawn = MODEL.encode(MODEL.sample(w, "the", 4000, temperature=temperature)[3:])
    shares = np.bincount(drawn, minlength=len(b2)) / 4000
    np.testing.assert_allclose(shares, softmax(b2 / temperature), atol=0.025)


def test_sample_is_greedy_at_zero_temperature_and_otherwise_seeded():
    text = MODEL.sample(W, "Call", 20, temperature=0)
    for i in range(4, 24):
        assert text[i] == MODEL.classes[compute_expected_logits(W, text[i - 3 : i]).argmax()]
    assert MODEL.sample(W, "") == MODEL.sample(W, "") != MODEL.sample(W, "", seed=1)
    np.testing.assert_allclose(MODEL.scores(W, "a"), compute_expected_logits(W, "  a"))


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: character_model(""), "too short"),
        (lambda: character_model("Call me Ishmael."), "too short"),
        (lambda: character_model(TEXT.split()), "one string"),
        (lambda: character_model(TEXT, context=0), "context"),
        (lambda: character_model(TEXT, reserve=0.5), "reserve"),
        (lambda: MODEL.sample(W, "鲸"), "no '鲸'"),
        (lambda: MODEL.sample(W, "a", temperature=-1), "temperature"),
        (lambda: MODEL.sample(W * np.nan, "a"), "diverge"),
        (lambda: MODEL.on([[0, 1, -1]], [0]), "codes from 0"),
        (lambda: MODEL.on([[0, 1]], [0]), "3 columns"),
        (lambda: MODEL.on([[0, 1, 2]], [0, 1]), "one code for each"),
    ],
)
def test_invalid_input_raises(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()


def test_the_capstone_points_at_the_line_of_a_rule_that_raises():
    def rule(w, g, *, lr):
        return w - lr * g / math.sqrt(g**2)

    report = check("capstone", {"rule": rule, "lr": 0.01})
    assert report.mistake == "math_on_array" and "math.sqrt(g**2)" in report.quoted


@pytest.mark.parametrize(
    "recipe, message",
    [
        ({"rule": cl.adam, "lr": ...}, "Still to fill in: lr"),
        ({"rule": "adam", "lr": 0.01}, "must be a function"),
        ({"rule": cl.adam, "lr": [0.01, 0.1]}, "one value"),
        ({"rule": cl.adam, "lr": 0.01, "steps": 9000}, "no hyperparameter 'steps'"),
        ({"rule": cl.adam, "lr": 0.01, "seed": 1}, "no hyperparameter 'seed'"),
        ({"rule": cl.muon, "lr": 0.01}, "cl.layerwise"),
        ({"rule": lambda w, grad_fn, *, lr: grad_fn(w) - grad_fn(w), "lr": 1}, "one gradient"),
    ],
)
def test_the_capstone_explains_a_recipe_that_cannot_run(recipe, message):
    report = check("capstone", recipe)
    assert report.status == "failed" and message in str(report)
