import numpy as np

import course_lib as cl


def step_in_place(
    w, g, m=None, v=None, t=0, *, lr, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.01
):
    if t == 0:
        m, v = np.zeros_like(w), np.zeros_like(w)
    t += 1
    m += (1 - beta1) * (g - m)
    v += (1 - beta2) * (g * g - v)
    w -= lr * (m / (1 - beta1**t) / ((v / (1 - beta2**t)) ** 0.5 + eps) + weight_decay * w)
    return w, m, v, t


def subtract_decay_after_step(w, g, *state, lr, weight_decay=0.01, **hyper):
    new_w, *state = cl.adam(w, g, *state, lr=lr, **hyper)
    return [new_w - lr * weight_decay * w, *state]


def add_l2_penalty(w, g, *state, weight_decay, **hyper):
    return cl.adam(w, g + weight_decay * w, *state, **hyper)


def decay_without_lr(w, g, *state, weight_decay, **hyper):
    return cl.adam(w - weight_decay * w, g, *state, **hyper)


def decay_updated_weights(w, g, *state, lr, weight_decay, **hyper):
    w, m, v, t = cl.adam(w, g, *state, lr=lr, **hyper)
    return w - lr * weight_decay * w, m, v, t


def ignore_hyperparameters(w, g, m=0, v=0, t=0, *, lr, beta1, beta2, eps, weight_decay):
    return cl.adam(w * (1 - weight_decay * lr), g, m, v, t, lr=lr)


def ignore_state(w, g, m=0, v=0, t=0, *, lr, weight_decay, **hyper):
    return cl.adam(w * (1 - weight_decay * lr), g, lr=lr, **hyper)


def omit_bias_correction(w, g, m=0, v=0, t=0, *, lr, beta1, beta2, eps, weight_decay):
    m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g * g
    return w - lr * (m / (v**0.5 + eps) + weight_decay * w), m, v, t + 1


def add_l2_penalty_without_correction(w, g, *state, weight_decay, **hyper):
    return omit_bias_correction(w, g + weight_decay * w, *state, weight_decay=0, **hyper)


def alias_moment_arrays(w, g, m=0, v=0, t=0, **hyper):
    if t == 0:
        m = v = np.zeros_like(w)
    m += (1 - hyper["beta1"]) * (g - m)
    v += (1 - hyper["beta2"]) * (g * g - v)
    m_hat, v_hat = m / (1 - hyper["beta1"] ** (t + 1)), v / (1 - hyper["beta2"] ** (t + 1))
    step = m_hat / (np.sqrt(v_hat) + hyper["eps"]) + hyper["weight_decay"] * w
    return w - hyper["lr"] * step, m, v, t + 1


def decay_before_momentum_step(w, g, v=0.0, *, lr, beta=0.9, weight_decay=0.01):
    return cl.momentum((1 - lr * weight_decay) * w, g, v, lr=lr, beta=beta)


def step_with_negated_velocity(w, g, v=0.0, *, lr, beta=0.9, weight_decay=0.01):
    v = beta * v - g
    w *= 1 - lr * weight_decay
    w += lr * v
    return w, v


def compute_penalty_by_mask(params, strength):
    masked_params = [p * (len(p.shape) == 2) for p in params]
    return 0.5 * strength * sum(np.vdot(p, p) for p in masked_params), tuple(
        strength * p for p in masked_params
    )


def compute_penalty_from_gradient(params, strength):
    grads = [0 * p if p.ndim == 1 else p * strength for p in params]
    return float(sum((g * p).sum() for g, p in zip(grads, params)) / 2), grads


def penalize_all_parameters(params, strength):
    return strength * sum((p * p).sum() for p in params) / 2, [strength * p for p in params]


def omit_bias_gradients(params, strength):
    return penalize_all_parameters([p for p in params if p.ndim == 2], strength)


def subtract_updated_weights(w, g, m=0.0, v=0.0, t=0, *, lr, weight_decay=0.01, **hyper):
    step, *state = cl.adam(w, g, m, v, t, lr=lr, **hyper)
    return w - lr * weight_decay * w - step, *state


def return_biases_as_gradients(params, strength):
    total = sum(np.vdot(p, p) for p in params if p.ndim == 2)
    return strength * total / 2, [strength * p if p.ndim == 2 else p for p in params]


def penalize_spectral_norms(params, strength):
    total = sum(np.linalg.norm(p, ord=2) ** 2 for p in params if p.ndim == 2)
    return strength * total / 2, [strength * p * (p.ndim == 2) for p in params]


RIGHT = [
    ("adamw", step_in_place),
    ("adamw", subtract_decay_after_step),
    ("momentum_decay", decay_before_momentum_step),
    ("momentum_decay", step_with_negated_velocity),
    ("matrix_penalty", compute_penalty_by_mask),
    ("matrix_penalty", compute_penalty_from_gradient),
]
WRONG = [
    ("adamw", "weights_taken_for_step", subtract_updated_weights),
    ("matrix_penalty", "bias_returned_as_gradient", return_biases_as_gradients),
    ("matrix_penalty", "matrix_two_norm", penalize_spectral_norms),
    ("adamw", "l2_in_gradient", add_l2_penalty),
    ("adamw", "decay_without_rate", decay_without_lr),
    ("adamw", "decays_updated_weight", decay_updated_weights),
    ("adamw", "settings_not_passed", ignore_hyperparameters),
    ("adamw", "state_not_passed", ignore_state),
    ("adamw", "no_correction", omit_bias_correction),
    ("adamw", "l2_in_gradient", add_l2_penalty_without_correction),
    ("adamw", "moments_share_array", alias_moment_arrays),
    ("matrix_penalty", "biases_penalised", penalize_all_parameters),
    ("matrix_penalty", "bias_gradient_skipped", omit_bias_gradients),
]
EQUIVALENT = {}
