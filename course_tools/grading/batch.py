"""`course grade`: score a whole class, and write the results once all are in."""

import sys
from dataclasses import dataclass
from pathlib import Path

from ..assignments import handouts, key
from ..assignments.assignment import Assignment
from ..errors import InputError
from ..lms import Entry, Roster, Submission, find_submissions, match_submissions, read_roster
from ..sandbox.launch import Limits, check_hidden
from ..sandbox.session import check_sandbox
from .grades import Grade, Override
from .history import History, read_history
from .migration import infer_history
from .output_directory import lock_directory
from .outputs import OUTPUT_NAMES, SAVED_ROSTER, write_outputs
from .overrides import read_overrides
from .parallel import score_notebooks
from .scoring import Result, score_notebook


@dataclass(frozen=True)
class RosterOptions:
    """The options --roster, --column, --max-points and --overwrite."""

    path: Path | None = None
    column: str | None = None
    max_points: float | None = None
    overwrite: bool = False


def grade_class(
    key_path: Path, source: Path, directory: Path, limits: Limits, options: RosterOptions,
    process_count: int | None = None,
) -> tuple[list[Grade], list[str]]:  # fmt: skip
    """Grade the submissions in `source` into `directory`. Return the grades and the notices.

    Every input is validated before any submission runs.
    """
    assignment = key.load(key_path.read_bytes())
    own_paths = [key_path, directory, *filter(None, [options.path])]
    ignored_paths = [*own_paths, *(directory / name for name in OUTPUT_NAMES)]
    submissions = find_submissions(source, ignored_paths, assignment_name=assignment.name)
    if limits.sandbox:
        check_hidden(source, *own_paths)
    with lock_directory(directory):
        history = read_history(directory, assignment)
        roster = _read_current_roster(directory, assignment, history, options)
        entries = match_submissions(submissions, roster)
        _read_edits(directory, assignment, entries, roster, options)
        _check_grader(assignment, limits)
        results = _score_submissions(assignment, entries, limits, process_count)
        # Read again, since the instructor may have typed a mark during the run.
        history, overrides = _read_edits(directory, assignment, entries, roster, options)
        grades = _build_grades(assignment, entries, results, overrides)
        notices = write_outputs(directory, assignment, grades, roster, history, options.overwrite)
    return grades, notices


def _read_current_roster(
    directory: Path, assignment: Assignment, history: History, options: RosterOptions
) -> Roster | None:
    """The roster of --roster, or else the one that `directory` was last graded with."""
    column = options.column or history.column
    if options.path:
        return read_roster(options.path, assignment.name, column, options.max_points)
    for path in directory / SAVED_ROSTER, directory / "gradebook.csv":
        if path.exists():
            max_points = options.max_points or history.max_points
            return read_roster(path, assignment.name, column, max_points)
    if options != RosterOptions():
        raise InputError("--column, --max-points and --overwrite need --roster")
    return None


def _read_edits(
    directory: Path, assignment: Assignment, entries: list[Entry], roster: Roster | None,
    options: RosterOptions,
) -> tuple[History, dict[str, Override]]:  # fmt: skip
    """What the last run wrote, and the overrides that the instructor has entered."""
    history, old_gradebook = read_history(directory, assignment), None
    path = directory / "gradebook.csv"
    if roster and path.exists():
        column = history.column or roster.column_heading
        max_points = history.max_points or options.max_points
        old_gradebook = read_roster(path, assignment.name, column, max_points)
    if not history.rows:
        export = roster if options.path else None
        history = infer_history(directory, assignment, entries, export, old_gradebook)
    return history, read_overrides(directory, assignment, entries, history, old_gradebook)


def _check_grader(assignment: Assignment, limits: Limits) -> None:
    """Raise InputError unless the solved notebook passes on this machine, under `limits`."""
    result = score_notebook(assignment, "", handouts.build_notebook(assignment, True), limits)
    # An instructor's solution is allowed to call the library.
    failures = [x for x in result.reports if not x.passed and x.mistake != "calls_reference"]
    if failures or not result.reports:
        check_sandbox(limits)
        cause = str(failures[0]) if failures else " ".join(result.review_reasons)
        raise InputError(
            f"the key's own solutions fail here with --seconds {limits.seconds:g} and --memory "
            f"{limits.memory // 2**20}, so nothing was graded.\n{cause}"
        )


def _score_submissions(
    assignment: Assignment, entries: list[Entry], limits: Limits, process_count: int | None
) -> dict[Submission, Result]:
    submissions = list(dict.fromkeys(entry.submission for entry in entries if entry.submission))
    readers = [submission.read_notebook for submission in submissions]
    results = {}
    for index, result in score_notebooks(assignment, readers, limits, process_count):
        results[submissions[index]] = result
        _print_progress(len(results), len(submissions))
    return results


def _print_progress(done_count: int, total_count: int) -> None:
    """Update one line on a terminal. In a log, print a line for each tenth."""
    is_terminal, is_done = sys.stderr.isatty(), done_count == total_count
    if is_terminal or is_done or done_count % max(1, total_count // 10) == 0:
        end = "\r" if is_terminal and not is_done else "\n"
        print(f"Graded {done_count} of {total_count}", end=end, file=sys.stderr, flush=True)


def _build_grades(
    assignment: Assignment, entries: list[Entry], results: dict[Submission, Result],
    overrides: dict[str, Override],
) -> list[Grade]:  # fmt: skip
    # An override outlives its student's submission.
    absent_labels = overrides.keys() - {entry.label for entry in entries}
    grades = [
        Grade(
            entry,
            results[entry.submission] if entry.submission else Result(),
            overrides.get(entry.label, Override(None, assignment.max_score)),
            assignment.max_score,
        )
        for entry in [*entries, *(Entry(label, None, None) for label in absent_labels)]
    ]
    return sorted(grades, key=lambda grade: (grade.label.casefold(), grade.label))
