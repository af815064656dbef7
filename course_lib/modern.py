"""Update rules from after Adam, in the same form as those in `optimizers`."""

from collections.abc import Callable

import numpy as np

from .batching import batchable
from .gradients import numerical_hessian
from .validation import Array, Value


@batchable
def amsgrad(
    w: Array, g: Array, m: Value = 0.0, v: Value = 0.0, v_max: Value = 0.0, t: int = 0,
    *, lr: Value, beta1: Value = 0.9, beta2: Value = 0.999, eps: Value = 1e-8,
) -> tuple[Array, Array, Array, Array, int]:  # fmt: skip
    r"""AMSGrad (Reddi, Kale and Kumar, 2018): Adam that divides by the largest `v` so far.

    .. math::
        v^{\max} \leftarrow \max(v^{\max}, v), \qquad
        w \leftarrow w - \eta \hat m / (\sqrt{v^{\max} / (1 - \beta_2^t)} + \epsilon)

    This is torch's version. The paper has no bias correction, and optax corrects before it
    takes the maximum.

    >>> amsgrad(np.ones(1), np.array([2.0]), lr=0.1)[0].round(4)
    array([0.9])
    """
    t = t + 1
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g**2
    v_max = np.maximum(v_max, v)
    m_hat = m / (1 - beta1**t)
    v_hat = v_max / (1 - beta2**t)
    return w - lr * m_hat / (np.sqrt(v_hat) + eps), m, v, v_max, t


@batchable
def lion(
    w: Array, g: Array, m: Value = 0.0,
    *, lr: Value, beta1: Value = 0.9, beta2: Value = 0.99, weight_decay: Value = 1e-3,
) -> tuple[Array, Array]:  # fmt: skip
    r"""Lion (Chen et al., 2023), as in optax: each weight moves by the learning rate.

    .. math::
        w \leftarrow w - \eta (\operatorname{sign}(\beta_1 m + (1 - \beta_1) g) + \lambda w), \qquad
        m \leftarrow \beta_2 m + (1 - \beta_2) g

    >>> lion(np.zeros(2), np.array([100.0, -0.01]), lr=0.1)[0]
    array([-0.1,  0.1])
    """
    direction = np.sign(beta1 * m + (1 - beta1) * g)
    m = beta2 * m + (1 - beta2) * g
    return w - lr * (direction + weight_decay * w), m


@batchable
def schedule_free(
    w: Array, grad_fn: Callable[[Array], Array], z: Value | None = None, t: int = 0,
    *, lr: Value, beta: Value = 0.9,
) -> tuple[Array, Array, int]:  # fmt: skip
    r"""Schedule-free SGD (Defazio et al., 2024). `z` takes the steps, and `w` is its running mean.

    .. math::
        z \leftarrow z - \eta \nabla f(\beta w + (1 - \beta) z), \qquad
        w \leftarrow w + (z - w) / t

    With warm-up, the paper and optax weight the mean by the squared learning rate. This does not.

    >>> schedule_free(1.0, lambda w: 2 * w, lr=0.1)
    (0.8, 0.8, 1)
    """
    t = t + 1
    z = w if z is None else z
    g = grad_fn(beta * w + (1 - beta) * z)
    z = z - lr * g
    return w + (z - w) / t, z, t


def newton(
    w: Array, grad_fn: Callable[[Array], Array], *, lr: Value = 1.0, damping: Value = 0.0
) -> Array:
    r"""Newton's method for a flat `w`. The Hessian is numerical, so a step costs 2d + 1 gradients.

    .. math:: w \leftarrow w - \eta (H + \delta I)^{-1} g

    δ is `damping`. Raises LinAlgError if the damped Hessian is singular.

    >>> newton(np.ones(2), lambda w: w * [1, 100] - [2, 300]).round(6)
    array([2., 3.])
    """
    H = numerical_hessian(grad_fn, w)
    return w - lr * np.linalg.solve(H + damping * np.eye(len(w)), grad_fn(w))


