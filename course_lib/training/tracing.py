"""Showing that a rule is elementwise, by calling it on placeholders instead of arrays.

A placeholder supports arithmetic and elementwise ufuncs, and nothing else. A rule that gets
through every step with only those cannot combine runs or branch on their values.
"""

from collections.abc import Callable, Collection
from typing import NoReturn

import numpy as np

from .hyperparameters import Hyperparameters
from .loop import Job


class _UnsupportedOperation(BaseException):
    """Not an Exception, so that an ``except Exception`` in the rule cannot hide it."""


class _Tracer:
    """A placeholder for an array. `digest` is a hash of the expression that computes it."""

    def __init__(self, operation: object, *operands: object) -> None:
        self.digest = hash((operation, *map(_get_digest, operands)))

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *operands: object, **options: object
    ) -> "_Tracer":
        if method != "__call__" or options or ufunc.signature is not None:
            raise _UnsupportedOperation
        return _Tracer(ufunc, *operands)

    @property  # type: ignore[misc]
    def __class__(self) -> NoReturn:  # type: ignore[override]
        raise _UnsupportedOperation  # `isinstance` reads this, and would answer wrongly.


def _get_digest(operand: object) -> object:
    if type(operand) is _Tracer:
        return operand.digest
    if not isinstance(operand, (float, int, np.number)):
        raise _UnsupportedOperation
    return operand if operand == operand else None  # Two NaNs need not have the same hash.


def _make_operator(name: str) -> Callable[..., _Tracer]:
    return lambda *operands: _Tracer(name, *operands)


def _reject_operation(*arguments: object, **options: object) -> NoReturn:
    raise _UnsupportedOperation


_ARITHMETIC = ["add", "sub", "mul", "truediv", "pow"]
for _name in [*_ARITHMETIC, *(f"r{name}" for name in _ARITHMETIC), "neg", "abs"]:
    setattr(_Tracer, f"__{_name}__", _make_operator(_name))
# Without these, Python or NumPy would supply a default. An operator such as `*=` is rejected
# because it modifies a hyperparameter that is an array, but not one that is a float.
for _name in [*(f"i{name}" for name in _ARITHMETIC), "bool", "eq", "getattr", "array"]:
    setattr(_Tracer, f"__{_name}__", _reject_operation)


def trace_rule(job: Job, swept_names: Collection[str]) -> list[int]:
    """Return a digest of the update at each step, up to the first step that is not elementwise.

    The hyperparameters in `swept_names` are placeholders too. A rule without hidden state gives
    the same digests every time.
    """
    rule, digests = job.rule, []
    shared = Hyperparameters({name: x for name, x in job.hyper.items() if name not in swept_names})
    swept = {name: _Tracer(name) for name in swept_names}
    w, state, grad_fn = _Tracer("w"), rule.make_state(), _make_operator("gradient")
    for step in range(job.plan.steps):
        try:
            g = grad_fn if rule.looks_ahead else grad_fn(w)
            returned = rule.function(w, g, *state, **shared.evaluate(step), **swept)
            w, *state = returned if rule.state else [returned]
            digests.append(w.digest)
        except (Exception, _UnsupportedOperation):  # A real run raises it again if it is a bug.
            break
    return digests
