"""What a learner waits for: notebooks, checks, figures, data and commands."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import nbformat

import course_lib as cl
from course_lib.exercises.catalog import load_exercise, read_index
from course_lib.exercises.kinds import Derive, Diagnose, Implement, Tune
from scripts.refresh_notebooks import NOTEBOOKS

from .timing import Job, format_number, format_spread, measure_milliseconds, print_header, print_row

_NOTEBOOK = """
import nbformat, resource, sys
from scripts.refresh_notebooks import execute
execute(nbformat.read(sys.argv[1], 4), "")
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000)
"""


def run_python(*arguments: str | Path) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def bench_notebooks() -> None:
    paths = sorted(NOTEBOOKS.glob("*.ipynb"))
    peaks: dict[Path, str] = {}

    def execute(path: Path) -> None:
        peaks[path] = run_python("-c", _NOTEBOOK, path).strip()

    rounds = [
        [measure_milliseconds(partial(execute, path)) / 1000 for path in paths] for _ in range(3)
    ]
    print_header("Notebook", "s", "Peak MB", "File, kB")
    for path, seconds in zip(paths, zip(*rounds)):
        print_row(path.stem, format_spread(seconds), peaks[path], str(path.stat().st_size // 1000))
    print_row("All, one after another", format_spread([sum(seconds) for seconds in rounds]), "", "")
    print_row(
        "All, two at a time",
        format_number(measure_milliseconds(run_notebooks_in_parallel) / 1000),
        "",
        "",
    )


def run_notebooks_in_parallel() -> None:
    with patch.dict(os.environ, OMP_NUM_THREADS="1"), ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(run_python, "-c", _NOTEBOOK), sorted(NOTEBOOKS.glob("*.ipynb"))))


def bench_checks() -> None:
    """Each check's first call is timed. An unknown mistake is the slowest: all known are tried."""
    times: dict[str, dict[str, float]] = {
        "`check`, a correct answer": {},
        "`check`, an unknown mistake": {},
        "`check`, tuning": {},
        "`hint` and `solution`": {},
        "`figure`": {},
    }
    for name in [name for names in read_index().values() for name in names]:
        exercise = load_exercise(name)
        times["`hint` and `solution`"][name] = measure_milliseconds(partial(_request_help, name))
        if isinstance(exercise, Diagnose) and exercise.draw:
            with patch("IPython.display.display"):
                times["`figure`"][name] = measure_milliseconds(partial(cl.exercises.figure, name))
        if not isinstance(exercise, Derive):
            kind = "`check`, tuning" if isinstance(exercise, Tune) else "`check`, a correct answer"
            times[kind][name] = measure_milliseconds(
                partial(exercise.check, exercise.build_solution())
            )
        if isinstance(exercise, Implement):
            times["`check`, an unknown mistake"][name] = measure_milliseconds(
                partial(exercise.check, _make_perturbed_solution(exercise))
            )
    print_header("Over all exercises", "ms", "Slowest")
    for kind, durations in times.items():
        print_row(
            kind,
            format_spread(list(durations.values())),
            f"`{max(durations, key=durations.__getitem__)}`",
        )


def _request_help(name: str) -> None:
    cl.exercises.hint(name)
    cl.exercises.solution(name)


def _make_perturbed_solution(exercise: Implement) -> object:
    """The solution, with its first result too large by a thousandth."""
    solution = exercise.build_solution()

    def scale_result(x: object) -> object:
        if callable(x):
            return lambda *args: 1.001 * x(*args)
        return type(x)([scale_result(x[0]), *x[1:]]) if isinstance(x, tuple | list) else 1.001 * x  # type: ignore[operator]

    return lambda *args, **kwargs: scale_result(solution(*args, **kwargs))


def bench_commands(scratch: Path) -> None:
    run_course = partial(run_python, "-m", "course_tools")
    directories = (scratch / str(i) for i in range(99))
    run_course("lab", scratch / "solved", "--copy-only")
    for path in (scratch / "solved").glob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        for cell in notebook.cells:
            for tag in cell.metadata.get("tags", []):
                if tag.startswith("exercise:") and cell.cell_type == "code":
                    cell.source = load_exercise(tag.partition(":")[2]).code
        nbformat.write(notebook, path)
    data, book = cl.datasets, cl.datasets.moby_dick()
    model = cl.problems.character_model(book)
    jobs: dict[str, Job] = {
        "`course lab --copy-only`": lambda: run_course("lab", next(directories), "--copy-only"),
        "`course progress`, nothing tried": lambda: run_course("progress", scratch / "0"),
        "`course progress`, everything solved": lambda: run_course("progress", scratch / "solved"),
        "`course assign`": lambda: run_course("assign", "adaptive", "-o", next(directories)),
        "`temperatures`, `penguins`, `longley` and `moby_dick`, together": lambda: [
            data.temperatures(),
            data.penguins(),
            data.longley(),
            data.moby_dick(),
        ],
        "`state_of_the_union_words`, with `state_of_the_union_sentences`": data.state_of_the_union_words,
        "Making the `character_model` of *Moby-Dick*": partial(cl.problems.character_model, book),
        "Its `sample` of 1,000 characters": partial(model.sample, model.start, "Call", 1000),
    }
    print_header("Command or call", "ms")
    for title, job in jobs.items():
        print_row(title, format_spread([measure_milliseconds(job) for _ in range(5)]))
    print_row(
        "`make book`, once",
        format_number(measure_milliseconds(partial(run_python, "-m", "scripts.book"))),
    )


def main() -> None:
    cl.viz.use_style()
    bench_checks()
    bench_notebooks()
    with tempfile.TemporaryDirectory() as scratch:
        bench_commands(Path(scratch))
