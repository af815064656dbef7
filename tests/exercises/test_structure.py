"""Reports are data, chapters load on demand, and exercises own their solutions."""

import subprocess
import sys
from gettext import NullTranslations

import numpy as np
import pytest

import course_lib as cl
from course_lib import translation
from course_lib.exercises import check
from course_lib.exercises.catalog import read_index
from course_lib.exercises.kinds import Case, Implement, Mistake
from course_lib.exercises.messages import make_message
from tests.exercises.course import BY_CHAPTER, BY_NAME


def test_index_lists_each_chapters_exercises():
    assert read_index() == {chapter: [x.name for x in xs] for chapter, xs in BY_CHAPTER.items()}


def test_check_imports_one_chapter_and_no_package_but_numpy():
    code = (
        "import sys; before = set(sys.modules); import course_lib as cl;"
        "assert cl.exercises.check('momentum', cl.momentum); print(*set(sys.modules) - before)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    packages = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    assert {name for name in packages if name[0] != "_"} - {"cython_runtime"} == {
        "numpy",
        "course_lib",
        "course_exercises",
    }
    assert [name for name in modules if name.endswith(".exercises") and ".ch" in name] == [
        "course_exercises.ch08_momentum.exercises"
    ]


def test_no_solution_is_a_function_of_the_library():
    solutions = [x.solution for x in BY_NAME.values() if isinstance(x, Implement)]
    assert {solution.__module__.partition(".")[0] for solution in solutions} == {"course_exercises"}


def test_report_has_a_result_for_each_case():
    def keep_all_velocity(w, g, v=0.0, *, lr, beta=0.9):
        if np.ndim(w) > 1:
            raise ValueError
        return w - lr * (v + g), v + g

    first, *_, last = cases = check("momentum", keep_all_velocity).cases
    assert [case.id for case in cases] == [f"momentum.{n}" for n in range(1, 8)]
    name = make_message("after_step", variable="w", step=2)
    assert (first.status, first.weight) == ("failed", 1)
    assert (first.expected[name], first.actual[name]) == pytest.approx((0.72, 0.7))
    assert (last.status, last.actual) == ("not run", None)
    assert {case.status for case in check("momentum", cl.momentum).cases} == {"passed"}


def test_text_is_translated_when_a_report_is_rendered(monkeypatch):
    class Bracketed(NullTranslations):
        def gettext(self, text):
            return f"<{text}>"

    report = check("top_speed", 5)
    monkeypatch.setattr(translation, "_active", translation._active)
    translation.install_translations(Bracketed())
    assert [message.id for message in report.messages] == ["too_high", "offer_hint"]
    assert str(report).startswith(
        "<Not yet>: top_speed\n<5 is too high. The answer must be <within 2% of>"
    )


def test_parameter_is_not_read_as_a_template():
    assert str(make_message("unknown_key", key="{keys}", keys="[]")) == "{keys} is not one of []."


def double(x):
    return 2 * x


def test_inline_names_keep_their_flags():
    case = Case("x = 1", lambda f: {"_the type": type(f(1)).__name__, "Is it even?": f(1) % 2 == 0})
    exercise = Implement(name="double", solution=double, returns="a number", cases=[case])
    assert exercise.check(lambda x: 2.0 * x).passed
    assert exercise.check(lambda x: x).messages[-1].id == "answer_differs"


def test_edit_that_does_not_apply_raises():
    exercise = Implement(name="double", solution=double, cases=[])
    with pytest.raises(ValueError, match="'3 \\* x' must occur once"):
        exercise.build_variant(Mistake("typo", {"3 * x": "x"}))
