"""Scoring submissions in separate processes, so that no submission can stop or hang a run."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..assignments import key
from ..assignments.assignment import Assignment
from ..errors import InputError
from ..sandbox.launch import Limits
from .pool import TaskFailure, map_unordered
from .scoring import Result, score_notebook

#: A picklable function that returns a notebook's file name and content.
NotebookReader = Callable[[], tuple[str, bytes]]


def score_notebooks(
    assignment: Assignment, readers: Sequence[NotebookReader], limits: Limits,
    process_count: int | None = None,
) -> Iterator[tuple[int, Result]]:  # fmt: skip
    """Yield each reader's index with its result, as they finish. By default, use every core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    score = partial(_read_and_score, assignment.key_content, limits)
    timeout_seconds = limits.submission_timeout_seconds
    for index, output in map_unordered(
        score, readers, process_count or cores or 1, timeout_seconds
    ):
        if isinstance(output, TaskFailure):
            output = Result(review_reasons=[f"The process that was grading it {output.reason}."])
        yield index, output


def _read_and_score(key_content: bytes, limits: Limits, read_notebook: NotebookReader) -> Result:
    try:
        return score_notebook(key.load(key_content), *read_notebook(), limits)
    except InputError as error:
        return Result(review_reasons=[str(error)])
    except Exception as error:  # A fault of the grader must not become a zero.
        return Result(review_reasons=[f"It could not be graded: {error!r:.300}."])
