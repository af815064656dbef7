"""The command line of `course`. Each command imports what it needs, so that all start quickly."""

import argparse
import io
import math
import os
import sys
from pathlib import Path

from .errors import InputError


def _parse_path(text: str) -> Path:
    return Path(text).expanduser()


def _parse_positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"must be a positive number, not {text}")
    return float(text)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="course", description="From Grid Search to Adam")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    lab = commands.add_parser(
        "lab",
        help="copy the notebooks to your own directory, and open JupyterLab there",
        description="Copy the notebooks to DIR and open JupyterLab there. Existing notebooks are "
        "updated to the new edition, with your work carried over and a backup. "
        "Options after -- go to JupyterLab.",
    )
    lab.add_argument(
        "directory",
        metavar="DIR",
        nargs="?",
        type=_parse_path,
        default="my-course",
        help="default: my-course",
    )
    lab.add_argument("--copy-only", action="store_true", help="stop after copying")
    lab.set_defaults(action=_run_lab)

    progress = commands.add_parser("progress", help="show which exercises you have solved")
    progress.add_argument(
        "directory",
        metavar="DIR",
        nargs="?",
        type=_parse_path,
        help="default: my-course if it is here, else here",
    )
    progress.set_defaults(action=_run_progress)

    assign = commands.add_parser("assign", help="write an assignment and its key for one class")
    assign.add_argument(
        "name", metavar="NAME", help="search, sgd, momentum, adaptive, or your own .py file"
    )
    assign.add_argument("-o", "--output", metavar="DIR", type=_parse_path, required=True)
    assign.add_argument("--seed", type=int, help="default: a secret one, drawn at random")
    assign.add_argument("--gradescope", action="store_true", help="also write an autograder bundle")
    assign.add_argument("--nbgrader", action="store_true", help="also write an nbgrader source")
    assign.set_defaults(action=_run_assign)

    grade = commands.add_parser("grade", help="grade a directory or LMS zip of submissions")
    grade.add_argument("key", metavar="KEY", type=_parse_path, help="instructor/key.json")
    grade.add_argument("submissions", metavar="SUBMISSIONS", type=_parse_path)
    grade.add_argument("-o", "--output", metavar="OUT", type=_parse_path, required=True)
    grade.add_argument(
        "--roster", metavar="EXPORT.csv", type=_parse_path, help="a gradebook to fill in"
    )
    grade.add_argument("--column", help="the roster's column for the marks, by heading or number")
    grade.add_argument(
        "--max-points", type=_parse_positive, help="the column's maximum, if the roster has none"
    )
    grade.add_argument(
        "--overwrite", action="store_true", help="replace marks that the roster already has"
    )
    grade.add_argument(
        "--seconds",
        type=_parse_positive,
        default=10,
        help="CPU time per cell and per question (10)",
    )
    grade.add_argument(
        "--memory", metavar="MB", type=_parse_positive, default=1024, help="per submission (1024)"
    )
    grade.add_argument("--jobs", type=_parse_positive, help="submissions at a time (one per core)")
    grade.add_argument("--no-sandbox", action="store_true", help="run students' code as yourself")
    grade.set_defaults(action=_run_grade)
    return parser


def main(argv: list[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # The console may lack a name's characters.
            stream.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    cut = argv.index("--") if "--" in argv and argv[0] == "lab" else len(argv)
    args = _build_parser().parse_args(
        argv[:cut], argparse.Namespace(jupyter_options=argv[cut + 1 :])
    )
    try:
        args.action(args)
    except BrokenPipeError:  # as under `| head`
        os._exit(1)
    except (InputError, OSError) as error:
        print(_remove_control_characters(f"course: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\ncourse: interrupted", file=sys.stderr)
        return 130
    return 0


def _run_lab(args: argparse.Namespace) -> None:
    from .lab import run_lab

    run_lab(args.directory, args.jupyter_options, args.copy_only)


def _run_progress(args: argparse.Namespace) -> None:
    from .progress import format_progress

    default = Path("my-course" if Path("my-course").is_dir() else ".")
    for line in format_progress(args.directory or default):
        print(line, flush=True)


def _run_assign(args: argparse.Namespace) -> None:
    from .assignments.directory import write_assignment

    platforms = {"with_gradescope": args.gradescope, "with_nbgrader": args.nbgrader}
    for path in write_assignment(args.name, args.output, args.seed, **platforms):
        print(f"Wrote {path}")
    print(f"Hand out only {args.output / 'student'}. Keep key.json: grading needs it.")


def _run_grade(args: argparse.Namespace) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # One process per core is grading, so none needs threads.
    from .grading.batch import RosterOptions, grade_class
    from .sandbox.launch import Limits

    limits = Limits(args.seconds, int(args.memory * 2**20), sandbox=not args.no_sandbox)
    options = RosterOptions(args.roster, args.column, args.max_points, args.overwrite)
    process_count = args.jobs and math.ceil(args.jobs)
    grades, notices = grade_class(
        args.key, args.submissions, args.output, limits, options, process_count
    )
    reviews = [
        f"Review {x.label}: {' '.join(x.review_reasons)}" for x in grades if x.status == "review"
    ]
    for line in [*notices, *reviews]:
        print(_remove_control_characters(line))
    counts = [f"{sum(g.status == x for g in grades)} {x}" for x in ("graded", "review", "missing")]
    print(f"{', '.join(counts)}. Open {args.output / 'report.html'}")


def _remove_control_characters(text: str) -> str:
    """Messages quote students' text, which must not send commands to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
