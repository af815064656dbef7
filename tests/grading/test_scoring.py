"""Which failures count against a student, and which go to review."""

import sys

import pytest

from course_tools.assignments import handouts, key
from course_tools.grading.scoring import score_notebook
from course_tools.sandbox import statements
from course_tools.sandbox.launch import Limits
from course_tools.sandbox.notebook_file import Cell
from tests.grading.classroom import RIGHT, RULE, STUB, ExampleAssignment

WRONG = RULE + "return w - lr * g"
THIS_PYTHON, NEWER_PYTHON = "{}.{}.1".format(*sys.version_info), "3.99.0"

REVIEWED = {
    "newer standard library": ([RULE + "return math.added_later(w)"], None),
    "removed NumPy function": ([RULE + "return np.float_(w - lr * np.sign(g))"], None),
    "unknown NumPy keyword": ([RULE + "return np.reshape(w, added_later=1)"], None),
    "newer syntax": ([RULE + "return w ?? g"], NEWER_PYTHON),
    "newer syntax with no recorded version": ([f"{RULE}f'{{w!!}}'\n    return w"], None),
    "newer method": ([RULE + "return lr.added_later()"], NEWER_PYTHON),
    "file in the function": ([RULE + "return np.load('weights.npy')"], None),
    "wrapped import error": (
        [f"{RULE}try:\n        open('a')\n    except OSError:\n        raise ValueError"], None
    ),
    "unknown magic": (["%store -r scale", RULE + "return w - scale * lr * np.sign(g)"], None),
    "unknown cell magic": ([STUB, f"%%cython\n{RIGHT}"], None),
    "output history": (["scale = Out[7]", RULE + "return w - scale * lr * np.sign(g)"], None),
    "generator summed by NumPy": ([RULE + "return w - np.sum(x for x in [lr]) * np.sign(g)"], None),
    "name from a star import": (["from numpy import *", RULE + "return w - min(lr, Inf) * sign(g)"], None),
    "captured output": (["%%capture out\nprint(1)", RULE + "return w - int(out.stdout) * lr * np.sign(g)"], None),
    "markdown cell": ([STUB, ("markdown", f"```python\n{RIGHT}\n```")], None),
    "raw cell": ([("raw", RIGHT)], None),
    "slow answer": ([f"{RULE}sum(range(10**12))\n    return w - lr * np.sign(g)"], None),
    "slow setup": (
        ["scale = [0]", "def search():\n    scale[0] = min(range(1, 10**12))", "search()",
         RULE + "return w - scale[0] * lr * np.sign(g)"], None
    ),
    "library on a pool thread": (
        ["from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
         "pool.submit(print)", RULE + "return pool.submit(cl.sgd, w, np.sign(g), lr=lr).result()"], None
    ),
    "library on a raw thread": (
        ["import _thread, queue", f"{RULE}out = queue.Queue()\n"
         "    _thread.start_new_thread(lambda: out.put(cl.sgd(w, np.sign(g), lr=lr)), ())\n"
         "    return out.get()"], None
    ),
}  # fmt: skip
GRADED = {
    "wrong formula on another Python": ([WRONG], NEWER_PYTHON),
    "unrelated missing package": (["import no_such_package", "import os, time", WRONG], None),
    "unrelated missing file": (["data = np.load('absent.npy')", WRONG], None),
    "ordinary magics": (["%matplotlib inline\n!ls\n%pip install x", WRONG, "%timeit 1"], None),
    "syntax error on this Python": ([RULE + "return (w"], THIS_PYTHON),
    "full-width comma on another Python": ([RULE + "return max(w，g)"], NEWER_PYTHON),
    "type error on this Python": ([RULE + "return lr(w)"], THIS_PYTHON),
    "missing colon on another Python": (
        ["def my_sign_descent(w, g, *, lr)\n    return w"],
        NEWER_PYTHON,
    ),
    "wrong signature": (["def my_sign_descent(w, g):\n    return w"], NEWER_PYTHON),
    "undefined name": ([RULE + "return w - rate * np.sign(g)"], None),
    "correct, then redefined": ([RIGHT, WRONG], None),
    "wrong with every helper": (["k = 2", RULE + "return w - k * lr * np.sign(g)", "k = 3"], None),
}


@pytest.mark.parametrize("name", [*REVIEWED, *GRADED])
def test_failure_is_reviewed_only_if_the_environment_may_be_its_cause(handed_out, name):
    cells, python = (REVIEWED | GRADED)[name]
    result = handed_out.score([*handed_out.code_without(RIGHT), *cells], python=python)
    assert result.points == [0, 5, 5]
    assert ["my_sign_descent" in x for x in result.review_reasons] == [True] * (name in REVIEWED)


