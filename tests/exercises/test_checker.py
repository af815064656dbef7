"""What the checker says about answers that are broken in ways that any exercise can meet."""

import math
import subprocess
import sys

import numpy as np
import pytest

import course_lib as cl
from course_lib.exercises import check, hint


def make_rule(body):
    """A momentum rule whose new velocity is ``body(v, g, beta)``."""

    def answer(w, g, v=0.0, *, lr, beta=0.9):
        v = body(v, g, beta)
        return w - lr * v, v

    return answer


def test_an_exception_points_at_the_learners_line():
    def answer(w, g, v=0.0, *, lr, beta=0.9):
        v = np.linalg.inv(g) + v
        return w, v

    report = check("momentum", answer)
    assert report.mistake == "exception"
    assert "LinAlgError" in str(report) and "v = np.linalg.inv(g) + v" in report.quoted


@pytest.mark.parametrize(
    "mistake, answer",
    [
        ("caret_for_power", make_rule(lambda v, g, beta: g ^ 2)),
        ("math_on_array", make_rule(lambda v, g, beta: math.sqrt(abs(g)))),
        ("method_on_array", make_rule(lambda v, g, beta: g.sqrt())),
        ("if_on_array", make_rule(lambda v, g, beta: max(g, 0))),
        ("undefined_name", make_rule(lambda v, g, beta: grad)),  # noqa: F821
        ("exception", make_rule(lambda v, g, beta: sys.exit())),
        ("not_finite", make_rule(lambda v, g, beta: np.sqrt(-g))),
        (
            "wrong_shape",
            lambda w, g, v=0, *, lr, beta: (np.atleast_2d(w - lr * (v := beta * v + g)), v),
        ),
        ("ignores_beta", make_rule(lambda v, g, beta: 0.9 * v + g)),
        ("wrong_signature", lambda w, g, v=0, *, rate, beta: (w, v)),
        ("returns_none", lambda w, g, v=0, *, lr, beta: None),
        ("wrong_returns", lambda w, g, v=0, *, lr, beta: w - lr * g),
        ("swapped_returns", lambda *args, **hyper: cl.momentum(*args, **hyper)[::-1]),
        ("not_a_function", cl.momentum(1.0, 1.0, lr=0.1)),
    ],
)
def test_plain_messages(mistake, answer):
    report = check("momentum", answer)
    assert (report.passed, report.mistake) == (False, mistake), report


@pytest.mark.parametrize("resets", [False, True])
def test_state_in_a_global_is_caught_even_if_each_run_resets_it(resets):
    memory = {"v": 0.0}

    def body(v, g, beta):
        if resets and np.ndim(v) == 0:
            memory["v"] = 0.0
        memory["v"] = beta * memory["v"] + g
        return memory["v"]

    assert check("momentum", make_rule(body)).mistake == "hidden_state"


def test_an_unknown_mistake_shows_the_first_difference_and_a_plot_but_no_name():
    report = check("momentum", make_rule(lambda v, g, beta: beta**3 * v + g))
    assert (report.passed, report.mistake) == (False, None)
    assert "`v` after step 2 should be 0.8; yours is 0.458" in str(report)
    np.testing.assert_allclose(report.curves[0], [0.8, 0.72, 0.348])
    assert "<img" in report._repr_html_()


def test_a_known_mistake_comes_with_numbers_to_check_by_hand():
    report = check("momentum", make_rule(lambda v, g, beta: v + g))
    assert "gradients 2, -1, 3: `w` after step 2 should be 0.72; yours is 0.7." in str(report)


def test_a_convention_is_not_called_wrong():
    report = check("momentum", cl.momentum_ewma)
    assert (report.status, report.mistake) == ("other convention", "averaged_form")
    assert not any(word in str(report).lower() for word in ["bug", "wrong", "should", "mistake"])


def test_two_simultaneous_mistakes_are_both_named():
    report = check("momentum", lambda w, g, v=0, *, lr, beta: (w - (v + g), v + g))
    assert "`lr`" in str(report) and "friction" in str(report)


def test_updating_in_place_is_a_note():
    def answer(w, g, v=0.0, *, lr, beta=0.9):
        v = beta * v + g
        w -= lr * v
        return w, v

    report = check("momentum", answer)
    assert report.passed and "changes its argument `w` in place" in str(report)


def test_what_the_learner_prints_or_raises_stays_text(capsys):
    def answer(*args, **hyper):
        print("<b>seen</b>")
        raise ValueError("<script>`<i>`")

    html = check("momentum", answer)._repr_html_()
    assert "&lt;b&gt;seen" in html and not any(tag in html for tag in ["<b>", "<script", "<i>"])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["momentun", "Momentum", "my_momentum"])
def test_a_misspelt_name_suggests_the_right_one(name):
    with pytest.raises(ValueError, match="Did you mean 'momentum'"):
        check(name, cl.momentum)


def test_hints_come_one_at_a_time_and_then_stay_at_the_last():
    assert [hint("top_speed")[:13] for _ in range(3)] == ["**Hint 1 of 2"] + ["**Hint 2 of 2"] * 2


@pytest.mark.parametrize(
    "name, answer, expected_text",
    [
        ("top_speed", (1, 2), "write a point"),
        ("top_speed", 5, "too high"),
        ("damping", {"a": "Underdamped ", "B": ...}, "Still to fill in: B, C, D"),
        ("damping", dict.fromkeys("ABCD", "unstabel"), "Did you mean 'unstable'"),
        ("long_valley", {"lr": 0.1, "Beta": 0.5}, "Did you mean 'beta'"),
        ("long_valley", {"lr": -0.1, "beta": 0.5}, "not negative"),
        ("long_valley", {"lr": np.ones(2), "beta": 0.5}, "one value"),
    ],
)
def test_values_in_the_wrong_form(name, answer, expected_text):
    report = check(name, answer)
    assert not report.passed and expected_text in str(report)


def test_a_full_width_comma_is_explained_under_the_cell(tmp_path):
    code = (
        "from IPython import InteractiveShell; shell = InteractiveShell.instance();"
        "shell.run_cell('import course_lib.exercises'); shell.run_cell('x = 1\\nf(x\\uff0c 2)')"
    )
    output = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code], encoding="utf-8")
    assert "Line 2 has '，', where Python needs ','" in output


def test_a_schedule_that_keeps_its_settings_or_its_step_outside_is_caught():
    kept = {}

    def shared(*settings):
        kept["schedule"] = cl.cosine_decay(*settings)
        return lambda t: kept["schedule"](t)

    def counting(*settings):
        rates = map(cl.cosine_decay(*settings), range(999))
        return lambda t: next(rates)

    assert {check("cosine_decay", x).mistake for x in (shared, counting)} == {"hidden_state"}


def test_another_default_is_a_note():
    report = check("ewma", lambda x, beta, bias_correction=True: cl.ewma(x, beta, bias_correction))
    assert report.passed and "default for `bias_correction`" in str(report)
