"""Exercises for chapter 15, weight decay and AdamW."""

import numpy as np

import course_lib as cl
from course_lib.exercises.kinds import (
    Array,
    Case,
    ChapterText,
    Derive,
    Diagnose,
    Function,
    Guess,
    Implement,
    ImplementRule,
    Mistake,
    Observations,
    Predict,
    Symptom,
    Tune,
    Value,
)

from ..ch14_adam.exercises import ADAM

text = ChapterText(__package__)


# Unlike cl.adamw, this does not call adam, so that the edits of ADAM.mistakes apply to its source.
def _step_with_decoupled_decay(
    w: Array,
    g: Array,
    m: Value = 0.0,
    v: Value = 0.0,
    t: int = 0,
    *,
    lr: Value,
    beta1: Value = 0.9,
    beta2: Value = 0.999,
    eps: Value = 1e-8,
    weight_decay: Value = 0.01,
) -> tuple[Array, Array, Array, int]:
    w = (1 - lr * weight_decay) * w
    t = t + 1
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g**2
    m_hat = m / (1 - beta1**t)
    v_hat = v / (1 - beta2**t)
    return w - lr * m_hat / (np.sqrt(v_hat) + eps), m, v, t


_WEIGHT_DECAY = "w = (1 - lr * weight_decay) * w"
_COMMON_ADAM_MISTAKE_IDS = {
    "count_from_zero",
    "count_from_two",
    "count_stuck",
    "no_correction",
    "only_first_corrected",
    "only_second_corrected",
    "power_outside_bracket",
    "corrected_moments_stored",
    "moments_not_kept",
    "moments_share_array",
    "square_missing",
    "root_missing",
    "eps_inside_root",
    "eps_before_correction",
    "eps_missing",
    "uphill",
}

_WEIGHT_DECAY_MISTAKES = [
    Mistake("l2_in_gradient", {_WEIGHT_DECAY: "g = g + weight_decay * w"}),
    Mistake("decay_without_rate", {_WEIGHT_DECAY: "w = (1 - weight_decay) * w"}, convention=True),
    Mistake(
        "decays_updated_weight",
        {
            _WEIGHT_DECAY: "pass",
            "return w -": "return (1 - lr * weight_decay) * (w -",
            ", m, v,": "), m, v,",
        },
    ),
    Mistake("no_decay", {_WEIGHT_DECAY: "pass"}),
    Mistake("decay_and_penalty", {_WEIGHT_DECAY: f"g = g + weight_decay * w\n    {_WEIGHT_DECAY}"}),
    Mistake("decay_grows", {_WEIGHT_DECAY: "w = (1 + lr * weight_decay) * w"}),
    Mistake("decay_not_proportional", {_WEIGHT_DECAY: "w = w - lr * weight_decay"}),
    Mistake("decay_is_the_factor", {_WEIGHT_DECAY: "w = lr * weight_decay * w"}),
    Mistake(
        "decay_rescaled",
        {_WEIGHT_DECAY: "pass", "lr * m_hat": "lr * (m_hat + weight_decay * w)"},
    ),
    Mistake(
        "settings_not_passed",
        {_WEIGHT_DECAY: f"{_WEIGHT_DECAY}\n    beta1, beta2, eps = 0.9, 0.999, 1e-8"},
    ),
    Mistake("state_not_passed", {_WEIGHT_DECAY: f"{_WEIGHT_DECAY}\n    m, v, t = 0.0, 0.0, 0"}),
    *(
        Mistake(
            "weights_taken_for_step",
            {
                _WEIGHT_DECAY: "pass",
                "return w -": f"return (1 - lr * weight_decay) * w - {scale}(w -",
                ", m, v,": "), m, v,",
            },
        )
        for scale in ["", "lr * "]
    ),
]

ADAMW = ImplementRule(
    name="adamw",
    solution=_step_with_decoupled_decay,
    usual={"weight_decay": 0.5},
    mistakes=[
        *_WEIGHT_DECAY_MISTAKES,
        *(x for x in ADAM.mistakes if x.id in _COMMON_ADAM_MISTAKE_IDS),
    ],
)


def _measure_remaining_weight() -> float:
    problem = cl.Problem(lambda w: 0 * w, lambda w: 0 * w, start=1.0)
    return float(cl.run(cl.adamw, problem, 400, lr=cl.cosine_decay(0.01, 400), weight_decay=0.5).w)


