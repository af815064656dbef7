"""Exercises for chapter 8, momentum."""

import numpy as np

import course_lib as cl
from course_lib.exercises.kinds import (
    Array,
    ChapterText,
    Derive,
    Diagnose,
    Guess,
    ImplementRule,
    Mistake,
    Predict,
    Symptom,
    Tune,
    Value,
)

text = ChapterText(__package__)

_NEW_V, _STEP = "v = beta * v + g", "return w - lr * v, v"


def momentum(
    w: Array, g: Array, v: Value = 0.0, *, lr: Value, beta: Value = 0.9
) -> tuple[Array, Array]:
    v = beta * v + g
    return w - lr * v, v


MOMENTUM = ImplementRule(
    name="momentum",
    solution=momentum,
    mistakes=[
        Mistake("velocity_not_kept", {_NEW_V: "v = g"}),
        Mistake("averaged_form", {"+ g": "+ (1 - beta) * g"}, convention=True),
        Mistake("dampened_form", {"+ g": "+ (1 - beta * bool(np.ndim(v))) * g"}, convention=True),
        Mistake("rate_inside", {"+ g": "+ lr * g", "w - lr * v": "w - v"}, convention=True),
        Mistake("nesterov_form", {"w - lr * v": "w - lr * (g + beta * v)"}, convention=True),
        Mistake("signs_mixed", {"+ g": "- g"}),
        Mistake("lr_twice", {"+ g": "+ lr * g"}),
        Mistake("lr_missing", {"w - lr * v": "w - v"}),
        Mistake("old_velocity", {_NEW_V: "old, v = v, beta * v + g", "w - lr * v": "w - lr * old"}),
        Mistake("velocity_not_used", {_STEP: "return w - lr * v, g"}),
        Mistake("no_friction", {"beta * v": "v"}),
        Mistake("beta_on_gradient", {"beta * v + g": "v + beta * g"}),
        Mistake("beta_on_both", {"beta * v + g": "beta * (v + g)"}),
        Mistake("beta_reversed", {"beta * v": "(1 - beta) * v"}),
        Mistake("weights_swapped", {"beta * v + g": "(1 - beta) * v + beta * g"}),
        Mistake("velocity_reversed", {"beta * v + g": "g - beta * v"}),
        Mistake(
            "signs_mixed",
            {"+ g": "- lr * g", "w - lr * v": "w - v"},
            text("momentum.mistakes.signs_mixed_with_lr_in_velocity"),
        ),
    ],
)

_WEIGHTED_GRADIENT = "(1 - beta) * g"


def momentum_ewma(
    w: Array, g: Array, v: Value = 0.0, *, lr: Value, beta: Value = 0.9
) -> tuple[Array, Array]:
    v = beta * v + (1 - beta) * g
    return w - lr * v, v


MOMENTUM_EWMA = ImplementRule(
    name="momentum_ewma",
    solution=momentum_ewma,
    mistakes=[
        Mistake("summed_form", {_WEIGHTED_GRADIENT: "g"}, convention=True),
        Mistake("divides_by_share", {_WEIGHTED_GRADIENT: "g / (1 - beta)"}),
        Mistake("alternating_case", {_WEIGHTED_GRADIENT: "(1 + beta) * g"}),
        Mistake("beta_on_both", {_WEIGHTED_GRADIENT: "beta * g"}),
        Mistake("weights_swapped", {"beta * v + (1 - beta) * g": "(1 - beta) * v + beta * g"}),
        Mistake("brackets_missing", {_WEIGHTED_GRADIENT: "1 - beta * g"}),
        Mistake(
            "old_velocity_scaled",
            {"beta * v + (1 - beta) * g": "(1 - beta) * (beta * v + g)"},
        ),
        Mistake("scaled_twice", {"w - lr * v": "w - lr * (1 - beta) * v"}),
        Mistake("velocity_not_kept", {"beta * v + ": ""}),
        Mistake(
            "starts_at_first_gradient",
            {"v = beta * v + (1 - beta) * g": "v = beta * v + (1 - beta) * g if np.any(v) else g"},
            convention=True,
        ),
        Mistake("share_fixed", {_WEIGHTED_GRADIENT: "0.1 * g"}),
    ],
)


def _measure_terminal_step() -> float:
    problem = cl.Problem(lambda w: 3 * w, lambda w: 3.0, start=0.0)
    path = cl.run(cl.momentum, problem, 400, lr=0.02, beta=0.95).path
    return path[-2] - path[-1]


TOP_SPEED = Predict(
    name="top_speed",
    measure=_measure_terminal_step,
    formula="0.02 * 3 / (1 - 0.95)",
    mistakes=[
        Guess("first_step", 0.02 * 3),
        Guess("rate_forgotten", 3 / 0.05),
        Guess("alternating_case", 0.02 * 3 / 1.95),
        Guess("newest_gradient_left_out", 0.02 * 3 * 0.95 / 0.05),
    ],
)


