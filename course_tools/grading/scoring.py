"""Scoring one notebook. Its code runs in a worker, and every verdict is reached outside it.

An answer is its variable's last definition. It is correct if it passes at any point from that
definition to the end of the notebook, since a later cell may reuse a name that it depends on.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from course_lib.exercises.results import Report
from course_lib.translation import ngettext

from ..assignments.assignment import Assignment
from ..assignments.question import Question
from ..errors import InputError
from ..sandbox.dependencies import DependencyGraph
from ..sandbox.launch import Limits
from ..sandbox.notebook_file import NotebookFile, parse_notebook
from ..sandbox.session import STOPPED, Session
from ..sandbox.statements import Statement, find_stubs, split_statements
from .verdicts import Verdict, check_answer, explain_verdict


@dataclass(frozen=True)
class Result:
    """The outcome for one notebook. `reports` and `points` are empty if it could not be run."""

    reports: list[Report] = field(default_factory=list)
    points: list[float] = field(default_factory=list)
    review_reasons: list[str] = field(default_factory=list)

    @property
    def score(self) -> float | None:
        return sum(self.points) if self.reports else None


def score_notebook(assignment: Assignment, filename: str, content: bytes, limits: Limits) -> Result:
    """Score the notebook `content`. One that cannot be run gets a review reason and no score."""
    try:
        notebook = parse_notebook(content)
        statements = split_statements(notebook.cells)
        _check_identity(assignment, notebook, statements)
        stubs = find_stubs(statements, [question.stub for question in assignment.questions])
        # With the stubs first, an untouched one never replaces an answer.
        statements.sort(key=lambda statement: statement not in stubs)
        scorer = _Scorer(assignment, limits)
        graph = scorer.check_all_states(statements)
    except InputError as error:
        return Result(review_reasons=[f"{filename} {error}."])
    result, variables_by_reason = Result(), defaultdict(list)
    for question in assignment.questions:
        verdict = scorer.verdicts[question.exercise.name]
        report, reason = explain_verdict(question, verdict, notebook, graph, stubs)
        result.reports.append(report)
        result.points.append(0.0 if report.mistake == "calls_reference" else verdict.points)
        if reason:
            variables_by_reason[reason.rstrip(".")].append(f"`{question.exercise.variable}`")
    for reason, variables in variables_by_reason.items():
        template = ngettext("{names} {reason}.", "Each of {names} {reason}.", len(variables))
        result.review_reasons.append(template.format(names=", ".join(variables), reason=reason))
    return result


def _check_identity(
    assignment: Assignment, notebook: NotebookFile, statements: list[Statement]
) -> None:
    """Raise InputError unless the notebook belongs to `assignment` and to this class."""
    variables = {question.exercise.variable for question in assignment.questions}
    if not any(statement.names.binds & variables for statement in statements):
        raise InputError(
            f"has no code cell with an answer of {assignment.name}. It may be another assignment"
        )
    pattern = r"class code ([0-9a-f]{8})\b"
    codes = {code for cell in notebook.cells for code in re.findall(pattern, cell.source)}
    if codes and assignment.class_code not in codes:
        raise InputError(
            f"has the class code {min(codes)}, not {assignment.class_code}, so it is another "
            "assignment or has another class's numbers"
        )


class _Scorer:
    """Keeps, for each question, the first verdict with the most points."""

    def __init__(self, assignment: Assignment, limits: Limits) -> None:
        self.assignment, self.limits = assignment, limits
        self.verdicts: dict[str, Verdict] = {}

    def check_all_states(self, statements: list[Statement]) -> DependencyGraph:
        """Check the answers, and return the graph of the run in which every statement was tried."""
        session = Session(statements, self.limits)
        graph = self._check_run(session, self.assignment.questions)
        # A statement that IPython would have skipped may have spoiled a correct answer.
        affected = [
            question
            for question in self._list_unsettled(self.assignment.questions)
            if session.lenient_statements & set(graph.find_modifiers(question.exercise.variable))
        ]
        if affected:
            self._check_run(Session(statements, self.limits, True, session.stopped), affected)
        return graph

    def _check_run(self, session: Session, questions: list[Question]) -> DependencyGraph:
        """Check at the end of the notebook, then before each later change to a failed answer."""
        with session:
            for question in questions:
                self._check_at(session, None, question)
            graph = DependencyGraph(session.statements, session.outcomes)
        checkpoints = [
            (position, question)
            for question in self._list_unsettled(questions)
            for position in graph.list_checkpoints(question.exercise.variable)
        ]
        with Session(session.statements, self.limits, session.is_strict, session.stopped) as replay:
            for position, question in sorted(checkpoints, key=lambda pair: pair[0]):
                if self._list_unsettled([question]):
                    self._check_at(replay, position, question)
        return graph

    def _list_unsettled(self, questions: list[Question]) -> list[Question]:
        """Those that another check could improve. An answer is stopped at most twice."""
        return [
            question
            for question in questions
            if (verdict := self.verdicts[question.exercise.name]).points < question.points
            and sum(error.type_name == STOPPED for error in verdict.errors) < 2
        ]

    def _check_at(self, session: Session, position: int | None, question: Question) -> None:
        session.run_until(position)
        name, verdict = question.exercise.name, check_answer(question, session)
        if not verdict.library_calls:
            points = self.assignment.credit[name].get(verdict.report.status, 0.0)
            verdict = replace(verdict, points=points)
        best = self.verdicts.setdefault(name, verdict)
        if verdict.points > best.points:
            self.verdicts[name] = verdict
        elif verdict is not best:  # An earlier state can reveal a reason for review.
            best.errors.extend(verdict.errors)