def matrix_power(A: Array, power: float, eps: Value) -> Array:
    """``(A + eps I) ** power`` for a symmetric `A` with no negative eigenvalue.

    >>> matrix_power(np.diag([16.0, 1.0]), -1 / 4, eps=0)
    array([[0.5, 0. ],
           [0. , 1. ]])
    """
    values, vectors = np.linalg.eigh(A)
    return vectors * (np.maximum(values, 0) + eps) ** power @ vectors.T


def shampoo(
    w: Array, g: Array, left: Value = 0.0, right: Value = 0.0, *, lr: Value, eps: Value = 1e-6
) -> tuple[Array, Array, Array]:
    r"""Shampoo (Gupta, Koren and Singer, 2018) for one weight matrix: AdaGrad on rows and columns.

    .. math::
        A \leftarrow A + G G^\top, \qquad B \leftarrow B + G^\top G, \qquad
        W \leftarrow W - \eta (A + \epsilon I)^{-1/4} G (B + \epsilon I)^{-1/4}

    This is the paper's matrix algorithm, without the momentum and grafting of later versions.

    >>> shampoo(np.zeros((2, 2)), np.diag([100.0, 1.0]), lr=0.1)[0].diagonal().round(4)
    array([-0.1, -0.1])
    """
    require_matrix(w)
    left = left + g @ g.T
    right = right + g.T @ g
    step = matrix_power(left, -1 / 4, eps) @ g @ matrix_power(right, -1 / 4, eps)
    return w - lr * step, left, right


def newton_schulz(G: Array, rounds: int = 5) -> Array:
    """Push the singular values of `G` towards 1, using only matrix products.

    The coefficients (Jordan et al., 2024) are chosen for speed. Five rounds bring a singular value
    to between 0.68 and 1.21, not to 1, provided that it is at least 0.002 times the Frobenius norm
    of `G`. A smaller one is multiplied by at most 485, so it can end anywhere down to 0.

    >>> newton_schulz(np.diag([100.0, 1.0])).diagonal().round(2)
    array([0.7, 0.7])
    """
    if G.shape[0] > G.shape[1]:  # X @ X.T is cheaper for a wide matrix.
        return newton_schulz(G.T, rounds).T
    X = G / max(np.linalg.norm(G), 1e-7)
    for _ in range(rounds):
        A = X @ X.T
        X = 3.4445 * X + (-4.7750 * A + 2.0315 * A @ A) @ X
    return X


def muon(
    w: Array, g: Array, m: Value = 0.0, *, lr: Value, beta: Value = 0.95, weight_decay: Value = 0.0
) -> tuple[Array, Array]:
    r"""Muon (Jordan et al., 2024) for one matrix of shape (inputs, outputs).

    .. math::
        M \leftarrow \beta M + (1 - \beta) G

        W \leftarrow (1 - \eta \lambda) W - \eta \sqrt{\max(1, \text{outputs} / \text{inputs})}\,
        \operatorname{NS}(\beta M + (1 - \beta) G)

    NS is `newton_schulz`. torch stores the transpose, runs NS in bfloat16, and decays by 0.1.

    >>> muon(np.zeros((2, 2)), np.diag([100.0, 1.0]), lr=0.1)[0].diagonal().round(2)
    array([-0.07, -0.07])
    """
    require_matrix(w)
    m = beta * m + (1 - beta) * g
    direction = newton_schulz(beta * m + (1 - beta) * g)
    scale = max(1, w.shape[1] / w.shape[0]) ** 0.5
    return (1 - lr * weight_decay) * w - lr * scale * direction, m


def require_matrix(w: Array) -> None:
    """Raise ValueError unless `w` is a matrix."""
    if np.ndim(w) != 2:
        raise ValueError(
            f"this rule needs one weight matrix, but w has shape {np.shape(w)}. For a model, "
            "wrap it: cl.layerwise(rule, model)."
        )