SCHEDULED_DECAY = Predict(
    name="scheduled_decay",
    measure=_measure_remaining_weight,
    formula="np.exp(-0.5 * (0.01 / 2) * 400)",
    mistakes=[
        *(
            Guess("constant_rate", value)
            for value in [np.exp(-2), 0.14, 0.13]  # exact, and rounded to two digits
        ),
        Guess("share_lost", 1 - np.exp(-1)),
        Guess("reaches_zero", 0),
        Guess("no_gradient_no_change", 1),
    ],
)


def _measure_equivalent_weight_decay() -> float:
    """Return the relative decay per step, divided by lr, of weights near 2 under an L2 penalty."""
    lr, w = 1e-3, np.full(400, 2.0)
    optimizer = cl.Optimizer(cl.adam, lr=lr)
    noise = 5 * np.random.default_rng(0).standard_normal((500, 200))
    means = []
    for g in np.hstack([noise, -noise]):
        w = optimizer.step(w, g + 0.01 * w)
        means.append(w.mean())
    # Exclude the first 100 steps, in which the estimate v has high variance.
    return np.log(means[99] / means[-1]) / (400 * lr)


MATCHING_DECAY = Predict(
    name="matching_decay",
    measure=_measure_equivalent_weight_decay,
    formula="0.01 / 5",
    tolerance=0.05,
    mistakes=[
        Guess("same_strength", 0.01),
        Guess("divided_by_variance", 0.01 / 25),
        Guess("multiplied_by_noise", 0.01 * 5),
        Guess("weight_left_in", 0.01 * 2 / 5),
        Guess("quiet_weight", 1 / 2),
    ],
)


def _draw_loss_curves() -> None:
    X, y = cl.datasets.digits()
    remaining_data, training_data = cl.split(X, y, held_out=100 / len(y))
    network = cl.problems.mlp(*training_data, hidden=32)
    validation = network.on(*cl.split(*remaining_data, held_out=0.5)[0])
    metrics = {"training": network.loss, "validation": validation.loss}
    hyperparameters = {"A": (0.0005, 0.3), "B": (0.05, 0.0001), "C": (0.01, 3), "D": (0.01, 0.3)}
    axes = cl.viz.panels(4, height=2.6, sharey=True)
    for ax, (letter, (lr, weight_decay)) in zip(axes, hyperparameters.items()):
        run = cl.run(
            cl.adamw,
            network,
            600,
            lr=lr,
            weight_decay=weight_decay,
            batch_size=50,
            record=metrics,
            every=15,
        )
        cl.viz.lines(run.records, run.record_steps, ax=ax, title=letter, ylabel="loss")
    axes[0].set_ylim(-0.03, 1.1)
    cl.viz.show(str(text("decay_curves.alt_text")))


DECAY_CURVES = Diagnose(
    name="decay_curves",
    draw=_draw_loss_curves,
    expected={
        "A": "rate_too_small",
        "B": "decay_too_weak",
        "C": "decay_too_strong",
        "D": "about_right",
    },
)


def _compute_final_distance(lr: float, weight_decay: float) -> float:
    if callable(lr) or lr > 0.3:
        raise ValueError(f"lr must be a number <= 0.3; got {'a schedule' if callable(lr) else lr}.")
    problem = cl.Problem(
        lambda w: (w[0] - 4) ** 2 / 2, lambda w: np.array([w[0] - 4, 0]), start=[0.0, 1.0]
    )
    run = cl.run(cl.adamw, problem, 500, lr=lr, weight_decay=weight_decay)
    return np.inf if run.diverged else float(np.linalg.norm(run.w - [4, 0]))


KEEP_AND_FORGET = Tune(
    name="keep_and_forget",
    score=_compute_final_distance,
    target=0.1,
    settings={"lr": "0.3", "weight_decay": "0.025"},
    mistakes=[
        Symptom(
            "behind_the_wall",
            lambda score, lr, weight_decay: weight_decay >= 1 / 4,
            example={"lr": 0.01, "weight_decay": 1},
        ),
        Symptom(
            "too_little_forgetting",
            lambda score, lr, weight_decay: (1 - lr * weight_decay) ** 500 > 0.1,
            example={"lr": 0.001, "weight_decay": 0.01},
        ),
        Symptom(
            "held_short",
            lambda score, lr, weight_decay: weight_decay > 0.025,
            example={"lr": 0.05, "weight_decay": 0.2},
        ),
        Symptom(
            "no_margin",
            lambda score, lr, weight_decay: (1 - lr * weight_decay) ** 500 > 0.07,
            example={"lr": 0.2, "weight_decay": 0.0235},
        ),
    ],
)


def _step_with_momentum_and_decay(
    w: Array, g: Array, v: Value = 0.0, *, lr: Value, beta: Value = 0.9, weight_decay: Value = 0.01
) -> tuple[Array, Array]:
    v = beta * v + g
    return w - lr * (v + weight_decay * w), v


