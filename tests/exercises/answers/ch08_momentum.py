import numpy as np


def step_with_negated_velocity(w, g, v=0.0, *, lr, beta=0.9):
    v = beta * v - g
    return w + lr * v, v


def step_in_place(w, g, v=None, *, lr, beta=0.9):
    if v is None:
        v = np.zeros_like(w)
    v *= beta
    v += g
    w -= lr * v
    return [w, v]


def step_like_keras(w, g, v=0.0, *, lr, beta=0.9):
    v = beta * v - lr * g
    return w + v, v


def step_by_iterate_difference(w, g, move=0.0, *, lr, beta=0.9):
    new_w = w - lr * g + beta * move
    return new_w, new_w - w


def restart_by_dot_product(w, g, v=0.0, *, lr, beta=0.9):
    keeps_velocity = np.vdot(g, v + 0 * g) >= 0
    v = g + keeps_velocity * beta * v
    return w - v * lr, v


def step_with_incremental_average(w, g, v=0.0, *, lr, beta=0.9):
    v = v + (1 - beta) * (g - v)
    return w - lr * v, v


def step_with_scaled_sum(w, g, v=0.0, *, lr, beta=0.9):
    v = beta * v - g
    w += (1 - beta) * lr * v
    return w, v


def restart_at_zero_dot_product(w, g, v=0.0, *, lr, beta=0.9):
    v = g + beta * v * (np.sum(g * v) > 0)
    return w - lr * v, v


def apply_momentum_twice(w, g, move=0.0, *, lr, beta=0.9):
    step = -lr * g + beta * move
    return w + step + beta * move, step


def accumulate_without_decay(w, g, move=0.0, *, lr, beta=0.9):
    return w - lr * g + beta * move, move - lr * g


RIGHT = [
    ("momentum_ewma", step_with_incremental_average),
    ("momentum_ewma", step_with_scaled_sum),
    ("momentum", step_with_negated_velocity),
    ("momentum", step_in_place),
    ("last_move", step_by_iterate_difference),
    ("restarted_momentum", restart_by_dot_product),
]
WRONG = [
    ("restarted_momentum", "restarts_at_zero", restart_at_zero_dot_product),
    ("last_move", "momentum_twice", apply_momentum_twice),
    ("last_move", "state_never_fades", accumulate_without_decay),
    ("momentum", "signs_mixed", lambda w, g, v=0, *, lr, beta: (w - (v := beta * v - lr * g), v)),
    (
        "momentum_ewma",
        "share_fixed",
        lambda w, g, v=0, *, lr, beta: (w - lr * (v := beta * v + g / 10), v),
    ),
    ("momentum", "rate_inside", step_like_keras),
    ("momentum", "velocity_not_kept", lambda w, g, v=0, *, lr, beta: (w - lr * (beta * v + g), v)),
    ("momentum", "signs_mixed", lambda w, g, v=0, *, lr, beta: (w + lr * (v := beta * v + g), v)),
    ("momentum", "lr_twice", lambda w, g, v=0, *, lr, beta: (w + lr * (v := beta * v - lr * g), v)),
    (
        "momentum",
        "averaged_form",
        lambda w, g, v=0, *, lr, beta: (w - lr * (v := g + beta * (v - g)), v),
    ),
    ("momentum_ewma", "summed_form", step_with_negated_velocity),
    (
        "momentum_ewma",
        "weights_swapped",
        lambda w, g, v=0, *, lr, beta: (w - lr * (v := v + beta * (g - v)), v),
    ),
    ("restarted_momentum", "never_restarts", step_with_negated_velocity),
]
EQUIVALENT = {
    "restarted_momentum": {
        "if np.sum(g * v) < 0: -> if np.mean(g * v) < 0:": "a mean has the sign of the sum",
    },
}
