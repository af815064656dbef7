"""The update rules, each written as its formula.

A rule is ``rule(w, g, *state, **hyper)`` and returns ``(w, *state)``, or `w` alone when it has
no state. State starts at its default. No rule changes its arguments, and none checks them:
`Optimizer`, `run` and `sweep` do that.

In every rule, `w` is the weights and `g` their gradient, or `grad_fn` the gradient function. `lr`
is the learning rate η, each `beta` is a decay rate in [0, 1), `eps` is the ε that keeps a
denominator positive, and `weight_decay` is λ.
"""

from collections.abc import Callable

import numpy as np

from .batching import batchable
from .validation import Array, Value


@batchable
def sgd(w: Array, g: Array, *, lr: Value) -> Array:
    r"""Gradient descent, stochastic when `g` comes from a minibatch.

    .. math:: w \leftarrow w - \eta g

    >>> sgd(1.0, 2.0, lr=0.1)
    0.8
    """
    return w - lr * g


@batchable
def momentum(
    w: Array, g: Array, v: Value = 0.0, *, lr: Value, beta: Value = 0.9
) -> tuple[Array, Array]:
    r"""Heavy-ball momentum (Polyak, 1964) in the summed form, as in ``torch.optim.SGD``.

    .. math:: v \leftarrow \beta v + g, \qquad w \leftarrow w - \eta v

    >>> momentum(1.0, 2.0, v=1.0, lr=0.1, beta=0.5)
    (0.75, 2.5)
    """
    v = beta * v + g
    return w - lr * v, v


@batchable
def momentum_ewma(
    w: Array, g: Array, v: Value = 0.0, *, lr: Value, beta: Value = 0.9
) -> tuple[Array, Array]:
    r"""Momentum in the averaged form. It is `momentum` with ``(1 - beta) * lr`` for `lr`.

    .. math:: v \leftarrow \beta v + (1 - \beta) g, \qquad w \leftarrow w - \eta v

    torch's ``dampening=beta`` is not this: its first velocity is the whole gradient.

    >>> momentum_ewma(1.0, 2.0, v=1.0, lr=0.1, beta=0.5)
    (0.85, 1.5)
    """
    v = beta * v + (1 - beta) * g
    return w - lr * v, v


@batchable
def nesterov(
    w: Array, g: Array, v: Value = 0.0, *, lr: Value, beta: Value = 0.9
) -> tuple[Array, Array]:
    r"""Nesterov momentum as libraries write it, where `w` is the look-ahead point.

    .. math:: v \leftarrow \beta v + g, \qquad w \leftarrow w - \eta (g + \beta v)

    At a constant learning rate, this `w` is ``w - lr * beta * v`` of `nesterov_lookahead`.

    >>> nesterov(1.0, 2.0, v=1.0, lr=0.1, beta=0.5)
    (0.675, 2.5)
    """
    v = beta * v + g
    return w - lr * (g + beta * v), v


@batchable
def nesterov_lookahead(
    w: Array, grad_fn: Callable[[Array], Array], v: Value = 0.0, *, lr: Value, beta: Value = 0.9
) -> tuple[Array, Array]:
    r"""Nesterov momentum (Sutskever et al., 2013): the gradient at a look-ahead point.

    .. math:: v \leftarrow \beta v + \nabla f(w - \eta \beta v), \qquad w \leftarrow w - \eta v

    >>> nesterov_lookahead(1.0, lambda w: 2 * w, v=1.0, lr=0.1, beta=0.5)
    (0.76, 2.4)
    """
    g = grad_fn(w - lr * beta * v)
    v = beta * v + g
    return w - lr * v, v


@batchable
def adagrad(
    w: Array, g: Array, s: Value = 0.0, *, lr: Value, eps: Value = 1e-7
) -> tuple[Array, Array]:
    r"""AdaGrad (Duchi, Hazan and Singer, 2011), with `eps` outside the root.

    .. math:: s \leftarrow s + g^2, \qquad w \leftarrow w - \eta g / (\sqrt{s} + \epsilon)

    >>> w, s = adagrad(np.zeros(2), np.array([100.0, 0.01]), lr=0.1)
    >>> w.round(4)  # the first step has length lr, whatever the gradient
    array([-0.1, -0.1])
    """
    s = s + g**2
    return w - lr * g / (np.sqrt(s) + eps), s


@batchable
def rmsprop(
    w: Array, g: Array, s: Value = 0.0, *, lr: Value, beta: Value = 0.9, eps: Value = 1e-8
) -> tuple[Array, Array]:
    r"""RMSProp (Tieleman and Hinton, 2012), with `eps` outside the root.

    .. math::
        s \leftarrow \beta s + (1 - \beta) g^2, \qquad
        w \leftarrow w - \eta g / (\sqrt{s} + \epsilon)

    torch calls `beta` ``alpha``, and sets it to 0.99.

    >>> w, s = rmsprop(np.zeros(2), np.array([100.0, 0.01]), lr=0.1)
    >>> w.round(4)  # the first step has length lr / sqrt(1 - beta)
    array([-0.3162, -0.3162])
    """
    s = beta * s + (1 - beta) * g**2
    return w - lr * g / (np.sqrt(s) + eps), s


@batchable
def adam(
    w: Array, g: Array, m: Value = 0.0, v: Value = 0.0, t: int = 0,
    *, lr: Value, beta1: Value = 0.9, beta2: Value = 0.999, eps: Value = 1e-8,
) -> tuple[Array, Array, Array, int]:  # fmt: skip
    r"""Adam (Kingma and Ba, 2015), their Algorithm 1. `t` counts the steps already taken.

    .. math::
        m \leftarrow \beta_1 m + (1 - \beta_1) g, \qquad
        v \leftarrow \beta_2 v + (1 - \beta_2) g^2

        w \leftarrow w - \eta \frac{m / (1 - \beta_1^t)}{\sqrt{v / (1 - \beta_2^t)} + \epsilon}

    >>> w, m, v, t = adam(np.ones(2), np.array([100.0, -0.01]), lr=0.1)
    >>> w.round(4), t
    (array([0.9, 1.1]), 1)
    """
    t = t + 1
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g**2
    m_hat = m / (1 - beta1**t)
    v_hat = v / (1 - beta2**t)
    return w - lr * m_hat / (np.sqrt(v_hat) + eps), m, v, t


@batchable
def adamw(
    w: Array, g: Array, m: Value = 0.0, v: Value = 0.0, t: int = 0,
    *, lr: Value, beta1: Value = 0.9, beta2: Value = 0.999, eps: Value = 1e-8,
    weight_decay: Value = 0.01,
) -> tuple[Array, Array, Array, int]:  # fmt: skip
    r"""AdamW (Loshchilov and Hutter, 2019): shrink the weights, then take Adam's step.

    .. math:: w \leftarrow (1 - \eta \lambda) w - \eta \hat m / (\sqrt{\hat v} + \epsilon)

    The weight decay is multiplied by the learning rate, as in torch. The paper multiplies it only
    by the schedule's factor.

    >>> adamw(np.ones(1), np.array([2.0]), lr=0.1, weight_decay=0.5)[0].round(4)
    array([0.85])
    """
    w = (1 - lr * weight_decay) * w
    return adam(w, g, m, v, t, lr=lr, beta1=beta1, beta2=beta2, eps=eps)
