"""Runs notebooks top to bottom in real IPython, each in a new process on the student's machine.

It reads a JSON list of [key path, cells] from standard input. It prints, for each notebook, the
questions whose answer was correct after some cell, from its last assignment onwards.
"""

import builtins
import json
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from course_tools.assignments import key
from tests.grading.habits import STUDENT_FILES


class Shell(InteractiveShell):
    def enable_gui(self, gui=None):
        """There is no display."""


def list_correct_answers(key_path, cells):
    exercises = [x.exercise for x in key.load(Path(key_path).read_bytes()).questions]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        os.chdir(directory)
        sys.path.insert(0, directory)
        for name, text in STUDENT_FILES.items():
            Path(name).write_text(text)
        os.environ["STUDENT_SETTING"], builtins.input = "1", lambda prompt="": "yes"
        config = Config(HistoryManager={"enabled": False})
        shell = Shell.instance(config=config, ipython_dir=directory)
        answers, correct, numpy_names = {}, set(), dict(vars(np))
        for cell in cells:
            shell.run_cell(cell)
            if np.array is not numpy_names["array"]:  # The checker shares this process.
                break
            for exercise in exercises:
                answer = shell.user_ns.get(exercise.variable, answers.get(exercise.name, ...))
                if answer is not answers.get(exercise.name):
                    correct.discard(exercise.name)
                    answers[exercise.name] = answer
                if exercise.name not in correct and exercise.check(answer).passed:
                    correct.add(exercise.name)
    return sorted(correct)


def main():
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        print(json.dumps(pool.starmap(list_correct_answers, json.load(sys.stdin), chunksize=1)))


if __name__ == "__main__":
    main()
