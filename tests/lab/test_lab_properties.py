"""Random edits by the learner against random changes by the course, over several editions."""

import re
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tests.lab.editions import Course, assign_crc_ids, make_code, make_exercise, make_text

EXERCISES = ["alpha", "beta", "gamma"]
INDEX = st.integers(0, 30)
LEARNER_ACTIONS = [
    "add",
    "edit",
    "answer",
    "answer",
    "delete",
    "duplicate",
    "split",
    "join",
    "strip",
]
COURSE_ACTIONS = [
    "add",
    "edit",
    "delete",
    "reword",
    "move",
    "remove",
    "rename",
    "rewrite",
    "refresh",
]


def draw_actions(names):
    return st.lists(st.tuples(st.sampled_from(names), INDEX, INDEX), min_size=1, max_size=6)


def make_cell(cell_type, token):
    return make_code(f"{token} = 1") if cell_type == "code" else make_text(token)


def apply_learner_action(cells, action, index, token, answers):
    cell = cells[index]
    is_answer = cell.cell_type == "code" and "my_" in cell.source
    if action == "add":
        cells.insert(index, make_cell(cell.cell_type, token))
    elif action == "edit":
        cell.source += f"\n{token} = 1"
    elif action == "answer":
        for cell in reversed(cells):
            names = re.findall(r"^my_(\w+) =", cell.source, re.M)
            if names and cell.cell_type == "code" and "course notice" not in cell.source:
                cell.source += f"\nmy_{names[-1]} = '{token}'"
                answers[names[-1]] = token
                break
    elif action == "delete" and "learner" not in cell.source and len(cells) > 1:
        del cells[index]
    elif action == "duplicate" and not is_answer:
        cells.insert(index, type(cell)(cell, id=token))
    elif action == "split" and cell.cell_type == "markdown" and "\n" in cell.source:
        cell.source, remainder = cell.source.split("\n", 1)
        cells.insert(index + 1, make_text(remainder, id=token))
    elif action == "join" and index and cells[index - 1].cell_type == cell.cell_type:
        cells[index - 1].source += "\n" + cells.pop(index).source
    elif action == "strip":
        for number, cell in enumerate(cells):
            cell.id, cell.metadata = f"{token}-{number}", {}


def apply_course_action(edition, action, name, number, token):
    cells, exercise = edition[name], EXERCISES[number % 3]
    prose = [c for c in cells if not c.metadata.get("tags") and "def check" not in c.source]
    if action == "add":
        cells.insert(0, make_cell(["code", "markdown"][number % 2], token))
    elif action == "edit" and prose:
        prose[number % len(prose)].source += f"\n{token} = 1"
    elif action == "delete" and len(prose) > 1:
        cells.remove(prose[number % len(prose)])
    elif action == "rewrite":
        cells[:] = [make_text(token), *(cell for cell in cells if cell not in prose)]
    elif action == "rename":
        edition[f"{token}_{name.partition('_')[2]}"] = edition.pop(name)
    elif action == "refresh":
        assign_crc_ids(cells)
    elif action in ("reword", "move", "remove"):
        for other in edition.values():
            kept = [c for c in other if c.metadata.get("tags") != [f"exercise:{exercise}"]]
            if action == "reword" and len(kept) < len(other):
                cells = other
            other[:] = kept
        if action != "remove":
            cells += make_exercise(exercise, token, f"...  # {token}")


def run_statements(cells):
    namespace = {"check": lambda *_: None}
    for cell in cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
    return namespace


@given(
    st.lists(
        st.tuples(draw_actions(LEARNER_ACTIONS), draw_actions(COURSE_ACTIONS)),
        min_size=1,
        max_size=3,
    )
)
def test_no_learner_text_is_lost_and_every_correction_arrives(rounds):
    with tempfile.TemporaryDirectory() as root:
        course, numbers, answers, tokens = Course(Path(root)), count(), {}, set()
        for learner_actions, course_actions in rounds:
            for action, file_index, cell_index in learner_actions:
                name = sorted(course.edition)[file_index % 3]
                cells = course.read_cells(name)
                token = f"learner{next(numbers)}x"
                apply_learner_action(cells, action, cell_index % len(cells), token, answers)
                course.save(cells, name)
                tokens |= set(re.findall(r"learner\d+x", "".join(c.source for c in cells)))
            for action, file_index, number in course_actions:
                name = sorted(course.edition)[file_index % 3]
                apply_course_action(course.edition, action, name, number, f"course{next(numbers)}x")
            previous = {path.name: path.read_bytes() for path in course.installed.iterdir()}
            assert course.update().errors == []

            assert {path.name for path in course.directory.glob("*.ipynb")} == set(course.edition)
            texts = {n: "\n".join(c.source for c in course.read_cells(n)) for n in course.edition}
            assert tokens <= set(re.findall(r"learner\d+x", "".join(texts.values())))
            for name, cells in course.edition.items():
                shipped = "\n".join(cell.source for cell in cells)
                new_tokens = set(re.findall(r"course\d+x", shipped))
                new_tokens -= set(re.findall(r"course\d+x", str(previous)))
                assert all(token in texts[name] for token in new_tokens)
                for exercise, token in answers.items():
                    if f"my_{exercise} =" in shipped:
                        assert run_statements(course.read_cells(name))[f"my_{exercise}"] == token
