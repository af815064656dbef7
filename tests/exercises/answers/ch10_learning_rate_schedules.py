import math
from bisect import bisect_right

import numpy as np


def make_step_decay_by_loop(lr, milestones, gamma=0.1):
    def schedule(t):
        current_lr = lr
        for milestone in milestones:
            if milestone > t:
                break
            current_lr *= gamma
        return current_lr

    return schedule


def make_step_decay_by_table(lr, milestones, gamma=0.1):
    table = lr * np.cumprod([1] + [gamma] * len(milestones))
    return lambda t: table[bisect_right(milestones, t)]


def make_stateful_step_decay(lr, milestones, gamma=0.1):
    current = [lr]

    def schedule(t):
        if t in milestones:
            current[0] *= gamma
        return current[0]

    return schedule


def make_cosine_by_half_angle(lr, steps, lr_min=0.0):
    def schedule(t):
        if t >= steps:
            return lr_min
        weight = math.cos(math.pi * t / (2 * steps)) ** 2
        return weight * lr + (1 - weight) * lr_min

    return schedule


def make_cosine_by_table(lr, steps, lr_min=0.0):
    table = (lr + lr_min) / 2 + (lr - lr_min) / 2 * np.cos(np.linspace(0, np.pi, steps + 1))
    return lambda t: table[min(t, steps)]


def make_cosine_factory(angle, amplitude=0.5):
    def make_schedule(lr, steps, lr_min=0.0):
        return lambda t: lr_min + amplitude * (lr - lr_min) * (math.cos(angle(t, steps)) + 1)

    return make_schedule


def add_warmup_by_branch(schedule, steps):
    if isinstance(schedule, int | float):
        return add_warmup_by_branch(lambda t: schedule, steps)
    return lambda t: schedule(t) if t >= steps else schedule(t) / steps * (t + 1)


def add_warmup_by_interpolation(schedule, steps):
    base_schedule = schedule if callable(schedule) else lambda t: schedule
    return lambda t: base_schedule(t) * np.interp(t, [-1, steps - 1], [0, 1])


def add_warmup_from_zero(schedule, steps):
    def schedule_with_warmup(t):
        base_lr = schedule(t) if callable(schedule) else schedule
        return base_lr * t / steps if t < steps else base_lr

    return schedule_with_warmup


def add_warmup_with_delay(schedule, steps):
    base_schedule = schedule if callable(schedule) else lambda t: schedule
    return lambda t: base_schedule(0) * (t + 1) / steps if t < steps else base_schedule(t - steps)


def concatenate_schedules(lr, ramp, steps):
    decay = make_cosine_by_half_angle(lr, steps - ramp)
    return lambda t: decay(t - ramp) if t >= ramp else (t + 1) * lr / ramp


def take_minimum_of_schedules(lr, ramp, steps):
    def schedule(t):
        angle = np.interp(t, [ramp, steps], [0, np.pi])
        return lr * min((t + 1) / ramp, 0.5 + 0.5 * np.cos(angle))

    return schedule


def add_warmup_to_callables_only(schedule, steps):
    return lambda t: schedule(t) * min(t + 1, steps) / steps if callable(schedule) else schedule


def subtract_ramp_after_dividing(lr, ramp, steps):
    def schedule(t):
        angle = np.pi * min((t - ramp) / steps - ramp, 1)
        return lr * ((t + 1) / ramp if t < ramp else np.cos(angle / 2) ** 2)

    return schedule


RIGHT = [
    ("step_decay", make_step_decay_by_loop),
    ("step_decay", make_step_decay_by_table),
    ("cosine_decay", make_cosine_by_half_angle),
    ("cosine_decay", make_cosine_by_table),
    ("warmup", add_warmup_by_branch),
    ("warmup", add_warmup_by_interpolation),
    ("ramp_then_cosine", concatenate_schedules),
    ("ramp_then_cosine", take_minimum_of_schedules),
]
WRONG = [
    ("warmup", "number_not_warmed", add_warmup_to_callables_only),
    ("ramp_then_cosine", "brackets_missing", subtract_ramp_after_dividing),
    ("step_decay", "true_division", lambda lr, m, gamma: lambda t: lr * gamma ** (t / m[0])),
    (
        "step_decay",
        "decays_at_step_zero",
        lambda lr, m, gamma: lambda t: lr * gamma ** len([x for x in [0, *m] if x <= t]),
    ),
    (
        "step_decay",
        "drops_one_step_later",
        lambda lr, m, gamma: lambda t: lr * gamma ** np.searchsorted(m, t),
    ),
    ("step_decay", "remembers_calls", make_stateful_step_decay),
    ("step_decay", "wrong_returns", lambda lr, m, gamma: lr * gamma),
    ("cosine_decay", "ends_at_last_step", make_cosine_factory(lambda t, T: math.pi * t / (T - 1))),
    (
        "cosine_decay",
        "ends_at_last_step",
        make_cosine_factory(lambda t, T: math.pi * min(1, t / (T - 1))),
    ),
    ("cosine_decay", "counts_from_one", make_cosine_factory(lambda t, T: math.pi * (t + 1) / T)),
    ("cosine_decay", "pi_missing", make_cosine_factory(lambda t, T: t / T)),
    ("cosine_decay", "pi_missing", make_cosine_factory(lambda t, T: min(t, T) / T)),
    (
        "cosine_decay",
        "half_missing",
        make_cosine_factory(lambda t, T: math.pi * min(t, T) / T, amplitude=1),
    ),
    ("cosine_decay", "no_clamp", make_cosine_factory(lambda t, T: math.pi * t / T)),
    ("warmup", "starts_at_zero", add_warmup_from_zero),
    ("warmup", "delays_the_schedule", add_warmup_with_delay),
]
EQUIVALENT = {}
