"""The notebooks of an assignment: the student's, the solved one, and nbgrader's source."""

import json
from inspect import cleandoc
from pathlib import Path
from typing import Any

from ..sandbox.launch import Limits
from .assignment import Assignment
from .question import Question

_IMPORTS = """\
import itertools
import math

import numpy as np

import course_lib as cl
from course_tools.selfcheck import self_check"""

_RULES = f"""\
- Keep the names that begin with `my_`. Add any cells you like; a name's last definition counts.
- Functions that you hand in may use NumPy, `math` and `itertools`, but may not call `course_lib`.
  You are welcome to use it to experiment.
- When it is graded, each cell gets {Limits.seconds:g} seconds, with no files and no network.
  Once an experiment has found a number, type that number as your answer.
- A self-check tries one example. Grading tries others, such as arrays of other shapes.
- Hand in this notebook, as one `.ipynb` file."""


def _make_markdown_cell(source: str) -> dict[str, Any]:
    """Cells are plain JSON, since importing nbformat takes longer than all the rest."""
    return {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(keepends=True)}


def _make_code_cell(source: str) -> dict[str, Any]:
    return _make_markdown_cell(source) | {
        "cell_type": "code",
        "execution_count": None,
        "outputs": [],
    }


def _make_opening_cells(assignment: Assignment) -> list[Any]:
    parts = [f"# {assignment.title}", cleandoc(assignment.introduction), _RULES]
    stamp = f"# Assignment {assignment.name}, class code {assignment.class_code}"
    return [
        _make_markdown_cell("\n\n".join(filter(None, parts))),
        _make_code_cell(f"{stamp}\n{_IMPORTS}"),
    ]


def _make_prompt_cells(number: int, question: Question) -> list[Any]:
    prompt = _make_markdown_cell(
        f"## {number}. {question.title} ({question.points:g} points)\n\n{question.text}"
    )
    return [prompt, _make_code_cell(question.given)] if question.given else [prompt]


def _serialize_cells(cells: list[Any]) -> bytes:
    cells = [cell | {"id": f"cell-{i}"} for i, cell in enumerate(cells)]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def build_notebook(assignment: Assignment, solved: bool) -> bytes:
    cells = _make_opening_cells(assignment)
    for number, question in enumerate(assignment.questions, start=1):
        exercise = question.exercise
        cells += [
            *_make_prompt_cells(number, question),
            _make_code_cell(exercise.code if solved else question.stub),
        ]
        cells += map(_make_code_cell, question.build_self_checks())
        if solved and exercise.explanation:
            cells.append(_make_markdown_cell(str(exercise.explanation)))
    return _serialize_cells(cells)


def build_nbgrader_source(assignment: Assignment, key_path: Path) -> bytes:
    """The instructor's notebook for nbgrader, whose hidden tests read the key at `key_path`."""
    cells = _make_opening_cells(assignment)
    for number, question in enumerate(assignment.questions, start=1):
        exercise, name = question.exercise, question.exercise.name
        cells += _make_prompt_cells(number, question)
        # nbgrader replaces a solution by its own stub, so ours stands in the cell as well.
        solution = f"### BEGIN SOLUTION\n{exercise.code}\n### END SOLUTION"
        start = f"{question.stub}\n\n\n# Change the code above, and delete the two lines below."
        cells.append(
            _add_nbgrader_metadata(_make_code_cell(f"{start}\n{solution}"), name, solution=True)
        )
        cells += map(_make_code_cell, question.build_self_checks())
        hidden = (
            "### BEGIN HIDDEN TESTS\n"
            "from course_tools.assignments.nbgrader_tests import run_hidden_test\n"
            f"run_hidden_test({name!r}, {exercise.variable}, {key_path.as_posix()!r})\n"
            "### END HIDDEN TESTS"
        )
        test = _make_code_cell(
            f"# Leave this cell: it is where {exercise.variable} is graded.\n{hidden}"
        )
        cells.append(
            _add_nbgrader_metadata(
                test, f"{name}_test", grade=True, locked=True, points=question.points
            )
        )
    return _serialize_cells(cells)


def _add_nbgrader_metadata(cell: Any, grade_id: str, **flags: Any) -> Any:
    defaults = {"grade": False, "solution": False, "locked": False, "task": False}
    cell["metadata"]["nbgrader"] = {"schema_version": 3, "grade_id": grade_id, **defaults, **flags}
    return cell
