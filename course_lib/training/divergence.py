"""Whether a run with a finite loss has diverged. No criterion depends on the loss's unit."""

import numpy as np

from ..problems import Model, Problem
from ..validation import Array, as_real_number, evaluate_or_nan

#: A run that has diverged ends above this multiple of the magnitude of its first loss. Only the
#: end counts, because momentum can climb a long way and still converge.
DIVERGENCE_FACTOR = 100
#: A loss is still growing if its final rise is this multiple of its largest rise in the first half.
GROWTH_FACTOR = 10
#: The same with noisy gradients, where a stable run can grow by GROWTH_FACTOR by chance.
STOCHASTIC_GROWTH_FACTOR = 100


def has_diverged(
    problem: Problem, batch_size: int | None, start: Array, w: Array, losses: Array,
    first_loss: float, final_loss: float,
) -> bool:  # fmt: skip
    """Whether the run from `start` to `w` ended far above `first_loss`, and not in a noise floor.

    With a `batch_size`, `losses` are the minibatches', and the other two are on all the rows.
    """
    # A negative loss shows the scale too, when the first happens to be near zero.
    if final_loss <= DIVERGENCE_FACTOR * max(abs(first_loss), -losses.min()):
        return False
    is_stochastic = batch_size is not None or problem.sample_grad is not None
    early_rise = abs(losses[: len(losses) // 2 + 1] - first_loss).max()
    growth_factor = STOCHASTIC_GROWTH_FACTOR if is_stochastic else GROWTH_FACTOR
    if final_loss - first_loss > growth_factor * early_rise:
        return True
    return not _is_in_noise_floor(problem, start, w, final_loss)


def _is_in_noise_floor(problem: Problem, start: Array, w: Array, final_loss: float) -> bool:
    """Whether a loss that has levelled off is only large beside that of a start near a minimum."""
    if isinstance(problem, Model):
        return final_loss <= as_real_number(evaluate_or_nan(problem.loss, np.zeros_like(start)))
    if abs(w - start).max() <= max(1, abs(start).max()):
        return True
    if problem.sample_grad is None:
        return False
    gradient = np.asarray(problem.grad(start.copy()))
    noise = problem.sample_grad(start.copy(), 0, np.random.default_rng(0)) - gradient
    return bool(np.linalg.norm(noise) > 3 * np.linalg.norm(gradient))
