"""Exponentially weighted moving averages."""

import numpy as np
from numpy.typing import ArrayLike

from .validation import Array, as_finite, check_beta


def ewma(x: ArrayLike, beta: float, bias_correction: bool = False) -> Array:
    r"""Return the moving average of `x` at every index of its first axis, starting from zero.

    .. math:: v_t = \beta v_{t-1} + (1 - \beta) x_t, \qquad \hat v_t = v_t / (1 - \beta^t)

    `beta` is the decay rate, and `bias_correction` selects the second formula. Raises ValueError
    unless 0 <= `beta` < 1 and `x` is finite and not empty.

    >>> ewma([10, 10, 10], beta=0.9)
    array([1.  , 1.9 , 2.71])
    >>> ewma([10, 10, 10], beta=0.9, bias_correction=True)
    array([10., 10., 10.])
    """
    check_beta("beta", beta)
    beta = float(beta)
    x = np.atleast_1d(as_finite(x, "x", copy=None))
    terms = (1 - beta) * x.astype(float)
    v, averages = 0.0, []
    for term in terms.tolist() if x.ndim == 1 else terms:  # Python floats are the faster scalars.
        v = beta * v + term
        averages.append(v)
    series = np.array(averages)
    if bias_correction:
        t = np.arange(1, len(x) + 1)
        series = (series.T / (1 - beta**t)).T
    return series.astype(x.dtype, copy=False)
