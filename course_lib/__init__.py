"""The reference implementations of *From Grid Search to Adam*.

>>> import course_lib as cl
>>> result = cl.run(cl.adam, cl.problems.rosenbrock(), steps=2000, lr=0.05)
>>> result.w.round(3)
array([1., 1.])
"""

from importlib import import_module
from types import ModuleType

from . import datasets, problems
from .averages import ewma
from .batching import batchable
from .features import split, standardize, with_intercept
from .gradients import GradientCheck, check_gradient, numerical_gradient, numerical_hessian
from .modern import amsgrad, lion, matrix_power, muon, newton, newton_schulz, schedule_free, shampoo
from .optimizers import (
    adagrad,
    adam,
    adamw,
    momentum,
    momentum_ewma,
    nesterov,
    nesterov_lookahead,
    rmsprop,
    sgd,
)
from .problems import Problem, minibatches
from .schedules import cosine_decay, step_decay, warmup, warmup_stable_decay
from .search import Search, grid_search, random_search
from .training import Optimizer, Run, Sweep, run, sweep
from .wrappers import clip_by_norm, clipped, layerwise

__all__ = [
    "GradientCheck", "Optimizer", "Problem", "Run", "Search", "Sweep", "adagrad", "adam", "adamw",
    "amsgrad", "batchable", "check_gradient", "clip_by_norm", "clipped", "cosine_decay", "datasets",
    "ewma", "grid_search", "layerwise", "lion", "matrix_power", "minibatches", "momentum",
    "momentum_ewma", "muon", "nesterov", "nesterov_lookahead", "newton", "newton_schulz",
    "numerical_gradient", "numerical_hessian", "problems", "random_search", "rmsprop", "run",
    "schedule_free", "sgd", "shampoo", "split", "standardize", "step_decay", "sweep", "warmup",
    "warmup_stable_decay", "with_intercept",
]  # fmt: skip


def __getattr__(name: str) -> ModuleType:
    # These take longer to import than NumPy itself, so they wait for first use.
    if name in ("viz", "exercises"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
