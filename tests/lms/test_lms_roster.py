import pytest

from course_tools.errors import InputError
from course_tools.lms import Student, read_roster
from tests.lms.lms_models import (
    ANN,
    BO,
    MOODLE_STRINGS,
    USERS,
    User,
    export_canvas,
    export_moodle,
    format_csv,
    get_moodle_strings,
    import_canvas,
    import_moodle,
    load_roster,
    parse_csv,
)

HEADING = "HW3 momentum (13)"


def test_canvas_gradebook_has_only_identity_columns_and_assignment(tmp_path):
    marks = {(101, "Essay (7)"): "9,50", (102, HEADING): "12,50", (103, HEADING): "3,00"}
    rows = export_canvas(
        USERS, ["Essay (7)", HEADING], marks, has_notes=True, is_manual=True, decimal=","
    )
    roster = load_roster(tmp_path, format_csv(rows, "\t").encode("utf-16"))
    ann, _, cy, di = roster.students
    assert roster.format_gradebook({ann: 1.8, cy: "", di: "EX"}, {ann: "ignored"}) == (
        b"Student,ID,SIS User ID,SIS Login ID,Section,HW3 momentum (13)\r\n"
        b"    Points Possible,,,,,20.00\r\n"
        b'"Alpha, Ann",101,S101,u101,Sec 1,1.80\r\n"Beta, Bo",102,S102,u102,Sec 1,12.50\r\n'
        b'"Gamma, Cy",103,S103,u103,Sec 1,\r\n"Delta, Di",104,S104,u104,Sec 1,EX\r\n'
    )


def test_canvas_marks_and_locks(tmp_path):
    cells = {
        (101, HEADING): "0.00",
        (102, HEADING): "EX",
        (103, HEADING): "N/A",
        (104, HEADING): "-",
    }
    assert load_roster(tmp_path, export_canvas(marks=cells)).students == [
        Student("101", "Alpha, Ann_101", "0.00", False),
        Student("102", "Beta, Bo_102", "EX", False),
        Student("103", "Gamma, Cy_103", "N/A", True),
        Student("104", "Delta, Di_104", "", False),
    ]


@pytest.mark.parametrize(
    "header", ["student,id", "ID,Student,SIS user id", "Student,ID,Section,Root Account"]
)
def test_edited_canvas_header_is_restored_for_importer(tmp_path, header):
    row = ",".join("7" if heading.upper() == "ID" else "x" for heading in header.split(","))
    roster = load_roster(tmp_path, f"{header},{HEADING}\n{row},\n", max_points=5)
    gradebook = roster.format_gradebook({roster.students[0]: 5}, {})
    assert import_canvas(gradebook) == {(7, HEADING): "5.00"}
    assert b"Points Possible" not in gradebook


@pytest.mark.parametrize("export", [export_canvas, export_moodle])
@pytest.mark.parametrize(
    "edit",
    [
        lambda rows: "sep=;\n" + format_csv(rows, ";"),
        lambda rows: "Marks, week 7\n\n" + format_csv(rows, ";"),
        lambda rows: [["Class 1", "", "", ""], [], *rows, [], ["Total", "", "", "", "", "12"]],
        lambda rows: [[cell.upper() for cell in rows[0]], *rows[1:]],
        lambda rows: [["", *row, "", ""] for row in rows],
        lambda rows: [[f" {cell} " for cell in row] for row in rows],
        lambda rows: [*rows[:3], rows[0], *rows[3:]],
        lambda rows: format_csv(rows).replace(",\r\n", "\r\n"),
    ],
)
def test_saved_variant_gives_same_import(tmp_path, export, edit):
    results = []
    for content in export(), edit(export()):
        roster = load_roster(tmp_path, content)
        gradebook = roster.format_gradebook({roster.students[1]: 2.5}, {})
        imported = (import_canvas if export is export_canvas else import_moodle)(gradebook)
        results.append((roster.students, roster.max_points, list(imported.values())))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "headings, expected_index",
    [
        (["Essay (7)", "Momentum (8)"], 1),
        (["HW2 sgd (12)", HEADING, "Quiz 1 (14)"], 1),
        (["Assignment #3: Momentum (13)", "Exam (14)"], 0),
        (["作业3 momentum (13)", "测验 (14)"], 0),
        (["Homework 3 (13)"], 0),
        (["Problem Set 3: Momentum (13)", "Assignment 2 - sgd (12)"], 0),
        (["Week 3 homework: Momentum (20 pts) (13)", "Exam (14)"], 0),
        (["Quiz: momentum (14)", "HW3: Momentum (13)"], 1),
        (["Momentum resubmission (14)", "HW3: Momentum (13)"], None),
        (["Week 3: Momentum (14)", "Homework 3 (13)"], None),
        (["Homework 3 (13)", "Quiz: momentum (14)"], None),
        (["Homework 3 (13)", "Momentum reading (14)"], None),
        (["Quiz: momentum (14)"], None),
        (["Midterm (14)"], None),
        (["HW2 sgd (12)"], None),
        (["Momentum (13)", "Momentum (14)"], None),
        (["HW 1 (7)", "HW 2 (8)"], None),
    ],
)
def test_canvas_column_is_inferred_only_when_certain(tmp_path, headings, expected_index):
    rows = export_canvas(assignments=headings)
    if expected_index is None:
        with pytest.raises(InputError, match="--column:\n  6: '" + headings[0][:3]):
            load_roster(tmp_path, rows)
    else:
        assert load_roster(tmp_path, rows).column_heading == headings[expected_index]


