"""Names that differ between a download and a roster in an ordinary class."""

import pytest

from tests.lms.lms_models import (
    USERS,
    User,
    export_canvas,
    export_moodle,
    get_status,
    load_roster,
    match_files,
    name_canvas_file,
    name_moodle_file,
)

ABSENT = User(105, "Ed", "Epsilon")


def get_statuses(directory, files, rows):
    entries = match_files(directory, files, load_roster(directory, rows)).values()
    return {int(entry.student.id): get_status(entry) for entry in entries if entry.student}


def match_class(directory, lms, user, file_name):
    """Return the statuses of `user` and ABSENT, when all of USERS submit under their own names."""
    users = [*USERS, ABSENT, user]
    if lms == "Canvas":
        names = {u.id: u.sortable_name for u in USERS} | {user.id: file_name}
        files = [name_canvas_file(name, i, f"9{i}_m.ipynb") for i, name in names.items()]
    else:
        names = {u.id: u.full_name for u in USERS} | {user.id: file_name}
        files = [name_moodle_file(name, i, "m.ipynb") for i, name in names.items()]
    rows = export_canvas(users) if lms == "Canvas" else export_moodle(users)
    statuses = get_statuses(directory, files, rows)
    assert {statuses[u.id] for u in USERS} == {"matched"}
    return statuses[user.id], statuses[ABSENT.id]


@pytest.mark.parametrize(
    "lms, first_name, last_name, file_name",
    [
        ("Canvas", "Elizabeth", "O'Neil", "O'Neil, Liz"),
        ("Canvas", "Xiaoming", "Li", "Li, Kevin"),
        ("Canvas", "José Luis", "García-Pérez", "Garcia, Jose"),
        ("Canvas", "Maria", "Jones", "Smith, Maria"),
        ("Canvas", "伟", "王", "王, David"),
        ("Moodle", "Elizabeth", "O'Neil", "Liz O'Neil"),
        ("Moodle", "José Luis", "García Pérez", "Jose Garcia"),
    ],
)
def test_partly_matching_name_is_reviewed(tmp_path, lms, first_name, last_name, file_name):
    user = User(106, first_name, last_name)
    assert match_class(tmp_path, lms, user, file_name) == ("review", "missing")


@pytest.mark.parametrize(
    "lms, file_name, absent_status",
    [
        ("Canvas", "Other, Name", "missing"),
        ("Canvas", "Alpha, Ann", "missing"),
        ("Canvas", "Team Alpha", "review"),
        ("Canvas", "Alpha group", "review"),
        ("Canvas", "Project 7", "review"),
        ("Moodle", "Ann Alpha", "missing"),
        ("Moodle", "Team Alpha", "missing"),
    ],
)
def test_one_file_with_another_name(tmp_path, lms, file_name, absent_status):
    user = User(106, "Flo", "Alpha")
    assert match_class(tmp_path, lms, user, file_name) == ("review", absent_status)


def test_groups_named_after_a_member_are_not_matched(tmp_path):
    files = ["alphas_101_9001_m.ipynb", "gammarays_103_9002_m.ipynb"]
    assert set(get_statuses(tmp_path, files, export_canvas()).values()) == {"review"}


@pytest.mark.parametrize("export", [export_canvas, export_moodle])
@pytest.mark.parametrize(
    "first_name, last_name, path",
    [
        ("José", "García", "garcia_jose.ipynb"),
        ("Seán", "O'Brien", "Sean OBrien/m.ipynb"),
        ("Mary-Jo", "Smith", "MaryJoSmith.ipynb"),
        ("Mary-Jo", "Smith", "smith_maryjo.ipynb"),
        ("伟", "王", "王伟.ipynb"),
    ],
)
def test_plain_name_may_lack_accents_and_separators(tmp_path, export, first_name, last_name, path):
    rows = export([User(1, first_name, last_name), ABSENT])
    assert get_statuses(tmp_path, [path], rows) == {1: "matched", 105: "missing"}


@pytest.mark.parametrize(
    "other, path",
    [(User(2, "Lina", "Zhang"), "lina.ipynb"), (User(2, "Ná", "Lǐ"), "NaLi.ipynb")],
)
def test_joined_name_that_fits_two_students_matches_neither(tmp_path, other, path):
    rows = export_canvas([User(1, "Na", "Li"), other, ABSENT])
    statuses = get_statuses(tmp_path, [path, "u105.ipynb"], rows)
    assert statuses == {1: "review", 2: "review", 105: "matched"}