def _step_by_displacement(
    w: Array, g: Array, move: Value = 0.0, *, lr: Value, beta: Value = 0.9
) -> tuple[Array, Array]:
    move = beta * move - lr * g
    return w + move, move


LAST_MOVE = ImplementRule(
    name="last_move",
    solution=_step_by_displacement,
    planted="step_not_remembered",
    mistakes=[
        Mistake(
            "step_not_remembered",
            {
                "move = beta * move - lr * g": "step = -lr * g",
                "w + move, move": "w + step + beta * move, step",
            },
        ),
        Mistake("move_reversed", {"w + move, move": "w + move, -move"}),
        Mistake("returns_position", {"w + move, move": "w + move, w + move"}),
        Mistake("no_friction", {"beta * move": "move"}),
        Mistake(
            "momentum_twice",
            {
                "w + move, move": "w + move + beta * old, move",
                "move = beta": "old, move = move, beta",
            },
        ),
        Mistake(
            "state_never_fades",
            {
                "move = beta * move - lr * g": "step = -lr * g",
                "w + move, move": "w + step + beta * move, step + move",
            },
        ),
    ],
)


def _step_with_restart(
    w: Array, g: Array, v: Value = 0.0, *, lr: Value, beta: Value = 0.9
) -> tuple[Array, Array]:
    if np.sum(g * v) < 0:
        v = 0.0
    v = beta * v + g
    return w - lr * v, v


RESTARTED_MOMENTUM = ImplementRule(
    name="restarted_momentum",
    solution=_step_with_restart,
    mistakes=[
        Mistake("never_restarts", {"v = 0.0\n": "pass\n"}),
        Mistake("test_reversed", {"< 0": "> 0"}),
        Mistake(
            "restarts_each_coordinate",
            {"if np.sum(g * v) < 0:\n        v = 0.0": "v = np.where(g * v < 0, 0.0, v)"},
            convention=True,
        ),
        Mistake("tests_new_velocity", {"np.sum(g * v)": "np.sum(g * (beta * v + g))"}),
        Mistake("restart_skips_step", {"v = 0.0\n": "return w, 0 * g\n"}),
        Mistake("restarts_on_any_coordinate", {"np.sum(g * v) < 0": "np.any(g * v < 0)"}),
        Mistake("restarts_at_zero", {"< 0": "<= 0"}),
    ],
)


def _draw_loss_curves() -> None:
    problem = cl.problems.quadratic(100)
    hyperparameters = {
        "A": (0.002, 0.98),
        "B": (0.0304, 0.5),
        "C": (0.002, 0.3),
        "D": (0.015, 0.78),
    }
    axes = cl.viz.panels(4, height=2.4, sharey=True)
    for ax, (letter, (lr, beta)) in zip(axes, hyperparameters.items()):
        losses = cl.run(cl.momentum, problem, 200, start=[1, 1e-4], lr=lr, beta=beta).losses
        color = cl.viz.COLORS["momentum"]
        cl.viz.lines(losses, ax=ax, title=letter, ylabel="loss", logy=True, color=color)
    axes[0].set_ylim(3e-9, 1e2)
    cl.viz.show(str(text("damping.alt_text")))


DAMPING = Diagnose(
    name="damping",
    draw=_draw_loss_curves,
    expected={"A": "underdamped", "B": "unstable", "C": "overdamped", "D": "near_critical"},
)


def _compute_final_loss(lr: float, beta: float) -> float:
    return cl.run(cl.momentum, cl.problems.quadratic(900), 200, lr=lr, beta=beta).loss


LONG_VALLEY = Tune(
    name="long_valley",
    score=_compute_final_loss,
    target=1e-6,
    settings={"lr": "0.004", "beta": "0.88"},
    mistakes=[
        Symptom(
            "unstable",
            lambda score, lr, beta: 900 * lr >= 2 * (1 + beta),
            example={"lr": 0.01, "beta": 0.9},
        ),
        Symptom(
            "at_the_edge",
            lambda score, lr, beta: 900 * lr > 0.995 * (1 + beta**0.5) ** 2 and beta > 0.8,
            example={"lr": 4 / 31**2, "beta": (29 / 31) ** 2},
        ),
        Symptom(
            "overdamped",
            lambda score, lr, beta: lr < (1 - beta**0.5) ** 2,
            example={"lr": 0.002, "beta": 0.5},
        ),
        Symptom(
            "underdamped",
            lambda score, lr, beta: beta > 0.88,
            example={"lr": 0.002, "beta": 0.97},
        ),
    ],
)

TOTAL_PUSH = Derive(name="total_push")

EXERCISES = text.attach(
    MOMENTUM,
    MOMENTUM_EWMA,
    TOP_SPEED,
    DAMPING,
    LONG_VALLEY,
    LAST_MOVE,
    RESTARTED_MOMENTUM,
    TOTAL_PUSH,
)