@pytest.mark.parametrize(
    "name, headings, expected",
    [
        ("hw3", ["HW 3 (1)", "HW 30 (2)"], "HW 3 (1)"),
        ("hw_3", ["HW3 (1)", "HW2 (2)"], "HW3 (1)"),
        ("hw3", ["HW3.1 (1)", "HW2 (2)"], None),
        ("hw3", ["HW2 (1)"], None),
    ],
)
def test_number_in_the_assignment_name_must_be_the_columns(tmp_path, name, headings, expected):
    path = tmp_path / "roster.csv"
    path.write_text(format_csv(export_canvas(assignments=headings)), newline="")
    if expected is None:
        with pytest.raises(InputError, match="--column"):
            read_roster(path, name)
    else:
        assert read_roster(path, name).column_heading == expected


@pytest.mark.parametrize("headings", [["Homework 3 (13)"], ["Quiz: momentum (1)", "HW 3 (2)"]])
def test_marked_column_of_another_title_is_not_inferred(tmp_path, headings):
    with pytest.raises(InputError, match="--column"):
        load_roster(tmp_path, export_canvas(USERS, headings, {(101, headings[0]): "9.50"}))


@pytest.mark.parametrize("column", ["hw 2", "HW 2 (8)", "7"])
def test_column_option_takes_title_heading_or_position(tmp_path, column):
    rows = export_canvas(assignments=["HW 1 (7)", "HW 2 (8)"])
    assert load_roster(tmp_path, rows, column=column).column_heading == "HW 2 (8)"


@pytest.mark.parametrize(
    "export, column",
    [
        *((export_canvas, column) for column in ["ID", "Current Score", "Final Score", "absent", "99"]),
        *((export_moodle, column) for column in ["Maximum grade", "Feedback comments", "1"]),
    ],
)  # fmt: skip
def test_column_option_rejects_column_that_is_not_imported(tmp_path, export, column):
    with pytest.raises(InputError, match="--column"):
        load_roster(tmp_path, export(), column=column, max_points=20)


@pytest.mark.parametrize(
    "text, column",
    [
        (format_csv([row for row in export_canvas() if "Points" not in row[0]]), None),
        (format_csv(export_canvas()).replace("20.00", ""), None),
        (format_csv(export_canvas()).replace("20.00", '"1,000"'), None),
        (format_csv([*export_canvas()[::2], ["Mean", "", "", "", "", "12.5"]]), None),
        (format_csv(export_moodle()).replace("20.00", ""), "Grade"),
        (format_csv(export_moodle(language="zh")).replace("20.00", ""), "成绩"),
        ("Identifier,Full name,Grade,Feedback comments\nParticipant 1,A,,5\n", None),
    ],
)
def test_absent_maximum_requires_option(tmp_path, text, column):
    with pytest.raises(InputError, match="--max-points"):
        load_roster(tmp_path, text, column=column)
    assert load_roster(tmp_path, text, column=column, max_points=8).max_points == 8


@pytest.mark.parametrize("export", [export_canvas, export_moodle])
def test_invalid_maximum_is_rejected(tmp_path, export):
    assert load_roster(tmp_path, export(), max_points=20).max_points == 20
    for max_points in 10, 0, float("nan"):
        with pytest.raises(InputError, match="--max-points"):
            load_roster(tmp_path, export(), max_points=max_points)
    with pytest.raises(InputError, match="out of 0 points"):
        load_roster(tmp_path, format_csv(export()).replace("20.00", "0.00"))


def test_damaged_maximum_cell_does_not_hide_the_others(tmp_path):
    text = format_csv(export_moodle()).replace("20.00", "#N/A", 1)
    assert load_roster(tmp_path, text).max_points == 20


def test_points_row_may_be_translated_or_sorted_last(tmp_path):
    header, points, *students = export_canvas()
    assert load_roster(tmp_path, [header, *students, points]).max_points == 20
    assert load_roster(tmp_path, [header, ["Punkte", *points[1:]], *students]).max_points == 20


