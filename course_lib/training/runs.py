"""One run of an update rule on a problem."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..problems import Problem
from ..progress import Progress
from ..validation import Array, as_count, as_finite
from .loop import Job, compute_result
from .recording import Plan, Records, check_size
from .results import Run
from .rules import Rule

#: A problem, or a function from a seed to one.
ProblemSource = Problem | Callable[..., Problem]


def run(
    rule: Callable[..., Any],
    problem: ProblemSource,
    steps: int,
    *,
    start: ArrayLike | None = None,
    batch_size: int | None = None,
    seed: int = 0,
    record: Records = None,
    every: int = 1,
    **hyper: Any,
) -> Run:
    """Apply `rule` to `problem` for `steps` steps. Divergence is a result, not an error.

    Parameters
    ----------
    rule
        An update rule, ``rule(w, g, *state, **hyper)``.
    problem
        A `Problem`, or a function from `seed` to one, such as
        ``lambda seed: cl.problems.mlp(X, y, seed=seed)``.
    start
        The initial point, instead of ``problem.start``.
    batch_size
        Rows per step, reshuffled every epoch. By default each step uses all rows.
    seed
        Seeds the minibatches and the noise, and is passed to `problem` if that is a function.
    record
        Names of the rule's state and functions of `w`, as one, a list, or a dict by name.
    every
        The number of steps between records.
    **hyper
        The rule's hyperparameters. Any may be a schedule, a function of the step.

    Returns
    -------
    Run
        The final weights and loss, the losses and weights of each step, and the records.

    Raises
    ------
    TypeError
        If a hyperparameter is unknown or missing.
    ValueError
        If an argument is out of range, or a function returns the wrong shape or type.

    Examples
    --------
    >>> import course_lib as cl
    >>> result = run(cl.momentum, cl.problems.quadratic(), steps=2, lr=0.1, record="v")
    >>> result.path[:, 0], result.records["v"][:, 0]
    (array([1.  , 0.9 , 0.72]), array([0. , 1. , 1.8]))
    """
    signature = Rule(rule)
    signature.check_names(hyper)
    batch_size = None if batch_size is None else as_count(batch_size, "batch_size")
    seed = as_count(seed, "seed", minimum=0)
    problem = resolve_problem(problem, seed)
    w = resolve_start(problem, start)
    plan = Plan.make(signature, steps, w.size, record, every, path=True)
    check_size(plan.count_numbers(w.size))
    job = Job(signature, hyper, problem, w, plan, batch_size, seed)
    with Progress("run", plan.steps) as progress:
        columns = compute_result(job, progress)
    return Run(
        w=columns["w"],
        loss=float(columns["loss"]),
        diverged=bool(columns["diverged"]),
        losses=columns["losses"],
        path=columns["path"],
        path_steps=plan.path_steps,
        records={name: columns["record", name] for name in plan.record},
        record_steps=plan.record_steps,
    )


def resolve_problem(source: ProblemSource, seed: int) -> Problem:
    """`source` if it is a `Problem`, and otherwise what it returns for `seed`."""
    if isinstance(source, Problem):
        return source
    message = (
        "expected a problem such as cl.problems.rosenbrock() or cl.Problem(loss, grad, start), "
        f"or a function from seed to one, not {source!r}"
    )
    parameters = inspect.signature(source).parameters if callable(source) else {}
    # An optional parameter under another name, as in quadratic(condition=10), is not a seed.
    by_name = "seed" in parameters and parameters["seed"].kind > inspect.Parameter.POSITIONAL_ONLY
    if not by_name and sum(p.default is p.empty for p in parameters.values()) != 1:
        raise TypeError(message)
    try:
        problem = source(seed=seed) if by_name else source(seed)
    except Exception as error:
        error.add_note(f"problem is a function, so it was called with the seed {seed}.")
        raise
    if not isinstance(problem, Problem):
        raise TypeError(f"{message}, which returned a {type(problem).__name__}")
    return problem


def resolve_start(problem: Problem, start: ArrayLike | None) -> Array:
    """`start`, or else the problem's own, as a new array."""
    if start is None and problem.start is None:
        raise ValueError("the problem has no start, so give one with start=")
    w = as_finite(problem.start if start is None else start, "start")
    if problem.start is not None and w.shape != (shape := np.shape(problem.start)):
        raise ValueError(f"start has shape {w.shape}, but the problem's is {shape}")
    return w
