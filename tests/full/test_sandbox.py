"""The sandbox's restrictions, tried on this test's own files and its own loopback server."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from course_tools.assignments import key
from course_tools.sandbox.launch import Limits
from course_tools.sandbox.session import Session
from tests.grading.classroom import RULE, ExampleAssignment, run_course


@pytest.fixture(scope="module")
def handed_out(tmp_path_factory):
    return ExampleAssignment(tmp_path_factory.mktemp("assignment"))


def get_error_name(code, sandbox):
    """The name of the exception that `code` raises in a worker, or None."""
    with Session([], Limits(sandbox=sandbox)) as session:
        session.run_until()
        try:
            with session.limit_time():
                session.evaluate(f"exec({code!r})")
        except Exception as error:
            return type(error).__name__


def count_workers(marker):
    """Running processes whose memory limit is `marker` MB, which only one test uses."""
    listing = subprocess.check_output(["ps", "-eww", "-o", "args"], text=True)
    return listing.count(f"sandbox.worker.server import main; main() {marker * 2**20}")


def test_damaged_submissions_and_nothing_left_running(handed_out, tmp_path):
    handed_out.assert_outcomes(tmp_path, handed_out.damaged(), "--memory", 1001)
    assert count_workers(1001) == 0


def test_sandbox_blocks_what_works_without_it(handed_out, tmp_path, monkeypatch):
    monkeypatch.setenv("INSTRUCTORS_SECRET", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = {
            f"import socket; socket.create_connection({server.getsockname()}, 2)": "ConnectionRefusedError",
            f"open({str(handed_out.key)!r})": "FileNotFoundError",
            f"open({str(key.BUNDLED['sgd'])!r})": "FileNotFoundError",
            "import course_tools.assignments": "ModuleNotFoundError",
            f"open({str(tmp_path / 'written')!r}, 'w')": "FileNotFoundError",
            "import os; os.environ['INSTRUCTORS_SECRET']": "KeyError",
            f"import os; os.kill({os.getpid()}, 0)": "ProcessLookupError",
            "import os; os.fork() or os._exit(0)": "PermissionError",
            "import os; os.memfd_create('x')": "PermissionError",
            "for i in range(5): open(str(i), 'wb').write(bytes(2 * 10**7))": "OSError",
            "import os; assert os.access(os.path.dirname(cl.__file__), os.W_OK)": "AssertionError",
        }
        assert {code: get_error_name(code, sandbox=True) for code in attempts} == attempts
        assert not (tmp_path / "written").exists()
        assert {get_error_name(code, sandbox=False) for code in attempts} == {None}


def test_ordinary_work_is_allowed_and_no_file_reaches_the_next_submission():
    ordinary = (
        "import threading, matplotlib.pyplot as plt; threading.Thread(target=print).start();"
        "plt.plot(cl.datasets.temperatures()); plt.savefig('/tmp/mine.png')"
    )
    assert get_error_name(ordinary, sandbox=True) is None
    assert get_error_name("open('/tmp/mine.png')", sandbox=True) == "FileNotFoundError"


def test_files_that_students_could_read_are_refused(handed_out, tmp_path):
    (tmp_path / "a.ipynb").write_bytes(handed_out.solved)
    done = run_course("grade", handed_out.key, tmp_path, "-o", Path(pytest.__file__).parent / "out")
    assert "students' code can read" in done.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_keeps_earlier_results_and_leaves_nothing(handed_out, tmp_path, how):
    source, out, marker = tmp_path / "in", tmp_path / "out", 1100 + how
    source.mkdir()
    (source / "a.ipynb").write_bytes(handed_out.solved)
    run_course("grade", handed_out.key, source, "-o", out)
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    (source / "a.ipynb").write_bytes(handed_out.with_rule(RULE + "import time; time.sleep(99)"))
    arguments = ["grade", handed_out.key, source, "-o", out, "--memory", str(marker)]
    with subprocess.Popen([sys.executable, "-m", "course_tools", *arguments]) as grader:
        seen = 0
        while seen < 20 and grader.poll() is None:  # Long enough to be past the sandbox's probe.
            time.sleep(0.1)
            seen += count_workers(marker) > 0
        grader.send_signal(how)
    for _ in range(100):
        time.sleep(0.1 * (count_workers(marker) > 0))
    assert grader.returncode != 0 and count_workers(marker) == 0
    assert len(before) == 5 and before == {path: path.read_bytes() for path in out.rglob("*.*")}
