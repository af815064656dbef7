"""The exercises' checker, hints and solutions. The prompts are in the notebooks.

>>> def my_momentum(w, g, v=0.0, *, lr, beta=0.9):
...     return w - lr * g, g
>>> report = check("momentum", my_momentum)
>>> report.passed, report.mistake
(False, 'velocity_not_kept')
"""

from collections import Counter
from typing import Any

from ..validation import as_count
from .catalog import load_exercise
from .messages import make_message
from .quizzes import Diagnose
from .rendering import Markdown
from .results import Report
from .syntax_hints import register_ipython_hook

__all__ = ["Report", "check", "figure", "hint", "solution"]

_hint_counts: Counter[str] = Counter()
register_ipython_hook()


def check(name: str, answer: Any) -> Report:
    """Judge an answer to an exercise.

    Parameters
    ----------
    name
        The exercise's name.
    answer
        The function, number or dict that the exercise asks for.

    Returns
    -------
    Report
        The verdict. A wrong answer gives a report, never an exception.

    Raises
    ------
    ValueError
        If there is no exercise `name`.

    Examples
    --------
    >>> check("momentum", ...).status
    'not attempted'
    """
    return load_exercise(name).check(answer)


def hint(name: str, level: int | None = None) -> Markdown:
    """Return a hint, as Markdown. Each is more specific than the last.

    Parameters
    ----------
    name
        The exercise's name.
    level
        The hint's number, from 1. By default, each call gives the next one.

    Raises
    ------
    ValueError
        If there is no exercise `name`, or `level` is not a positive integer.

    Examples
    --------
    >>> hint("momentum", 1)
    **Hint 1 of 3.** ...
    """
    hints = load_exercise(name).hints
    if level is None:
        _hint_counts[name] += 1
        level = _hint_counts[name]
    level = min(as_count(level, "level"), len(hints))
    next_step = make_message("next_hint" if level < len(hints) else "next_solution", name=name)
    details = {"level": level, "count": len(hints), "hint": hints[level - 1]}
    return Markdown(make_message("hint", next_step=next_step, **details))


def solution(name: str) -> Markdown:
    """Return the worked solution of the exercise `name`, as Markdown.

    Raises
    ------
    ValueError
        If there is no exercise `name`.

    Examples
    --------
    >>> "v = beta * v + g" in solution("momentum")
    True
    """
    exercise = load_exercise(name)
    code = f"```python\n{exercise.code}\n```\n\n" if exercise.code else ""
    return Markdown(f"{code}{exercise.explanation}")


def figure(name: str) -> None:
    """Draw the runs that the exercise `name` asks you to diagnose, without their hyperparameters.

    Raises
    ------
    ValueError
        If there is no exercise `name`, or it has no figure.
    """
    exercise = load_exercise(name)
    if not isinstance(exercise, Diagnose) or exercise.draw is None:
        raise ValueError(f"the exercise {name!r} has no figure")
    exercise.draw()
