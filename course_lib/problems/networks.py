"""The forward pass, the losses and the backward pass of the models.

A layer computes ``Z = A @ W``. In a network, the last row of `W` is the bias and the last column
of `A` is 1. A layer's array has the shape (examples, *runs, units) and its weights have
(*runs, inputs, units), where `runs` is empty for one run. The runs may share the first input.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..validation import Array


class Activation(NamedTuple):
    """A function that overwrites its argument, and its derivative in terms of its output."""

    apply: Callable[[Array], Array]
    differentiate: Callable[[Array], Array]


def forward(weights: list[Array], X: Array, activation: Activation) -> list[Array]:
    """Return the input of every layer, and then the logits."""
    layers = [X]
    for W in weights[:-1]:
        A = _allocate_layer(X, W, W.shape[-1] + 1)
        activation.apply(_multiply(layers[-1], W, out=A[..., :-1]))
        A[..., -1] = 1
        layers.append(A)
    return [*layers, _multiply(layers[-1], weights[-1])]


def backward(
    weights: list[Array], layers: list[Array], D: Array, activation: Activation, out: list[Array]
) -> Array:
    """Backpropagate `D`, the gradient in the logits, and write each layer's gradient to `out`.

    Return the gradient in the first layer's ``Z``.
    """
    for i in reversed(range(len(weights))):
        A, W = layers[i], weights[i]
        _multiply_transposed(A, D, out=out[i])  # The gradient in W is A.T @ D.
        if len(weights) > 1:  # The gradient in the bias is D.sum(axis=0).
            np.matmul(np.ones(len(D), D.dtype), D.swapaxes(0, -2), out=out[i][..., -1, :])
        if i > 0:
            D = _multiply(D, W[..., :-1, :].mT)
            D *= activation.differentiate(A[..., :-1])
    return D


def _allocate_layer(A: Array, W: Array, unit_count: int) -> Array:
    # In column-major order, a sum over the units adds whole contiguous rows.
    return np.empty((len(A), *W.shape[:-2], unit_count), np.promote_types(A.dtype, W.dtype), "F")


def _is_stacking_faster(A: Array, W: Array) -> bool:
    """Whether one product for all the runs, which share `A`, repays reordering their weights."""
    return A.ndim < W.ndim and len(A) > 8 * W.shape[-1]


def _multiply(A: Array, W: Array, out: Array | None = None) -> Array:
    """Return ``A @ W`` for each run."""
    out = _allocate_layer(A, W, W.shape[-1]) if out is None else out
    if _is_stacking_faster(A, W):
        np.matmul(W.transpose(2, 0, 1).reshape(-1, A.shape[1]), A.T, out=out.T.reshape(-1, len(A)))
    else:
        np.matmul(A.swapaxes(0, -2), W, out=out.swapaxes(0, -2))
    return out


def _multiply_transposed(A: Array, D: Array, out: Array) -> None:
    """Write ``A.T @ D`` for each run to `out`."""
    if _is_stacking_faster(A, out):
        stacked = D.T.reshape(-1, len(A)) @ A
        out[...] = stacked.reshape(-1, *out.shape[:2]).transpose(1, 2, 0)
    else:
        np.matmul(A.swapaxes(0, -2).mT, D.swapaxes(0, -2), out=out)


def _apply_tanh(Z: Array) -> Array:
    """Overwrite `Z` with tanh(Z), by way of exp where that is faster and as accurate.

    Without AVX-512, NumPy's float64 tanh takes twice as long. The formula's error is absolute,
    under 4e-16, so it is used only if each run has an entry that is not small.
    """
    if Z.size < 8192 or Z.dtype != np.float64 or np.count_nonzero(abs(Z[0]).max(axis=-1) < 0.25):
        return np.tanh(Z, out=Z)
    return _apply_tanh_formula(Z)


@np.errstate(over="ignore", under="ignore")
def _apply_tanh_formula(Z: Array) -> Array:
    """Overwrite `Z` with ``1 - 2 / (exp(2 Z) + 1)``."""
    Z *= 2 / math.log(2)
    np.exp2(Z, out=Z)
    Z += 1.0
    np.divide(2.0, Z, out=Z)
    return np.subtract(1.0, Z, out=Z)


def _differentiate_tanh(A: Array) -> Array:
    squares = np.square(A)
    return np.subtract(1.0, squares, out=squares)


def _apply_relu(Z: Array) -> Array:
    return Z.clip(0.0, np.inf, out=Z)  # In float32, np.maximum(Z, 0) takes four times as long.


def _differentiate_relu(A: Array) -> Array:
    return A > 0


ACTIVATIONS = {
    "tanh": Activation(_apply_tanh, _differentiate_tanh),
    "relu": Activation(_apply_relu, _differentiate_relu),
}

#: A mean loss, and a function that returns its gradient.
LossAndGradient = tuple[Array, Callable[[], Array]]
#: A loss function of the targets and the transposed logits, (units, *runs, examples), which it
#: may overwrite. Its gradient is in those logits.
Head = Callable[[Array, Array], LossAndGradient]


def squared_error(predictions: Array, y: Array) -> LossAndGradient:
    residual = predictions - y
    return _average(np.square(residual[0])), lambda: 2 / y.shape[-1] * residual


def one_hot_squared_error(logits: Array, y: Array) -> LossAndGradient:
    residual = logits
    residual.reshape(-1)[_index_labels(logits, y)] -= 1.0
    return _average(np.square(residual).sum(axis=0)) / 2, lambda: residual / y.shape[-1]


def sigmoid_cross_entropy(logits: Array, y: Array) -> LossAndGradient:
    sign = (2 * y - 1).astype(logits.dtype)
    margin = sign * logits
    # log(1 + exp(-margin)), in a form that cannot overflow. `abs` would break a complex step.
    magnitude = margin * np.sign(margin.real)
    losses = (magnitude - margin) / 2 + np.log1p(np.exp(-magnitude))
    return _average(losses[0]), lambda: sign * np.expm1(-losses) / y.shape[-1]


def softmax_cross_entropy(logits: Array, y: Array) -> LossAndGradient:
    labels = _index_labels(logits, y)
    logits -= np.maximum.reduce(logits)
    label_logits = logits.take(labels)
    exponentials = np.exp(logits, out=logits)
    total = np.add.reduce(exponentials)

    def compute_gradient() -> Array:
        D = exponentials / total
        D.reshape(-1)[labels] -= 1.0
        return np.divide(D, y.shape[-1], out=D)

    return _average(np.log(total) - label_logits), compute_gradient


def _average(losses: Array) -> Array:
    """Return the mean over the examples. `np.mean` takes several times as long on a minibatch."""
    return np.add.reduce(losses, -1) / losses.shape[-1]


def _index_labels(logits: Array, y: Array) -> Array:
    """Return the index in the flattened `logits` of each example's label, for each run."""
    class_size = logits.size // len(logits)
    return np.arange(class_size).reshape(logits.shape[1:]) + class_size * y
