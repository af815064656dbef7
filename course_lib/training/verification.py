"""Checking that a sweep equals separate runs: by tracing its rule, or by repeating some runs."""

import math
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from ..batching import is_batchable, is_vectorized_method
from ..progress import Progress
from ..validation import Array
from .grid import Grid
from .loop import Job, run_training_loop
from .recording import Columns, Plan, Record
from .rules import Rule, State
from .tracing import trace_rule

#: Besides the extreme cells, verify as many as fit in this many steps of a small problem.
STEP_BUDGET = 2000
#: A step on this many numbers costs about twice a step of a small problem.
SMALL_STEP_NUMBERS = 300
#: How many steps `check_stateless` takes.
PROBE_STEPS = 3


def check_stateless(grid: Grid, plan: Plan) -> None:
    """Raise ValueError if the first few steps of the first cell differ when taken twice.

    This comes before the sweep, while state that a converged run would leave at zero still shows.
    """
    job = _truncate_job(_make_reference_job(grid, replace(plan, record={}), 0), PROBE_STEPS)
    first, second = (_run_alone(job)["losses"] for _ in range(2))
    if len(steps := np.flatnonzero(_compare_rows(first, second, _get_tolerance(job)))):
        raise _make_state_error(steps[0])


def trace_sweep(grid: Grid, plan: Plan) -> list[int] | None:
    """The digests of the rule's updates, or None unless they show that no runs can interact."""
    is_problem_pure = all(problem.is_pure for problem in grid.problems.values())
    has_marked_record = any(map(_is_marked_by_user, plan.record.values()))
    if not (is_problem_pure and is_batchable(grid.rule.function)) or has_marked_record:
        return None
    digests = _trace_variants(grid, plan)
    is_complete = len(digests) == plan.steps * len(list(grid.axes.iterate_variants()))
    return digests if is_complete and grid.axes.can_batch() else None


def check_trace_repeats(grid: Grid, plan: Plan, expected: list[int]) -> None:
    """Raise ValueError if a schedule or the rule has changed since it traced as `expected`."""
    grid.axes.check_schedules(plan.steps)
    for index, (first, second) in enumerate(zip_longest(expected, _trace_variants(grid, plan))):
        if first != second:
            raise _make_state_error(index % plan.steps + 1)


def _trace_variants(grid: Grid, plan: Plan) -> list[int]:
    jobs = (_make_reference_job(grid, plan, cells[0]) for cells in grid.axes.iterate_variants())
    return [digest for job in jobs for digest in trace_rule(job, grid.axes.numeric_names)]


def _is_marked_by_user(record: Record) -> bool:
    return is_batchable(record) and not is_vectorized_method(record)


