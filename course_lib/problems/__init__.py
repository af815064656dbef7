"""Optimization problems: your own function, test surfaces, and models fitted to data."""

from .characters import CharacterModel, character_model
from .models import Model, linear_regression, logistic_regression, minibatches, mlp
from .problem import Problem, noisy
from .surfaces import himmelblau, quadratic, ripples, rosenbrock, saddle

__all__ = [
    "CharacterModel", "Model", "Problem", "character_model", "himmelblau", "linear_regression",
    "logistic_regression", "minibatches", "mlp", "noisy", "quadratic", "ripples", "rosenbrock",
    "saddle",
]  # fmt: skip
