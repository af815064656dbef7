"""One question of an assignment, and the cells that it turns into."""

import ast
import io
import tokenize
from collections.abc import Sequence
from dataclasses import dataclass
from inspect import cleandoc
from typing import Any

import numpy as np

from course_lib.exercises.exercise import execute
from course_lib.exercises.kinds import Implement, Predict, Tune
from course_lib.exercises.source import apply_edits


@dataclass(frozen=True)
class Question:
    """A prompt, and the exercise that judges its answer.

    Attributes
    ----------
    prompt
        The task, in Markdown.
    exercise
        How the answer is judged. The student sees none of it but a repair's starting code.
    examples
        Python expressions that use the answer. Each becomes a self-check, which compares its value
        with the one that the solution gives.
    setup
        Code that the student is given, and that the examples may use.
    """

    title: str
    prompt: str
    exercise: Implement | Predict | Tune
    points: float = 10
    examples: Sequence[str] = ()
    setup: str = ""

    @property
    def text(self) -> str:
        return cleandoc(self.prompt)

    @property
    def given(self) -> str:
        return cleandoc(self.setup)

    @property
    def stub(self) -> str:
        """The answer as the student receives it."""
        exercise = self.exercise
        if isinstance(exercise, Predict):
            return f"{exercise.variable} = ..."
        if isinstance(exercise, Tune):
            blanks = ", ".join(f'"{name}": ...' for name in exercise.settings)
            return f"{exercise.variable} = {{{blanks}}}"
        for mistake in exercise.mistakes:
            if mistake.id == exercise.planted:
                return _remove_comments(apply_edits(exercise.code, mistake.edits))
        return (
            exercise.code.splitlines()[0] + "\n    raise NotImplementedError  # replace this line"
        )

    def evaluate_examples(self) -> list[Any]:
        """The value that each example has with the solution as the answer."""
        definitions = f"{self.given}\n{self.exercise.code}"
        return [execute(f"{definitions}\nvalue = {x}", "value") for x in self.examples]

    def build_self_checks(self) -> list[str]:
        """One call of `self_check` for each example."""
        variable, checks = self.exercise.variable, []
        for example, value in zip(self.examples, self.evaluate_examples()):
            checks.append(
                f"self_check({variable},\n    lambda: {example},\n    {_format_literal(value)})"
            )
        if isinstance(self.exercise, Predict) and not checks:
            comment = "# This checks only that your answer is a number."
            checks.append(
                f"{comment}\nself_check({variable}, lambda: np.isfinite({variable}), True)"
            )
        return checks


def _remove_comments(code: str) -> str:
    """`code` without comments or bare strings, which in a solution can describe the repair."""
    lines = dict(enumerate(code.split("\n"), start=1))
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type == tokenize.COMMENT:
            line_number, column = token.start
            if remainder := lines.pop(line_number)[:column].rstrip():
                lines[line_number] = remainder
    code = "\n".join(lines[number] for number in sorted(lines))
    tree = ast.parse(code)
    strings = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ]
    for node in strings:
        node.value = ast.Constant(...)
    return ast.unparse(tree) if strings else code


def _format_literal(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_format_literal, value))}]"
    if isinstance(value, float):
        return f"{value:.7g}" if np.isfinite(value) else f'float("{value}")'
    return repr(value)
