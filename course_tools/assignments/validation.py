"""The checks that a question must pass before it is handed out."""

import numpy as np

from course_lib.exercises.exercise import execute
from course_lib.exercises.kinds import Implement, Mistake, Predict, Tune

from ..errors import InputError
from .question import Question


def validate_question(question: Question) -> None:
    """Raise InputError if `question` cannot be graded fairly, or if its handout has its answer."""
    exercise = question.exercise
    try:
        if not isinstance(exercise, Implement | Predict | Tune) or not question.points > 0:
            raise ValueError("it must be worth points, and be an Implement, a Predict or a Tune")
        if not (report := exercise.check(exercise.build_solution())):
            raise ValueError(f"its own solution does not pass.\n{report}")
        if isinstance(exercise, Implement):
            for mistake in exercise.mistakes:
                _validate_mistake(exercise, mistake)
        if exercise.check(execute(question.stub, exercise.variable)):
            raise ValueError("its stub already passes")
        _validate_examples(question)
    except Exception as error:
        raise InputError(f"question {exercise.name}: {error}") from error


def _validate_mistake(exercise: Implement, mistake: Mistake) -> None:
    try:
        variant = exercise.build_variant(mistake)
    except ValueError as error:
        raise ValueError(f"the edits of {mistake.id} do not apply: {error}") from None
    if exercise.check(variant).passed:
        raise ValueError(f"no case shows the edits of {mistake.id}")


def _validate_examples(question: Question) -> None:
    """The handout prints each example's value, and a number could reveal a numeric answer."""
    for example, value in zip(question.examples, question.evaluate_examples()):
        if not isinstance(question.exercise, Implement) and np.asarray(value).dtype != bool:
            raise ValueError(
                f"the example {example!r} would print the answer, or a value computed from it, in "
                "the students' notebook. Make it true or false"
            )
