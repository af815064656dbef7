"""The training loop, which `run` and `sweep` share."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..batching import evaluate_in_batches, is_batchable
from ..problems.problem import Function, Objective, Problem, Seed
from ..progress import Progress
from ..validation import (
    Array,
    Value,
    as_floats,
    as_real_number,
    evaluate_or_nan,
    is_near_overflow,
    is_numerical_error,
)
from .divergence import DIVERGENCE_FACTOR, has_diverged
from .hyperparameters import Hyperparameters
from .recording import Columns, History, Plan
from .rules import Rule

#: Reading the clock costs a twentieth of a small step, so it is read once in this many.
PROGRESS_INTERVAL = 8
#: NumPy copies rows that are shorter than its ufunc buffer, by default 8,192 numbers, before it
#: broadcasts over them. That doubles the time of ``lr * g`` with one learning rate per run.
UFUNC_BUFFER_SIZE = 1024


@dataclass(frozen=True)
class Job:
    """One run, or with ``run_shape=(n,)`` n runs on the last axis of `start` and of the result."""

    rule: Rule
    hyper: dict[str, Any]
    problem: Problem
    start: Array
    plan: Plan
    batch_size: int | None
    seed: Seed
    run_shape: tuple[int, ...] = ()


def run_training_loop(job: Job, progress: Progress) -> History:
    """Take the steps of `job`, or stop early once every run's loss has overflowed."""
    history = History(job.plan, job.rule, job.start, job.run_shape)
    with np.errstate(all="ignore"):  # It also restores the buffer size.
        np.setbufsize(UFUNC_BUFFER_SIZE)
        _take_steps(job, history, progress)
    return history


def _take_steps(job: Job, history: History, progress: Progress) -> None:
    rule, hyperparameters = job.rule, Hyperparameters(job.hyper)
    w, state = job.start.copy("K"), rule.make_state()

    for step, objective in enumerate(job.problem.iterate_objectives(job.batch_size, job.seed)):
        try:
            loss, compute_gradient = objective(w)
        except Exception as error:
            if job.run_shape or not _is_overshoot(error, w, previous_w=history.w):
                _raise_unless_diverged(error, job, history, step, w)
            loss = np.inf

        if not history.append(step, w, loss, state):
            return
        if step in history.record_steps:
            history.append_records(partial(_evaluate_record, job, history, step))
        if step == job.plan.steps:
            return

        hyper = hyperparameters.evaluate(step)
        try:
            g = partial(_compute_gradient, objective) if rule.looks_ahead else compute_gradient()
            w, state = rule.apply(w, g, state, hyper)
            if job.problem.project is not None:
                w = _project_weights(job.problem.project, w)
        except Exception as error:
            _raise_unless_diverged(error, job, history, step, history.w)
            history.append(step + 1, w, np.inf, state)
            return
        if (step + 1) % PROGRESS_INTERVAL == 0:
            progress.advance(PROGRESS_INTERVAL * history.run_count)


def _compute_gradient(objective: Objective, w: Array) -> Array:
    return objective(w)[1]()


def _evaluate_record(job: Job, history: History, step: int, function: Function) -> Value:
    """A record function's value at the latest weights, or NaN for a run that has overflowed."""
    w = history.w
    if job.run_shape and not is_batchable(function):
        values = [
            function(w[..., index].copy()) if step < overflow_step else np.nan
            for index, overflow_step in enumerate(history.overflow_step)
        ]
        arrays = np.broadcast_arrays(*(as_floats(x, "a record", copy=None) for x in values))
        return np.stack(arrays, axis=-1)
    try:
        return function(w.copy("K"))
    except Exception as error:
        _raise_unless_diverged(error, job, history, step, w)
        return np.nan


def _project_weights(project: Function, w: Array) -> Array:
    projected = project(w.copy("K"))
    if projected is None or np.shape(projected) != w.shape:
        raise ValueError(
            f"project must return weights of shape {w.shape}, but it gave {projected!r}"
        )
    return as_floats(projected, "the result of project", dtype=w.dtype)


def _is_overshoot(error: Exception, w: Array, previous_w: Array) -> bool:
    """Whether the loss overflowed or left its domain after a step larger than max(1, |w|)."""
    is_range_error = is_numerical_error(error) and not isinstance(error, ZeroDivisionError)
    return is_range_error and abs(w - previous_w).max() > max(1, abs(previous_w).max())


def _raise_unless_diverged(
    error: Exception, job: Job, history: History, step: int, w: Array
) -> None:
    """Re-raise `error`, unless it is a numerical error in a single run that had diverged."""
    if is_numerical_error(error) and not job.run_shape:
        if is_near_overflow(w):
            return
        if len(losses := history.losses[: history.length]):
            first_loss = _compute_full_loss(job, job.start) if job.batch_size else losses[0]
            if has_diverged(
                job.problem, job.batch_size, job.start, w, losses, float(first_loss), losses[-1]
            ):
                return
    error.add_note(f"Raised at step {step}, where the largest |w| is {abs(w).max():.3g}.")
    raise error


@np.errstate(all="ignore")
def compute_result(job: Job, progress: Progress) -> Columns:
    """Run `job`, and return its history with the final "loss" and whether it "diverged"."""
    history = run_training_loop(job, progress)
    columns = history.to_columns()
    w, losses, is_finished = history.w, columns["losses"], history.overflow_step > job.plan.steps
    first_loss, final_loss = losses[0], losses[-1]
    if job.batch_size is not None and is_finished.any():
        final_loss = _compute_full_loss(job, w)
        if np.any(is_finished & (final_loss > first_loss)):  # Otherwise no run has diverged.
            first_loss = _compute_full_loss(job, job.start)
    are_weights_finite = np.isfinite(w).reshape(-1, *job.run_shape).all(axis=0)
    diverged = np.array(~(is_finished & are_weights_finite & np.isfinite(final_loss)))
    is_candidate = ~diverged & (final_loss > DIVERGENCE_FACTOR * abs(first_loss))
    for index in np.argwhere(is_candidate):
        arrays = job.start, w, losses, first_loss, final_loss
        one_run: Any = [np.asarray(array)[..., *index] for array in arrays]
        diverged[*index] = has_diverged(job.problem, job.batch_size, *one_run)
    return columns | {"loss": np.where(diverged, np.inf, final_loss), "diverged": diverged}


def _compute_full_loss(job: Job, w: Array) -> Value:
    """The loss of each run on all the rows. Runs with the same weights are evaluated once."""
    if not job.run_shape:
        return as_real_number(evaluate_or_nan(job.problem.loss, w))
    distinct = w[..., :1] if (w == w[..., :1]).all() else w
    return np.broadcast_to(evaluate_in_batches(job.problem.loss, distinct.T), job.run_shape)
