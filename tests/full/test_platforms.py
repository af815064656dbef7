"""The Gradescope bundle, run by its entry script, and the nbgrader source, run by nbgrader."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat

from course_tools.assignments import key
from course_tools.grading import gradescope
from tests.grading.classroom import ExampleAssignment, run_course

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def test_gradescope(tmp_path):
    run_course("assign", "momentum", "-o", tmp_path, "--gradescope")
    root = tmp_path / "autograder"
    zipfile.ZipFile(tmp_path / "instructor" / "gradescope.zip").extractall(root / "source")
    subprocess.run(["bash", "-n", root / "source" / "setup.sh"], check=True)
    (root / "submission").mkdir()

    def run_autograder(content):
        (root / "submission" / "my work (2).ipynb").write_bytes(content)
        environment = ENVIRONMENT | {"AUTOGRADER": str(root)}
        subprocess.run(
            ["bash", root / "source" / "run_autograder"], env=environment, cwd=root, check=True
        )
        return json.loads((root / "results" / "results.json").read_text())

    solved = run_autograder((tmp_path / "instructor" / "momentum.ipynb").read_bytes())
    assert solved["score"] == sum(test["max_score"] for test in solved["tests"]) == 100
    assert {"name", "score", "max_score", "output", "visibility"} <= solved["tests"][0].keys()
    assert run_autograder((tmp_path / "student" / "momentum.ipynb").read_bytes())["score"] == 0
    damaged = run_autograder(b'{"cells": [')
    assert damaged["score"] == 0 and "NOT GRADED" in damaged["output"]
    assert "truncated" in damaged["output"] and "review" in damaged["tests"][0]["name"]

    # Before grades are published, nothing shows whether an answer is correct or under review.
    solution = (
        key.load((tmp_path / "instructor" / "key.json").read_bytes()).questions[1].exercise.code
    )
    answers = [solution, "my_ringing_beat = 300.0"]
    right, wrong = (
        run_autograder(ExampleAssignment.notebook(["from absent import *", x])) for x in answers
    )
    assert (right["score"], wrong["score"]) == (9, 0) and right["output"] == wrong["output"]
    assert {test["visibility"] for test in right["tests"] + wrong["tests"]} == {"after_published"}


def test_gradescope_uses_the_sandbox_of_a_bubblewrap_without_the_size_option(tmp_path, monkeypatch):
    script = f'#!/bin/sh\ncase "$*" in *--size*) exit 1;; esac\nexec {shutil.which("bwrap")} "$@"\n'
    (tmp_path / "bwrap").write_text(script)
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert gradescope._choose_limits(tmp_path).sandbox


def test_nbgrader(tmp_path):
    run_course("assign", "adaptive", "-o", tmp_path, "--nbgrader")
    assignment = key.load((tmp_path / "instructor" / "key.json").read_bytes())
    questions = assignment.questions
    root = tmp_path / "instructor" / "nbgrader"

    def run_nbgrader(*arguments, check=True):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        return subprocess.run(
            command, cwd=root, env=ENVIRONMENT, check=check, stderr=subprocess.PIPE, text=True
        )

    run_nbgrader("generate_assignment", "adaptive")
    release = root / "release" / "adaptive" / "adaptive.ipynb"
    text = "\n".join(cell.source for cell in nbformat.read(release, 4).cells)
    assert "hidden_test" not in text and not any(q.exercise.code in text for q in questions)
    for student, answered in {"all": questions, "some": questions[:2], "none": []}.items():
        notebook, answers = (
            nbformat.read(release, 4),
            {q.exercise.name: q.exercise.code for q in answered},
        )
        for cell in notebook.cells:
            cell.source = answers.get(
                cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source
            )
        (root / "submitted" / student / "adaptive").mkdir(parents=True)
        nbformat.write(notebook, root / "submitted" / student / "adaptive" / "adaptive.ipynb")
    root = root.rename(tmp_path / "moved course")
    run_nbgrader("autograde", "adaptive")
    run_nbgrader("export")
    with open(root / "grades.csv") as file:
        scores = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
    assert scores == {"all": 100, "some": questions[0].points + questions[1].points, "none": 0}

    run_nbgrader("generate_feedback", "adaptive")
    received = [*root.glob("release/*/*"), *root.glob("feedback/none/*/*")]
    assert sorted(path.name for path in received) == ["adaptive.html", "adaptive.ipynb"]
    for text in (path.read_text("utf-8") for path in received):
        assert str(assignment.seed) not in text
        assert not re.search(r"eJ[\w+/]{500}", text)  # zlib data in base64

    next(root.glob("*.key.json")).unlink()
    process = run_nbgrader("autograde", "adaptive", "--student", "all", "--force", check=False)
    assert process.returncode != 0 and "key.json is missing" in process.stderr