def check_repeatable(grid: Grid, plan: Plan, cell: int, expected: Columns) -> None:
    """Raise ValueError if `cell`, which gave `expected` when run alone, now gives another result.

    State that is left over from an earlier run shows at once, so a costly run is truncated.
    """
    steps = max(math.ceil(STEP_BUDGET / _estimate_step_cost(grid)), plan.steps // 10)
    job = _truncate_job(_make_reference_job(grid, plan, cell), steps)
    if (step := _find_mismatch(job, expected, _run_alone(job))) is not None:
        raise _make_state_error(step)


def _make_state_error(step: int) -> ValueError:
    return ValueError(
        f"two runs with the same arguments and seed differ from step {step}, so the rule or a "
        "function of the problem is stateful, or draws its own random numbers. Pass state through "
        "the rule's parameters, as in rule(w, g, v=0.0, *, lr), and draw noise from the rng of "
        "sample_grad(w, t, rng)."
    )


def matches_separate_runs(grid: Grid, plan: Plan, columns: Columns) -> bool:
    """Whether the vectorized results equal separate runs, up to rounding, in the selected cells."""
    cells = _select_cells(grid, plan, columns)
    with Progress("verifying the sweep", len(cells) * plan.steps) as progress:
        for cell in cells:
            job = _make_reference_job(grid, plan, cell)
            expected = run_training_loop(job, progress).to_columns()
            actual = {name: column[cell] for name, column in columns.items()}
            if (step := _find_mismatch(job, expected, actual)) is not None:
                check_repeatable(grid, plan, cell, expected)  # Hidden state looks like chaos.
                if not _is_chaotic(job, expected, step):
                    return False
    return True


def _select_cells(grid: Grid, plan: Plan, columns: Columns) -> list[int]:
    """The extreme cells of each variant, then evenly spaced ones.

    Code that mixes runs only past a threshold does so in the runs that go furthest: the best, and
    the one whose loss peaks highest. The best is also the result that gets used.
    """
    final_losses, peak_losses = columns["loss"], columns["losses"].max(axis=1)
    cells = []
    for variant in grid.axes.iterate_variants():
        cells += [variant[final_losses[variant].argmin()], variant[peak_losses[variant].argmax()]]
    run_cost = (plan.steps + 10) * _estimate_step_cost(grid)
    extra_count = min(math.floor(STEP_BUDGET / run_cost), grid.axes.run_count)
    cells += list(np.linspace(0, grid.axes.run_count - 1, extra_count).round())
    return list(dict.fromkeys(map(int, cells)))


def _estimate_step_cost(grid: Grid) -> float:
    return 1 + grid.count_step_numbers(0) / SMALL_STEP_NUMBERS


def _make_reference_job(grid: Grid, plan: Plan, cell: int) -> Job:
    """The job of `cell` alone, with only the records that vectorizing could have changed."""
    record = {k: x for k, x in plan.record.items() if not callable(x) or _is_marked_by_user(x)}
    plan = replace(plan, path_steps=np.arange(0), record=record)
    return grid.make_job(np.array([cell]), plan, vectorized=False)


def _run_alone(job: Job) -> Columns:
    with Progress("verifying the sweep", job.plan.steps) as progress:
        return run_training_loop(job, progress).to_columns()


def _truncate_job(job: Job, steps: int) -> Job:
    record_steps = job.plan.record_steps[job.plan.record_steps <= steps]
    plan = replace(job.plan, steps=min(steps, job.plan.steps), record_steps=record_steps)
    return replace(job, plan=plan)


class _PerturbedRule(Rule):
    """A rule that adds a few units of rounding error to the weights at each step."""

    def __init__(self, rule: Rule, seed: int) -> None:
        super().__init__(rule.function)
        self._rng = np.random.default_rng(seed)

    def apply(self, w: Array, g: Any, state: State, hyper: dict[str, Any]) -> tuple[Array, State]:
        w, state = super().apply(w, g, state, hyper)
        relative_error = np.finfo(w.dtype).eps * self._rng.uniform(-4, 4, w.shape)
        return np.asarray(w * (1 + relative_error), w.dtype), state


def _is_chaotic(job: Job, expected: Columns, mismatch_step: int) -> bool:
    """Whether rounding errors alone change the results of `job` by about `mismatch_step`.

    A vectorized matrix product rounds differently, and a chaotic run amplifies the difference.
    """
    job = _truncate_job(job, 2 * mismatch_step)
    reruns = (_run_alone(replace(job, rule=_PerturbedRule(job.rule, seed))) for seed in range(4))
    return any(_find_mismatch(job, expected, x, strictness=4) is not None for x in reruns)


def _find_mismatch(
    job: Job, expected: Columns, actual: Columns, strictness: float = 1
) -> int | None:
    """The first step at which the losses, a record or the final weights differ, if any.

    `actual` is a result of `job`, and `expected` may be that of a longer run.
    """
    plan, tolerance = job.plan, _get_tolerance(job) / strictness
    series = [(np.arange(plan.steps + 1), expected["losses"], actual["losses"])]
    series += [(plan.record_steps, expected["record", x], actual["record", x]) for x in plan.record]
    if len(expected["losses"]) == plan.steps + 1:
        first, second = (np.stack([job.start, result["w"]]) for result in (expected, actual))
        series.append((np.array([0, plan.steps]), first, second))
    mismatches = [steps[_compare_rows(a[: len(b)], b, tolerance)] for steps, a, b in series]
    return min((int(steps[0]) for steps in mismatches if len(steps)), default=None)


def _get_tolerance(job: Job) -> float:
    return math.sqrt(np.finfo(job.start.dtype).eps)


def _compare_rows(expected: Array, actual: Array, tolerance: float) -> Array:
    """Which rows differ, relative to their magnitude or to a millionth of the largest so far."""
    expected, actual = (np.reshape(x, (len(x), -1)) for x in (expected, actual))
    magnitude = np.where(np.isfinite(expected), abs(expected), 0).max(axis=1, initial=0)
    allowed = tolerance * (magnitude + 1e-6 * np.maximum.accumulate(magnitude))
    with np.errstate(all="ignore"):
        is_close = abs(expected - actual) <= allowed[:, None]
    return ~(is_close | (~np.isfinite(expected) & ~np.isfinite(actual))).all(axis=1)
