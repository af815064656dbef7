"""Find the submissions in a download, and select the notebook of each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .layouts import Owner, group_by_owner, is_online_entry
from .storage import is_archive, is_notebook, list_files, read_file, read_nested_notebooks

MAX_CANDIDATE_COUNT = 20


@dataclass(frozen=True)
class Submission:
    """The `files` of one student or group, as relative paths in the directory or zip `source`.

    If the files include nbgrader's directory for `assignment_name`, the notebook is read from it.
    """

    source: Path
    files: tuple[str, ...]
    owner: Owner
    assignment_name: str = ""

    def read_notebook(self) -> tuple[str, bytes]:
        """Return the name and content of the file to grade.

        Raises:
            InputError: If there is no such file, or several that differ. The message can be
                shown to the student.
        """
        pattern = re.compile(rf"/submitted/[^/]+/{re.escape(self.assignment_name)}/")
        files = [path for path in self.files if pattern.search(f"/{self.source.stem}/{path}")]
        candidates = _read_candidates(self.source, files or self.files)
        first = next(candidates, None)
        if first is None:
            raise InputError(f"There is no notebook (.ipynb) in {', '.join(self.files[:10])}.")
        names = [first[0]]
        are_identical = True
        for name, content in islice(candidates, MAX_CANDIDATE_COUNT):
            names.append(name)
            are_identical &= content == first[1]
        if not are_identical or len(names) > MAX_CANDIDATE_COUNT:
            raise InputError(
                f"There are several candidate files: {', '.join(names[:10])}. Keep one."
            )
        return first


def find_submissions(
    source: Path, ignore: Iterable[Path] = (), assignment_name: str = ""
) -> list[Submission]:
    """Return the submissions in `source`, which is a zip, a directory or one notebook.

    Each file is in exactly one submission, except for metadata such as .DS_Store and for the
    files and directories in `ignore`. `assignment_name` selects among the assignments in
    nbgrader's submitted/STUDENT/ASSIGNMENT/ directories.
    """
    if source.suffix.lower() == ".ipynb" and source.is_file():
        source, paths = source.parent, [source.name]
    else:
        paths = list_files(source, ignore)
    if not paths:
        raise InputError(f"{source} holds no submissions")
    source = source.resolve()
    groups = group_by_owner(paths, source.stem)
    return [
        Submission(source, tuple(files), owner, assignment_name) for owner, files in groups.items()
    ]


def read_single_notebook(directory: Path) -> tuple[str, bytes]:
    """Return the name and content of the file to grade, if all of `directory` is one upload."""
    paths = list_files(directory)
    if not paths:
        raise InputError("The submission holds no files.")
    return Submission(directory, tuple(paths), Owner("plain", directory.name)).read_notebook()


def _read_candidates(source: Path, files: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the notebooks in `files` and in their zips, or else a file that may be a notebook."""
    notebooks = [name for name in files if is_notebook(name)]
    for name in notebooks:
        yield name, read_file(source, name)
    has_notebook = bool(notebooks)
    for name in filter(is_archive, files):
        try:
            for candidate in read_nested_notebooks(source, name):
                has_notebook = True
                yield candidate
        except InputError:
            if not notebooks:  # Beside a notebook, an unreadable zip is taken to be data.
                raise
    if has_notebook:
        return
    if all(map(is_online_entry, files)):
        raise InputError(f"{files[0]} is a link or a text entry, not a notebook file.")
    # A browser may save a notebook as .json or .ipynb.txt.
    others = [name for name in files if not is_archive(name) and not is_online_entry(name)]
    renamed = [name for name in others if ".ipynb" in name.lower().rpartition("/")[2]]
    for name in renamed or (others if len(others) == 1 else []):
        yield name, read_file(source, name)
