"""What `check` returns."""

from dataclasses import dataclass
from typing import Any, Literal

from ..validation import Array
from .messages import Prose
from .rendering import Status, render_html, render_text


@dataclass(frozen=True, eq=False)
class CaseResult:
    """The outcome of one test case of a function.

    Attributes
    ----------
    id
        The exercise's name and the case's number, as in "momentum.3".
    weight
        The case's weight relative to the exercise's other cases.
    expected, actual
        The judged observations of the solution and of the answer, by name. `actual` is None if
        the answer raised an exception on this case or an earlier one.
    """

    id: str
    weight: float
    status: Literal["passed", "failed", "not run"]
    expected: dict[Prose, Any]
    actual: dict[Prose, Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The verdict on one answer. It is true if the answer passed.

    Attributes
    ----------
    status
        "passed", "failed", "other convention", "not attempted", "not checked" or "example passed".
    messages
        The explanation, as messages that each have an `id` and `parameters`.
    mistake
        A short id if the checker recognises what went wrong or which other convention was followed,
        and otherwise None.
    quoted
        The learner's own line or output, shown as it is.
    curves
        The expected values and the learner's, for a small plot.
    cases
        For a function, a result for each test case.
    """

    name: str
    status: Status
    messages: tuple[Prose, ...] = ()
    mistake: str | None = None
    quoted: str = ""
    curves: tuple[Array, Array] | None = None
    cases: tuple[CaseResult, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether the status is "passed"."""
        return self.status == "passed"

    @property
    def paragraphs(self) -> tuple[str, ...]:
        """The rendered `messages`. Backticks mark code."""
        return tuple(map(str, self.messages))

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return render_text(self.name, self.status, self.paragraphs, self.quoted)

    def _repr_html_(self) -> str:
        return render_html(self.status, self.paragraphs, self.quoted, self.curves)
