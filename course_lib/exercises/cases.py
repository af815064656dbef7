"""Test cases: how an exercise calls a function, and what it observes."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .messages import Prose

Function = Callable[..., Any]


@dataclass(frozen=True)
class Unjudged:
    """The name of an observation that only helps to locate an unknown mistake."""

    name: Prose

    def __str__(self) -> str:
        return str(self.name)


ObservationName = Prose | Unjudged
Observations = dict[ObservationName, Any]


@dataclass(frozen=True, eq=False)
class Case:
    """One test of an answer.

    Attributes
    ----------
    given
        The input in words, completing "With ...". Early cases are small enough to do by hand.
    observe
        Calls the answer, and returns its observations by name, in order, as in ``{"the gradient":
        ...}``. Each must be the same for all correct answers. The name of a bool is a question.
        An inline name that begins with _ is `Unjudged`.
    rtol, atol
        How closely numbers must agree.
    weight
        Its weight relative to the exercise's other cases.
    """

    given: Prose
    observe: Callable[[Function], Mapping[Any, Any]]
    rtol: float = 1e-7
    atol: float = 1e-11
    weight: float = 1.0

    def run(self, function: Function) -> Observations:
        """Return the observations of `function`."""
        return {
            Unjudged(name[1:]) if isinstance(name, str) and name.startswith("_") else name: value
            for name, value in self.observe(function).items()
        }


def select_judged(observations: Observations) -> dict[Prose, Any]:
    """Return the `observations` that decide whether an answer is correct."""
    return {name: value for name, value in observations.items() if not isinstance(name, Unjudged)}


def call(given: Prose, names: Prose | Sequence[Prose], /, *args: Any, **kwargs: Any) -> Case:
    """Return a case that calls the answer once, on copies of `args` and `kwargs`.

    Parameters
    ----------
    given
        The input in words.
    names
        The name of the result, or a name for each element of a returned tuple.
    """

    def observe(function: Function) -> Observations:
        result = function(*copy.deepcopy(args), **copy.deepcopy(kwargs))
        if isinstance(names, Prose):
            return {names: result}
        return dict(zip(names, result, strict=True))

    return Case(given, observe)
