"""Two-dimensional test surfaces with known minima."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..batching import batchable
from ..validation import Array
from .problem import Function, Problem


def quadratic(condition: float = 10.0, angle: float = 0.0) -> Problem:
    """Return ``(x**2 + condition * y**2) / 2`` from (1, 1), with curvatures 1 and `condition`.

    `angle`, in degrees, rotates the loss and its initial point together, anticlockwise. Raises
    ValueError unless `condition` is finite and at least 1.

    >>> problem = quadratic(condition=100)
    >>> problem.grad(problem.start)
    array([  1., 100.])
    """
    if not 1 <= condition < math.inf:
        raise ValueError(f"a condition number is finite and at least 1, not {condition}")
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))

    def loss(w: Array) -> Array:
        x, y = w[0], w[1]
        along, across = cos * x + sin * y, cos * y - sin * x
        return (along**2 + condition * across**2) / 2

    def grad(w: Array) -> Array:
        x, y = w[0], w[1]
        along, across = cos * x + sin * y, condition * (cos * y - sin * x)
        return np.array([cos * along - sin * across, sin * along + cos * across])

    start = [cos - sin, sin + cos]
    return _make_surface(loss, grad, start, minima=[[0, 0]], bounds=[(-1.6, 1.6), (-1.6, 1.6)])


def rosenbrock() -> Problem:
    """Rosenbrock's function ``(1 - x)**2 + 100 * (y - x**2)**2`` from (-1.2, 1).

    >>> rosenbrock().minimum
    array([1., 1.])
    """

    def loss(w: Array) -> Array:
        x, y = w[0], w[1]
        return (1 - x) ** 2 + 100 * (y - x**2) ** 2

    def grad(w: Array) -> Array:
        x, y = w[0], w[1]
        dy = 200 * (y - x**2)
        return np.array([2 * (x - 1 - x * dy), dy])

    return _make_surface(loss, grad, [-1.2, 1], minima=[[1, 1]], bounds=[(-2, 2), (-1, 3)])


def himmelblau() -> Problem:
    """``(x**2 + y - 11)**2 + (x + y**2 - 7)**2`` from (0, 0). It has four minima, all of loss 0.

    >>> himmelblau().loss([3, 2])
    0
    """

    def loss(w: Array) -> Array:
        x, y = w[0], w[1]
        return (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2

    def grad(w: Array) -> Array:
        x, y = w[0], w[1]
        a, b = x**2 + y - 11, x + y**2 - 7
        return np.array([4 * x * a + 2 * b, 2 * a + 4 * y * b])

    minima = [
        [3.0, 2.0],
        [-2.805118086952745, 3.131312518250573],
        [-3.779310253377747, -3.283185991286170],
        [3.584428340330492, -1.848126526964404],
    ]
    return _make_surface(loss, grad, [0, 0], minima=minima, bounds=[(-5, 5), (-5, 5)])


def saddle() -> Problem:
    """``x**2 / 2 + (y**2 - 1)**2 / 4`` from (1, 0): a saddle at the origin, minima at (0, ±1).

    >>> saddle().grad([0.0, 0.0]).any()
    np.False_
    """

    def loss(w: Array) -> Array:
        x, y = w[0], w[1]
        return x**2 / 2 + (y**2 - 1) ** 2 / 4

    def grad(w: Array) -> Array:
        x, y = w[0], w[1]
        return np.array([x, y * (y**2 - 1)])

    return _make_surface(
        loss, grad, [1, 0], minima=[[0, 1], [0, -1]], bounds=[(-1.5, 1.5), (-1.5, 1.5)]
    )


def ripples() -> Problem:
    """A quadratic with many local minima, ``u**2 / 4 + 1 - cos(3 u)`` summed over u = x and y.

    >>> print(ripples().loss([0.0, 0.0]))
    0.0
    """

    def loss(w: Array) -> Array:
        w = np.asarray(w)
        return np.sum(w**2 / 4 + 1 - np.cos(3 * w), axis=0)

    def grad(w: Array) -> Array:
        w = np.asarray(w)
        return w / 2 + 3 * np.sin(3 * w)

    return _make_surface(loss, grad, [-3.5, 2.6], minima=[[0, 0]], bounds=[(-5, 5), (-5, 5)])


def _make_surface(
    loss: Function, grad: Function, start: ArrayLike, minima: ArrayLike,
    bounds: list[tuple[float, float]],
) -> Problem:  # fmt: skip
    problem = Problem(batchable(loss), batchable(grad), start, minima=minima, bounds=bounds)
    problem._pure_functions = loss, grad
    return problem
