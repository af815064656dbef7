"""The hidden tests of an nbgrader assignment.

nbgrader's feedback pages show students the hidden tests' code, so the key stays in a file.
"""

import os
import sys
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import key
from .assignment import Assignment


def get_key_filename(assignment: Assignment) -> str:
    return f"{assignment.name}-{assignment.class_code}.key.json"


def run_hidden_test(name: str, answer: Any, key_path: str) -> None:
    """Raise AssertionError unless `answer` solves the question `name`.

    The key is the file with the name of `key_path` in the course's root directory, which is above
    the working directory, or else `key_path` itself.
    """
    filename = Path(key_path).name
    paths = [*(directory / filename for directory in Path.cwd().parents), Path(key_path)]
    try:
        path = next(filter(Path.is_file, paths), None)
        if path is None:
            raise InputError(f"{filename} is missing. Copy it into the nbgrader course's root.")
        assignment = key.load(path.read_bytes())
    except InputError as error:
        if os.environ.get("NBGRADER_EXECUTION") != "autograde":
            raise
        # nbgrader scores an exception as 0, but reports a dead kernel as its own failure.
        # ipykernel redirects descriptor 2, and keeps a copy of the original.
        descriptor = getattr(sys.stderr, "_original_stdstream_copy", 2)
        os.write(descriptor, f"course: {error}\n".encode())
        os._exit(1)
    key.assert_correct(assignment, name, answer)
