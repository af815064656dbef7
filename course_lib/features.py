"""Preparing a table of examples (rows) for a model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .validation import Array, as_finite, check_unmasked, reorder_columns


def standardize(X: ArrayLike, like: ArrayLike | None = None) -> Array:
    """Return `X` with columns of mean 0 and standard deviation 1. A constant column becomes 0.

    For held-out rows, pass the training rows as `like`, so that both get the same scaling. If
    both are DataFrames, columns are matched by name, and the result has those of `like` in order.
    Raises ValueError if the columns differ, or a value is not finite.

    >>> standardize([[1, 10], [3, 10]])
    array([[-1.,  0.],
           [ 1.,  0.]])
    """
    X = _as_examples(reorder_columns(X, getattr(like, "columns", None)), "X")
    like = X if like is None else _as_examples(like, "like")
    if X.shape[1:] != like.shape[1:]:
        raise ValueError(f"X has shape {X.shape}, so its columns are not those of {like.shape}")
    low, high = like.min(axis=0).astype(float), like.max(axis=0).astype(float)
    is_constant = low == high
    # Scaling by a power of two is exact, and keeps the squares from overflowing or underflowing.
    unit = np.where(is_constant, 1, np.ldexp(0.5, np.frexp(np.maximum(-low, high))[1]))
    deviations = np.divide(like, unit, dtype=float)
    mean = np.where(is_constant, low, deviations.mean(axis=0))
    deviations -= mean
    std = np.sqrt(np.einsum("i...,i...->...", deviations, deviations) / len(like))
    centred = deviations if like is X else X / unit - mean
    centred /= np.where(is_constant, 1, std)
    return centred.astype(np.result_type(X, like), copy=False)


def with_intercept(X: ArrayLike) -> Array:
    """Return `X` with a first column of ones, so that ``w[0]`` is the intercept.

    Standardize `X` first. Raises ValueError unless it is a finite vector or table.

    >>> with_intercept([5, 7])
    array([[1., 5.],
           [1., 7.]])
    """
    X = _as_examples(X, "X")
    if X.ndim > 2:
        raise ValueError(f"X must be a vector or a table of rows; got shape {X.shape}")
    return np.column_stack([np.ones(len(X), X.dtype), X])


def split(
    X: Any, y: Any, held_out: float = 0.25, seed: int = 0
) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """Shuffle the rows, and return ``(X, y)`` for training and ``(X, y)`` held out.

    A DataFrame or Series stays one, with its column names and index. All else becomes an array.
    `held_out` is a fraction of the rows, and `seed` seeds the shuffle. Raises ValueError if the
    rows of `X` and `y` do not match, or either part would be empty.

    >>> (X, y), (X_held, y_held) = split(np.eye(8), np.arange(8))
    >>> len(y), len(y_held)
    (6, 2)
    """
    X, y = _as_rows(X, "X"), _as_rows(y, "y")
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows, but y has {len(y)}")
    if hasattr(X, "iloc") and hasattr(y, "iloc") and not X.index.equals(y.index):
        raise ValueError(
            "X and y have different indexes. Pass y.loc[X.index] to pair the rows by label, or "
            "y.to_numpy() to pair them by position."
        )
    if not 0 < held_out < 1:
        raise ValueError(f"held_out must be a fraction above 0 and below 1; got {held_out}")
    held_out_count = round(held_out * len(y))
    if not 0 < held_out_count < len(y):
        raise ValueError(f"held_out={held_out} of {len(y)} rows leaves one side empty")
    order = np.random.default_rng(seed).permutation(len(y))
    held_out_rows, train_rows = np.split(order, [held_out_count])
    train = X.take(train_rows, axis=0), y.take(train_rows, axis=0)
    return train, (X.take(held_out_rows, axis=0), y.take(held_out_rows, axis=0))


def _as_examples(values: ArrayLike, name: str) -> Array:
    return _as_rows(as_finite(values, name, copy=None), name)


def _as_rows(values: Any, name: str) -> Any:
    """A DataFrame or Series unchanged, or else an array with at least one axis."""
    if hasattr(values, "iloc"):
        return values
    check_unmasked(values, name)
    if (array := np.asarray(values)).ndim == 0:
        raise ValueError(f"{name} must have one row per example; got a {type(values).__name__}")
    return array
