"""`course grade`, sandboxed, beside `nbgrader autograde` on the same notebooks and cores.

nbgrader grades one notebook at a time, so it gets one course folder and one process per core.
"""

import csv
import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil

from course_lib.exercises.kinds import Implement
from course_lib.exercises.source import apply_edits
from course_tools.assignments import key
from course_tools.assignments.directory import write_assignment

from .timing import format_ratio, format_spread, print_header, print_row

NAME, CORES = "momentum", os.cpu_count() or 1
_PLOT = "import matplotlib.pyplot as plt\nplt.plot(np.arange(50) ** 2)\nplt.show()"


def run_all(commands: list[tuple[list[str], Path]]) -> tuple[float, float]:
    """Seconds until all have ended, and the peak memory in MB of all their processes together."""
    start_time, peak = time.perf_counter(), 0
    logs, running = [cwd / f"{command[1]}.log" for command, cwd in commands], []
    for (command, cwd), log in zip(commands, logs):
        with log.open("w") as out:
            call = [sys.executable, "-m", *command]
            running.append(psutil.Popen(call, cwd=cwd, stdout=out, stderr=out))
    waiting = running
    while waiting := psutil.wait_procs(waiting, 0.5)[1]:
        total = 0
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                total += child.memory_info().rss
        peak = max(peak, total)
    for process, log in zip(running, logs):
        assert process.returncode == 0, f"a command failed: see {log}"
    return time.perf_counter() - start_time, peak / 1e6


def write_class(directory: Path, students: int, plots: bool) -> None:
    """Filled-in copies of nbgrader's release. A fifth of the functions have a known mistake."""
    write_assignment(NAME, directory, seed=0, with_nbgrader=True)
    questions = key.load((directory / "instructor" / "key.json").read_bytes()).questions
    source_directory = directory / "instructor" / "nbgrader"
    run_all([(["nbgrader", "generate_assignment", NAME], source_directory)])
    for core in range(CORES):
        shutil.copytree(source_directory, directory / f"core{core}")
    (directory / "in").mkdir()
    rng, notebook = (
        random.Random(0),
        nbformat.read(source_directory / "release" / NAME / f"{NAME}.ipynb", 4),
    )
    if plots:
        notebook.cells.append(nbformat.v4.new_code_cell(_PLOT))
    cells = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in notebook.cells}
    for student in range(students):
        for exercise in (question.exercise for question in questions):
            code = exercise.code
            if isinstance(exercise, Implement) and rng.random() < 0.2:
                mistake = rng.choice([m for m in exercise.mistakes if not m.convention])
                code = apply_edits(exercise.code, mistake.edits)
            cells[exercise.name].source = code
        text = nbformat.v4.writes(notebook)
        (directory / "in" / f"s{student}.ipynb").write_text(text, "utf-8")
        peer_results = directory / f"core{student % CORES}" / "submitted" / f"s{student}" / NAME
        peer_results.mkdir(parents=True)
        (peer_results / f"{NAME}.ipynb").write_text(text, "utf-8")


def read_scores(paths: list[Path], column: str) -> dict[str, float]:
    rows = [
        print_row for path in paths for print_row in csv.DictReader(path.read_text().splitlines())
    ]
    return {print_row[column]: float(print_row["score"]) for print_row in rows}


def time_grading(students: int, plots: bool, with_peer: bool) -> tuple[float, float, float]:
    """Our seconds and megabytes, and nbgrader's seconds. A failure leaves its files behind."""
    directory, peer_results = Path(tempfile.mkdtemp()), 0.0
    write_class(directory, students, plots)
    command = ["course_tools", "grade", "instructor/key.json", "in", "-o", "out"]
    seconds, memory = run_all([(command, directory)])
    course_results = read_scores([directory / "out" / "grades.csv"], "student")
    assert len(course_results) == students
    if with_peer:
        courses = [directory / f"core{core}" for core in range(CORES)]
        peer_results, _ = run_all([(["nbgrader", "autograde", NAME], course) for course in courses])
        run_all([(["nbgrader", "export"], course) for course in courses])
        peer_scores = read_scores([course / "grades.csv" for course in courses], "student_id")
        assert course_results == peer_scores, (
            f"scores differ in {directory}: {sorted(course_results.items() ^ peer_scores.items())}"
        )
    shutil.rmtree(directory)
    return seconds, memory, peer_results


def bench_class(
    students: int, plots: bool = False, with_peer: bool = True, repeats: int = 1
) -> None:
    course_results, memory, peer_results = zip(
        *(time_grading(students, plots, with_peer) for _ in range(repeats))
    )
    peer = (
        [format_spread(peer_results), format_ratio((course_results, peer_results))]
        if with_peer
        else ["", ""]
    )
    print_row(
        f"{students:,}{', with a plot' * plots}",
        format_spread(course_results),
        f"{max(memory):.0f}",
        *peer,
    )


def main() -> None:
    print_header("Submissions", "Ours, s", "Our peak MB", "nbgrader, s", "Times as fast")
    bench_class(10, repeats=3)
    bench_class(300, repeats=3)
    bench_class(300, plots=True)
    bench_class(3000, with_peer=False)
