"""An optimization problem: a loss, its gradient and an initial point."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..batching import batchable, is_batchable
from ..gradients import estimate_gradient
from ..validation import Array, as_finite, check_nonnegative

Function = Callable[[Array], Any]
SampleGradient = Callable[[Array, int, "np.random.Generator"], Any]
#: The seed of the minibatches and the noise. A `Model` also takes an array with one per run.
Seed = int | Array
#: One step's function from `w` to the loss and the gradient. The gradient is a function of no
#: arguments, so that it can reuse the forward pass and costs nothing unless it is called.
Objective = Callable[[Array], tuple[Any, Callable[[], Any]]]


@dataclass(frozen=True)
class _PairedGradient:
    """A gradient function, with the loss that it is the gradient of."""

    function: Any
    loss: Function
    #: Assigned on its own and not read since, so its loss may be assigned next.
    may_precede_loss: bool


class Problem:
    """A loss to minimise, written for one point `w`.

    Parameters
    ----------
    loss
        ``loss(w)`` returns one number.
    grad
        ``grad(w)`` has the shape of `w`. Without it the gradient is numerical.
    start
        The default initial point.
    sample_grad
        ``sample_grad(w, t, rng)`` is the noisy gradient that step t gets instead.
    project
        ``project(w)`` is applied after each step, to enforce a constraint.
    minima, bounds
        The known minima (rows), and the (low, high) per axis that figures show.

    Notes
    -----
    If you replace `loss`, replace `grad` too, or set it to None for a numerical gradient. Until
    then, calling it raises ValueError. So does `sample_grad`.

    Examples
    --------
    >>> problem = Problem(lambda w: (w[0] - 3) ** 2, start=[0])
    >>> problem.grad(problem.start).round(6)
    array([-6.])
    """

    #: The loss and gradient, if the library defines them and its tests verify their marks.
    _pure_functions: tuple[Function, Function] | None = None

    def __init__(
        self,
        loss: Function,
        grad: Function | None = None,
        start: ArrayLike | None = None,
        *,
        sample_grad: SampleGradient | None = None,
        project: Function | None = None,
        minima: ArrayLike | None = None,
        bounds: Sequence[tuple[float, float]] | None = None,
    ) -> None:
        if not callable(loss) or not (grad is None or callable(grad)):
            raise TypeError("loss and grad must be functions of w. Give the start as start=...")
        self.loss = loss
        self.start: Any = None if start is None else as_finite(start, "start")
        self._gradients = {
            "grad": _PairedGradient(grad, loss, False),
            "sample_grad": _PairedGradient(sample_grad, loss, False),
        }
        self.project = project
        self.minima = None if minima is None else as_finite(minima, "minima")
        self.bounds = bounds

    @property
    def grad(self) -> Function:
        """The gradient of `loss`. It is numerical, if none was given."""
        return self._get_gradient("grad") or _make_numerical_gradient(self.loss, self.start)

    @grad.setter
    def grad(self, function: Function | None) -> None:
        self._set_gradient("grad", function)

    @property
    def sample_grad(self) -> SampleGradient | None:
        """The noisy gradient that each step gets instead of `grad`, or None."""
        return self._get_gradient("sample_grad")

    @sample_grad.setter
    def sample_grad(self, function: SampleGradient | None) -> None:
        self._set_gradient("sample_grad", function)

    def _set_gradient(self, name: str, function: Any) -> None:
        paired = _PairedGradient(function, self.loss, self._gradients[name].loss == self.loss)
        self._gradients = self._gradients | {name: paired}  # A copy of the problem shares the dict.

    def _get_gradient(self, name: str) -> Any:
        paired = self._gradients[name]
        if paired.may_precede_loss:
            paired = _PairedGradient(paired.function, self.loss, False)
            self._gradients = self._gradients | {name: paired}
        if paired.function is None or paired.loss == self.loss:
            return paired.function

        def call_outdated_gradient(*args: Any, **kwargs: Any) -> Any:
            # Once it has been replaced, the new gradient may call it for the old term.
            if self._gradients[name] is paired:
                raise ValueError(
                    f"the problem's loss was replaced, but {name} is still the gradient of the old "
                    f"loss. Assign problem.{name} after problem.loss: a function, or None to "
                    "differentiate the new loss numerically."
                )
            return paired.function(*args, **kwargs)

        return call_outdated_gradient

    @property
    def minimum(self) -> Array | None:
        """The first of the known `minima`, which is a global one."""
        return None if self.minima is None else self.minima[0]

    @property
    def batchable(self) -> bool:
        """Whether every function of the problem is marked `batchable`."""
        functions = [self.loss, self.grad, self.sample_grad, self.project]
        return all(is_batchable(f) for f in functions if f is not None)

    @property
    def is_pure(self) -> bool:
        """Whether the objective is known to be stateless and to treat each run separately."""
        is_unchanged = (self.loss, self.grad) == self._pure_functions
        return is_unchanged and self.sample_grad is None and self.project is None

    def estimate_workspace(self, batch_size: int | None) -> int:
        """Roughly how many numbers, besides the weights, one step of one run holds."""
        return 0

    def iterate_objectives(self, batch_size: int | None, seed: Seed) -> Iterator[Objective]:
        """The objective of step 0, of step 1, and so on without end."""
        if batch_size is not None:
            raise ValueError("batch_size needs a problem with data, and this one has none")
        # Each function gets a copy, because changing its argument must not move the run.
        loss, grad, sample_grad = self.loss, self.grad, self.sample_grad
        if sample_grad is None:
            return repeat(lambda w: (loss(w.copy("K")), lambda: grad(w.copy("K"))))
        rng = np.random.default_rng(seed)

        def make_objective(t: int) -> Objective:
            state, is_first_call = rng.bit_generator.state, True

            def compute_gradient(w: Array) -> Array:
                nonlocal is_first_call
                if not is_first_call:  # Every call within one step gets the same noise.
                    rng.bit_generator.state = state
                is_first_call = False
                return sample_grad(w.copy("K"), t, rng)

            return lambda w: (loss(w.copy("K")), lambda: compute_gradient(w))

        return map(make_objective, count())


def _make_numerical_gradient(loss: Function, start: Array | None) -> Function:
    """The numerical gradient. It is as batchable as `loss`, if `start` tells a run's shape."""
    if start is None or not is_batchable(loss):
        return partial(estimate_gradient, loss)
    return batchable(partial(_estimate_gradients, loss, np.ndim(start)))


