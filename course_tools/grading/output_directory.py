"""Replacing several files of one directory, all of them or none.

New files are written to a staging directory first. Only renames follow, and a journal lets them
be undone: at once after an error, or by the next run if the process was killed.
"""

import json
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from ..files import write_atomically

STAGING_NAME = ".staging"
#: A file's content, or a directory's files by relative path.
Content = bytes | Mapping[str, bytes]


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory`, check that it is writable, lock it, and undo any unfinished commit."""
    with ExitStack() as stack:
        try:
            for path in reversed([directory, *directory.parents]):
                if not path.exists():
                    path.mkdir()
                    stack.callback(_remove_if_empty, path)
            tempfile.TemporaryFile(dir=directory).close()
        except OSError as error:
            raise InputError(f"cannot write to {directory}: {error.strerror}") from None
        if sys.platform != "win32":
            import fcntl

            stack.callback(os.close, descriptor := os.open(directory, os.O_RDONLY))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another `course grade` is writing to {directory}") from None
            except OSError:  # Some network file systems have no locks.
                pass
        _roll_back(directory)
        yield


def commit_files(directory: Path, contents: Mapping[str, Content]) -> None:
    """Replace each relative path in `contents`, or raise InputError and leave all as they were."""
    staging = directory / STAGING_NAME
    try:
        for name, content in contents.items():
            _write_content(staging / "new" / name, content)
            (staging / "old" / name).parent.mkdir(parents=True, exist_ok=True)
        with _defer_signals():
            write_atomically(staging / "journal.json", json.dumps(list(contents)).encode())
            for name in contents:
                (directory / name).parent.mkdir(exist_ok=True)
                if os.path.lexists(directory / name):
                    (directory / name).rename(staging / "old" / name)
                (staging / "new" / name).rename(directory / name)
            (staging / "journal.json").unlink()
    except OSError as error:
        raise InputError(
            f"cannot write the results, so {directory} is unchanged: {error}"
        ) from None
    finally:
        _roll_back(directory)


def _write_content(path: Path, content: Content) -> None:
    if isinstance(content, bytes):
        return write_atomically(path, content)
    path.mkdir(parents=True)
    for name, data in content.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)


def _roll_back(directory: Path) -> None:
    """Undo the renames in the journal, if there is one, and delete the staging directory."""
    staging = directory / STAGING_NAME
    journal = staging / "journal.json"
    if journal.exists():
        for name in json.loads(journal.read_bytes()):
            if not (staging / "new" / name).exists() and (directory / name).exists():
                (directory / name).rename(staging / "new" / name)
            if os.path.lexists(staging / "old" / name):
                (staging / "old" / name).rename(directory / name)
        journal.unlink()
    shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _defer_signals() -> Iterator[None]:
    """Deliver Ctrl-C and termination requests only after the block."""
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
