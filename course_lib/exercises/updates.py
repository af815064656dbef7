"""Exercises whose answer is an update rule. Their cases follow from the rule's signature."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, wraps
from itertools import combinations
from typing import Any

import numpy as np

from ..training.rules import Rule
from ..validation import Array
from .cases import Case, Function, Observations, Unjudged
from .comparison import Difference, find_difference
from .execution import ReturnValueError
from .functions import Implement, Variant
from .messages import Message, Prose, make_message
from .rendering import format_value
from .results import Report

#: Hyperparameter values that share no coincidence, such as lr = 1 - beta.
_UNUSUAL_VALUES = {
    "lr": 0.07, "beta": 0.62, "beta1": 0.62, "beta2": 0.83, "eps": 0.013, "weight_decay": 0.37,
}  # fmt: skip


def steps(rule: Rule, given: Prose, start: Any, gradients: Any, **hyper: Any) -> Case:
    """Return a case that takes one step per gradient, and judges the weights after each.

    The state is not judged, since a correct rule may keep it in another form.

    Parameters
    ----------
    rule
        The solution's signature.
    given
        The input in words.
    start
        The initial weights.
    gradients
        Arrays or, for a rule that takes ``grad_fn``, functions.
    **hyper
        The hyperparameters. One given as a list varies by step.
    """

    def observe(answer: Function) -> Observations:
        w, state = np.array(start, dtype=float), _get_initial_state(answer, rule)
        observations: Observations = {}
        for t, g in enumerate(gradients):
            values = {name: x[t] if isinstance(x, list) else x for name, x in hyper.items()}
            result = answer(w, g if callable(g) else np.array(g, dtype=float), *state, **values)
            new_w, *state = _unpack_step(result, rule)
            for variable, value in [*zip(rule.state, state), ("w", new_w)]:
                observations[_name_observation(variable, t + 1)] = _copy_value(value, w)
            if np.shape(new_w) != w.shape and w.size > 1:
                break
            w = np.asarray(new_w, dtype=float).reshape(w.shape)
        return observations

    return Case(given, observe)


@cache
def _name_observation(variable: str, step: int) -> Message | Unjudged:
    name = make_message("after_step", variable=variable, step=step)
    return name if variable == "w" else Unjudged(name)


def _unpack_step(result: Any, rule: Rule) -> Sequence[Any]:
    if not rule.state and isinstance(result, tuple):
        actual = make_message("tuple_length", count=len(result), values=format_value(result))
        raise ReturnValueError(actual)
    values = list(result) if rule.state else [result]
    if values[0] is None:
        raise ReturnValueError(Message("none_for_weights"), "returns_none")
    return values


def _copy_value(value: Any, w: Array) -> Any:
    """Copy `value`, as a scalar if there is only one weight."""
    value = np.array(value)
    return value.item() if value.size == w.size == 1 else value


def _get_initial_state(answer: Function, rule: Rule) -> list[Any]:
    """Return no state, so that the answer's own defaults apply, unless it has none."""
    parameters = list(inspect.signature(answer).parameters.values())[2:3]
    is_required = any(
        p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters
    )
    return list(rule.state.values()) if is_required else []


