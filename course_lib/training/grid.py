"""Running the cells of a sweep, which are numbered from 0 in the order of its flat result."""

import math
from collections.abc import Iterator

import numpy as np

from ..batching import CHUNK_SIZE, is_batchable
from ..problems import Model
from ..progress import Progress
from ..validation import Array
from .axes import Axes
from .loop import Job, compute_result
from .recording import Columns, Plan
from .rules import Rule
from .runs import ProblemSource, resolve_problem, resolve_start


class Grid:
    """A rule, a problem for each seed, and the axes of a sweep."""

    def __init__(self, rule: Rule, source: ProblemSource, axes: Axes) -> None:
        self.rule, self.axes = rule, axes
        self.problems = {seed: resolve_problem(source, seed) for seed in axes.get_values("seed")}
        starts = {
            problem: [resolve_start(problem, start) for start in axes.get_values("start")]
            for problem in set(self.problems.values())
        }
        if len(shapes := {start.shape for each in starts.values() for start in each}) > 1:
            raise ValueError(f"the starts must all have the same shape, not {sorted(shapes)}")
        self.weight_count = math.prod(shapes.pop())
        self._starts = {problem: np.stack(each, axis=-1) for problem, each in starts.items()}

    def can_vectorize(self) -> bool:
        """Whether some runs can be stepped in one array, according to the marks."""
        return (
            is_batchable(self.rule.function)
            and all(problem.batchable for problem in self._starts)
            and self.axes.can_batch()
            and any(len(cells) > 1 for cells in self._iterate_chunks())
        )

    def count_step_numbers(self, cell: int) -> int:
        """Roughly how many numbers one step of `cell` works on."""
        settings = self.axes.get_settings(np.array([cell]), vectorized=False)
        problem = self.problems[settings["seed"]]
        return self.weight_count + problem.estimate_workspace(settings["batch_size"])

    def make_job(self, cells: Array, plan: Plan, vectorized: bool) -> Job:
        """The job of one chunk of cells if `vectorized`, and otherwise of one cell."""
        hyper = self.axes.get_settings(cells, vectorized)
        batch_size, seed = hyper.pop("batch_size"), hyper.pop("seed")
        problem = self.problems[np.ravel(seed)[0]]
        w = self._starts[problem][..., self.axes.get_indices("start", cells)]
        if not vectorized:
            return Job(self.rule, hyper, problem, w[..., 0].copy(), plan, batch_size, seed)
        # NumPy is fastest along contiguous memory, so the longer axis gets it.
        w = w.copy("F" if w.size > len(cells) ** 2 else "C")
        return Job(self.rule, hyper, problem, w, plan, batch_size, seed, (len(cells),))

    def run_all(self, plan: Plan, vectorized: bool) -> Columns:
        """The results of all the cells, each array with a row per cell."""
        columns: Columns = {}
        chunks = self._iterate_chunks() if vectorized else np.arange(self.axes.run_count)[:, None]
        with Progress("sweep", self.axes.run_count * plan.steps) as progress:
            for cells in chunks:
                result = compute_result(self.make_job(cells, plan, vectorized), progress)
                for name, array in result.items():
                    rows = np.moveaxis(array, -1, 0) if vectorized else array[None]
                    self._store_rows(columns, name, cells, rows)
        return columns

    def _iterate_chunks(self) -> Iterator[Array]:
        """The cells that are stepped in one array, which holds about CHUNK_SIZE numbers."""
        for group in self.axes.iterate_groups():
            run_size = 16 + self.count_step_numbers(group[0, 0])
            for seeds in _split_evenly(group, self._count_seeds_per_chunk(group, run_size)):
                yield from _split_evenly(seeds.ravel(), CHUNK_SIZE // run_size)

    def _count_seeds_per_chunk(self, group: Array, run_size: int) -> int:
        """Only a plain `Model` takes several seeds, by copying a minibatch for each run."""
        problem, *others = self._starts
        batch_size = self.axes.get_settings(group[0], vectorized=False)["batch_size"]
        if others or batch_size is None or type(problem) is not Model or not problem.is_pure:
            return 1
        return CHUNK_SIZE // (group.shape[1] * (run_size + problem.X[:batch_size].size))

    def _store_rows(
        self, columns: Columns, name: str | tuple[str, str], cells: Array, rows: Array
    ) -> None:
        """A run that stopped at once never gave its state a shape, so `rows` may lack axes."""
        old = columns.get(name)
        if old is None and np.array_equal(cells, np.arange(self.axes.run_count)):
            columns[name] = rows
            return
        if old is None or old.ndim < rows.ndim:
            columns[name] = np.zeros((self.axes.run_count, *rows.shape[1:]), rows.dtype)
            if old is not None:
                columns[name].T[...] = old.T
        columns[name].T[..., cells] = rows.T


def _split_evenly(array: Array, max_length: int) -> list[Array]:
    return np.array_split(array, math.ceil(len(array) / max(1, max_length)))
