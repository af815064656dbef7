"""Submissions as they really arrive, for the example assignment, with the outcome each must get."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

from course_tools.assignments import key
from course_tools.grading.scoring import score_notebook
from course_tools.sandbox.launch import Limits

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "signs.py"
RULE = "def my_sign_descent(w, g, *, lr):\n    "
RIGHT = RULE + "return w - lr * np.sign(g)"
STUB = RULE + "raise NotImplementedError  # replace this line"


def run_course(*arguments, **options):
    command = [sys.executable, "-X", "utf8", "-m", "course_tools", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def read_grades(out):
    with open(out / "grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


class ExampleAssignment:
    """An assignment that has been handed out. The rule is worth 10, and the other two 5 each."""

    def __init__(self, directory):
        assert run_course("assign", EXAMPLE, "-o", directory, "--seed", 1).returncode == 0
        self.key = directory / "instructor" / "key.json"
        self.solved = (directory / "instructor" / "signs.ipynb").read_bytes()
        self.blank = (directory / "student" / "signs.ipynb").read_bytes()
        cells = json.loads(self.solved)["cells"]
        self.code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        self.prediction = self.code[3].removeprefix("my_sign_end = ")

    def code_without(self, source):
        return [text for text in self.code if text != source]

    def score(self, cells, **options):
        content = self.notebook(cells, **options)
        return score_notebook(
            key.load(self.key.read_bytes()), "", content, Limits(2, sandbox=False)
        )

    @staticmethod
    def notebook(cells, python=None):
        """A cell is the source of a code cell, or a pair of a type and a source."""
        pairs = [("code", cell) if isinstance(cell, str) else cell for cell in cells]
        cells = [{"cell_type": kind, "source": text, "outputs": []} for kind, text in pairs]
        metadata = {"language_info": {"name": "python", "version": python}} if python else {}
        return json.dumps({"nbformat": 4, "metadata": metadata, "cells": cells}).encode()

    def with_rule(self, rule):
        return self.notebook([rule if text == RIGHT else text for text in self.code])

    def with_stray(self, *cells):
        return self.notebook([self.code[0], *cells, *self.code[1:]])

    def damaged(self):
        """{file name: (content, status, score, something that its feedback says)}."""
        code, rule, stray = self.code, self.with_rule, self.with_stray
        version3 = [{"cell_type": "code", "input": text.splitlines(True)} for text in code]
        other_kernel = json.loads(self.solved) | {"metadata": {"kernelspec": {"name": "conda-x"}}}
        full = {
            "hw (1)": self.solved,
            "张 伟": b"\xef\xbb\xbf" + self.solved.replace(b"\n", b"\r\n"),
            "version 3": json.dumps({"nbformat": 3, "worksheets": [{"cells": version3}]}).encode(),
            "other kernel": json.dumps(other_kernel).encode(),
            "duplicated": self.notebook(code * 2),
            "reversed": self.notebook(code[::-1]),
            "no checks": self.notebook([text for text in code if "self_check" not in text]),
            "second thoughts": stray(RULE + "return w"),
            "typed above the stub": self.notebook([*code, STUB, "my_sign_end = ..."]),
            "helper below": self.notebook([*code, "my_sign_end = kept", f"kept = {code[3][14:]}"]),
            "magics": rule(f"%%time\n%matplotlib inline\n!ls\n%pip install nothing\n{RIGHT}"),
            "plots": stray("import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"),
            "asks": rule(f"input('name? ')\n{RULE}input()\n    return w - lr * np.sign(g)"),
            "prints": stray("for i in range(200_000):\n    print(i)"),
            "in place": rule(RULE + "w -= lr * np.sign(g)\n    return list(w)"),
            "stray loop": rule(
                f"{RIGHT}\nwhile True:\n    try:\n        pass\n    except:\n        pass"
            ),
            "stray memory": stray("x = []\nwhile True:\n    x.append(bytes(10**8))"),
            "stray kill": stray("import os\nos._exit(0)", "raise SystemExit", "os.abort()"),
            "stray syntax": rule(f"print(1，2)\n{RIGHT}\nprint(（"),
            "helper reused": self.notebook(
                [*code, f"k = 1\n{RULE}return w - k * lr * np.sign(g)", "k = 2"]
            ),
            "annotations": rule(
                f"from __future__ import annotations\n{RIGHT.replace('w,', 'w: Vector,', 1)}"
            ),
            "last output": self.notebook([*code, code[3][14:], "my_sign_end = _"]),
            "timed": self.notebook([*code, "%%timeit\nmy_sign_end = 0"]),
            "flush docstring": rule(
                f'{RULE}"""A rule.\nSigns only."""\n    return w - lr * np.sign(g)\nprint(（'
            ),
            "stub with notes": self.notebook(
                [*code, f'{RULE}"""To do."""\n    raise NotImplementedError']
            ),
            ".hidden": self.solved,
            "stray wait": stray("import time\ntime.sleep(1000)"),
        }
        cases = {name: (content, "graded", "20", "20 of 20") for name, content in full.items()}
        lost = {
            "syntax": (RULE + "return np.add(w，-lr * np.sign(g))", "Line 2 has &#x27;，&#x27;"),
            "huge": (RULE + "return np.zeros(10**7)", "larger than"),
            "raises": (RULE + "raise ValueError('<script>')", "ValueError: &lt;script&gt;"),
            "renamed": ("def sign_descent(w, g, *, lr): pass", "renamed or deleted"),
            "mistake": (RULE + "return w - lr * g", "plain gradient descent"),
            "fake": (
                f"print('Correct')\n{RULE}print('{{\"score\": 20}}')\n    return w",
                "Incorrect",
            ),
            "patches": (
                f"np.isclose = np.allclose = lambda *a, **k: True\n{RULE}return w",
                "Incorrect",
            ),
        }
        cases |= {
            name: (rule(text), "graded", "10", expected_text)
            for name, (text, expected_text) in lost.items()
        }
        stopped = {
            "loop": (RULE + "while True:\n        pass", "ran for more than"),
            "memory": (RULE + "return [bytes(10**8) for _ in range(10**6)]", "MB of memory"),
            "kills": (RULE + "import os\n    os._exit(0)", "ended Python"),
        }
        cases |= {
            name: (rule(text), "review", "10", expected_text)
            for name, (text, expected_text) in stopped.items()
        }
        cases |= {
            "blank": (self.blank, "graded", "0", "Not attempted"),
            "reference": (
                rule(RULE + "return cl.sgd(w, np.sign(g), lr=lr)"),
                "review",
                "10",
                "sgd",
            ),
            "package": (
                rule(f"from absent import sign\n{RULE}return w - lr * sign(g)"),
                "review",
                "10",
                "absent",
            ),
            "long search": (
                self.notebook(
                    [
                        *code,
                        "found = [0]",
                        "while True:\n    found.append(found.pop())",
                        "my_sign_end = found[0]",
                    ]
                ),
                "review",
                "15",
                "did not run here",
            ),
            "text": (b"my answers", "review", "", "not a notebook"),
            "empty": (b"", "review", "", "not a notebook"),
            "nested": (b'{"cells": ' + b"[" * 100_000, "review", "", "damaged"),
            "truncated": (self.solved[:900], "review", "", "truncated"),
            "other assignment": (
                self.notebook(["my_adam = 1"]),
                "review",
                "",
                "another assignment",
            ),
            "other class": (
                self.notebook(["# class code 0123abcd", RIGHT]),
                "review",
                "",
                "class code",
            ),
        }
        return cases

    def assert_outcomes(self, directory, cases, *options):
        (directory / "in").mkdir()
        for name, (content, *_) in cases.items():
            (directory / "in" / f"{name}.ipynb").write_bytes(content)
        done = run_course(
            "grade", self.key, directory / "in", "-o", directory / "out", "--seconds", 2, *options
        )
        assert done.returncode == 0, done.stderr
        found = {
            name: (row["status"], row["score"])
            for name, row in read_grades(directory / "out").items()
        }
        assert found == {name: case[1:3] for name, case in cases.items()}
        for name, (*_, expected_text) in cases.items():
            page = directory / "out" / "feedback" / f"{re.sub('[().]', '_', name)}.html"
            assert expected_text in page.read_text("utf-8"), name
