"""One step at a time: a rule together with its state and its schedules."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from ..validation import as_count, as_floats
from .hyperparameters import Hyperparameters
from .rules import Rule, State, format_suggestion

_STATE_DICT_KEYS = {"t", "hyper", "assigned", "shapes", "state"}


class Optimizer:
    """Keeps a rule's state between the steps of your own loop.

    `hyper` holds the hyperparameters of `rule`; an unknown or missing one raises TypeError.
    Any hyperparameter may be a schedule, a function of the step t = 0, 1, ... Each is also an
    attribute: ``optimizer.lr = 0.01`` takes effect at the next step.

    >>> import course_lib as cl
    >>> optimizer, w = Optimizer(cl.momentum, lr=0.1, beta=0.9), 1.0
    >>> for _ in range(3):
    ...     w = optimizer.step(w, g=w)
    >>> print(w.round(3), optimizer.state["v"].round(3), optimizer.t)
    0.486 2.34 3
    """

    __slots__ = ("_assigned", "_hyper", "_is_loaded", "_rule", "_shapes", "_states", "t")

    def __init__(self, rule: Callable[..., Any], /, **hyper: Any) -> None:
        self._rule = Rule(rule)
        self._rule.check_names(hyper)
        self._hyper = Hyperparameters(hyper)
        self._assigned: frozenset[str] = frozenset()
        self._is_loaded = False
        self.t = 0
        # Per array (the key None stands for a lone array): its shape, and the rule's state.
        self._shapes: dict[Any, tuple[int, ...]] = {}
        self._states: dict[Any, State] = {}

    @property
    def rule(self) -> Rule:
        """The update rule, with what its signature says about it."""
        return self._rule

    @property
    def state(self) -> dict[Any, Any]:
        """A copy of the state by name, or one such dict per key if `step` was given dicts."""
        named = {key: dict(zip(self.rule.state, state)) for key, state in self._states.items()}
        return deepcopy(named.get(None, named) if named else self.rule.state)

    def step(self, w: Any, g: Any) -> Any:
        """Return the new weights, and leave the arguments as they were.

        `w` and `g` are arrays, or dicts of arrays with the same keys. For a rule that looks
        ahead, `g` is the gradient function. Raises ValueError if their keys or shapes differ from
        each other or from an earlier step's, and then the state is unchanged.
        """
        rule, is_dict = self._rule, isinstance(w, dict)
        if callable(g) != rule.looks_ahead or (callable(g) and is_dict):
            expected = "one array and its gradient function" if rule.looks_ahead else "gradients"
            raise TypeError(f"{rule.name} needs {expected}, but g is a {type(g).__name__}")
        if is_dict != isinstance(g, dict) or (is_dict and w.keys() != g.keys()):
            found = [list(x) if isinstance(x, dict) else "no keys" for x in (w, g)]
            raise ValueError(f"w and g must have the same keys, not {found[0]} and {found[1]}")
        weights, gradients = (w, g) if is_dict else ({None: w}, {None: g})
        weights = {key: as_floats(x, "w", copy=None) for key, x in weights.items()}
        shapes = {key: x.shape for key, x in weights.items()}
        self._check_shapes(shapes)

        hyper, states = self._hyper.evaluate(self.t), {}
        for key, array in weights.items():
            state = self._states[key] if key in self._states else rule.make_state()
            new, states[key] = rule.apply(array, gradients[key], state, hyper)
            # The caller may overwrite the result, which must not change the state.
            weights[key] = new.copy() if any(x is new for x in states[key]) else new
        # Commit only now, so that a step that raises does not count.
        self._states.update(states)
        self._shapes.update(shapes)
        self.t += 1
        return weights if is_dict else weights[None]

    def state_dict(self) -> dict[str, Any]:
        """A copy of what `load_state_dict` needs, as dicts and lists of arrays and numbers.

        It holds the step count `t`, the rule's state and the constant hyperparameters. It holds
        neither the weights nor any function: a schedule resumes from `t`.

        >>> import course_lib as cl
        >>> first, second = (Optimizer(cl.adam, lr=cl.cosine_decay(0.1, 9)) for _ in range(2))
        >>> w = first.step(1.0, g=2.0)
        >>> second.load_state_dict(first.state_dict())
        >>> print(first.step(w, g=3.0) == second.step(w, g=3.0))
        True
        """
        states = {key: self.rule.label_state(state) for key, state in self._states.items()}
        shapes = {key: list(shape) for key, shape in self._shapes.items()}
        constants = {k: x for k, x in self._get_hyper().items() if not callable(x)}
        saved = {
            "t": self.t,
            "hyper": {name: x for name, x in constants.items() if name not in self._assigned},
            "assigned": {name: x for name, x in constants.items() if name in self._assigned},
            "shapes": shapes.get(None, shapes),
            "state": {self.rule.identity: states.get(None, states)},
        }
        return deepcopy(saved)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Resume from the `state_dict` of an Optimizer that was constructed like this one.

        A constant that was assigned as an attribute is restored. If the rule, another constant
        or the weights' shapes differ, this raises ValueError and changes nothing. To resume with
        another learning rate, assign it after loading.
        """
        if not isinstance(state, dict) or state.keys() != _STATE_DICT_KEYS:
            raise ValueError(
                f"state must come from state_dict(), with the keys {sorted(_STATE_DICT_KEYS)}"
            )
        state = deepcopy(state)
        t = as_count(state["t"], "state['t']", minimum=0)
        if list(state["state"]) != [self.rule.identity]:
            raise ValueError(
                f"state is for the rule {', '.join(state['state'])}, "
                f"but this Optimizer has {self.rule.identity}"
            )
        self._check_saved_hyper(state["hyper"], state["assigned"])
        hyper = Hyperparameters(self._hyper.given | state["assigned"])
        shapes, labelled = state["shapes"], state["state"][self.rule.identity]
        if not isinstance(shapes, dict):
            shapes, labelled = {None: shapes}, {None: labelled}
        if shapes.keys() != labelled.keys():
            raise ValueError(f"state has shapes for {list(shapes)}, but state for {list(labelled)}")
        shapes = {key: tuple(shape) for key, shape in shapes.items()}
        if shapes and self._shapes and shapes != self._shapes:
            raise ValueError(
                f"state is for weights of shape {shapes.get(None, shapes)}, but this Optimizer "
                f"has stepped {self._shapes.get(None, self._shapes)}"
            )
        states = {key: self.rule.unlabel_state(values) for key, values in labelled.items()}
        self.t, self._shapes, self._states = t, shapes, states
        self._hyper, self._assigned = hyper, frozenset(state["assigned"])
        self._is_loaded = True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # pickle and copy ask before the slots are filled
            raise AttributeError(name)
        self._check_hyper_name(name)
        return self._get_hyper()[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Optimizer.__slots__:
            object.__setattr__(self, name, value)
        elif hasattr(self, "_hyper") and name in self._get_hyper():
            self._hyper = Hyperparameters(self._hyper.given | {name: value})
            self._assigned |= {name}
        else:
            if not hasattr(self, "__dict__"):  # A subclass may have attributes of its own.
                self._check_hyper_name(name)
            object.__setattr__(self, name, value)

    def _get_hyper(self) -> dict[str, Any]:
        return self.rule.hyper | self._hyper.given

    def _check_hyper_name(self, name: str) -> None:
        if name not in (hyper := self._get_hyper()):
            raise AttributeError(
                f"{name!r} is not a hyperparameter of this Optimizer, which has "
                f"{', '.join(hyper) or 'none'}.{format_suggestion(name, hyper)}"
            )

    def _check_saved_hyper(self, constants: dict[str, Any], assigned: dict[str, Any]) -> None:
        self.rule.check_names([*self._hyper.given, *constants, *assigned])
        current = {name: x for name, x in self._get_hyper().items() if not callable(x)}
        for name in sorted((current.keys() | constants.keys()) - assigned.keys()):
            saved, own = (x.get(name, "a schedule or unset") for x in (constants, current))
            if (name in constants) != (name in current) or not np.array_equal(saved, own):
                raise ValueError(
                    f"in state, {name} is {saved}, but in this Optimizer it is {own}. Construct "
                    f"it as the saved one was. To change {name}, assign it after loading."
                )

    def _check_shapes(self, shapes: dict[Any, tuple[int, ...]]) -> None:
        # A new key gets a new state, but after loading it means that the state is another model's.
        has_new_key = self._is_loaded and not shapes.keys() <= self._shapes.keys()
        if self._shapes and (has_new_key or (None in self._shapes) != (None in shapes)):
            raise ValueError("this Optimizer has stepped other weights. Make one for each model.")
        for key, shape in shapes.items():
            if self._shapes.get(key, shape) != shape:
                raise ValueError(
                    f"this Optimizer has stepped an array of shape {self._shapes[key]}, not "
                    f"{shape}. Make one for each array, or pass a dict of arrays."
                )