def _estimate_gradients(
    loss: Function, ndim: int, w: Array, h: float | None = None, method: str = "central"
) -> Array:
    return estimate_gradient(loss, w, h, method, runs=np.shape(w)[ndim:])


def noisy(problem: Problem, sigma: float) -> Problem:
    """Return `problem` with independent Gaussian noise on each coordinate of the gradient.

    `sigma` is the standard deviation. Raises ValueError if it is negative, or if `problem` has no
    `start`.

    >>> flat = noisy(Problem(lambda w: 0.0, start=np.zeros(10_000)), sigma=2.0)
    >>> print(flat.sample_grad(flat.start, 0, np.random.default_rng(0)).std().round(1))
    2.0
    """
    check_nonnegative("sigma", sigma)
    if problem.start is None:
        raise ValueError("noisy needs a problem with a start, to know the shape of the noise")
    problem = copy.copy(problem)  # Later changes to the argument must not reach the gradient.
    grad, inner_sample_grad, shape = problem.grad, problem.sample_grad, np.shape(problem.start)

    def sample_grad(w: Array, t: int, rng: "np.random.Generator") -> Array:
        noise = sigma * rng.standard_normal(shape)
        g = inner_sample_grad(w, t, rng) if inner_sample_grad else grad(w)
        # Runs that share a seed share their noise, as they would if run one by one.
        return (np.asarray(g).T + noise.T).T

    result = copy.copy(problem)
    function = batchable(sample_grad) if problem.batchable else sample_grad
    paired = _PairedGradient(function, problem.loss, may_precede_loss=False)
    result._gradients = problem._gradients | {"sample_grad": paired}
    return result
