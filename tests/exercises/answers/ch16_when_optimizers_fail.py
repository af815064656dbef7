import numpy as np

import course_lib as cl


def take_maximum_by_mask(
    w, g, m=0.0, v=0.0, v_max=0.0, t=0, *, lr, beta1=0.9, beta2=0.999, eps=1e-8
):
    m = m + (1 - beta1) * (g - m)
    v = v + (1 - beta2) * (g * g - v)
    v_max = np.where(v > v_max, v, v_max)
    divisor = v_max**0.5 / (1 - beta2 ** (t + 1)) ** 0.5 + eps
    return w - lr / (1 - beta1 ** (t + 1)) * m / divisor, m, v, v_max, t + 1


def step_in_place(w, g, m=None, v=None, v_max=None, t=0, *, lr, beta1=0.9, beta2=0.999, eps=1e-8):
    if t == 0:
        m, v, v_max = (np.zeros_like(w) for _ in range(3))
    t += 1
    for i in np.ndindex(w.shape):
        m[i] = beta1 * m[i] + (1 - beta1) * g[i]
        v[i] = beta2 * v[i] + (1 - beta2) * g[i] ** 2
        v_max[i] = max(v_max[i], v[i])
        w[i] -= lr * m[i] / (1 - beta1**t) / (np.sqrt(v_max[i] / (1 - beta2**t)) + eps)
    return [w, m, v, v_max, t]


def ignore_maximum(w, g, m=0, v=0, v_max=0, t=0, *, lr, beta1, beta2, eps):
    w, m, v, t = cl.adam(w, g, m, v, t, lr=lr, beta1=beta1, beta2=beta2, eps=eps)
    return w, m, v, np.maximum(v, v_max), t


def step_like_optax(w, g, m=0, v=0, v_max=0, t=0, *, lr, beta1, beta2, eps):
    _, m, v, t = cl.adam(w, g, m, v, t, lr=lr, beta1=beta1, beta2=beta2)
    v_max = np.fmax(v / (1 - beta2**t), v_max)
    return w - lr * m / (1 - beta1**t) / (v_max**0.5 + eps), m, v, v_max, t


def overwrite_second_moment(w, g, m=0, v=0, v_max=0, t=0, *, lr, beta1, beta2, eps):
    t += 1
    m = beta1 * m + (1 - beta1) * g
    v = np.maximum(v, beta2 * v + (1 - beta2) * g**2)
    return w - lr * m / (1 - beta1**t) / (np.sqrt(v / (1 - beta2**t)) + eps), m, v, v, t


def estimate_each_round(grad, w, u, rounds=30, h=1e-5):
    estimates = []
    while len(estimates) < rounds:
        u /= np.sqrt(np.sum(u**2))
        product = 0.5 * (grad(w + h * u) - grad(w - h * u)) / h
        estimates.append(float(np.dot(product, u)))
        u = product
    return estimates[-1]


def estimate_recursively(grad, w, u, rounds=30, h=1e-5):
    perturbation = h * u / np.linalg.norm(u)
    gradient_difference = grad(w + perturbation) - grad(w - perturbation)
    return (
        perturbation @ gradient_difference / (2 * h**2)
        if rounds == 1
        else estimate_recursively(grad, w, gradient_difference, rounds - 1, h)
    )


def keep_initial_direction(grad, w, u, rounds=30, h=1e-5):
    u = u / np.linalg.norm(u)
    for _ in range(rounds):
        product = (grad(w + h * u) - grad(w - h * u)) / (2 * h)
    return u @ product


def normalize_before_loop(grad, w, u, rounds=30, h=1e-5):
    product = u / np.linalg.norm(u)
    for _ in range(rounds):
        u = product
        product = (grad(w + h * u) - grad(w - h * u)) / (2 * h)
    return u @ product


def normalize_after_product(grad, w, u, rounds=30, h=1e-5):
    for _ in range(rounds):
        product = (grad(w + h * u) - grad(w - h * u)) / (2 * h)
        estimate, u = u @ product, product / np.linalg.norm(product)
    return estimate


def multiply_by_h(grad, w, u, rounds=30, h=1e-5):
    for _ in range(rounds):
        direction = u / np.sqrt(u @ u)
        u = (grad(w + h * direction) - grad(w - h * direction)) / 2 * h
    return np.sum(direction * u)


def fit_by_gradient_descent(X, y, start):
    return cl.run(cl.sgd, cl.problems.linear_regression(X, y), 400, start=start, lr=0.15).w


def fit_by_gram_matrix(X, y, start):
    return start - X.T @ np.linalg.solve(X @ X.T, X @ start - y)


RIGHT = [
    ("amsgrad", take_maximum_by_mask),
    ("amsgrad", step_in_place),
    ("sharpness", estimate_each_round),
    ("sharpness", estimate_recursively),
    ("descents_fit", fit_by_gradient_descent),
    ("descents_fit", fit_by_gram_matrix),
]
WRONG = [
    ("amsgrad", "still_adam", ignore_maximum),
    ("amsgrad", "maximum_of_corrected", step_like_optax),
    ("amsgrad", "average_overwritten", overwrite_second_moment),
    ("sharpness", "direction_not_updated", keep_initial_direction),
    ("sharpness", "normalised_once", normalize_before_loop),
    ("sharpness", "first_not_normalised", normalize_after_product),
    ("sharpness", "brackets_missing", multiply_by_h),
    ("descents_fit", "start_forgotten", lambda X, y, start: np.linalg.lstsq(X, y)[0]),
]
EQUIVALENT = {}
