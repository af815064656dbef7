import numpy as np

A, B, C = 3.4445, -4.7750, 2.0315


def clip_by_divisor(g, max_norm):
    return g / max(1, np.sqrt((g * g).sum()) / max_norm)


def clip_in_place(g, max_norm):
    norm = sum(x**2 for x in g.flat) ** 0.5
    if norm > max_norm:
        g *= max_norm
        g /= norm
    return g


def decay_weights_first(w, g, m=0.0, *, lr, beta1=0.9, beta2=0.99, weight_decay=1e-3):
    interpolation = g + beta1 * (m - g)
    w *= 1 - lr * weight_decay
    w[interpolation > 0] -= lr
    w[interpolation < 0] += lr
    return w, g + beta2 * (m - g)


def step_with_negated_momentum(w, g, m=0.0, *, lr, beta1=0.9, beta2=0.99, weight_decay=1e-3):
    direction = np.sign(beta1 * m - (1 - beta1) * g)
    return w + lr * direction - lr * weight_decay * w, beta2 * m - (1 - beta2) * g


def update_momentum_first(w, g, m=0.0, *, lr, beta1, beta2, weight_decay):
    m = m + (1 - beta2) * (g - m)
    return (1 - lr * weight_decay) * w - lr * np.sign(m + (1 - beta1) * (g - m)), m


def step_like_signum(w, g, m=0.0, *, lr, beta1, beta2, weight_decay):
    m = beta1 * m + (1 - beta1) * g
    return w - lr * np.sign(m) - lr * weight_decay * w, m


def multiply_from_right(G, rounds=5):
    X = G / (np.sqrt(np.sum(G**2)) + 1e-7)
    for _ in range(rounds):
        S = X.T @ X
        X = X @ (A * np.eye(len(S)) + B * S + C * S @ S)
    return X


def iterate_on_singular_values(G, rounds=5):
    if not G.any():
        return G
    U, s, Vt = np.linalg.svd(G, full_matrices=False)
    s = s / np.linalg.norm(s)
    for _ in range(rounds):
        s = np.polyval([C, 0, B, 0, A, 0], s)
    return U @ np.diag(s) @ Vt


def square_elementwise(G, rounds=5):
    X = G / (np.linalg.norm(G) + 1e-12)
    for _ in range(rounds):
        X = A * X + B * X @ X.T @ X + C * (X @ X.T) ** 2 @ X
    return X


def normalize_without_eps(G, rounds=5):
    X = G / np.linalg.norm(G)
    for _ in range(rounds):
        X = A * X + B * X @ X.T @ X + C * X @ X.T @ X @ X.T @ X
    return X


def average_by_weighted_sum(w, grad_fn, z=None, total=0.0, *, lr, beta=0.9):
    if z is None:
        z = w.copy()
    z = z - lr * grad_fn(z + beta * (w - z))
    return (total * w + lr * lr * z) / (total + lr * lr), z, total + lr * lr


def average_by_interpolation(w, grad_fn, z=None, total=0.0, *, lr, beta=0.9):
    z = w if z is None else z
    new_z = z - lr * grad_fn((1 - beta) * z + beta * w)
    old_weight = total / (total + lr**2)
    return old_weight * w + (1 - old_weight) * new_z, new_z, total + lr**2


RIGHT = [
    ("clip_by_norm", clip_by_divisor),
    ("clip_by_norm", clip_in_place),
    ("lion", decay_weights_first),
    ("lion", step_with_negated_momentum),
    ("newton_schulz", multiply_from_right),
    ("newton_schulz", iterate_on_singular_values),
    ("weighted_schedule_free", average_by_weighted_sum),
    ("weighted_schedule_free", average_by_interpolation),
]
WRONG = [
    ("clip_by_norm", "clips_each_entry", lambda g, max_norm: g.clip(-max_norm, max_norm)),
    ("clip_by_norm", "always_rescales", lambda g, max_norm: max_norm * g / np.sqrt(np.sum(g**2))),
    ("clip_by_norm", "root_missing", lambda g, max_norm: g / max(1, np.sum(g * g) / max_norm)),
    ("lion", "memory_updated_first", update_momentum_first),
    ("lion", "only_beta1", step_like_signum),
    ("newton_schulz", "entrywise_square", square_elementwise),
    ("newton_schulz", "no_guard", normalize_without_eps),
]
_CLIP = "return g if norm {} max_norm else g * (max_norm / norm)"
EQUIVALENT = {
    "clip_by_norm": {
        f"{_CLIP.format('<=')} -> {_CLIP.format('<')}": "at norm == max_norm the factor is 1",
    },
}