@pytest.mark.parametrize(
    "name, sis_id, login",
    [("Student, Test", "", ""), ("Test Student", "S9", "u9"), ("测验学生", "", "3f" * 20)],
)
def test_canvas_test_student_is_omitted(tmp_path, name, sis_id, login):
    rows = export_canvas([User(7, "Test", "Student"), ANN])
    roster = load_roster(tmp_path, [*rows, [name, "999", sis_id, login, "Sec 1"]])
    assert [student.id for student in roster.students] == ["7", "101"]
    assert b"999" not in roster.format_gradebook({}, {})


@pytest.mark.parametrize("cell", ["101.0", "0101", "'101", '="101"'])
def test_spreadsheet_formatting_of_id_is_removed(tmp_path, cell):
    rows = export_canvas([ANN])
    rows[2][1] = cell
    roster = load_roster(tmp_path, rows)
    assert import_canvas(roster.format_gradebook({}, {})) == {(101, HEADING): ""}


@pytest.mark.parametrize(
    "text, cause",
    [
        ("name,mark\na,1", "neither"),
        ("", "neither"),
        (format_csv(export_canvas([])), "no students"),
        (format_csv(export_moodle([])), "no students"),
        (format_csv(export_canvas([ANN, ANN])), "two rows with the id 101"),
        (format_csv(export_moodle([ANN, ANN])), "two rows with the id 101"),
        (format_csv(export_canvas()).replace(",101,", ",1.01E+14,"), "not an integer"),
        (format_csv(export_canvas()).replace(",101,", ',"1,000",'), "not an integer"),
        (format_csv(export_canvas()).replace(",101,", ",,"), "'Alpha, Ann' has no ID"),
        (format_csv(export_canvas()).replace('"Beta, Bo"', "Beta, Bo"), "not an integer"),
        (format_csv(export_moodle()).replace("Participant 102", "Bo"), "identifier 'Bo'"),
        (format_csv(export_moodle()).replace("Bo Beta", "Beta,Bo,B"), "more cells"),
        (format_csv(export_moodle()).replace("20.00", "10.00", 1), "one maximum"),
        (format_csv(export_moodle(language="zh")).encode("cp1252", "replace"), "CSV UTF-8"),
    ],
)
def test_damaged_roster_names_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_roster(tmp_path, text)


@pytest.mark.parametrize("language", MOODLE_STRINGS)
@pytest.mark.parametrize("scale", [["Fail", "Pass"], ["1", "2"]])
def test_moodle_scale_is_rejected(tmp_path, language, scale):
    rows = export_moodle(language=language, scale=scale, marks={101: scale[1]})
    for options in {}, {"column": get_moodle_strings(language)["grade"], "max_points": 2}:
        with pytest.raises(InputError, match=f"scale '{scale[0]} / {scale[1]}'"):
            load_roster(tmp_path, rows, **options)


@pytest.mark.parametrize("language", MOODLE_STRINGS)
def test_moodle_grade_column_is_found_when_all_grades_are_equal(tmp_path, language):
    rows = export_moodle([ANN, BO], language, marks={101: "5.00", 102: "5.00"}, has_workflow=True)
    roster = load_roster(tmp_path, rows)
    assert (roster.column_heading, roster.max_points) == (get_moodle_strings(language)["grade"], 20)


def test_moodle_identity_field_named_grade_is_not_written(tmp_path):
    rows = export_moodle([ANN])
    rows[0][2], rows[1][2] = "Grade", "12"
    roster = load_roster(tmp_path, rows, column="Grade")
    row = parse_csv(roster.format_gradebook({roster.students[0]: 3}, {}))[1]
    assert row[2:6] == ["12", "Submitted", "3.00", "20.00"]


def test_moodle_split_name_columns_are_joined(tmp_path):
    text = "Identifier,First name,Surname,Grade,Maximum grade\nParticipant 7,Ann,Alpha,,10\n"
    assert load_roster(tmp_path, text).students[0].label == "Ann Alpha_7"


def test_gbk_worksheet_is_written_as_utf8(tmp_path):
    rows = export_moodle([User(501, "甲", "测试"), User(502, "玥", "样例")], "zh")
    roster = load_roster(tmp_path, format_csv(rows, ";").encode("gbk"))
    assert [student.label for student in roster.students] == ["甲 测试_501", "玥 样例_502"]
    assert parse_csv(roster.format_gradebook({}, {})) == rows


def test_format_gradebook_rejects_invalid_marks(tmp_path):
    roster = load_roster(tmp_path, export_canvas())
    with pytest.raises(ValueError, match="not on this roster"):
        roster.format_gradebook({Student("9", "X_9", "", False): 1.0}, {})
    with pytest.raises(ValueError, match="finite"):
        roster.format_gradebook({roster.students[0]: float("nan")}, {})
