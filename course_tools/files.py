"""Atomic, durable file writes."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

#: Matches the temporary files that a killed process leaves beside the file it was writing.
TEMPORARY_PATTERN = ".course-*.partial"


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`. After a crash, it has either the old or the new content.

    Concurrent writers do not share a temporary file, so the last one to finish wins.
    """
    with stage_file(path, content) as temporary:
        temporary.replace(path)


@contextmanager
def stage_file(path: Path, content: bytes) -> Iterator[Path]:
    """Yield a temporary file with `content` on disk, for the caller to rename to `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(TEMPORARY_PATTERN.replace("*", os.urandom(8).hex()))
    try:
        with temporary.open("xb") as stream:
            with suppress(OSError):  # `path` is new, or the file system has no permissions.
                shutil.copymode(path, temporary)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        yield temporary
        _sync_directory(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _sync_directory(directory: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot sync a directory.
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
