"""Infer from a download's paths which files have the same owner.

The LMS layouts are those of lib/content_zipper.rb in canvas-lms, and of
mod/assign/classes/downloader.php in Moodle. docs/lms.md has examples.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from ..errors import InputError
from .storage import is_notebook, may_hold_notebook

_CANVAS_SUFFIX = r"(?:(?P<attachment>[1-9]\d*)_(?P<upload>.+)|(?:link|text)\.html)"
_CANVAS_ID = r"(?:_LATE|_late)?_(?P<id>[1-9]\d*)_"
_CANVAS_FILE = re.compile(rf"(?P<name>.*?){_CANVAS_ID}{_CANVAS_SUFFIX}")
# A group may be named "team_1", which puts a third number before the other two.
_CANVAS_NUMBERED_FILE = re.compile(rf"(?P<name>.*?_\d+){_CANVAS_ID}{_CANVAS_SUFFIX}")
_CANVAS_ANONYMOUS_FILE = re.compile(rf"(?:LATE_)?anon_(?P<id>[A-Za-z0-9]{{5}})_{_CANVAS_SUFFIX}")
_MOODLE_PREFIX = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?__?assignsubmission_[a-z].*")
_YEAR, _DAY = r"20\d\d", r"(?:[0-2]?\d|3[01])"
_MONTH_DAY = r"(?:0[1-9]|1[0-2])[0-3]\d"
_DATE = re.compile(
    rf"_(?:{_YEAR}_(?:{_DAY}|{_MONTH_DAY})|{_DAY}_(?:{_DAY}_)?{_YEAR}(?!_\d{{3,}}_)"
    rf"|{_YEAR}{_MONTH_DAY}_[0-2]\d[0-5]\d(?:[0-5]\d)?)[_.]"
)
_COLLECTION_NAME = re.compile(
    r"late|submitted|submissions?|sec(?:tion)?[ _-]?\d+|section[ _-]?[a-z]", re.IGNORECASE
)


@dataclass(frozen=True)
class Owner:
    """The student or group that a path names.

    `directory` is the parent of a plain file or of a student's directory. It distinguishes
    owners that have the same name.
    """

    layout: Literal["Canvas", "anonymous", "Moodle", "plain"]
    name: str
    id: str = ""
    directory: str = ""

    @property
    def label(self) -> str:
        """The name, followed by the LMS's id if there is one."""
        return f"{self.name}_{self.id}" if self.id else self.name


def group_by_owner(paths: list[str], root_name: str) -> dict[Owner, list[str]]:
    """Partition `paths`, which are relative to a directory or zip named `root_name`."""
    owners = {path: owner for path in paths if (owner := _parse_moodle_path(path))}
    owners |= _find_canvas_owners([path for path in paths if path not in owners])
    plain_paths = {path: split_path(path) for path in paths if path not in owners}
    owners |= _find_plain_owners(plain_paths, root_name)
    groups = defaultdict(list)
    for path in paths:
        groups[owners[path]].append(path)
    return groups


