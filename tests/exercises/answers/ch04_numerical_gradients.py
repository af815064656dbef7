import numpy as np


def differentiate_along_unit_vectors(f, w, h=1e-5):
    unit_vectors = np.eye(w.size).reshape(-1, *w.shape)
    return np.reshape([0.5 * (f(w + h * u) - f(w - h * u)) / h for u in unit_vectors], w.shape)


def perturb_and_restore(f, w, h=1e-5):
    w = np.asarray(w, float)
    grad = np.empty_like(w)
    for k in reversed(range(w.size)):
        w.flat[k] += h
        plus = f(w)
        w.flat[k] -= 2 * h
        grad.flat[k] = (plus - f(w)) / 2 / h
        w.flat[k] += h
    return grad.tolist()


def make_gradient_function(formula):
    """Return an answer that applies `formula` along each unit vector."""

    def compute_gradient(f, w, h=1e-5):
        grad = np.zeros(w.shape)
        for i in np.ndindex(w.shape):
            u = np.zeros(w.shape)
            u[i] = 1
            grad[i] = formula(f, w, u, h)
        return grad

    return compute_gradient


def differentiate_without_cast(f, w, h=1e-5):
    grad = np.zeros(w.shape)
    for i in np.ndindex(w.shape):
        old = w[i]
        w[i] = old + h
        plus = f(w)
        w[i] = old - h
        minus = f(w)
        w[i] = old
        grad[i] = (plus - minus) / (2 * h)
    return grad


def differentiate_with_integer_step(f, w, h=1e-5):
    grad = np.zeros_like(w)
    for i in np.ndindex(w.shape):
        step = np.zeros_like(w)
        step[i] = h
        grad[i] = (f(w + step) - f(w - step)) / (2 * h)
    return grad


def perturb_without_restoring(f, w, h=1e-5):
    w = w.astype(float)
    grad = np.zeros_like(w)
    for i in np.ndindex(w.shape):
        w[i] += h
        plus = f(w)
        w[i] -= 2 * h
        grad[i] = (plus - f(w)) / (2 * h)
    return grad


def perturb_without_copying(f, w, h=1e-5):
    w = w.astype(float)
    grad = np.zeros_like(w)
    for i in np.ndindex(w.shape):
        plus, minus = w, w
        plus[i] += h
        minus[i] -= h
        grad[i] = (f(plus) - f(minus)) / (2 * h)
    return grad


def compute_forward_in_place(f, w, h=1e-8):
    w = w.astype(float)
    baseline, derivatives = f(w), []
    for i, old in enumerate(w.tolist()):
        w[i] = old + h
        derivatives.append((f(w) - baseline) / h)
        w[i] = old
    return derivatives


def compute_forward_with_moving_baseline(f, w, h=1e-8):
    w, derivatives = w.astype(float), []
    for i in range(len(w)):
        baseline = f(w)
        w[i] += h
        derivatives.append((f(w) - baseline) / h)
    return derivatives


def compute_second_difference(f, w, direction, h=1e-4):
    step = h * direction / np.sqrt(np.sum(direction**2))
    forward, backward = (f(w + step) - f(w)) / h, (f(w) - f(w - step)) / h
    return (forward - backward) / h


def fit_parabola(f, w, direction, h=1e-4):
    s = np.array([-h, 0, h])
    values = [f(w + offset * direction / np.linalg.norm(direction)) for offset in s]
    return 2 * np.polyfit(s, values, 2)[0]


def differentiate_with_method_last(f, w, h=1e-5, method="central"):
    backward_step = {"central": h, "forward": 0}[method]
    unit_vectors = np.eye(w.size).reshape(-1, *w.shape)
    return np.reshape(
        [(f(w + h * u) - f(w - backward_step * u)) / (h + backward_step) for u in unit_vectors],
        w.shape,
    )


def differentiate_with_method_first(f, w, method="central", h=1e-5):
    return differentiate_with_method_last(f, w, h, method)


def compute_forward_vectorized(f, w, h=1e-8):
    return (np.array([f(w + h * u) for u in np.eye(len(w))]) - f(w)) / h


def compute_forward_cumulatively(f, w, h=1e-8):
    return np.diff([f(w + h * mask) for mask in np.tri(len(w) + 1, len(w), -1)]) / h


def compute_forward_recomputing_baseline(f, w, h=1e-8):
    return [(f(w + h * u) - f(w)) / h for u in np.eye(len(w))]


RIGHT = [
    ("numerical_gradient", differentiate_with_method_last),
    ("numerical_gradient", differentiate_with_method_first),
    ("numerical_gradient", differentiate_along_unit_vectors),
    ("numerical_gradient", perturb_and_restore),
    ("forward_gradient", compute_forward_in_place),
    ("forward_gradient", compute_forward_vectorized),
    ("curvature_along", compute_second_difference),
    ("curvature_along", fit_parabola),
]
FORMULAS = {
    "forward_difference": lambda f, w, u, h: (f(w + h * u) - f(w)) / h,
    "divides_by_h": lambda f, w, u, h: (f(w + h * u) - f(w - h * u)) / h,
    "brackets_missing": lambda f, w, u, h: (f(w + h * u) - f(w - h * u)) / 2 * h,
    "h_too_small": lambda f, w, u, h: (f(w + 1e-17 * u) - f(w - 1e-17 * u)) / 2e-17,
    "h_ignored": lambda f, w, u, h: (f(w + 1e-6 * u) - f(w - 1e-6 * u)) / 2e-6,
}
WRONG = [
    ("forward_gradient", "baseline_moves", compute_forward_cumulatively),
    ("forward_gradient", "baseline_recomputed", compute_forward_recomputing_baseline),
    (
        "curvature_along",
        "brackets_missing",
        lambda f, w, d, h: compute_second_difference(f, w, d, h) * h * h,
    ),
    (
        "curvature_along",
        "len_for_length",
        lambda f, w, d, h: (
            compute_second_difference(f, w, d, h * (d @ d) ** 0.5 / len(d)) * (d @ d) / len(d) ** 2
        ),
    ),
    *(
        ("numerical_gradient", name, make_gradient_function(formula))
        for name, formula in FORMULAS.items()
    ),
    ("numerical_gradient", "integer_array", differentiate_without_cast),
    ("numerical_gradient", "integer_step", differentiate_with_integer_step),
    ("numerical_gradient", "nudge_not_undone", perturb_without_restoring),
    ("numerical_gradient", "h_too_small", perturb_without_copying),
    ("numerical_gradient", "all_weights_at_once", lambda f, w, h: (f(w + h) - f(w - h)) / (2 * h)),
    ("forward_gradient", "baseline_moves", compute_forward_with_moving_baseline),
    (
        "curvature_along",
        "direction_not_scaled",
        lambda f, w, d, h: (f(w + h * d) + f(w - h * d) - 2 * f(w)) / (h * h),
    ),
]
EQUIVALENT = {}