@pytest.mark.parametrize(
    "cells, is_reviewed",
    [
        (["my_sign_end = np.random.rand()"], True),
        (["from numpy.random import uniform", "my_sign_end = uniform()"], True),
        (["def get():\n    return w", "w = np.random.rand()", "my_sign_end = get()"], True),
        (
            [
                "best = []",
                "def search(x):\n    x.append(np.random.rand())",
                "search(best)",
                "my_sign_end = best[0]",
            ],
            True,
        ),
        (["w = np.random.rand()", "w = 0.5", "my_sign_end = w", "w = np.random.rand()"], False),
        (["w = np.random.rand()", "my_sign_end = w", "del my_sign_end, w"], True),
        (["my_sign_end = 10**400"], False),
    ],
)
def test_wrong_value_is_reviewed_only_if_random_numbers_reach_it(handed_out, cells, is_reviewed):
    result = handed_out.score([*handed_out.code, *cells])
    assert result.points == [10, 0, 5]
    assert ["random numbers" in x for x in result.review_reasons] == [True] * is_reviewed


@pytest.mark.parametrize(
    "cells",
    [
        [
            "ok = self_check(1, lambda: 1, 1).status == 'example passed'",
            "my_sign_end = VALUE if ok else 0",
        ],
        ["%prun -q my_sign_end = VALUE"],
        ["from course_lib import *", "my_sign_end = sgd(VALUE, 0.0, lr=1)"],
        ["from course_lib.problems import mlp", "my_sign_end = cl.sgd(VALUE, 0.0, lr=1)"],
        [
            "from dataclasses import *\n@dataclass\nclass A:\n    x: float",
            "my_sign_end = fields(A)[0].type(VALUE)",
        ],
        [
            "from collections import deque",
            RULE + "return deque(w - lr * np.sign(g))",
            "my_sign_end = VALUE",
        ],
    ],
)
def test_rare_habit_earns_its_points(handed_out, cells):
    cells = [cell.replace("VALUE", handed_out.prediction) for cell in cells]
    assert handed_out.score([*handed_out.code_without(handed_out.code[3]), *cells]).score == 20


def test_only_the_last_value_of_a_mutated_answer_counts(handed_out):
    assert handed_out.score([*handed_out.code, "my_sign_rate['lr'] = 5"]).points == [10, 5, 0]


def test_state_of_any_type_and_callbacks_from_threads_cross_the_process_boundary():
    assignment = key.create("momentum", 0)
    rules = """
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
Velocity = namedtuple("Velocity", "value")
def my_blended_momentum(w, g, v=Velocity(0.0), *, lr, beta=0.9, nu=0.7):
    v = Velocity(beta * v.value + (1 - beta) * g)
    return w - lr * ((1 - nu) * g + nu * v.value), v
def my_boxed_nesterov(w, grad_fn, move=0.0, *, lr, beta=0.9, limit=1.0):
    ahead = w + beta * move
    with ThreadPoolExecutor(4) as pool:
        gradients = list(pool.map(grad_fn, [ahead + i for i in range(8)]))
    new = np.clip(ahead - lr * gradients[0], -limit, limit)
    return new, new - w
"""
    result = score_notebook(
        assignment, "", ExampleAssignment.notebook([rules]), Limits(sandbox=False)
    )
    assert [x.name for x in result.reports if x] == ["blended_momentum", "boxed_nesterov"]


@pytest.mark.parametrize("name", key.BUNDLED)
def test_every_question_of_a_blank_handout_is_not_attempted(name):
    assignment = key.create(name, 0)
    blank = handouts.build_notebook(assignment, solved=False)
    reports = score_notebook(assignment, "", blank, Limits(sandbox=False)).reports
    assert {(report.status, report.mistake) for report in reports} == {("not attempted", None)}


@pytest.mark.parametrize(
    "line", ["pasted prose, not code", "is it (really) prose?", "x = (", "%ls"]
)
def test_characters_parsed_grow_linearly_with_a_cell_that_is_not_python(monkeypatch, line):
    lengths, parse = [], statements._parse
    monkeypatch.setattr(
        statements, "_parse", lambda x, *rest: lengths.append(len(x)) or parse(x, *rest)
    )
    source = f"{line}\n" * 2000 + "my_answer = 1"
    parsed = statements.split_statements([Cell(1, "code", source)])
    assert (parsed[-1].source, parsed[-1].line) == ("my_answer = 1", 2001)
    assert sum(lengths) < 80 * len(source)
