import numpy as np


def step_with_effective_lr(w, g, s=0.0, *, lr, beta=0.9, eps=1e-8):
    s = s + (1 - beta) * (g * g - s)
    effective_lr = lr / (eps + s**0.5)
    return w - effective_lr * g, s


def step_in_place(w, g, s=None, *, lr, beta=0.9, eps=1e-8):
    if s is None:
        s = np.zeros_like(w)
    for i in np.ndindex(w.shape):
        s[i] = beta * s[i] + (1 - beta) * g[i] ** 2
        w[i] -= lr * g[i] / (np.sqrt(s[i]) + eps)
    return [w, s]


def store_square_root(w, g, s=0.0, *, lr, beta=0.9, eps=1e-8):
    s = np.hypot(np.sqrt(beta) * s, np.sqrt(1 - beta) * g)
    return w - g / (s + eps) * lr, s


def step_with_negated_velocity(w, g, s=0.0, v=0.0, *, lr, beta=0.9, gamma=0.5, eps=1e-8):
    update, s = step_with_effective_lr(0, g, s, lr=1, beta=beta, eps=eps)
    v = gamma * v + update
    return w + lr * v, s, v


def square_elementwise(w, g, s=0.0, v=0.0, *, lr, beta=0.9, gamma=0.5, eps=1e-8):
    s = beta * s + (1 - beta) * np.multiply(g, g)
    v = gamma * v + g / (np.sqrt(s) + eps)
    w -= lr * v
    return w, s, v


def store_variance(w, g, m=0.0, s=0.0, *, lr, beta=0.9, eps=1e-8):
    deviation = g - m
    s = beta * (s + (1 - beta) * deviation**2)
    return w - lr * g / (s**0.5 + eps), m + (1 - beta) * deviation, s


def clip_variance_at_zero(w, g, m=0.0, s=0.0, *, lr, beta=0.9, eps=1e-8):
    m, s = (beta * old + (1 - beta) * new for old, new in [(m, g), (s, g * g)])
    w -= lr * g / (np.sqrt(np.maximum(s - m * m, 0)) + eps)
    return w, m, s


def make_rule_with_average(update_average):
    """Return an RMSProp variant that sets `s = update_average(s, g, beta)`."""

    def apply_rule(w, g, s=0.0, *, lr, beta=0.9, eps=1e-8):
        s = update_average(s, g, beta)
        return w - lr / (s**0.5 + eps) * g, s

    return apply_rule


def make_rule_with_step(compute_step):
    """Return an RMSProp variant that adds `-lr * compute_step(g, s, eps)` to `w`."""

    def apply_rule(w, g, s=0.0, *, lr, beta=0.9, eps=1e-8):
        s = s * beta + g * g * (1 - beta)
        return w - lr * compute_step(g, s, eps), s

    return apply_rule


def square_gradient_average(w, g, s=0.0, *, lr, beta=0.9, eps=1e-8):
    s = beta * s + (1 - beta) * g
    return w - lr * g / (np.sqrt(s**2) + eps), s


def average_squared_steps(w, g, s=0.0, *, lr, beta=0.9, eps=1e-8):
    step = lr * g
    s = beta * s + (1 - beta) * step * step
    return w - step / (np.sqrt(s) + eps), s


def return_old_average(w, g, s=0.0, *, lr, beta=0.9, eps=1e-8):
    new = beta * s + (1 - beta) * g * g
    return w - lr * g / (np.sqrt(new) + eps), s


def overwrite_second_moment(w, g, m=0.0, s=0.0, *, lr, beta=0.9, eps=1e-8):
    m = beta * m + (1 - beta) * g
    s = beta * s + (1 - beta) * g * g - m * m
    return w - lr * g / (np.sqrt(s) + eps), m, s


RIGHT = [
    ("rmsprop", step_with_effective_lr),
    ("rmsprop", step_in_place),
    ("rmsprop", store_square_root),
    ("rmsprop_with_momentum", step_with_negated_velocity),
    ("rmsprop_with_momentum", square_elementwise),
    ("centered_rmsprop", store_variance),
    ("centered_rmsprop", clip_variance_at_zero),
]
WRONG = [
    ("rmsprop", "accumulator_overwritten", make_rule_with_average(lambda s, g, beta: g * g)),
    ("rmsprop", "square_of_the_average", square_gradient_average),
    (
        "rmsprop",
        "weights_swapped",
        make_rule_with_average(lambda s, g, beta: s + beta * (g * g - s)),
    ),
    ("rmsprop", "share_missing", make_rule_with_average(lambda s, g, beta: g * g + s * beta)),
    ("rmsprop", "plain_sum", make_rule_with_average(lambda s, g, beta: np.square(g) + s)),
    ("rmsprop", "never_decays", make_rule_with_average(lambda s, g, beta: s + g * g * (1 - beta))),
    ("rmsprop", "lr_in_the_average", average_squared_steps),
    ("rmsprop", "average_not_kept", return_old_average),
    (
        "rmsprop",
        "one_average_for_all",
        make_rule_with_average(lambda s, g, beta: beta * s + (1 - beta) * np.linalg.norm(g) ** 2),
    ),
    ("rmsprop", "eps_inside", make_rule_with_step(lambda g, s, eps: g * (s + eps) ** -0.5)),
    ("rmsprop", "no_eps", make_rule_with_step(lambda g, s, eps: g / s**0.5)),
    ("rmsprop", "root_missing", make_rule_with_step(lambda g, s, eps: g / (eps + s))),
    ("centered_rmsprop", "variance_stored", overwrite_second_moment),
]
EQUIVALENT = {
    "centered_rmsprop": {
        "m = beta * m + (1 - beta) * g -> m = beta * m - (1 - beta) * g": "only m**2 is used",
    },
}
