"""No failure leaves mixed outputs or hangs a run."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from course_tools.errors import InputError
from course_tools.grading.output_directory import commit_files, lock_directory
from course_tools.grading.pool import TaskFailure, map_unordered
from tests.grading.classroom import EXAMPLE, RULE, read_grades, run_course

OLD = {"grades.csv": b"old", "feedback": {"a.html": b"old", "b.html": b"old"}}
NEW = {"grades.csv": b"new", "feedback": {"a.html": b"new"}, "previous/b.html": b"old"}
KILL_AT_RENAME = """
import os, sys
from pathlib import Path
from tests.grading.test_failures import NEW, commit_files
renames = iter(range(int(sys.argv[2])))
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames, None) is None and os._exit(9))
commit_files(Path(sys.argv[1]), NEW)
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and locks")


def read_files(directory):
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize("method", ["write_bytes", "rename", "mkdir"])
def test_error_at_any_step_of_a_commit_leaves_the_old_files(tmp_path, monkeypatch, method):
    commit_files(tmp_path, OLD)
    before, original = read_files(tmp_path), getattr(Path, method)
    for failing_call in range(100):
        calls = iter(range(-failing_call, 100))

        def fail_once(*args, calls=calls, **kwargs):
            if next(calls) == 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return original(*args, **kwargs)

        monkeypatch.setattr(Path, method, fail_once)
        try:
            commit_files(tmp_path, NEW)
            break
        except InputError as error:
            assert "No space" in str(error) and read_files(tmp_path) == before
    assert failing_call > 0
    assert read_files(tmp_path) == {
        "grades.csv": b"new",
        "feedback/a.html": b"new",
        "previous/b.html": b"old",
    }


def test_commit_that_is_killed_is_undone_by_the_next_run(tmp_path):
    commit_files(tmp_path, OLD)
    before, rename_count = read_files(tmp_path), 0
    root = Path(__file__).parents[2]
    while (
        subprocess.call(
            [sys.executable, "-c", KILL_AT_RENAME, tmp_path, str(rename_count)], cwd=root
        )
        == 9
    ):
        with lock_directory(tmp_path):
            assert read_files(tmp_path) == before
        rename_count += 1
    assert rename_count >= 5 and read_files(tmp_path)["grades.csv"] == b"new"


@posix_only
def test_two_runs_cannot_share_an_output_directory(tmp_path):
    with (
        lock_directory(tmp_path),
        pytest.raises(InputError, match="another"),
        lock_directory(tmp_path),
    ):
        pass


def test_unwritable_output_directory_is_reported_before_grading(handed_out, tmp_path):
    (tmp_path / "a.ipynb").write_bytes(handed_out.solved)
    output = tmp_path / "a.ipynb" / "out"
    process = run_course("grade", handed_out.key, tmp_path, "-o", output, "--no-sandbox")
    assert "cannot write to" in process.stderr and "Graded" not in process.stderr


def run_task(task):
    if task == "always dies" or (isinstance(task, Path) and not task.exists() and not task.touch()):
        os._exit(1)
    time.sleep(600 if task == "stalls" else 0)
    return "done"


def test_pool_retries_a_dead_worker_and_times_out_a_stalled_one(tmp_path):
    tasks = ["fine", tmp_path / "dies once", "always dies", "stalls", "fine"]
    outputs = dict(map_unordered(run_task, tasks, process_count=2, timeout_seconds=5))
    assert [outputs[i] for i in (0, 1, 4)] == ["done"] * 3
    assert isinstance(outputs[2], TaskFailure) and "died" in outputs[2].reason
    assert outputs[3] == TaskFailure("took more than 5 s")


@posix_only
def test_suspended_run_costs_no_points(handed_out, tmp_path):
    marker = tmp_path / "started"
    slow_start = f"import time\nopen({str(marker)!r}, 'w')\ntime.sleep(1)\nscale = 1"
    cells = [*handed_out.code, slow_start, RULE + "return w - scale * lr * np.sign(g)"]
    (tmp_path / "a.ipynb").write_bytes(handed_out.notebook(cells))
    arguments = [
        "grade",
        handed_out.key,
        tmp_path / "a.ipynb",
        "-o",
        tmp_path / "out",
        "--no-sandbox",
    ]
    command = [sys.executable, "-m", "course_tools", *arguments, "--seconds", "0.5"]
    with subprocess.Popen(command, start_new_session=True) as grader:
        while not marker.exists() and grader.poll() is None:
            time.sleep(0.02)
        os.killpg(grader.pid, signal.SIGSTOP)
        time.sleep(7)  # The wall-clock limit is 6.5 s.
        os.killpg(grader.pid, signal.SIGCONT)
    assert [read_grades(tmp_path / "out")["a"][x] for x in ("status", "score")] == ["graded", "20"]


@posix_only
def test_tuning_answer_that_keeps_the_checker_busy_is_stopped(tmp_path):
    endless = "score=lambda lr: max(0 for _ in range(int(lr) + 1)) + cl.run("
    (tmp_path / "signs.py").write_text(
        EXAMPLE.read_text().replace("score=lambda lr: cl.run(", endless)
    )
    assert run_course("assign", tmp_path / "signs.py", "-o", tmp_path).returncode == 0
    (tmp_path / "a.ipynb").write_text(
        '{"cells": [{"cell_type": "code", "source": "my_sign_rate = dict(lr=1e15)"}]}'
    )
    arguments = [tmp_path / "instructor" / "key.json", tmp_path / "a.ipynb", "-o", tmp_path / "out"]
    process = run_course("grade", *arguments, "--no-sandbox", "--seconds", 0.3)
    assert (
        "s to check" in process.stdout and read_grades(tmp_path / "out")["a"]["status"] == "review"
    )


def test_names_are_printed_on_a_console_that_lacks_their_characters(handed_out, tmp_path):
    (tmp_path / "Zoë 学生.ipynb").write_bytes(b"{")
    arguments = [handed_out.key, tmp_path, "-o", tmp_path / "课程", "--no-sandbox"]
    process = run_course("grade", *arguments, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert process.returncode == 0 and "Review Zo\\xeb" in process.stdout
