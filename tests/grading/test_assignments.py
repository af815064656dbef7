"""The bundled assignments."""

import json
from pathlib import Path

import nbformat
import pytest

from course_lib.exercises.exercise import execute
from course_lib.exercises.kinds import Implement, Predict
from course_lib.exercises.source import apply_edits
from course_tools.assignments import handouts, key
from course_tools.grading.scoring import score_notebook
from course_tools.sandbox.launch import Limits
from course_tools.selfcheck import self_check
from tests.exercises.course import BY_NAME
from tests.exercises.mutants import generate_mutants
from tests.grading.answers import EQUIVALENT, RIGHT
from tests.grading.classroom import ExampleAssignment

NAMES = ["search", "sgd", "momentum", "adaptive"]
for_each_assignment = pytest.mark.parametrize("name", NAMES)


def score_without_review(assignment, content):
    result = score_notebook(assignment, "", content, Limits(sandbox=False))
    assert result.review_reasons == []
    return result


def list_function_exercises(assignment):
    return [q.exercise for q in assignment.questions if isinstance(q.exercise, Implement)]


def test_no_question_is_a_chapter_exercise_or_in_two_assignments():
    names = [q.exercise.name for name in NAMES for q in key.create(name, 0).questions]
    assert len(set(names) - set(BY_NAME)) == len(names)


@for_each_assignment
@pytest.mark.parametrize("seed", range(3))
def test_solved_gets_all_and_blank_gets_none(name, seed):
    assignment = key.create(name, seed)
    assert (
        score_without_review(assignment, handouts.build_notebook(assignment, solved=True)).score
        == 100
    )
    assert (
        score_without_review(assignment, handouts.build_notebook(assignment, solved=False)).score
        == 0
    )


@for_each_assignment
def test_other_correct_answers_pass_and_each_mistake_is_named_across_processes(name):
    assignment = key.create(name, 3)
    exercises = list_function_exercises(assignment)
    result = score_without_review(
        assignment, ExampleAssignment.notebook([RIGHT[x.name] for x in exercises])
    )
    assert {report.name for report in result.reports if report} == {x.name for x in exercises}
    for i in range(max(len(x.mistakes) for x in exercises)):
        made = {x: x.mistakes[i] for x in exercises if i < len(x.mistakes)}
        cells = [apply_edits(x.code, mistake.edits) for x, mistake in made.items()]
        found = {
            r.name: r.mistake
            for r in score_without_review(assignment, ExampleAssignment.notebook(cells)).reports
        }
        # The planted mistake is the stub, which counts as not attempted.
        expected = {x.name: None if m.id == x.planted else m.id for x, m in made.items()}
        assert {x.name: found[x.name] for x in made} == expected


@for_each_assignment
def test_no_mutant_that_changes_behaviour_passes(name):
    for x in list_function_exercises(key.create(name, 4)):
        survivors = {
            change
            for change, code in generate_mutants(x.code)
            if x.check(execute(code, x.variable))
        }
        assert survivors == set(EQUIVALENT.get(x.name, {})), x.name


@for_each_assignment
def test_the_students_copy_has_working_self_checks_and_no_secret(name):
    assignment = key.create(name)
    blank = json.loads(handouts.build_notebook(assignment, solved=False))
    text = "\n".join("".join(cell["source"]) for cell in blank["cells"])
    assert str(assignment.seed) not in json.dumps(blank)
    for question in assignment.questions:
        assert question.exercise.code not in text and question.build_self_checks()
        for answer, passes in (question.exercise.code, True), (question.stub, False):
            names = {"self_check": self_check}
            exec(f"{handouts._IMPORTS}\n{question.given}\n{answer}", names)
            statuses = {eval(check, names).status for check in question.build_self_checks()}
            assert (statuses == {"example passed"}) == passes, question.title


@for_each_assignment
def test_last_years_predictions_do_not_pass(name):
    classes = [key.create(name, seed).questions for seed in range(5)]
    for same in zip(*classes):
        if isinstance(same[0].exercise, Predict):
            assert not all(other.exercise.check(same[0].exercise.expected) for other in same)


@pytest.mark.parametrize(
    "directory", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda x: x.name
)
def test_keys_and_submissions_of_released_formats_still_grade(directory):
    assignment = key.load((directory / "key.json").read_bytes())
    assert (
        score_without_review(assignment, (directory / "solved.json").read_bytes()).score
        == assignment.max_score
    )


@pytest.mark.parametrize("name", key.BUNDLED)
def test_handouts_are_valid_and_as_jupyter_would_save_them(name):
    assignment = key.create(name, 1)
    for written in (
        handouts.build_notebook(assignment, True),
        handouts.build_nbgrader_source(assignment, Path("key.json")),
    ):
        nbformat.validate(json.loads(written))
        assert nbformat.writes(nbformat.reads(written.decode(), 4)) + "\n" == written.decode()
