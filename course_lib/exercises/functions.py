"""Exercises whose answer is a function, which is judged by its behaviour."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from itertools import permutations, zip_longest
from typing import Any

from .cases import Case, Function, Observations, select_judged
from .comparison import Difference, find_difference, values_match
from .diagnosis import classify_error, find_learner_line, format_error
from .execution import CallRecorder, ReturnValueError, suppress_output
from .exercise import Exercise, execute
from .messages import Message, Prose, make_message
from .rendering import format_value
from .results import CaseResult, Report
from .source import apply_edits, extract_source


@dataclass(frozen=True)
class Mistake:
    """A known wrong answer, made from the solution's text by `edits`, as ``{old: new}``.

    An answer that behaves like it on every case, however it is written, is told `why`. For a
    `convention`, `why` says who uses it and how to convert. Two mistakes may share an id.
    """

    id: str
    edits: Mapping[str, str]
    why: Prose = ""
    convention: bool = False


@dataclass(eq=False)
class Variant:
    """The solution with `mistakes` made. It keeps its observations for the next check."""

    mistakes: tuple[Mistake, ...]
    function: Function
    observations: dict[Case, Observations] = field(default_factory=dict)

    def run_case(self, case: Case) -> Observations:
        if case not in self.observations:
            self.observations[case] = case.run(self.function)
        return self.observations[case]


@dataclass(kw_only=True, eq=False)
class Implement(Exercise):
    """Write a function, or with `planted` repair one.

    Attributes
    ----------
    solution
        It may use only ``np``, ``cl``, ``math`` and ``itertools``.
    returns
        What it returns, in words or as code.
    count
        How many values that is, if it is a tuple.
    planted
        The id of the mistake that the notebook's starting code makes.
    in_place
        Whether an answer may change its arguments.
    """

    solution: Function
    cases: Sequence[Case]
    returns: Prose = ""
    mistakes: Sequence[Mistake] = ()
    count: int = 0
    planted: str | None = None
    in_place: bool = True

    @cached_property
    def code(self) -> str:
        return extract_source(self.solution, self.variable)

    @cached_property
    def expected(self) -> list[Observations]:
        """The solution's observations on each case."""
        solution = self.build_solution()
        return [case.run(solution) for case in self.cases]

    def build_variant(self, *mistakes: Mistake) -> Function:
        """Return the solution with `mistakes` made. Raise ValueError if an edit does not apply."""
        return execute(apply_edits(self.code, *(x.edits for x in mistakes)), self.variable)

    def prepare(self) -> None:
        for variant in self._variants:
            self._reproduces(variant.run_case, self.expected)
            # An answer that has this mistake is compared with it on every case.
            for case in self.cases if len(variant.mistakes) == 1 else ():
                with suppress(Exception):
                    variant.run_case(case)

    def check(self, answer: Any) -> Report:
        if answer is ...:
            return self.report_not_attempted()
        if not callable(answer):
            details = {"actual": format_value(answer), "name": self.name, "variable": self.variable}
            return self._report_mistake("not_a_function", **details)
        actual: list[Observations] = []
        with suppress_output() as output:
            report = self._judge_answer(CallRecorder(answer, self.count), actual)
            if report.status != "not attempted":
                report = replace(report, cases=tuple(self._list_case_results(actual)))
        if lines := output.getvalue()[:2000].splitlines()[:6]:
            parts = [report.quoted, str(Message("printed_output")), *lines]
            report = replace(report, quoted="\n".join(parts).strip())
        return report

    def _list_case_results(self, actual: list[Observations]) -> Iterator[CaseResult]:
        for number, (case, expected, values) in enumerate(
            zip_longest(self.cases, self.expected, actual), start=1
        ):
            result = CaseResult(
                f"{self.name}.{number}", case.weight, "not run", select_judged(expected), None
            )
            if values is not None:
                status: Any = (
                    "failed" if find_difference([case], [values], [expected]) else "passed"
                )
                result = replace(result, status=status, actual=select_judged(values))
            yield result

    def _judge_answer(self, answer: CallRecorder, actual: list[Observations]) -> Report:
        """Run the cases, appending their observations to `actual`, and return the verdict."""
        for case in self.cases:
            try:
                actual.append(case.run(answer))
                if not answer.repeat_calls():
                    return self._report_hidden_state(case)
            except NotImplementedError:
                return self.report_not_attempted()
            except (Exception, SystemExit) as error:
                report = self._report_exception(case, error, answer)
                # A known mistake that has shown itself on most cases may crash on a later one.
                if 2 * len(actual) > len(self.cases):
                    known = self._match_known_mistakes(actual)
                    if known is not None:
                        return known
                return self._report_swap() if self._is_swapped(answer) else report
        if (known := self._match_known_mistakes(actual)) is not None:
            return known
        if not answer.repeat_inner_calls():
            return self._report_hidden_state(self.cases[0])
        difference = find_difference(self.cases, actual, self.expected)
        if difference is None:
            return self._report_correct(answer, actual)
        if self._is_swapped(answer):
            return self._report_swap()
        return self._report_unknown(answer.function, difference)

    def _list_variants(self) -> Iterator[Variant]:
        """Yield the known wrong answers that an answer is compared with, in order."""
        return (Variant((mistake,), self.build_variant(mistake)) for mistake in self.mistakes)

    @cached_property
    def _variants(self) -> list[Variant]:
        return list(self._list_variants())

    def _match_known_mistakes(self, actual: list[Observations]) -> Report | None:
        if difference := find_difference(self.cases, actual, self.expected):
            for variant in self._variants:
                if self._reproduces(variant.run_case, actual):
                    return self._report_known(variant.mistakes, difference)
        return None

    def _reproduces(
        self, run_case: Callable[[Case], Observations], observations: Sequence[Observations]
    ) -> bool:
        try:
            return not any(
                find_difference([case], [values], [run_case(case)])
                for case, values in zip(self.cases, observations)
            )
        except (Exception, SystemExit):
            return False

    def _is_swapped(self, answer: CallRecorder) -> bool:
        orders = list(permutations(range(self.count)))[1:]
        runners = (partial(Case.run, function=_reorder_results(answer, x)) for x in orders)
        return any(self._reproduces(run_case, self.expected) for run_case in runners)

    def _report_mistake(self, id: str, /, **parameters: Any) -> Report:
        return self.make_report("failed", make_message(id, **parameters), mistake=id)

    def _report_swap(self) -> Report:
        return self._report_mistake("swapped_returns", returns=self.returns)

    def _report_hidden_state(self, case: Case) -> Report:
        symptom = make_message("not_repeatable", given=case.given)
        return self.make_report("failed", symptom, Message("hidden_state"), mistake="hidden_state")

    def _report_known(self, mistakes: tuple[Mistake, ...], difference: Difference) -> Report:
        first, *others = sorted(mistakes, key=lambda mistake: mistake.convention)
        explanations = [first.why, *(mistake.why for mistake in others)]
        if others:
            explanations.insert(0, Message("two_mistakes"))
        elif first.id == self.planted:  # Naming the planted bug would solve the exercise.
            explanations = [Message("planted_bug_remains")]
        status: Any = "other convention" if first.convention else "failed"
        example = difference.describe(is_neutral=first.convention)
        return self.make_report(status, *explanations, example, mistake=first.id)

    def _report_unknown(self, answer: Function, difference: Difference) -> Report:
        if difference.has_wrong_shape or difference.is_not_finite:
            id = "wrong_shape" if difference.has_wrong_shape else "not_finite"
            return self.make_report("failed", difference.describe(), Message(id), mistake=id)
        messages = Message("unknown_mistake"), difference.find_origin().describe()
        return self.make_report("failed", *messages, curves=difference.extract_curves())

    def _report_exception(self, case: Case, error: BaseException, answer: CallRecorder) -> Report:
        line, (mistake, advice) = find_learner_line(error), classify_error(error)
        if not isinstance(error, ReturnValueError):
            if line or mistake == "wrong_signature" or answer.last_result is None:
                message = make_message("case_raised", given=case.given, error=format_error(error))
                return self.make_report("failed", message, advice, mistake=mistake, quoted=line)
            # The answer ran, and it was the case that could not use its result.
            error = ReturnValueError(format_value(answer.last_result))
        id = "returns_none" if error.actual is None else "wrong_returns"
        message = make_message(id, returns=self.returns, actual=error.actual)
        return self.make_report("failed", message, mistake=error.mistake)

    def _report_correct(self, answer: CallRecorder, actual: list[Observations]) -> Report:
        remarks = self._list_remarks(answer.function, actual)
        if answer.mutated_arguments:
            key, names = answer.mutated_arguments[0], [*inspect.signature(self.solution).parameters]
            name = key if isinstance(key, str) else names[min(key, len(names) - 1)]
            remarks.append(make_message("mutates_argument", parameter=name))
            if not self.in_place:
                message = make_message("right_but", problem=remarks[-1])
                return self.make_report("failed", message, mistake="changes_argument")
        notes = [make_message("note", remark=remark) for remark in remarks]
        return self.make_report("passed", self.takeaway, *notes)

    def _list_remarks(self, answer: Function, actual: list[Observations]) -> list[Message]:
        """The cases pass every argument, so they test no default. Compare the defaults here."""
        parameters = inspect.signature(self.solution).parameters.values()
        keywords = [x for x in parameters if x.kind is x.KEYWORD_ONLY]
        answer_parameters = inspect.signature(answer).parameters
        return [
            make_message("other_default", parameter=x.name, expected=x.default)
            for x in keywords or parameters
            if x.default is not x.empty
            and x.name in answer_parameters
            and not values_match(answer_parameters[x.name].default, x.default, atol=0)
        ]


def _reorder_results(function: Function, order: tuple[int, ...]) -> Function:
    @wraps(function, updated=())
    def call_and_reorder(*args: Any, **kwargs: Any) -> tuple[Any, ...]:
        result = function(*args, **kwargs)
        return tuple(result[i] for i in order)

    return call_and_reorder
