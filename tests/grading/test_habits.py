"""Generated notebooks get the scores that real IPython supports.

HABIT_SEEDS=START:STOP runs another range of seeds.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from course_lib.exercises.kinds import Implement
from course_lib.exercises.source import apply_edits
from course_tools.assignments import key
from course_tools.grading.scoring import score_notebook
from course_tools.sandbox.launch import Limits
from tests.grading import habits
from tests.grading.classroom import ExampleAssignment

SEEDS = range(*map(int, os.environ.get("HABIT_SEEDS", "0:24").split(":")))
KEY_DIRECTORY = Path(__file__).parents[1] / "compatibility" / "format1"
IMPORTS = "import itertools\nimport math\n\nimport numpy as np"


def generate_notebook(seed):
    """A key's path, the cells, the names of the wrong answers, and whether it is portable."""
    rng = Random(seed)
    key_path = KEY_DIRECTORY / rng.choice(sorted(key.BUNDLED)) / "key.json"
    questions = rng.sample(key.load(key_path.read_bytes()).questions, 4)
    cells, final_cells, wrong, is_portable = [IMPORTS], [], set(), seed % 3 != 0
    for index, question in enumerate(questions):
        exercise, source = question.exercise, question.exercise.code
        if rng.random() < 0.25:
            wrong.add(exercise.name)
            source = f"{exercise.variable} = -7"
            if isinstance(exercise, Implement):
                mistake = rng.choice([x for x in exercise.mistakes if not x.convention])
                source = apply_edits(exercise.code, mistake.edits)
        habit = rng.choice(habits.PORTABLE_HABITS)
        habit = habit if is_portable or index else habits.depend_on_machine
        answer_cells, later_cells = habit(source, exercise.variable, rng)
        cells += answer_cells
        final_cells += later_cells
    rng.shuffle(final_cells)
    return str(key_path), cells + final_cells, wrong, is_portable, questions


@pytest.fixture(scope="module")
def correct_in_ipython():
    notebooks = [generate_notebook(seed)[:2] for seed in SEEDS]
    command = [sys.executable, "-m", "tests.grading.oracle"]
    output = subprocess.check_output(
        command, input=json.dumps(notebooks), text=True, cwd=Path(__file__).parents[2]
    )
    return dict(zip(SEEDS, json.loads(output)))


@pytest.mark.parametrize("seed", SEEDS)
def test_score_agrees_with_ipython(seed, correct_in_ipython):
    key_path, cells, wrong, is_portable, questions = generate_notebook(seed)
    expected = set(correct_in_ipython[seed])
    assert expected == {question.exercise.name for question in questions} - wrong
    assignment = key.load(Path(key_path).read_bytes())
    result = score_notebook(
        assignment, "", ExampleAssignment.notebook(cells), Limits(sandbox=False)
    )
    actual = {report.name for report in result.reports if report.passed}
    assert actual <= expected
    for name in expected - actual:
        assert not is_portable and f"my_{name}`" in " ".join(result.review_reasons), name


@pytest.mark.parametrize("setup", habits.LOCAL_SETUPS)
def test_answer_that_needs_the_students_machine_is_reviewed(handed_out, setup):
    answer = f"my_sign_end = {handed_out.prediction} if READY else 0"
    result = handed_out.score([*handed_out.code_without(handed_out.code[3]), setup, answer])
    assert result.score == 15 and "my_sign_end" in result.review_reasons[0]
