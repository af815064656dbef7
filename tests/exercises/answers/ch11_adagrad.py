import math

import numpy as np


def step_by_loop(w, g, s=None, *, lr, eps=1e-7):
    s = np.zeros_like(w) if s is None else s
    for i in np.ndindex(w.shape):
        s[i] += g[i] * g[i]
        w[i] -= lr / (eps + math.sqrt(s[i])) * g[i]
    return [w, s]


def store_square_root(w, g, s=0.0, *, lr, eps=1e-7):
    root = np.hypot(s, g)
    return w - g * (lr / (root + eps)), root


def return_old_accumulator(w, g, s=0.0, *, lr, eps=1e-7):
    total = s + g * g
    return w - lr * g / (total**0.5 + eps), s


def square_gradient_sum(w, g, s=0.0, *, lr, eps=1e-7):
    s += g
    return w - lr * g / (np.sqrt(s**2) + eps), s


def accumulate_squared_steps(w, g, s=0.0, *, lr, eps=1e-7):
    step = lr * g
    s += step * step
    return w - step / (s**0.5 + eps), s


def step_like_optax(w, g, s=0.1, *, lr, eps=1e-7):
    s = s + np.square(g)
    return w - lr * g * (s + eps) ** -0.5, s


def step_with_mask(w, g, s=0.0, *, lr):
    s, is_nonzero = s + g * g, g != 0
    w = w.copy()
    w[is_nonzero] -= lr * g[is_nonzero] / s[is_nonzero] ** 0.5
    return w, s


def divide_where_positive(w, g, s=0.0, *, lr):
    s = np.square(g) + s
    return w - lr * np.divide(g, np.sqrt(s), out=np.zeros_like(g), where=s > 0), s


def accumulate_squared_norm(w, g, s=0.0, *, lr, eps=1e-7):
    s += np.linalg.norm(g) ** 2
    effective_lr = lr / (math.sqrt(s) + eps)
    return w - effective_lr * g, s


def accumulate_squared_norm_by_loop(w, g, s=0.0, *, lr, eps=1e-7):
    for entry in g.flat:
        s = s + entry * entry
    w -= g * lr / (eps + s**0.5)
    return w, s


def clip_accumulator_at_eps(w, g, s=0.0, *, lr):
    s = s + g * g
    return w - lr * g / np.clip(s, 1e-16, None) ** 0.5, s


def add_eps_inside_root(w, g, s=0.0, *, lr):
    s = s + g * g
    return w - lr * g / (s + 1e-12) ** 0.5, s


RIGHT = [
    ("adagrad", step_by_loop),
    ("adagrad", store_square_root),
    ("guarded_adagrad", step_with_mask),
    ("guarded_adagrad", divide_where_positive),
    ("adagrad_norm", accumulate_squared_norm),
    ("adagrad_norm", accumulate_squared_norm_by_loop),
]
WRONG = [
    ("guarded_adagrad", "uses_eps", clip_accumulator_at_eps),
    ("guarded_adagrad", "uses_eps", add_eps_inside_root),
    ("adagrad", "accumulator_overwritten", return_old_accumulator),
    ("adagrad", "square_of_sum", square_gradient_sum),
    ("adagrad", "lr_inside_accumulator", accumulate_squared_steps),
    ("adagrad", "eps_inside_root", step_like_optax),
    ("adagrad", "one_accumulator", accumulate_squared_norm),
    ("adagrad_norm", "still_per_weight", store_square_root),
]
EQUIVALENT = {
    "guarded_adagrad": {
        "divisor = np.sqrt(np.where(s == 0, 1.0, s)) -> "
        "divisor = np.sqrt(np.where(s == 0, 2.0, s))": "where s == 0, the numerator g is 0",
    },
}
