"""Learning-rate schedules. Each returns a function from the step t = 0, 1, ... to a float.

Each raises ValueError if a learning rate is negative or not finite, or a step count is invalid.
A schedule is a `partial` of a module-level function, so that it can be pickled.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial

from .validation import as_count, check_nonnegative

Schedule = Callable[[int], float]


def step_decay(lr: float, milestones: Iterable[int], gamma: float = 0.1) -> Schedule:
    """Start at `lr`, and multiply it by `gamma` at each of the steps in `milestones`.

    >>> schedule = step_decay(1.0, milestones=[2, 4], gamma=0.5)
    >>> [schedule(t) for t in range(6)]
    [1.0, 1.0, 0.5, 0.5, 0.25, 0.25]
    """
    check_nonnegative("lr", lr)
    check_nonnegative("gamma", gamma)
    if not isinstance(milestones, Iterable):
        raise TypeError(f"milestones must be a list of steps, such as [{milestones}]")
    milestones = [as_count(milestone, "a milestone", minimum=0) for milestone in milestones]
    return partial(_evaluate_step_decay, lr, milestones, gamma)


def _evaluate_step_decay(lr: float, milestones: list[int], gamma: float, t: int) -> float:
    decay_count = sum(t >= milestone for milestone in milestones)
    return float(lr * gamma**decay_count)


def cosine_decay(lr: float, steps: int, lr_min: float = 0.0) -> Schedule:
    r"""Decay from `lr` to `lr_min` along half a cosine, and stay there after `steps`.

    .. math:: \eta_t = \eta_{\min} + (\eta - \eta_{\min}) (1 + \cos(\pi t / T)) / 2

    This is one cycle of Loshchilov and Hutter (2017). torch's version rises again after `steps`.

    >>> schedule = cosine_decay(1.0, steps=4)
    >>> [round(schedule(t), 3) for t in range(6)]
    [1.0, 0.854, 0.5, 0.146, 0.0, 0.0]
    """
    check_nonnegative("lr", lr)
    check_nonnegative("lr_min", lr_min)
    return partial(_evaluate_cosine_decay, lr, as_count(steps, "steps"), lr_min)


def _evaluate_cosine_decay(lr: float, steps: int, lr_min: float, t: int) -> float:
    progress = min(t / steps, 1.0)
    return float(lr_min + (lr - lr_min) * (1 + math.cos(math.pi * progress)) / 2)


def warmup(schedule: Schedule | float, steps: int) -> Schedule:
    """Scale the first `steps` values of `schedule` by 1/steps, 2/steps, ..., 1.

    `schedule` gets the same step number, and the first learning rate is not zero.
    `schedule` may be a constant learning rate.

    >>> schedule = warmup(1.0, steps=4)
    >>> [schedule(t) for t in range(6)]
    [0.25, 0.5, 0.75, 1.0, 1.0, 1.0]
    """
    steps = as_count(steps, "steps", minimum=0)
    if not callable(schedule):
        check_nonnegative("lr", schedule)
    return partial(_evaluate_warmup, schedule, steps)


def _evaluate_warmup(schedule: Schedule | float, steps: int, t: int) -> float:
    lr = schedule(t) if callable(schedule) else schedule
    return float(lr * (t + 1) / steps if t < steps else lr)


def warmup_stable_decay(lr: float, steps: int, warmup_steps: int, decay_steps: int) -> Schedule:
    """Warm up to `lr` in `warmup_steps`, and decay linearly to 0 in the last `decay_steps`.

    Raises ValueError unless warmup_steps + decay_steps <= `steps`.

    >>> schedule = warmup_stable_decay(1.0, steps=8, warmup_steps=2, decay_steps=4)
    >>> [schedule(t) for t in range(10)]
    [0.5, 1.0, 1.0, 1.0, 1.0, 0.75, 0.5, 0.25, 0.0, 0.0]
    """
    check_nonnegative("lr", lr)
    steps, decay_steps = as_count(steps, "steps"), as_count(decay_steps, "decay_steps")
    if as_count(warmup_steps, "warmup_steps", minimum=0) + decay_steps > steps:
        raise ValueError(
            "warmup_steps + decay_steps must be <= steps; "
            f"got warmup_steps={warmup_steps}, decay_steps={decay_steps}, steps={steps}"
        )
    return warmup(partial(_evaluate_linear_decay, lr, steps, decay_steps), warmup_steps)


def _evaluate_linear_decay(lr: float, steps: int, decay_steps: int, t: int) -> float:
    return lr * min(1, max(0, (steps - t) / decay_steps))
