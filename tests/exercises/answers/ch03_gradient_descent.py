import numpy as np


def step_in_place(w, g, *, lr):
    w -= g * lr
    return w


def step_by_entries(w, g, *, lr):
    return np.reshape([a - lr * b for a, b in zip(w.flat, g.flat)], w.shape)


def descend_with_preallocation(grad, start, lr, steps):
    path = np.tile(start, (steps + 1, 1))
    for t in range(1, steps + 1):
        path[t] = path[t - 1] - lr * grad(path[t - 1])
    return path


def generate_path(grad, start, lr, steps):
    w = start.copy()
    for _ in range(steps + 1):
        yield list(w)
        w -= lr * grad(w)


def descend_with_aliased_rows(grad, start, lr, steps):
    w = start
    history = [w]
    for _ in range(steps):
        w -= lr * grad(w)
        history.append(w)
    return np.array(history)


def descend_with_aliased_later_rows(grad, start, lr, steps):
    w, history = start.copy(), [start]
    for _ in range(steps):
        w -= lr * grad(w)
        history.append(w)
    return history


def descend_mutating_start(grad, start, lr, steps):
    history = [start.copy()]
    for _ in range(steps):
        start -= lr * grad(start)
        history.append(start.copy())
    return np.array(history)


def ascend_gradient(grad, start, lr, steps):
    history = [start]
    while len(history) <= steps:
        history.append(history[-1] + lr * grad(history[-1]))
    return history


def descend_with_stale_gradient(grad, start, lr, steps):
    w, g, history = start, grad(start), [start]
    for _ in range(steps):
        w = w - lr * g
        history.append(w)
    return np.array(history)


def descend_without_last_point(grad, start, lr, steps):
    w, history = start, []
    for _ in range(steps):
        history.append(w)
        w = w - lr * grad(w)
    return np.array(history)


def descend_with_while_loop(grad, start, lr, tol, steps):
    w, t = start, 0
    while t < steps and any(abs(derivative) >= tol for derivative in grad(w)):
        w, t = w - lr * grad(w), t + 1
    return w, t


def descend_by_recursion(grad, start, lr, tol, steps):
    g = grad(start)
    if steps == 0 or -tol < g.min() <= g.max() < tol:
        return start, 0
    w, t = descend_by_recursion(grad, start - lr * g, lr, tol, steps - 1)
    return w, t + 1


def descend_with_abs_of_max(grad, start, lr, tol, steps):
    w, t = start, 0
    while t < steps and abs(grad(w).max()) >= tol:
        w, t = w - lr * grad(w), t + 1
    return w, t


def backtrack_over_candidates(loss, grad, start, lr, steps):
    points = [start]
    for _ in range(steps):
        w = points[-1]
        g = grad(w)
        learning_rates = (lr * 0.5**k for k in range(60))
        eta = next(r for r in learning_rates if loss(w) - loss(w - r * g) >= 0.5 * r * np.sum(g**2))
        points.append(w - eta * g)
    return points[-1], np.array([loss(w) for w in points[1:]])


def backtrack_by_halving_update(loss, grad, start, lr, steps):
    w, current_loss, losses = start.copy(), loss(start), []
    for _ in range(steps):
        g = grad(w)
        update = -lr * g
        while (trial_loss := loss(w + update)) > current_loss + 0.5 * np.dot(g, update):
            update /= 2
        w += update
        current_loss = trial_loss
        losses.append(current_loss)
    return w, losses


def backtrack_logging_previous_loss(loss, grad, start, lr, steps):
    w, losses = start, []
    for _ in range(steps):
        current_loss, g, eta = loss(w), grad(w), lr
        while loss(w - eta * g) > current_loss - 0.5 * eta * np.sum(g**2):
            eta *= 0.5
        w = w - eta * g
        losses.append(current_loss)
    return w, losses


def backtrack_without_lr_reset(loss, grad, start, lr, steps):
    w, losses = start, []
    for _ in range(steps):
        g = grad(w)
        while loss(w - lr * g) > loss(w) - 0.5 * lr * np.sum(g**2):
            lr /= 2
        w = w - lr * g
        losses.append(loss(w))
    return w, losses


def backtrack_with_stale_trial(loss, grad, start, lr, steps):
    w, losses = start, []
    for _ in range(steps):
        g, eta = grad(w), lr
        trial = w - eta * g
        while loss(trial) > loss(w) - 0.5 * eta * np.sum(g**2):
            eta /= 2
        w = w - eta * g
        losses.append(loss(w))
    return w, losses


def make_descent_with_norm(compute_norm):
    def run_descent(grad, start, lr, tol, steps):
        w, step_count = start, 0
        while step_count < steps and compute_norm(grad(w)) >= tol:
            w, step_count = w - lr * grad(w), step_count + 1
        return w, step_count

    return run_descent


RIGHT = [
    ("sgd", step_in_place),
    ("sgd", step_by_entries),
    ("gradient_descent", descend_with_preallocation),
    ("gradient_descent", generate_path),
    ("descend_until_flat", descend_with_while_loop),
    ("descend_until_flat", descend_by_recursion),
    ("backtracking_descent", backtrack_over_candidates),
    ("backtracking_descent", backtrack_by_halving_update),
]
WRONG = [
    ("descend_until_flat", "sizes_added", make_descent_with_norm(lambda g: sum(abs(g)))),
    (
        "descend_until_flat",
        "sizes_averaged",
        make_descent_with_norm(lambda g: sum(abs(g)) / len(g)),
    ),
    ("descend_until_flat", "length_of_gradient", make_descent_with_norm(lambda g: (g @ g) ** 0.5)),
    ("sgd", "uphill", lambda w, g, *, lr: w + g * lr),
    ("sgd", "returns_step", lambda w, g, *, lr: -g * lr),
    ("gradient_descent", "history_holds_one_array", descend_with_aliased_rows),
    ("gradient_descent", "history_holds_one_array", descend_with_aliased_later_rows),
    ("gradient_descent", "changes_argument", descend_mutating_start),
    ("gradient_descent", "uphill", ascend_gradient),
    ("gradient_descent", "gradient_computed_once", descend_with_stale_gradient),
    ("gradient_descent", "last_point_missing", descend_without_last_point),
    ("descend_until_flat", "size_of_largest", descend_with_abs_of_max),
    ("backtracking_descent", "loss_logged_late", backtrack_logging_previous_loss),
    ("backtracking_descent", "rate_kept", backtrack_without_lr_reset),
    ("backtracking_descent", "trial_not_updated", backtrack_with_stale_trial),
]
EQUIVALENT = {
    "gradient_descent": {
        "return np.array(path) -> return path": "a list of rows is accepted as a path",
    },
}
