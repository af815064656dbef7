import pytest

from course_tools.errors import InputError
from tests.lms.lms_models import (
    ANN,
    BO,
    USERS,
    User,
    export_canvas,
    export_moodle,
    format_csv,
    get_status,
    load_roster,
    match_files,
    name_canvas_file,
    name_moodle_file,
)

ANN_FILE = "alphaann_101_9001_m.ipynb"


def get_outcomes(directory, files, rows):
    """Return {label: (status, student's id)}, without the missing students."""
    entries = match_files(directory, files, load_roster(directory, rows))
    return {
        label: (get_status(entry), entry.student and int(entry.student.id))
        for label, entry in entries.items()
        if get_status(entry) != "missing"
    }


@pytest.mark.parametrize(
    "files, expected",
    [
        pytest.param(
            [ANN_FILE, "alphaann_101_9002_m.pdf", "gammacy_103_link.html"],
            {"alphaann_101": ("matched", 101), "gammacy_103": ("matched", 103)},
            id="attachment and link",
        ),
        pytest.param(
            ["alphaann_102_9101_m.ipynb"],
            {"alphaann_102": ("review", 102), "Alpha, Ann_101": ("review", 101)},
            id="name of another student",
        ),
        pytest.param(
            ["teamred_101_9001_m.ipynb", "team_2_103_9002_m.ipynb", "deltadi_104_9003_m.ipynb"],
            {"teamred_101": ("review", 101), "Beta, Bo_102": ("review", 102), "team_2_103": ("review", 103), "deltadi_104": ("matched", 104)},
            id="groups",
        ),
        pytest.param(
            [ANN_FILE, "dropped_999_9002_m.ipynb", "studenttest_998_9003_m.ipynb"],
            {"alphaann_101": ("matched", 101), "dropped_999": ("review", None), "studenttest_998": ("review", None)},
            id="not on roster",
        ),
        pytest.param(
            [ANN_FILE, "alphaann_101_9002_m-1.ipynb", "notes.txt", "a.txt", "b.txt"],
            {"alphaann_101": ("matched", 101), "notes": ("review", None), "a": ("review", None), "b": ("review", None)},
            id="roster confirms layout",
        ),
        pytest.param(
            [ANN_FILE, "betabo_102_9002_hw/m.ipynb", "u101.ipynb"],
            {"alphaann_101": ("review", 101), "betabo_102": ("matched", 102)},
            id="extracted zip and second submission",
        ),
        pytest.param(
            [ANN_FILE, "hw_103_1001_x.ipynb", "hw_103_1002_y.ipynb"],
            {"alphaann_101": ("matched", 101), "hw_103_1001_x": ("review", None), "hw_103_1002_y": ("review", None), "Gamma, Cy_103": ("review", 103)},
            id="shared number is not an id",
        ),
        pytest.param(
            ["U101.ipynb", "s102.ipynb", "103.ipynb", "di_delta.ipynb"],
            {"U101": ("matched", 101), "s102": ("matched", 102), "103": ("matched", 103), "di_delta": ("matched", 104)},
            id="plain identifiers",
        ),
        pytest.param(
            ["u101.ipynb", "u102 final.ipynb", "u10.ipynb", "Sec 1.ipynb", "u101 report.pdf"],
            {"u101": ("matched", 101), "u102 final": ("review", 102), "u10": ("review", None), "Sec 1": ("review", None), "u101 report": ("review", None)},
            id="partial identifiers",
        ),
        pytest.param(
            ["u101.ipynb", "u101 (1).ipynb"],
            {"u101": ("review", 101), "u101 (1)": ("review", None)},
            id="possible resubmission",
        ),
        pytest.param(
            ["u101/m.ipynb", "u101/data.csv"], {"u101": ("matched", 101)}, id="one directory"
        ),
        pytest.param(
            ["mon/u101.ipynb", "tue/u102.ipynb"],
            {"u101": ("matched", 101), "u102": ("matched", 102)},
            id="sections of one student",
        ),
        pytest.param(
            ["u101/u102.ipynb", "u103/m.ipynb"],
            {"u101": ("review", 101), "Beta, Bo_102": ("review", 102), "u103": ("matched", 103)},
            id="directory and file disagree",
        ),
        pytest.param(
            ["101/u102.ipynb", "101/visitor.ipynb"],
            {"u102": ("matched", 102), "visitor": ("review", None)},
            id="wrapper named like an id",
        ),
    ],
)  # fmt: skip
def test_canvas_roster(tmp_path, files, expected):
    assert get_outcomes(tmp_path, files, export_canvas()) == expected


def test_missing_student_has_roster_label(tmp_path):
    entries = match_files(tmp_path, [ANN_FILE], load_roster(tmp_path, export_canvas([ANN, BO])))
    assert {label: get_status(entry) for label, entry in entries.items()} == {
        "alphaann_101": "matched",
        "Beta, Bo_102": "missing",
    }


def test_plain_name_of_two_students_matches_neither(tmp_path):
    rows = export_canvas([ANN, User(1, "Wei", "Li"), User(2, "Li", "Wei")])
    assert get_outcomes(tmp_path, ["u101.ipynb", "li wei.ipynb"], rows) == {
        "u101": ("matched", 101),
        "li wei": ("review", None),
        "Li, Wei_1": ("review", 1),
        "Wei, Li_2": ("review", 2),
    }


