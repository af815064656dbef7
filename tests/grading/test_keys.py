"""A key scores as it did when it was written, or names what has changed."""

import json
import os
import shutil
import zlib
from base64 import b64encode
from pathlib import Path

import pytest

import course_lib
from course_tools.assignments import format1, handouts, key
from course_tools.errors import InputError
from tests.grading.classroom import EXAMPLE, run_course

FIXTURES = Path(__file__).parents[1] / "compatibility" / "format1"
REPAIR = '''
from course_tools.assignments import Implement, Mistake, Question, call
TITLE = "Repair"
def warm(t, lr, n):
    # SECRET on its own line
    """SECRET in a string"""
    label = "# kept"
    return lr * min(1, (t + 1) / n)  # SECRET after code
def questions(rng):
    mistake = Mistake("off", {"(t + 1) / n)": "t / n)  # SECRET in an edit"}, "Off by one.")
    cases = [call("t = 0", "the rate", 0, 1.0, 4)]
    exercise = Implement(
        name="warm", solution=warm, returns="a number", planted="off", mistakes=[mistake], cases=cases
    )
    return [Question("Repair", "Repair it.", exercise)]
'''


def grade_with_edited_library(tmp_path, key_path, submissions, old, new):
    """Run `course grade` on a copy of course_lib in which the update rules have one edit."""
    library = shutil.copytree(Path(course_lib.__file__).parent, tmp_path / "edited" / "course_lib")
    source = (library / "optimizers.py").read_text("utf-8")
    assert old in source
    (library / "optimizers.py").write_text(source.replace(old, new), "utf-8")
    environment = os.environ | {"PYTHONPATH": str(Path(key.__file__).parents[2])}
    arguments = ["grade", key_path, submissions, "-o", tmp_path / "out", "--no-sandbox"]
    return run_course(*arguments, cwd=library.parent, env=environment)


@pytest.fixture(params=[1, 2], ids=["format 1", "format 2"])
def private_key(request, tmp_path):
    """The path of a key whose solutions and measurements use the library's functions."""
    path = FIXTURES / "private" / "key.json"
    if request.param == 2:
        released = json.loads(path.read_bytes())
        (tmp_path / "private.py").write_text(released["source"], "utf-8")
        path = tmp_path / "key.json"
        path.write_bytes(
            key.create(str(tmp_path / "private.py"), int(released["seed"])).key_content
        )
    assert json.loads(path.read_bytes())["format"] == request.param
    return path


def test_scores_survive_a_change_to_the_librarys_text(private_key, tmp_path):
    submissions = FIXTURES / "private" / "submissions.zip"
    process = grade_with_edited_library(
        tmp_path, private_key, submissions, "beta * v + g", "g + beta * v"
    )
    assert process.returncode == 0, process.stderr
    expected = (FIXTURES / "private" / "grades.csv").read_text()
    assert (tmp_path / "out" / "grades.csv").read_text() == expected


@pytest.mark.parametrize("factor", ["0.5", "1.005"])
def test_change_to_the_librarys_results_stops_grading(private_key, tmp_path, factor):
    submissions, old = FIXTURES / "private" / "submissions.zip", "(g + beta * v)"
    process = grade_with_edited_library(
        tmp_path, private_key, submissions, old, f"{old} * {factor}"
    )
    assert process.returncode == 1 and not (tmp_path / "out").exists()
    assert "nesterov has changed" in process.stderr or "distance, the measured" in process.stderr


def test_edited_points_stop_grading(private_key):
    content = json.loads(private_key.read_bytes())
    content["questions"][0]["points"] = 11
    with pytest.raises(InputError, match="heavy_ball.*points=11"):
        key.load(json.dumps(content).encode())


@pytest.mark.parametrize(
    "index, change, cause",
    [
        (
            0,
            {"solution": "def my_sign_descent(w, g, *, lr):\n    return w"},
            "expected result with",
        ),
        (0, {"expected": []}, "number of cases"),
        (0, {"credit": {"passed": 10, "other convention": 11}}, "credit"),
        (0, {"conventions": ["no_sign"]}, "conventions"),
        (1, {"expected": [0.001, 99]}, "measured value was 99"),
        (1, {"solution": "my_sign_end = 99"}, "solution no longer passes"),
        (2, {"expected": [0.5, 0]}, "target was 0.5"),
    ],
)
def test_each_recorded_field_is_verified(handed_out, index, change, cause):
    content = json.loads(handed_out.key.read_bytes())
    content["questions"][index] |= change
    with pytest.raises(InputError, match=f"{content['questions'][index]['name']}.*{cause}"):
        key.load(json.dumps(content).encode())


def test_library_reproduces_every_probe_of_format_1():
    names = list(format1._read_library())
    assert {"nesterov", "run", "quadratic"} <= set(names)
    format1.verify_library("\n".join(f"cl.{name}" for name in names))


def test_key_embedded_in_an_nbgrader_notebook_still_grades():
    packed = b64encode(zlib.compress((FIXTURES / "private" / "key.json").read_bytes())).decode()
    key.hidden_test("heavy_ball", course_lib.momentum, packed)
    with pytest.raises(AssertionError, match="averaged form"):
        key.hidden_test("heavy_ball", course_lib.momentum_ewma, packed)


@pytest.mark.parametrize("with_string", [True, False])
def test_repair_stub_has_none_of_the_solutions_comments(tmp_path, with_string):
    source = REPAIR.replace('"""SECRET in a string"""', '"""SECRET"""' if with_string else "pass")
    (tmp_path / "repair.py").write_text(
        source.replace("    # SECRET on", "    t = t\n    # SECRET on")
    )
    handout = handouts.build_notebook(key.create(str(tmp_path / "repair.py")), solved=False)
    assert b"SECRET" not in handout and b"# kept" in handout and b"t / n" in handout


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ('my_sign_rate["lr"] > 0', 'my_sign_rate["lr"]', "would print the answer"),
        (
            "round(rng.uniform(0.02, 0.09), 4)",
            "np.random.default_rng().random()",
            "other than `rng`",
        ),
    ],
)
def test_assignment_that_leaks_or_varies_is_not_handed_out(tmp_path, old, new, cause):
    (tmp_path / "mine.py").write_text(EXAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        key.create(str(tmp_path / "mine.py"))
