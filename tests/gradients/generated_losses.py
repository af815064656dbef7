"""Seeded losses whose gradients are known from calculus, and mistakes to plant in them.

`python -m tests.gradients.generated_losses START STOP` counts the verdicts over those seeds.
"""

import sys
from collections import Counter

import numpy as np

import course_lib as cl

TERMS = [
    (np.sin, np.cos),
    (np.tanh, lambda z: 1 / np.cosh(z) ** 2),
    (lambda z: z**2, lambda z: 2 * z),
    (lambda z: z**4 / 8, lambda z: z**3 / 2),
    (lambda z: np.exp(z / 2), lambda z: np.exp(z / 2) / 2),
    (lambda z: np.log(1 + z**2), lambda z: 2 * z / (1 + z**2)),
    (lambda z: np.sqrt(1 + z**2), lambda z: z / np.sqrt(1 + z**2)),
]


def make_smooth(rng):
    size = rng.integers(1, 6)
    A, b = rng.normal(size=(size + 2, size)), rng.normal(size=size + 2)
    term, derivative = TERMS[rng.integers(len(TERMS))]
    scale = 10 ** rng.uniform(-6, 6)

    def loss(w):
        return scale * term(A.astype(w.dtype) @ w + b.astype(w.dtype)).sum()

    def grad(w):
        return scale * (A.T.astype(w.dtype) @ derivative(A.astype(w.dtype) @ w + b.astype(w.dtype)))

    return loss, grad, rng.normal(size=size) * (rng.random(size) > 0.1)


def make_network(rng, activation="tanh"):
    model = cl.problems.mlp(rng.normal(size=(9, 2)), np.arange(9) % 3, (2, 2), activation=activation, seed=rng.integers(999))  # fmt: skip
    w = model.start if rng.random() < 0.5 else rng.normal(size=model.start.shape)
    # An entry of 1e-17 is a rounded 0, and a multiple of it would be no mistake.
    return model.loss, lambda w: model.grad(w) * (abs(model.grad(w)) > 1e-15), w


def make_relu_network(rng):
    return make_network(rng, "relu")


def make_offset(rng):
    loss, grad, w = make_smooth(rng)
    # A larger offset that is cancelled leaves the constant 0, whose gradient really is 0.
    is_cancelled = rng.integers(2)
    offset = abs(loss(w)) * 10 ** rng.uniform(2, 13 if is_cancelled else 22)
    cancelled = offset * is_cancelled
    return lambda w: (offset + loss(w)) - cancelled, grad, w


def make_rescaled(rng):
    loss, grad, w = make_smooth(rng)
    units = 10 ** rng.uniform(-14, 14, w.shape)
    return lambda v: loss(v / units), lambda v: grad(v / units) / units, w * units


def make_shifted(rng):
    loss, grad, w = make_smooth(rng)
    shift = 10 ** rng.uniform(0, 10, w.shape)
    return lambda v: loss(v - shift), lambda v: grad(v - shift), w + shift


def make_unbalanced(rng):
    weights = 10 ** rng.uniform(-7, 7, rng.integers(2, 5))
    term, derivative = TERMS[rng.integers(len(TERMS))]
    w = rng.normal(size=weights.shape)
    return lambda w: weights @ term(w), lambda w: weights * derivative(w), w


def make_kinked(rng):
    loss, grad, w = make_smooth(rng)
    distances = rng.choice([-1, 1], w.shape) * 10 ** rng.uniform(-15, -1, w.shape)
    kinks, jump = w + distances, abs(grad(w)).max() * 10 ** rng.uniform(-4, 2)
    return (
        lambda w: loss(w) + jump * np.maximum(w - kinks, 0).sum(),
        lambda w: grad(w) + jump * (w > kinks),
        w,
    )


def make_float32(rng):
    loss, grad, w = make_smooth(rng)
    loss_type, grad_type = [("f4", "f4"), ("f4", "f8"), ("f8", "f4")][rng.integers(3)]
    return lambda w: float(loss(w.astype(loss_type))) / 3, lambda w: grad(w.astype(grad_type)).astype(float) / 3, w  # fmt: skip


def make_mixed_precision(rng):
    loss, grad, w = make_smooth(rng)
    decay = abs(loss(w)) * 10 ** rng.uniform(-4, 1)
    return lambda w: float(loss(w.astype("f4"))) + decay * w @ w, lambda w: grad(w) + 2 * decay * w, w  # fmt: skip


def make_rounded(rng):
    loss, grad, w = make_smooth(rng)
    quantum = abs(loss(w)) * 10 ** rng.uniform(-13, -1)
    return lambda w: quantum * np.round(loss(w) / quantum), grad, w


def make_random(rng):
    loss, grad, w = make_smooth(rng)
    sigma = abs(loss(w)) * 10 ** rng.uniform(-15, 0)
    return lambda w: loss(w) + sigma * rng.normal(), grad, w


ORDINARY = [make_smooth, make_network]
DIFFICULT = [
    make_relu_network, make_offset, make_rescaled, make_shifted, make_unbalanced, make_kinked,
    make_float32, make_mixed_precision, make_rounded, make_random,
]  # fmt: skip
FACTORS = [-1, 0, 0.5, 2, 1.01, 1.001, 0.9999]


def plant_mistake(grad, w, rng):
    """`grad` with one nonzero entry multiplied by one of FACTORS."""
    factors = np.ones(w.shape)
    factors[rng.choice(np.flatnonzero(grad(w)))] = rng.choice(FACTORS)
    return lambda w: factors * grad(w)


def check_case(make_case, seed):
    """The results for the right gradient and for a wrong one."""
    rng = np.random.default_rng(seed)
    loss, grad, w = make_case(rng)
    while not grad(w).any():
        loss, grad, w = make_case(rng)
    return [cl.check_gradient(loss, each, w) for each in (grad, plant_mistake(grad, w, rng))]


if __name__ == "__main__":
    for make_case in ORDINARY + DIFFICULT:
        results = [check_case(make_case, seed) for seed in range(*map(int, sys.argv[1:]))]
        for name, checks in zip(["right", "wrong"], zip(*results)):
            counts = Counter(check.reason or check.status for check in checks)
            print(f"{make_case.__name__:<22}{name} gradient: {dict(counts.most_common())}")
