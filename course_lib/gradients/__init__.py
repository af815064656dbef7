"""Gradients by finite differences, and checking a hand-written gradient against them."""

from .check import check_gradient
from .finite_differences import METHODS, estimate_gradient, numerical_gradient, numerical_hessian
from .result import GradientCheck

__all__ = [
    "METHODS", "GradientCheck", "check_gradient", "estimate_gradient", "numerical_gradient",
    "numerical_hessian",
]  # fmt: skip