_SGDW_STEP = "w - lr * (v + weight_decay * w)"

SGDW = ImplementRule(
    name="momentum_decay",
    solution=_step_with_momentum_and_decay,
    usual={"weight_decay": 0.5},
    planted="decay_in_velocity",
    mistakes=[
        Mistake(
            "decay_in_velocity",
            {"beta * v + g": "beta * v + g + weight_decay * w", _SGDW_STEP: "w - lr * v"},
        ),
        Mistake("pulls_twice", {"beta * v + g": "beta * v + g + weight_decay * w"}),
        Mistake("no_decay", {_SGDW_STEP: "w - lr * v"}),
        Mistake(
            "decay_without_rate",
            {_SGDW_STEP: "(1 - weight_decay) * w - lr * v"},
            convention=True,
        ),
        Mistake("decays_updated_weight", {_SGDW_STEP: "(1 - lr * weight_decay) * (w - lr * v)"}),
        Mistake(
            "pull_scaled_down",
            {
                "beta * v + g": "beta * v + g + (1 - beta) * weight_decay * w",
                _SGDW_STEP: "w - lr * v",
            },
        ),
    ],
)


def _compute_penalty(params: list[Array], strength: float) -> tuple[float, list[Array]]:
    penalty, grads = 0.0, []
    for p in params:
        if p.ndim > 1:
            penalty += strength / 2 * np.sum(p**2)
            grads.append(strength * p)
        else:
            grads.append(np.zeros_like(p))
    return penalty, grads


def _build_penalty_case(id: str, params: list[list], strength: float) -> Case:
    def observe(answer: Function) -> Observations:
        penalty, grads = answer([np.array(p, dtype=float) for p in params], strength)
        grads = list(grads)
        observations: Observations = {
            text("matrix_penalty.observations.penalty"): penalty,
            text("matrix_penalty.observations.gradient_count"): len(grads),
        }
        for index, grad in enumerate(grads):
            observations[text("matrix_penalty.observations.gradient", index=index)] = grad
        return observations

    return Case(text(f"matrix_penalty.cases.{id}", strength=strength), observe)


_SUM_OF_SQUARES = "np.sum(p**2)"

MATRIX_PENALTY = Implement(
    name="matrix_penalty",
    solution=_compute_penalty,
    count=2,
    in_place=False,
    cases=[
        _build_penalty_case("matrix_then_bias", [[[3, -4]], [1, 2]], 0.1),
        _build_penalty_case("two_layers", [[[1, 2], [0, -1]], [5, 5], [[2], [3]], [7]], 0.3),
        _build_penalty_case("bias_then_matrix", [[2], [[3]]], 4.0),
    ],
    mistakes=[
        Mistake("biases_penalised", {"p.ndim > 1": "True"}),
        Mistake("only_biases_penalised", {"p.ndim > 1": "p.ndim == 1"}),
        Mistake("bias_gradient_left_in", {"np.zeros_like(p)": "strength * p"}),
        Mistake("bias_gradient_skipped", {"grads.append(np.zeros_like(p))": "pass"}),
        Mistake("bias_gradient_a_number", {"np.zeros_like(p)": "0.0"}),
        Mistake(
            "without_the_half",
            {"strength / 2": "strength", "strength * p": "2 * strength * p"},
            convention=True,
        ),
        Mistake("half_missing", {"strength / 2": "strength"}),
        Mistake("half_in_gradient", {"strength * p": "strength / 2 * p"}),
        Mistake("two_in_gradient", {"strength * p": "2 * strength * p"}),
        Mistake("length_not_squared", {_SUM_OF_SQUARES: "np.linalg.norm(p)"}),
        Mistake("mean_of_squares", {_SUM_OF_SQUARES: "np.mean(p**2)"}),
        Mistake("square_of_sum", {_SUM_OF_SQUARES: "np.sum(p)**2"}),
        Mistake("last_matrix_only", {"penalty +=": "penalty ="}),
        Mistake("bias_returned_as_gradient", {"np.zeros_like(p)": "p"}),
        Mistake("matrix_two_norm", {_SUM_OF_SQUARES: "np.linalg.norm(p, 2)**2"}),
    ],
)

NOISE_BALANCE = Derive(name="noise_balance")

EXERCISES = text.attach(
    ADAMW,
    SCHEDULED_DECAY,
    MATCHING_DECAY,
    DECAY_CURVES,
    KEEP_AND_FORGET,
    SGDW,
    MATRIX_PENALTY,
    NOISE_BALANCE,
)
