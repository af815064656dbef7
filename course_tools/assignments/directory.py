"""`course assign`: the directory of files that an instructor needs for one assignment."""

from pathlib import Path

from ..errors import InputError
from ..files import write_atomically
from . import gradescope_bundle, handouts, key
from .assignment import Assignment
from .nbgrader_tests import get_key_filename


def write_assignment(
    name_or_path: str, directory: Path, seed: int | None = None, *, with_gradescope: bool = False,
    with_nbgrader: bool = False,
) -> list[Path]:  # fmt: skip
    """Write whichever files are missing, and return them. Nothing is ever overwritten."""
    key_path = directory / "instructor" / "key.json"
    if key_path.exists():
        assignment = _load_same_assignment(key_path, name_or_path, seed)
    else:
        assignment = key.create(name_or_path, seed)
    filename = f"{assignment.name}.ipynb"
    files = {
        key_path: assignment.key_content,
        directory / "instructor" / filename: handouts.build_notebook(assignment, solved=True),
        directory / "student" / filename: handouts.build_notebook(assignment, solved=False),
    }
    if with_gradescope:
        files[directory / "instructor" / "gradescope.zip"] = gradescope_bundle.build(assignment)
    if with_nbgrader:
        root = directory / "instructor" / "nbgrader"
        key_copy = root / get_key_filename(assignment)
        files[key_copy] = assignment.key_content
        source = handouts.build_nbgrader_source(assignment, key_copy.resolve())
        files[root / "source" / assignment.name / filename] = source
    new_paths = [path for path in files if not path.exists()]
    if not key_path.exists() and len(new_paths) < len(files):
        old_path = next(path for path in files if path.exists())
        raise InputError(f"{old_path} is there without its key, and a new key would not fit it")
    if not new_paths:
        raise InputError(f"{key_path} already exists, and a key is never overwritten")
    for path in new_paths:
        write_atomically(path, files[path])
    return new_paths


def _load_same_assignment(key_path: Path, name_or_path: str, seed: int | None) -> Assignment:
    assignment = key.load(key_path.read_bytes())
    name, source = key.read_source(name_or_path)
    is_edited = source != assignment.source and name_or_path.lower() not in key.BUNDLED
    if is_edited or name != assignment.name or seed not in (None, assignment.seed):
        raise InputError(
            f"{key_path} is the key of another assignment, version or seed, and a key is "
            "never overwritten. Choose another directory."
        )
    return assignment
