"""An exercise on the page: its prompt, the fields for an answer, and its folded hints."""

import re
from pathlib import Path

import jinja2
from nbformat import NotebookNode

from course_lib.exercises import solution
from course_lib.exercises.catalog import load_exercise
from course_lib.exercises.kinds import Derive, Diagnose, Exercise, ImplementRule, Predict, Tune

#: The exercises whose check takes too long in a browser, where NumPy has no BLAS.
NOTEBOOK_ONLY = {"capstone"}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def get_exercise_name(cell: NotebookNode) -> str | None:
    tags = cell.metadata.get("tags", [])
    return next((tag.partition(":")[2] for tag in tags if tag.startswith("exercise:")), None)


def get_stub(cell: NotebookNode) -> str:
    """The starting code in an exercise's cell, without the last line, which calls `check`."""
    return cell.source.rpartition("\n")[0].rstrip()


def get_answer_kind(exercise: Exercise) -> str | None:
    """The input for an answer: "code", "number" or "choices". None if the site cannot check it."""
    if isinstance(exercise, Derive) or exercise.name in NOTEBOOK_ONLY:
        return None
    return {Predict: "number", Diagnose: "choices"}.get(type(exercise), "code")


def format_exercise(cells: list[NotebookNode]) -> str:
    """The Markdown of one exercise, from its prompt's cell to its stub's."""
    name = get_exercise_name(cells[0]) or ""
    exercise = load_exercise(name)
    heading, _, prompt = cells[0].source.partition("\n")
    title, facts = re.findall(r"\*\*(.+)\*\* \((.+)\)", heading)[0]
    # A derivation's last paragraph says how to show the solution in a notebook.
    blocks = [text for text in prompt.strip().split("\n\n") if f'solution("{name}")' not in text]
    stub = ""
    for cell in cells[1:]:
        if get_exercise_name(cell):
            stub = get_stub(cell)
        elif cell.cell_type == "markdown":
            blocks.append(cell.source)
        else:
            blocks += [] if cell.source.startswith("figure(") else [_format_code(cell.source)]
            blocks += map(_format_output, cell.outputs)
    return _TEMPLATES.get_template("exercise.md").render(
        exercise=exercise,
        title=title,
        facts=facts.split(", "),
        prompt="\n\n".join(blocks),
        stub=stub,
        kind=get_answer_kind(exercise),
        is_rule=isinstance(exercise, ImplementRule),
        is_tuning=isinstance(exercise, Tune),
        solution=solution(name),
    )


def _format_code(source: str, language: str = "python") -> str:
    return f"```{language}\n{source.rstrip()}\n```"


def _format_output(output: NotebookNode) -> str:
    data = output.get("data", {})
    return data.get("text/html") or _format_code(output.get("text") or data["text/plain"], "text")
