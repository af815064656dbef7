"""The Python behind the site's editors, run natively. tests/full runs it under Pyodide."""

import json
import re

import numpy as np
import pytest

from course_lib.exercises.kinds import ImplementRule
from course_tools.browser.answers import check_answer
from course_tools.browser.playground import describe_program, run_race
from tests.exercises.course import BY_NAME

LOSS = "def loss(w):\n    return w @ w / 2\nstart = [3, 4]"
RULE = "def my_rule(w, g, *, lr=0.01):\n    return w - lr * g"


def test_an_answer_can_call_another_answer():
    source = "def my_momentum(w, g, v=0.0, *, lr, beta=0.9):\n    v = beta * v + g\n"
    source += "    return my_sgd(w, v, lr=lr), v"
    helpers = {"sgd": "def my_sgd(w, g, *, lr):\n    return w - lr * g"}
    assert check_answer("momentum", source, helpers)["status"] == "passed"
    assert "NameError" in check_answer("momentum", source, {})["text"]


def test_an_answer_cannot_spoil_the_next_check():
    original = np.sum
    assert check_answer("momentum", "np.sum = 0\n1 / 0", {})["status"] == "failed"
    assert np.sum is original


def test_a_final_expression_is_shown():
    assert check_answer("momentum", "x = 2\nprint(1)\nx + 1", {})["output"] == "1\n3\n"


def test_printed_output_is_bounded():
    output = check_answer("momentum", "for i in range(10**5): print(i)", {})["output"]
    assert output.startswith("0\n1\n") and len(output) < 20_000


@pytest.mark.parametrize("name", [x for x in BY_NAME if isinstance(BY_NAME[x], ImplementRule)])
def test_every_solved_rule_runs_in_the_playground(name):
    program = BY_NAME[name].code, LOSS, name
    hyper = {x["name"]: x["values"][x["index"]] for x in describe_program(program)["sliders"]}
    result = json.loads(json.dumps(run_race(program, hyper, {"Adam": 0.1})))
    assert list(result.get("losses", [])) == ["Adam", "your rule"], result.get("error")


@pytest.mark.parametrize(
    ("rule", "loss", "editor", "cause"),
    [
        ("x = 1", LOSS, "rule", "define a function"),
        ("def f(w, g", LOSS, "rule", "syntax error"),
        (RULE, "", "loss", "define a function loss"),
        (RULE, f"{LOSS}\nstart = [1, 2, 3]", "loss", "two numbers"),
        (RULE, "def loss(w):\n    return np.inf", "loss", "finite"),
        (RULE, "def loss(w):\n    w @ w", "loss", "return statement"),
        (RULE, f"{LOSS}\nbounds = [(5, 6), (5, 6)]", "loss", "outside"),
    ],
)
def test_a_faulty_program_names_its_editor_and_cause(rule, loss, editor, cause):
    result = describe_program((rule, loss, None))
    assert result["editor"] == editor and cause in result["error"]


def test_what_a_takeaway_suggests_runs_on_the_site_or_names_the_notebook():
    suggestions = [
        (exercise, code)
        for exercise in BY_NAME.values()
        for code in re.findall("`([^`]+)`", str(exercise.takeaway))
        if "my_" in code and "(" in code and "notebook" not in str(exercise.takeaway)
    ]
    assert suggestions
    for exercise, code in suggestions:
        report = check_answer(exercise.name, f"{exercise.code}\n{code}", {})
        assert report["status"] == "passed" and report["output"], report["text"]


@pytest.mark.parametrize(
    "loss",
    [
        "def loss(x, y):\n    return (x - 5)**2 + (y - 5)**2",
        "def loss(w):\n    return w[0] - math.log(w[0]) + w[1]**2",
        "loss = lambda w: -1",
    ],
)
def test_a_loss_may_take_two_numbers_or_have_a_limited_domain(loss):
    rule = f"{RULE.replace('my_rule', 'step')}\ndef clip(g):\n    return g"
    assert "error" not in describe_program((rule, loss, None))
    assert "diverged" not in run_race((rule, loss, None), {"lr": 0.1}, {})["losses"].values()


def test_a_default_just_below_one_gets_a_decay_rate_s_slider():
    rule = "def my_rule(w, g, *, lr, rho=0.96):\n    return w - lr * g"
    slider = describe_program((rule, LOSS, None))["sliders"][1]
    assert slider["values"][slider["index"] :] == [0.96, 0.97, 0.99, 0.995, 0.999]
