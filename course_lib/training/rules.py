"""Reading a rule's signature, and validating its arguments and results."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from ..validation import Array, Value, as_floats, as_gradient, check_beta, check_nonnegative

#: The values that a rule takes and returns after the weights.
State = Sequence[Any]
P = inspect.Parameter
NONNEGATIVE_NAMES, DECAY_RATE_NAMES = ("lr", "eps", "weight_decay"), ("beta", "beta1", "beta2")


def format_suggestion(name: str, known: Iterable[str]) -> str:
    """The sentence " Did you mean ...?", or nothing if no known name is close."""
    from difflib import get_close_matches  # Only errors need it.

    close = get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def check_hyper(name: str, value: Value, context: str = "") -> None:
    """Raise ValueError if `name` is a standard hyperparameter and `value` is out of range."""
    if name in NONNEGATIVE_NAMES:
        check_nonnegative(name + context, value)
    elif name in DECAY_RATE_NAMES:
        check_beta(name + context, value)


def _get_function_name(function: object) -> str:
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


class Rule:
    """A function ``rule(w, g, *state, **hyper)``, with what its signature says about it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"the rule must be a function such as cl.adam, not {function!r}")
        self.function = function
        self.name = getattr(function, "__name__", "the rule")
        #: Tells rules apart in a saved state. `clipped` and `layerwise` include their arguments.
        self.identity: str = getattr(function, "identity", None) or _get_function_name(function)
        self.signature = inspect.signature(function, follow_wrapped=False)
        if [p.kind for p in self.signature.parameters.values()][:1] == [P.VAR_POSITIONAL]:
            self.signature = inspect.signature(function)  # a pass-through decorator
        parameters = self.signature.parameters.values()
        kinds = {p.kind for p in parameters}
        positional = [p for p in parameters if p.kind <= P.POSITIONAL_OR_KEYWORD]
        self.has_varargs = P.VAR_POSITIONAL in kinds
        self.has_kwargs = P.VAR_KEYWORD in kinds
        if len(positional) < 2 and not self.has_varargs:
            raise TypeError(f"{self.name} must start with the two parameters w and g")
        self.looks_ahead = [p.name for p in positional[1:2]] == ["grad_fn"]
        self.state = {p.name: p.default for p in positional[2:]}
        self.hyper = {p.name: p.default for p in parameters if p.kind is P.KEYWORD_ONLY}

    def check_names(self, given: Iterable[str]) -> None:
        """Raise TypeError for an unknown or missing hyperparameter, or state with no default."""
        for name in given:
            if name in self.state:
                raise TypeError(
                    f"{name!r} comes before the * in {self.name}, so it is state. Hyperparameters "
                    "go after a *, as in: def rule(w, g, v=0.0, *, lr, beta=0.9)"
                )
            if name not in self.hyper and not self.has_kwargs:
                raise TypeError(
                    f"{self.name} has no hyperparameter {name!r}; it takes "
                    f"{', '.join(self.hyper) or 'none'}.{format_suggestion(name, self.hyper)}"
                )
        for name, default in self.hyper.items():
            if name not in given and default is P.empty:
                raise TypeError(f"{self.name} needs a value for {name}")
            if name not in given and default is not None:
                check_hyper(name, default)
        for name, default in self.state.items():
            if default is P.empty:
                raise TypeError(f"{self.name} must give its state a start, as in {name}=0.0")

    def make_state(self) -> State:
        """The state before the first step. A default may be an array that the rule overwrites."""
        return deepcopy(tuple(self.state.values()))

    def label_state(self, state: State) -> dict[str, Any]:
        """`state` by name. Values that a rule takes as ``*state`` are named by their index."""
        return dict(zip(self._list_state_names(len(state)), state))

    def unlabel_state(self, labelled: dict[str, Any]) -> State:
        """The reverse of `label_state`. Raises ValueError unless the names are this rule's."""
        names = self._list_state_names(len(labelled))
        if set(names) != labelled.keys():
            raise ValueError(f"{self.name} has the state {names}, not {list(labelled)}")
        return [labelled[name] for name in names]

    def _list_state_names(self, value_count: int) -> list[str]:
        unnamed = range(len(self.state), value_count) if self.has_varargs else ()
        return [*self.state, *map(str, unnamed)]

    def apply(self, w: Array, g: Any, state: State, hyper: dict[str, Any]) -> tuple[Array, State]:
        """One update. The rule gets copies of `w` and `g`, so it may work in place."""
        g = partial(_evaluate_gradient, g, w) if self.looks_ahead else as_gradient(w, g)
        return self.unpack(self.function(w.copy("K"), g, *state, **hyper), w)

    def unpack(self, returned: Any, like: Array) -> tuple[Array, State]:
        """Split what the rule returned into new weights, shaped and typed `like`, and state."""
        if returned is None:
            raise ValueError(f"{self.name} returned None. Is a return statement missing?")
        w = returned
        state: State = ()
        # A sequence is (w, *state), unless it is w itself, written as a list of coordinates.
        if isinstance(returned, (tuple, list)) and (
            self.state or np.asarray(returned[0]).shape == like.shape
        ):
            w, state = returned[0], returned[1:]
        if len(state) != len(self.state) and (len(state) < len(self.state) or not self.has_varargs):
            raise ValueError(
                f"{self.name} must return ({', '.join(['w', *self.state])}), "
                f"but it returned {len(state)} state value(s) after w"
            )
        if type(w) is not np.ndarray or w.dtype is not like.dtype:
            w = as_floats(w, f"the w that {self.name} returned", None, like.dtype)
        if w.shape != like.shape:
            raise ValueError(f"{self.name} turned w of shape {like.shape} into shape {w.shape}")
        return w, state


def _evaluate_gradient(grad_fn: Callable[[Array], Any], like: Array, point: Array) -> Array:
    return as_gradient(like, grad_fn(point))