def _build_standard_cases(rule: Rule, usual: dict[str, Any], unusual: dict[str, Any]) -> list[Case]:
    """Start with cases to do by hand, then add tiny, zero, vector and matrix gradients."""

    def build_case(text: Message | None, start: Any, gradients: Any, hyper: dict[str, Any]) -> Case:
        values = [x[0] if len(x) == 1 else x for x in gradients] if text is None else []
        given = make_message(
            "rule_case",
            w=format_value(start[0] if len(start) == 1 else start),
            hyperparameters=", ".join(f"{name} = {format_value(x)}" for name, x in hyper.items()),
            gradients=text or make_message("gradients", values=format_value(values)[1:-1]),
        )
        return steps(rule, given, start, gradients, **hyper)

    decaying = usual | {"lr": [usual["lr"], usual["lr"] / 10, usual["lr"] / 10]}
    if rule.looks_ahead:
        double, triple = (make_message("gradient_function", formula=x) for x in ("2w", "3w"))
        cubic = [lambda w: w**3 + w[::-1] / 2 - 0.3] * 8
        return [
            build_case(double, [1], [lambda w: 2 * w] * 3, usual),
            build_case(triple, [1], [lambda w: 3 * w] * 3, unusual),
            build_case(double, [1], [lambda w: 2 * w] * 3, decaying),
            build_case(Message("cubic_gradient"), [1, -0.5, 0], cubic, unusual),
            build_case(Message("cubic_gradient"), [[1, -0.5, 0], [0.2, 0.7, -1]], cubic[:3], usual),
        ]
    uneven = np.sin(np.arange(72.0) ** 2).reshape(12, 2, 3) * [30, 1, 1e-3]
    return [
        build_case(None, [1], [[2], [-1], [3]], usual),
        build_case(None, [1], [[0], [2], [0]], usual),
        build_case(make_message("tiny_gradients", values="1e-6, 1e-6"), [1], [[1e-6]] * 2, usual),
        build_case(None, [1], [[2], [-1], [3]], unusual),
        build_case(None, [1], [[2], [2], [2]], decaying),
        build_case(None, [1, -2, 0], [[2, 1e-6, 0], [-1, 3e-6, 0], [0.5, -2e-6, 4]], usual),
        build_case(Message("uneven_gradients"), [[1, -2, 0], [3, 0.5, -1]], uneven, unusual),
    ]


@dataclass(kw_only=True, eq=False)
class ImplementRule(Implement):
    """Write or repair ``rule(w, g, *state, **hyper)``. Any `cases` follow the standard ones.

    Attributes
    ----------
    usual
        Round values for the cases done by hand, besides lr = 0.1 and the rule's defaults.
    unusual
        Other values, for hyperparameters that the course's own rules do not have.
    """

    cases: Sequence[Case] = ()
    usual: Mapping[str, Any] = field(default_factory=dict)
    unusual: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        rule = Rule(self.solution)
        self.usual = rule.hyper | {"lr": 0.1, **self.usual}
        self.unusual = {name: {**_UNUSUAL_VALUES, **self.unusual}[name] for name in rule.hyper}
        self.count = len(rule.state) + 1 if rule.state else 0
        self.returns = f"`{', '.join(['w', *rule.state])}`"
        self.cases = [*_build_standard_cases(rule, self.usual, self.unusual), *self.cases]

    def _list_variants(self) -> Iterator[Variant]:
        yield from super()._list_variants()
        for pair in combinations(() if self.planted else self.mistakes, 2):
            with suppress(ValueError):  # Two mistakes that edit the same text cannot be combined.
                yield Variant(pair, self.build_variant(*pair))

    def _report_unknown(self, answer: Function, difference: Difference) -> Report:
        report = super()._report_unknown(answer, difference)
        for name, value in self.usual.items():
            if report.mistake is None and self._ignores_parameter(answer, name, 0.7 * value + 0.01):
                messages = make_message("ignores_parameter", parameter=name), difference.describe()
                return self.make_report("failed", *messages, mistake=f"ignores_{name}")
        return report

    def _ignores_parameter(self, answer: Function, name: str, value: Any) -> bool:
        @wraps(answer, updated=())
        def call_with_value(*args: Any, **hyper: Any) -> Any:
            return answer(*args, **hyper | {name: value})

        observations = [case.run(answer) for case in self.cases]
        return self._reproduces(lambda case: case.run(call_with_value), observations)

    def _list_remarks(self, answer: Function, actual: list[Observations]) -> list[Message]:
        remarks = super()._list_remarks(answer, actual)
        match find_difference(self.cases, actual, self.expected, include_unjudged=True):
            case Difference(name=Unjudged(Message("after_step", parameters))):
                remarks.append(make_message("other_state", variable=dict(parameters)["variable"]))
        try:
            Rule(answer).check_names(self.usual)
        except (TypeError, ValueError) as error:
            remarks.append(make_message("unusable_signature", error=str(error)))
        return remarks
