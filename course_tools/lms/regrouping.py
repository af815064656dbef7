"""Use the roster to correct a layout that was inferred from paths alone."""

from collections import Counter, defaultdict
from dataclasses import replace

from .layouts import Owner, contains_date, get_stem, list_canvas_owners, split_path
from .lookup import StudentIndex, is_short_number
from .names import names_match
from .storage import is_notebook
from .submissions import Submission


def regroup_submissions(
    submissions: list[Submission], index: StudentIndex, lms: str
) -> list[Submission]:
    """Return the files of one download, regrouped where the roster recognizes part of a path."""
    owners = {path: submission.owner for submission in submissions for path in submission.files}
    plain_paths = [path for path, owner in owners.items() if owner.layout == "plain"]
    for path, owner in _find_named_owners(plain_paths, index).items():
        if not index.find_by_identifier(owners[path].name):
            owners[path] = owner
    if lms == "Canvas":
        owners |= _find_canvas_owners(owners, index)
    groups = defaultdict(list)
    for path, owner in owners.items():
        groups[owner].append(path)
    return [
        replace(submissions[0], files=tuple(paths), owner=owner) for owner, paths in groups.items()
    ]


def _find_named_owners(paths: list[str], index: StudentIndex) -> dict[str, Owner]:
    """Map each path to its outermost directory, or else its file name, that names one student."""
    candidates = defaultdict(list)
    student_ids = defaultdict(set)
    for path in paths:
        parts = split_path(path)
        for depth, name in enumerate([*parts[:-1], get_stem(parts[-1])]):
            if not is_short_number(name) and len(found := index.find_by_identifier(name)) == 1:
                candidates[path].append(Owner("plain", name, "", "/".join(parts[:depth])))
                for owner in candidates[path]:
                    student_ids[owner].add(found[0].id)
    # A directory with several students in it is nobody's, even if its name "101" is also an id.
    return {
        path: next(owner for owner in owners if len(student_ids[owner]) == 1)
        for path, owners in candidates.items()
        if len(student_ids[owners[-1]]) == 1
    }


def _find_canvas_owners(owners: dict[str, Owner], index: StudentIndex) -> dict[str, Owner]:
    """Return a new owner for each path in `owners` that has Canvas's form and a student's id."""
    confirmed, unconfirmed = {}, {}
    for path, owner in owners.items():
        is_unmatched = (owner.layout == "Canvas" and owner.id not in index.by_id) or (
            owner.layout == "plain" and not index.find_by_identifier(owner.name)
        )
        for part in split_path(path) if owner.layout != "Moodle" else []:
            for candidate in list_canvas_owners(part):
                student = index.by_id.get(candidate.id)
                if student and names_match(candidate.name, student.name):
                    confirmed[path] = candidate
                elif student and is_unmatched and not contains_date(part):
                    unconfirmed[path] = candidate
    # A student's id with another name may be a Canvas group. It is accepted only if no two
    # notebooks have that id, so that files such as hw_3_1001_ann.ipynb are never merged.
    counts = Counter(owner.id for path, owner in unconfirmed.items() if is_notebook(path))
    return {path: owner for path, owner in unconfirmed.items() if counts[owner.id] <= 1} | confirmed