@pytest.mark.parametrize(
    "file_name, roster_name, expected",
    [
        ("müllerzoë", "Müller, Zoë", "matched"),
        ("mu\u0308llerzoe\u0308", "Müller, Zoë", "matched"),
        ("mllerzo", "Müller, Zoë", "matched"),
        ("muller--zoe", "Müller, Zoë", "matched"),
        ("", "王伟", "matched"),
        ("王伟", "??", "matched"),
        ("teamred", "??", "review"),
        ("teamred", "王伟", "review"),
        ("李a", "王, A", "review"),
        ("anon", "Anon", "matched"),
    ],
)
def test_canvas_name_comparison(tmp_path, file_name, roster_name, expected):
    rows = export_canvas([User(12345, "", "")])
    rows[2][0] = roster_name
    outcomes = get_outcomes(tmp_path, [f"{file_name}_12345_9001_m.ipynb"], rows)
    assert list(outcomes.values()) == [(expected, 12345)]


def test_canvas_id_that_resembles_year_is_confirmed_by_roster(tmp_path):
    user = User(2027, "Ann", "Alpha")
    files = [name_canvas_file(user.sortable_name, user.id, "11_m.ipynb")]
    assert get_outcomes(tmp_path, files, export_canvas([user])) == {
        "alphaann_2027": ("matched", 2027)
    }


@pytest.mark.parametrize(
    "files, rows, cause",
    [
        (["anon_aB3xQ_9101_m.ipynb"], export_canvas(), "Turn off anonymous grading"),
        (["x_999_9001_m.ipynb"], export_canvas(), "id 999 is not on the roster"),
        (["u101_momentum.ipynb"], export_canvas(), "whole of one student's id"),
        ([ANN_FILE], export_moodle(), "comes from Canvas"),
        ([name_moodle_file("Ann Alpha", 101, "m.ipynb")], export_canvas(), "comes from Moodle"),
        ([name_moodle_file("Ann Alpha", 7, "m.ipynb")], export_moodle(), "another assignment"),
        ([name_moodle_file("Bo Beta", 101, "m.ipynb")], export_moodle(), "another assignment"),
        (
            [name_moodle_file("Team", 101, "m.ipynb")],
            export_moodle(is_blind=True),
            "hides identities",
        ),
        (
            [name_moodle_file("Иван Иванов", 1, "m.ipynb")],
            format_csv(export_moodle([User(1, "Иван", "Иванов")])).encode("cp1251"),
            "save the roster as CSV UTF-8",
        ),
    ],
)
def test_unmatchable_download_names_cause(tmp_path, files, rows, cause):
    with pytest.raises(InputError, match=cause):
        get_outcomes(tmp_path, files, rows)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "name", ["Zoë Née-Two", "Née-Two Zoë", "Group A-Zoë Née-Two", "zoe1 Zoë Née-Two", "Participant"]
)
def test_moodle_name_forms(tmp_path, name, encoding):
    content = format_csv(export_moodle([User(7, "Zoë", "Née-Two")])).encode(encoding)
    files = [name_moodle_file(name, 7, "m.ipynb")]
    assert get_outcomes(tmp_path, files, content) == {f"{name}_7": ("matched", 7)}


def test_moodle_number_with_another_name_is_one_review_entry(tmp_path):
    files = [name_moodle_file("Ann Alpha", 101, "m.ipynb"), name_moodle_file("Ed", 102, "m.ipynb")]
    assert get_outcomes(tmp_path, [*files, "u103@example.org.ipynb"], export_moodle()) == {
        "Ann Alpha_101": ("matched", 101),
        "Ed_102": ("review", 102),
        "u103@example.org": ("matched", 103),
    }


def test_marker_is_not_taken_for_group(tmp_path):
    rows = export_moodle(language="de", has_workflow=True)
    for row in rows[1:]:
        row[rows[0].index("Bewerter/in")] = "Ed"
    files = [name_moodle_file(name, i, "m.ipynb") for i, name in enumerate(["Ed", "Flo", "Gus"])]
    with pytest.raises(InputError, match="another assignment"):
        get_outcomes(tmp_path, files, rows)


def test_hidden_identity_may_be_translated_differently(tmp_path):
    files = [name_moodle_file("Person", number, "m.ipynb") for number in (101, 102)]
    outcomes = get_outcomes(tmp_path, files, export_moodle(language="de", is_blind=True))
    assert outcomes == {"Person_101": ("matched", 101), "Person_102": ("matched", 102)}


@pytest.mark.parametrize(
    "groups, downloaded, expected_statuses",
    [
        (["R&D_1", "R&D_1", "Team 12", "Team 21"], [("R&amp;D_1", 103), ("Team 21", 8)], ["matched", "matched", "missing", "matched"]),
        (["A", "A", "Default group", "Default group"], [("A", 1), ("Default group", None)], ["matched", "matched", "review", "review"]),
        (["A", "A", "B", "B"], [("A", 1), ("Renamed", 2)], ["matched", "matched", "review", "review"]),
        (["A", "B", "B", "C"], [("A", 1), ("B", 2), ("B", 3)], ["matched", "review", "review", "missing"]),
        (["A", "B:1", "B1", "C"], [("A", 1), ("B1", 2)], ["matched", "review", "review", "missing"]),
    ],
)  # fmt: skip
def test_moodle_groups(tmp_path, groups, downloaded, expected_statuses):
    rows = export_moodle(groups={user.id: group for user, group in zip(USERS, groups)})
    files = [name_moodle_file(name, number, "m.ipynb") for name, number in downloaded]
    entries = match_files(tmp_path, files, load_roster(tmp_path, rows))
    labels = [f"{user.full_name}_{user.id}" for user in USERS]
    assert [get_status(entries[label]) for label in labels] == expected_statuses
