import numpy as np


def compute_softmax(Z):
    E = np.exp(Z - Z.max(axis=-1, keepdims=True))
    return E / E.sum(axis=-1, keepdims=True)


def compute_linear_by_loops(w, X, y):
    return [sum(2 * (x @ w - t) * x[i] for x, t in zip(X, y)) / len(X) for i in range(len(w))]


def compute_linear_by_normal_equations(w, X, y):
    return 2 * (X.T @ X @ w - y @ X) / X.shape[0]


def compute_linear_with_column_y(w, X, y):
    y = y.reshape(-1, 1)
    return 2 * X.T.dot(X.dot(w) - y) / len(X)


def backpropagate_per_example(params, X, y):
    W1, b1, W2, b2 = params
    totals = [np.zeros_like(p) for p in params]
    for x, label in zip(X, y):
        z = x @ W1 + b1
        error = compute_softmax(np.tanh(z) @ W2 + b2)
        error[label] -= 1
        hidden_error = W2 @ error / np.cosh(z) ** 2
        parts = np.outer(x, hidden_error), hidden_error, np.outer(np.tanh(z), error), error
        for total, part in zip(totals, parts):
            total += part / len(X)
    return tuple(totals)


def backpropagate_dividing_last(params, X, y, derivative=lambda A: 1 - A * A):
    A = np.tanh(X @ params[0] + params[1])
    E2 = compute_softmax(A @ params[2] + params[3])
    E2[range(len(y)), y] -= 1
    E1 = np.einsum("nk,jk->nj", E2, params[2]) * derivative(A)
    return [X.T @ E1 / len(X), E1.mean(axis=0), A.T @ E2 / len(X), E2.mean(axis=0)]


def compute_entropy_by_logaddexp(Z, y):
    return np.mean([np.logaddexp.reduce(z) - z[k] for z, k in zip(Z, y)])


def compute_entropy_by_logsumexp(Z, y):
    row_max = Z.max(axis=1)
    totals = row_max + np.log(np.sum(np.exp(Z.T - row_max), axis=0))
    return float(np.sum(totals - np.sum(Z * np.eye(Z.shape[1])[y], axis=1)) / len(Z))


def compute_entropy_with_clipping(Z, y):
    return -np.log(np.clip(compute_softmax(Z)[range(len(y)), y], 1e-12, 1)).mean()


def compute_huber_by_cases(w, X, y, limit):
    g = np.zeros(len(w))
    for x, target in zip(X, y):
        r = x @ w - target
        g += x * (r if abs(r) < limit else limit * np.sign(r))
    return g / len(y)


def compute_huber_by_weighting(w, X, y, limit):
    r = X @ w - y
    return np.mean(X.T * r * limit / np.maximum(abs(r), limit), axis=1)


def compute_entropy_in_place(Z, y):
    Z -= np.logaddexp.reduce(Z, axis=1)[:, None]
    return -np.mean([row[label] for row, label in zip(Z, y)])


def compute_entropy_in_longdouble(Z, y):
    return -np.log(compute_softmax(Z.astype(np.longdouble))[range(len(y)), y]).mean()


def backpropagate_with_column_indexing(params, X, y):
    W1, b1, W2, b2 = params
    A = np.tanh(X @ W1 + b1)
    D = compute_softmax(A @ W2 + b2) / len(y)
    D[:, y] -= 1 / len(y)
    hidden_error = D @ W2.T * (1 - A * A)
    return X.T @ hidden_error, sum(hidden_error), A.T @ D, sum(D)


def compute_huber_without_sign(w, X, y, limit):
    return np.mean([x * r * (limit if abs(r) > limit else 1) for x, r in zip(X, X @ w - y)], axis=0)


RIGHT = [
    ("safe_cross_entropy", compute_entropy_in_place),
    ("linear_gradient", compute_linear_by_loops),
    ("linear_gradient", compute_linear_by_normal_equations),
    ("mlp_gradient", backpropagate_per_example),
    ("mlp_gradient", backpropagate_dividing_last),
    ("safe_cross_entropy", compute_entropy_by_logaddexp),
    ("safe_cross_entropy", compute_entropy_by_logsumexp),
    ("huber_gradient", compute_huber_by_cases),
    ("huber_gradient", compute_huber_by_weighting),
]
WRONG = [
    ("mlp_gradient", "whole_columns", backpropagate_with_column_indexing),
    ("huber_gradient", "residual_for_sign", compute_huber_without_sign),
    # Where np.longdouble is float64, this is the planted bug.
    (
        "safe_cross_entropy",
        "not_finite" if np.exp(np.longdouble(-1000)) else "log_of_zero",
        compute_entropy_in_longdouble,
    ),
    ("linear_gradient", "sum_for_mean", lambda w, X, y: 2 * np.dot(np.dot(X, w) - y, X)),
    ("linear_gradient", "half_squared_error", lambda w, X, y: np.mean((X @ w - y) * X.T, axis=1)),
    ("linear_gradient", "column_y", compute_linear_with_column_y),
    ("linear_gradient", "sign_reversed", lambda w, X, y: (y - X @ w) @ X * 2 / len(X)),
    ("mlp_gradient", "slope_missing", lambda *a: backpropagate_dividing_last(*a, lambda A: 1)),
    (
        "mlp_gradient",
        "tanh_twice",
        lambda *a: backpropagate_dividing_last(*a, lambda A: np.cosh(A) ** -2),
    ),
    ("mlp_gradient", "swapped_returns", lambda *a: backpropagate_dividing_last(*a)[::-1]),
    ("safe_cross_entropy", "probability_floored", compute_entropy_with_clipping),
    ("huber_gradient", "no_limit", lambda w, X, y, limit: (X @ w - y) @ X / len(y)),
]
EQUIVALENT = {}
