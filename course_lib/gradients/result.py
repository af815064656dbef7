"""What `check_gradient` returns."""

from dataclasses import dataclass, field

from ..validation import Array

#: The explanation of each value of `GradientCheck.reason`.
REASONS = {
    "nondeterministic loss": (
        "the loss is not deterministic: it returned different values for the same w. "
        "Fix its seed, minibatch or dropout mask."
    ),
    "nondeterministic gradient": (
        "the gradient is not deterministic: it returned different values for the same w. "
        "Fix its seed, minibatch or dropout mask."
    ),
    "non-finite": "the loss is NaN, infinite or undefined at w or next to it. Check another point.",
    "precision": (
        "the loss or the gradient has low precision (as in float32), or varies too fast in a "
        "badly scaled coordinate. Compute both in float64, or raise tolerance. {estimate}"
    ),
    "kink": (
        "the loss has a kink or a jump at w or next to it (as ReLU has at 0). "
        "Check a random point nearby. {estimate}"
    ),
    "rounding": (
        "rounding hides the slope, because the loss is large beside the effect of this coordinate. "
        "Subtract a constant offset from the loss, rescale the coordinate, or check another point. "
        "{estimate}"
    ),
    "constant": (
        "the loss is constant near w. Either it is flat there and the gradient should be 0, or "
        "rounding hides its slope. Check another point. {estimate}"
    ),
    "step-dependent": (
        "the slope depends on the step, so part of the loss has low precision (as in float32), "
        "kinks, or a badly scaled coordinate. {estimate}"
    ),
}


@dataclass(frozen=True, eq=False)
class GradientCheck:
    """The result of `check_gradient`. It is true only if it `passed`.

    Attributes
    ----------
    passed
        Whether every coordinate was verified.
    error, worst
        The entry of `errors` at the coordinate that decided the result, and its index.
    analytic, numerical, errors
        The two gradients, and their relative errors.
    uncertainty
        A bound on the error of each entry of `numerical`.
    reason
        None, unless the check is inconclusive. Then it is "nondeterministic loss",
        "nondeterministic gradient", "non-finite", "precision", "kink", "rounding", "constant" or
        "step-dependent".
    """

    passed: bool
    error: float
    worst: tuple[int, ...]
    analytic: Array = field(repr=False)
    numerical: Array = field(repr=False)
    errors: Array = field(repr=False)
    uncertainty: Array = field(repr=False)
    reason: str | None = None

    @property
    def status(self) -> str:
        """One of "passed", "wrong" and "inconclusive"."""
        return "passed" if self.passed else "inconclusive" if self.reason else "wrong"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        if self.passed:
            return "The gradient agrees with the numerical one."
        index, analytic = list(self.worst), self.analytic[self.worst]
        numerical = self.numerical[self.worst]
        if self.reason is None:
            return (
                f"The gradient is wrong: at index {index} it is {analytic:.6g}, but the loss "
                f"changes at the rate {numerical:.6g} (relative error {self.error:.1e})."
            )
        estimate = (
            f"At index {index} the gradient is {analytic:.6g}, and the numerical one is "
            f"{numerical:.6g} +/- {self.uncertainty[self.worst]:.1e}."
        )
        return "The check is inconclusive: " + REASONS[self.reason].format(estimate=estimate)