def split_path(path: str) -> list[str]:
    """Return the names of the directories in `path`, and then the file's name."""
    return [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")] or [path]


def get_stem(file_name: str) -> str:
    """Return `file_name` without its extension or Jupyter's checkpoint suffix."""
    stem = file_name.rpartition(".")[0] or file_name
    return stem.removesuffix("-checkpoint") or stem


def list_canvas_owners(name: str) -> list[Owner]:
    """Return each owner for which Canvas could have generated the file name `name`."""
    matches = (pattern.fullmatch(name) for pattern in (_CANVAS_FILE, _CANVAS_NUMBERED_FILE))
    return [Owner("Canvas", match["name"], match["id"]) for match in matches if match]


def contains_date(name: str) -> bool:
    """Return whether `name` has a date, such as _2027_01_, where Canvas would put its ids."""
    match = re.search(r"_\d+_", name)
    return bool(match and _DATE.match(name, match.start()))


def is_online_entry(path: str) -> bool:
    """Return whether `path` is the page that an LMS generates for a link or a text entry."""
    return bool(re.search(r"_(?:link|text)\.html$|_assignsubmission_onlinetext", path))


def _parse_moodle_path(path: str) -> Owner | None:
    # The first prefix counts: anything after it is a name that the student chose.
    for part in split_path(path):
        if "_assignsubmission_" in part and (match := _MOODLE_PREFIX.fullmatch(part)):
            return Owner("Moodle", match["name"], match["id"] or "")
    return None


def _find_canvas_owners(paths: list[str]) -> dict[str, Owner]:
    """Return the owners of the paths with Canvas's names, if the names are really Canvas's."""
    anonymous, named, attachments = {}, {}, set()
    uploaders = defaultdict(set)
    for path in paths:
        file_name = split_path(path)[-1]
        if match := _CANVAS_ANONYMOUS_FILE.fullmatch(file_name):
            anonymous[path] = Owner("anonymous", "anon", match["id"])
        elif (match := _CANVAS_FILE.fullmatch(file_name)) and not contains_date(file_name):
            named[path] = Owner("Canvas", match["name"], match["id"])
            attachments.add(match["attachment"] or path)
            uploaders[match["upload"]].add(named[path])
    # In a real download most owners have their own name, id and attachment, and one notebook.
    # A name such as hw_3_1001_ann.ipynb repeats one of these from student to student.
    owners = set(named.values())
    notebook_counts = Counter(owner for path, owner in named.items() if is_notebook(path))
    merged_count = sum(count > 1 for count in notebook_counts.values())
    distinct_counts = [len({owner.id for owner in owners}), len(attachments)]
    # Students tend to keep the name of the notebook that they were given.
    has_common_upload = any(len(users) > 1 for users in uploaders.values())
    if merged_count:
        distinct_counts.append(len({owner.name or owner.id for owner in owners}))
    is_canvas = (
        2 * (len(named) + len(anonymous)) > len(paths)
        and 2 * min(distinct_counts) > len(owners)
        and 2 * merged_count < len(owners) + has_common_upload
    )
    return anonymous | named if is_canvas else anonymous


def _find_plain_owners(paths: dict[str, list[str]], root_name: str) -> dict[str, Owner]:
    """Name each owner after a file or a directory, descending through wrapper directories."""
    owners = {}
    pending = [(0, root_name, paths)]
    while pending:
        depth, parent_name, members = pending.pop()
        directories: dict[str, dict[str, list[str]]] = defaultdict(dict)
        has_loose_notebook = False
        for path, parts in members.items():
            if len(parts) > depth + 1:
                directories[parts[depth]][path] = parts
            else:
                owners[path] = Owner("plain", get_stem(parts[depth]), "", "/".join(parts[:depth]))
                has_loose_notebook |= is_notebook(path)
        if "submitted" in directories and directories.keys() & {"source", "release", "autograded"}:
            raise InputError(
                "the submissions are a whole nbgrader course. Give the path of its submitted "
                "directory instead."
            )
        is_wrapper = len(directories) == 1 and not has_loose_notebook and len(members) == len(paths)
        are_students = (parent_name == "submitted" and _is_nbgrader_tree(directories, depth)) or (
            not is_wrapper and _are_student_directories(directories, depth)
        )
        for name, files in directories.items():
            if are_students and not _COLLECTION_NAME.fullmatch(name):
                parent = "/".join(next(iter(files.values()))[:depth])
                owners |= dict.fromkeys(files, Owner("plain", name, "", parent))
            else:
                pending.append((depth + 1, name, files))
    return owners


def _is_nbgrader_tree(directories: dict[str, dict[str, list[str]]], depth: int) -> bool:
    """Return whether each notebook is at STUDENT/ASSIGNMENT/ or below."""
    paths = [parts for files in directories.values() for parts in files.values()]
    notebooks = [parts for parts in paths if is_notebook(parts[-1])]
    is_wrapper = len(directories) == 1 and len(notebooks) > 1
    return not is_wrapper and all(len(parts) > depth + 2 for parts in notebooks)


def _are_student_directories(directories: dict[str, dict[str, list[str]]], depth: int) -> bool:
    """Return whether `directories` are students' own, as opposed to sections of the class.

    In a student's directory a notebook is usually the only one, or is at a path that recurs in
    other directories. In a section's, notebooks are many and are named after their students.
    """
    contents = [
        {
            (*parts[depth + 1 : -1], get_stem(parts[-1]))
            for path, parts in files.items()
            if may_hold_notebook(path)
        }
        for files in directories.values()
    ]
    counts = Counter(path for paths in contents for path in paths)
    votes = [len(paths) == 1 or counts[path] > 1 for paths in contents for path in paths]
    return 2 * sum(votes) >= len(votes)
