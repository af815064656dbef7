"""Checking one answer that lives in a worker, and explaining the outcome."""

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from course_lib.exercises.results import Report
from course_lib.exercises.syntax_hints import explain_syntax_error
from course_lib.translation import gettext

from ..assignments.question import Question
from ..sandbox.dependencies import DependencyGraph
from ..sandbox.notebook_file import NotebookFile
from ..sandbox.session import STOPPED, Session, WorkerStoppedError
from ..sandbox.statements import Statement
from ..sandbox.worker.errors import ErrorInfo
from ..sandbox.worker.rpc import ProtocolError
from .review import find_review_reasons

#: The modules that hold solutions.
_SOLUTION_MODULES = re.compile(r"course_exercises|course_tools\.(?!selfcheck)")


@dataclass(frozen=True)
class Verdict:
    """One check of one answer, with the exceptions that it raised and the library calls it made."""

    report: Report
    points: float = 0.0
    errors: list[ErrorInfo] = field(default_factory=list)
    library_calls: list[str] = field(default_factory=list)


def check_answer(question: Question, session: Session) -> Verdict:
    """Check the answer to `question` in the present state of `session`."""
    exercise = question.exercise
    try:
        with session.limit_time(), _limit_checker_time(session.limits.timeout_seconds):
            try:
                answer = session.evaluate(exercise.variable)
            except Exception as error:
                template = gettext(
                    "`{name}` could not be read: {error}. Was it renamed or deleted?"
                )
                text = template.format(name=exercise.variable, error=error)
                return Verdict(exercise.make_report("failed", text, mistake="not_defined"))
            # The cases hold the worker's objects, which cannot leave this process.
            report = replace(exercise.check(answer), cases=())
            return Verdict(report, 0.0, session.list_errors(), session.list_library_calls())
    except WorkerStoppedError as error:
        text = gettext("Your answer {cause}, and was stopped.").format(cause=error)
        report = exercise.make_report("failed", text, mistake="stopped")
        return Verdict(report, errors=[ErrorInfo(STOPPED, str(error))])
    except Exception as error:  # A fault of the checker costs neither a zero nor other questions.
        report = exercise.make_report("failed", gettext("The checker failed on this answer."))
        return Verdict(report, errors=[ErrorInfo(type(error).__name__, str(error), "", True)])


@contextmanager
def _limit_checker_time(seconds: float) -> Iterator[None]:
    """Bound this process's CPU time, since a tuning question runs the student's numbers here."""
    if sys.platform == "win32":
        yield
        return

    def interrupt_check(*_: object) -> None:
        raise ProtocolError(f"took more than {seconds:g} s to check")

    previous_handler = signal.signal(signal.SIGPROF, interrupt_check)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous_handler)


def explain_verdict(
    question: Question, verdict: Verdict, notebook: NotebookFile, graph: DependencyGraph,
    stubs: set[Statement],
) -> tuple[Report, str]:  # fmt: skip
    """The report that the student reads, and the reason for review if there is one."""
    exercise, variable = question.exercise, question.exercise.variable
    _, dependencies = graph.find_dependencies([variable])
    modules = [module for statement in dependencies for _, module in statement.names.imports]
    if calls := [*verdict.library_calls, *filter(_SOLUTION_MODULES.match, modules)]:
        template = gettext("calls the course's own code ({names}), so it earns no marks")
        reason = template.format(names=", ".join(calls[:5]))
        report = exercise.make_report(
            "failed", f"`{variable}` {reason}.", mistake="calls_reference"
        )
        return report, reason
    if verdict.report.passed:
        return verdict.report, ""
    reason = next(find_review_reasons(question, notebook, graph, verdict.errors), "")
    if verdict.points:
        return verdict.report, reason
    writers = graph.get_writers(variable)
    if writers and stubs.issuperset(writers):
        return exercise.report_not_attempted(), reason
    # If the last definition did not run, or left a name undefined, that is the cause to report.
    suspects = writers[-1:]
    if verdict.report.mistake == "undefined_name":
        suspects += {name: x for x in dependencies for name in x.names.binds}.values()
    causes = (_explain_failure(exercise.name, statement, graph) for statement in suspects)
    return next((cause for cause in causes if cause is not None), verdict.report), reason


def _explain_failure(name: str, statement: Statement, graph: DependencyGraph) -> Report | None:
    cell, error = statement.cell, graph.outcomes[statement].error
    if syntax_error := statement.syntax_error:
        template = gettext("Cell {cell}, line {line}, has a syntax error: {error}.")
        text = template.format(cell=cell, line=syntax_error.lineno, error=syntax_error.msg)
        advice = explain_syntax_error(syntax_error)
        quoted = (syntax_error.text or "").rstrip()[:300]
        return Report(name, "failed", (text, advice) if advice else (text,), "syntax_error", quoted)
    if error is None:
        return None
    if error.type_name == STOPPED:
        text = gettext("Cell {cell} {cause}, and was stopped.").format(
            cell=cell, cause=error.message
        )
        return Report(name, "failed", (text,), "stopped")
    template = gettext("Cell {cell} raised `{error}`.")
    text = template.format(cell=cell, error=f"{error.type_name}: {error.message}")
    return Report(name, "failed", (text,), "exception", error.location)
