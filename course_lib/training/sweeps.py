"""Many runs at once, over a grid of hyperparameters."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ..validation import is_numerical_error
from .axes import Axes
from .grid import Grid
from .recording import Columns, Plan, Records, check_size
from .results import Sweep
from .rules import Rule
from .runs import ProblemSource
from .verification import (
    check_repeatable,
    check_stateless,
    check_trace_repeats,
    matches_separate_runs,
    trace_sweep,
)


def sweep(
    rule: Callable[..., Any],
    problem: ProblemSource,
    steps: int,
    *,
    record: Records = None,
    every: int = 1,
    paths: bool = False,
    **settings: Any,
) -> Sweep:
    """Call `run` for every combination of arguments, at a fraction of the cost.

    If the rule and the problem are `batchable`, many runs are stepped in one array, and the result
    is verified. Otherwise they run one by one. The numbers are the same, up to rounding.

    Parameters
    ----------
    rule, problem, steps, record, every
        As in `run`. For the seeds to vary the initialization too, give `problem` as a function
        from a seed to a `Problem`.
    paths
        Whether to keep each run's path.
    **settings
        A hyperparameter or `batch_size` given as a list, range or array becomes an axis of the
        result, in the order given. So does a dict, whose keys label its values. `start` and `seed`
        are single values as in `run`; `starts` and `seeds` are axes.

    Returns
    -------
    Sweep
        The arrays of `Run`, with the swept axes in front.

    Raises
    ------
    TypeError, ValueError
        As `run`. Also if a schedule, the rule or the problem keeps state from one run to the next,
        or if the seeds have no effect.

    Examples
    --------
    >>> import course_lib as cl
    >>> result = sweep(cl.momentum, cl.problems.quadratic(), 50, lr=[0.01, 0.1, 1], beta=[0, 0.5])
    >>> result.loss.shape, result.best, result.diverged[:, 0]
    ((3, 2), {'lr': 0.1, 'beta': 0.5}, array([False, False,  True]))
    """
    signature = Rule(rule)
    axes = Axes(settings, signature)
    grid = Grid(signature, problem, axes)
    plan = Plan.make(signature, steps, grid.weight_count, record, every, paths)
    check_size(axes.run_count * (plan.count_numbers(grid.weight_count) + len(axes.shape)))
    is_one_run = axes.run_count == 1
    columns = grid.run_all(plan, vectorized=False) if is_one_run else _run_verified(grid, plan)
    shaped = {name: x.reshape(axes.shape + x.shape[1:]) for name, x in columns.items()}
    _check_seeds_have_effect(grid, shaped)
    return Sweep(
        w=shaped["w"],
        loss=shaped["loss"],
        diverged=shaped["diverged"],
        losses=shaped["losses"],
        path=shaped["path"] if paths else None,  # type: ignore[arg-type]
        path_steps=plan.path_steps,
        records={name: shaped["record", name] for name in plan.record},
        record_steps=plan.record_steps,
        axes=axes.labels,
        values=axes.values,
    )


def _run_verified(grid: Grid, plan: Plan) -> Columns:
    """Step the runs together if possible, and in a loop if that fails or gives other results."""
    check_stateless(grid, plan)
    digests, is_mark_wrong = trace_sweep(grid, plan), False
    columns = None
    if grid.can_vectorize():
        try:
            columns = grid.run_all(plan, vectorized=True)
        except Exception as error:
            # The loop raises it again if it is a bug. One run's overflow must not stop the others.
            is_mark_wrong = not is_numerical_error(error)
        else:
            is_mark_wrong = digests is None and not matches_separate_runs(grid, plan, columns)
    if columns is None or is_mark_wrong:
        columns = grid.run_all(plan, vectorized=False)
        if digests is None:
            check_repeatable(grid, plan, 0, {name: column[0] for name, column in columns.items()})
    if digests is not None:
        check_trace_repeats(grid, plan, digests)
    if is_mark_wrong:
        warnings.warn(
            "the rule, the problem or a record is marked @batchable, but mixes up runs that are "
            "stepped together, so they were run one by one. Remove the mark.",
            stacklevel=3,
        )
    return columns


def _check_seeds_have_effect(grid: Grid, shaped: Columns) -> None:
    """Raise ValueError if nothing is random, so that the spread over seeds is a false zero."""
    has_minibatches = any(size is not None for size in grid.axes.get_values("batch_size"))
    has_noise = any(problem.sample_grad is not None for problem in grid.problems.values())
    if len(grid.problems) < 2 or has_minibatches or has_noise:
        return
    axis = list(grid.axes.values).index("seed")
    by_seed = (np.moveaxis(shaped[name], axis, 0) for name in ("losses", "w"))
    if all(np.array_equal(x[1:], x[:-1], equal_nan=True) for x in by_seed):
        raise ValueError(
            f"seeds has no effect: all {len(grid.problems)} seeds gave the same run, since there "
            "is no batch_size and no noise. To vary the initialization, give starts=, or give the "
            "problem as a function that uses the seed: "
            "cl.sweep(rule, lambda seed: cl.problems.mlp(X, y, seed=seed), steps, seeds=5, ...)."
        )
