"""The lock and the manifest of a learner's directory."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from ..files import write_atomically

STATE_DIRECTORY = ".course"
#: Maps each file name to the SHA-256 of the shipped notebook that the file was last updated to.
MANIFEST_NAME = ".course.json"
LOCK_TIMEOUT_SECONDS = 60


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Wait until no other process is updating `directory`.

    SQLite is the standard library's only portable file lock. It is released if the process dies.
    """
    path = directory / STATE_DIRECTORY / "lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_SECONDS)) as connection:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
            yield
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot lock {path}: {error}. If no other `course lab` is updating this directory, "
            "check that it is writable, or delete that file."
        ) from error


def read_manifest(directory: Path) -> dict[str, str]:
    """Return the manifest, or an empty one if it is missing or damaged."""
    with suppress(FileNotFoundError, ValueError, AttributeError, RecursionError):
        entries = json.loads((directory / MANIFEST_NAME).read_bytes())
        return {name: digest for name, digest in entries.items() if isinstance(digest, str)}
    return {}


def write_manifest(directory: Path, manifest: dict[str, str]) -> None:
    if manifest != read_manifest(directory):
        content = json.dumps(manifest, indent=1, sort_keys=True).encode()
        write_atomically(directory / MANIFEST_NAME, content)
