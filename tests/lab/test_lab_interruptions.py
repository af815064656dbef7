"""An update that is killed, runs out of space or runs concurrently loses nothing."""

import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from course_tools.files import write_atomically
from course_tools.lab import update
from tests.lab.editions import APPENDIX, FIRST, SECOND, make_text

#: Runs an update, and exits without any cleanup before the n-th rename or removal of a file.
UPDATE_SCRIPT = """
import itertools, os, sys
from pathlib import Path
from course_tools.lab import history
from course_tools.lab.update import update_directory

history.FIRST_EDITION = Path("missing")
steps = itertools.count(1)
def exit_at_step(event, _):
    if event in ("os.rename", "os.remove") and next(steps) == int(sys.argv[3]):
        os._exit(9)
sys.addaudithook(exit_at_step)
update_directory(Path(sys.argv[1]), Path(sys.argv[2]))
"""


def start_update(course, exit_step=0):
    arguments = [course.directory, course.installed, str(exit_step)]
    root = Path(__file__).parents[2]
    return subprocess.Popen([sys.executable, "-c", UPDATE_SCRIPT, *arguments], cwd=root)


@pytest.fixture
def outdated(course):
    """Work in three notebooks, before an edition that swaps exercises and renames a notebook."""
    course.edit("my_alpha = ...", "my_alpha = 7")
    course.edit("my_gamma = ...", "my_gamma = 9", SECOND)
    course.save([*course.read_cells(APPENDIX), make_text("My note")], APPENDIX)
    course.move_exercise("alpha", FIRST, SECOND)
    course.move_exercise("gamma", SECOND, FIRST)
    course.edition["A_tables.ipynb"] = course.edition.pop(APPENDIX)
    course.install()
    shutil.copytree(course.directory, course.directory.with_name("snapshot"))
    return course


def assert_update_completes(course):
    """Finish the update, check its result, and restore the directory to its outdated state."""
    for path in course.directory.glob("*.ipynb"):
        course.read_cells(path.name)  # Each file is valid even before the update is repeated.
    course.update()
    assert course.run_all(FIRST)["results"] == {"beta": ..., "gamma": 9}
    assert course.run_all(SECOND)["results"] == {"alpha": 7}
    for name, cells in course.edition.items():
        assert len(course.read_sources(name)) == len(cells) + (name == "A_tables.ipynb")
    assert not (course.directory / APPENDIX).exists()
    assert list(course.directory.rglob("*.partial")) == []
    snapshot = course.directory.with_name("snapshot")
    assert {path.read_bytes() for path in snapshot.glob("*.ipynb")} <= set(course.list_backups())
    shutil.rmtree(course.directory)
    shutil.copytree(snapshot, course.directory)


def test_update_killed_at_every_step(outdated):
    for step in count(1):
        status = start_update(outdated, step).wait()
        assert_update_completes(outdated)
        if status != 9:
            break
    assert status == 0 and step > 12


@pytest.mark.parametrize("is_transient", [False, True])
def test_disk_full_at_every_write(outdated, monkeypatch, is_transient):
    for failing_write in range(1, 30):
        writes = count(1)

        def sync_or_fail(descriptor, writes=writes, failing_write=failing_write):
            write = next(writes)
            if write == failing_write or (write > failing_write and not is_transient):
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch, suppress(OSError):
            patch.setattr(os, "fsync", sync_or_fail)
            update.update_directory(outdated.directory, outdated.installed)
        assert_update_completes(outdated)
    assert next(writes) <= failing_write, "the last update should have had no failure"


def test_concurrent_updates(outdated):
    processes = [start_update(outdated) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert len(outdated.list_backups()) == 3
    assert_update_completes(outdated)


def test_notebook_saved_during_the_update_is_not_overwritten(course, monkeypatch):
    course.edit("my_alpha = ...", "my_alpha = 7")
    course.correct_typo()
    course.install()
    merge_work = update.merge_work

    def save_and_merge(*arguments):
        course.edit("my_beta = ...", "my_beta = 8")
        return merge_work(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(update, "merge_work", save_and_merge)
        report = update.update_directory(course.directory, course.installed)
    assert "saved during the update" in report.errors[0]
    course.update()
    assert course.run_all()["results"] == {"alpha": 7, "beta": 8}


def test_damaged_state_files_are_ignored(outdated):
    outdated.update()
    for path in (outdated.directory / ".course").rglob("*.json*"):
        path.write_bytes(path.read_bytes()[:40])
    assert outdated.update().errors == []
    assert outdated.run_all(SECOND)["results"] == {"alpha": 7}


@pytest.mark.skipif(os.name == "nt", reason="Windows rejects a concurrent replace, and has no mode")
def test_concurrent_atomic_writes_do_not_mix_and_keep_the_mode(tmp_path):
    path, contents = tmp_path / "file", [bytes([n]) * 100_000 for n in range(16)]
    path.touch(mode=0o600)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda content: write_atomically(path, content), contents))
    assert path.read_bytes() in contents and list(tmp_path.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600
