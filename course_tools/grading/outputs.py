"""The files that `course grade` writes, with backups of the ones that they replace."""

from hashlib import sha256
from itertools import count
from pathlib import Path

from ..assignments.assignment import Assignment
from ..lms import Roster
from . import history as history_file
from . import overrides, pages
from .gradebook import plan_gradebook
from .grades import Grade, format_grades
from .history import History
from .output_directory import STAGING_NAME, Content, commit_files

#: The roster without the grader's marks, for a later run that is given none.
SAVED_ROSTER = ".roster.csv"
_TABLES = ["grades.csv", "gradebook.csv", overrides.FILENAME]
OUTPUT_NAMES = [
    *_TABLES, "report.html", "feedback", "previous", SAVED_ROSTER, history_file.FILENAME,
    STAGING_NAME,
]  # fmt: skip


def write_outputs(
    directory: Path, assignment: Assignment, grades: list[Grade], roster: Roster | None,
    history: History, overwrite: bool,
) -> list[str]:  # fmt: skip
    """Replace the results in `directory`, and return the notices for the instructor."""
    new_history = _record_grades(assignment, grades, history)
    notices = [_describe_override(grade) for grade in grades if grade.is_overridden]
    notices += [
        f"{grade.label} no longer has the override {history.overrides[grade.label]}."
        for grade in grades
        if grade.label in history.overrides and grade.override.score is None
    ]
    contents: dict[str, Content] = {
        "grades.csv": format_grades(assignment, grades),
        overrides.FILENAME: overrides.format_overrides(grades),
    }
    if roster:
        changes = plan_gradebook(roster, grades, history, overwrite)
        comments = {x.entry.student: x.override.comment for x in grades if x.entry.student}
        contents["gradebook.csv"] = roster.format_gradebook(changes.marks, comments)
        contents[SAVED_ROSTER] = roster.format_gradebook({}, {})
        new_history.column, new_history.max_points = roster.column_heading, roster.max_points
        new_history.marks = {x.id: changes.marks.get(x, x.mark) for x in roster.students}
        for id, mark in new_history.marks.items():
            new_history.earlier_marks[id] = sorted({*history.earlier_marks.get(id, []), mark})
        new_history.comments = {student.id: comment for student, comment in comments.items()}
        new_history.comments |= {id: text for id, text in roster.get_comments().items() if text}
        new_history.replaceable_marks = changes.replaceable_marks
        notices += changes.notices
    feedback = pages.render_feedback_pages(assignment, grades)
    new_history.page_hashes = {name: sha256(x).hexdigest() for name, x in feedback.items()}
    contents["report.html"] = pages.render_class_report(assignment, grades, notices)
    contents[history_file.FILENAME] = new_history.serialize()

    old_pages, other_files = _read_feedback_directory(directory / "feedback")
    contents["feedback"] = other_files | feedback
    # A page is kept if the instructor edited it, or if its student is no longer there.
    backups = {
        name: page
        for name, page in old_pages.items()
        if page != feedback.get(name)
        and (name not in feedback or sha256(page).hexdigest() != history.page_hashes.get(name))
    }
    for path in (directory / name for name in _TABLES if name in contents):
        if path.exists() and path.read_bytes() != contents[path.name]:
            backups[path.name] = path.read_bytes()
    contents |= {_choose_backup_name(directory, name): x for name, x in backups.items()}
    commit_files(directory, contents)
    return notices


def _record_grades(assignment: Assignment, grades: list[Grade], old_history: History) -> History:
    history = History(assignment.class_code)
    for grade in grades:
        scores = {*old_history.earlier_scores.get(grade.label, []), grade.score}
        history.earlier_scores[grade.label] = sorted(x for x in scores if x is not None)
        history.rows[grade.label] = grade.status, grade.score, grade.result.points
        if grade.entry.student:
            history.student_ids[grade.label] = grade.entry.student.id
        if (score := grade.override.scale_score(grade.max_score)) is not None:
            history.overrides[grade.label] = score
    return history


def _describe_override(grade: Grade) -> str:
    computed = "no score" if grade.result.score is None else f"{grade.result.score:g}"
    return (
        f"{grade.label} has {grade.score:g} of {grade.max_score:g} from {overrides.FILENAME}; "
        f"the grader gives {computed}."
        + " That is above the maximum."
        * ((grade.score or 0) > grade.max_score)
    )


def _read_feedback_directory(directory: Path) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The feedback pages, and any other files, by relative path."""
    paths = filter(Path.is_file, directory.rglob("*"))
    files = {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
    names = [name for name in files if name.endswith(".html") and "/" not in name]
    return {name: files.pop(name) for name in names}, files


def _choose_backup_name(directory: Path, filename: str) -> str:
    names = (f"previous/{Path(filename).stem}-{n}{Path(filename).suffix}" for n in count(1))
    return next(name for name in names if not (directory / name).exists())
