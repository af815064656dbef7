"""No mark that the instructor entered is replaced, and the outputs always agree."""

import csv
import shutil

import pytest

from course_tools.cli import main
from tests.grading.classroom import RULE, read_grades

EXPORT = (
    "Student,ID,Section,Essay (7),Signs (8)\n    Points Possible,,,10,40\n"
    '"Alpha, Ann",101,A,9,{}\n"Beta, Bo",102,A,8,{}\n"Gamma, Cy",103,A,7,{}\n'
)
ANN, BO, CY = "alphaann_101", "betabo_102", "Gamma, Cy_103"


class Classroom:
    """Ann has 10 of 20, Bo's file is damaged, and Cy has handed in nothing."""

    def __init__(self, handed_out, directory):
        self.handed_out, self.directory, self.output = handed_out, directory, directory / "out"
        (directory / "in").mkdir()
        self.submit(ANN, handed_out.with_rule(RULE + "return w"))
        self.submit(BO, b"{")

    def submit(self, label, content):
        (self.directory / "in" / f"{label}_9{label[-3:]}_signs.ipynb").write_bytes(content)

    def run(self, *options, marks=("", "", "")):
        """Grade, with an export that has `marks`, or without a roster if that is None."""
        if marks is not None:
            (self.directory / "export.csv").write_text(EXPORT.format(*marks))
            options += "--roster", self.directory / "export.csv"
        arguments = [self.handed_out.key, self.directory / "in", "-o", self.output, *options]
        return main(["grade", *map(str, arguments), "--no-sandbox"])

    def grade(self, *options, **roster):
        """The marks of Ann, Bo and Cy in the gradebook, after grading."""
        assert self.run(*options, **roster) == 0
        return [row[-1] for row in self.read("gradebook.csv")[2:]]

    def read(self, name):
        return list(csv.reader((self.output / name).read_text("utf-8-sig").splitlines()))

    def edit(self, name, row_name, column, text, delimiter=","):
        rows = self.read(name)
        next(row for row in rows if row[0] == row_name)[column] = text
        with open(self.output / name, "w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)

    def read_all(self):
        return {path: path.read_bytes() for path in self.output.rglob("*") if path.is_file()}


@pytest.fixture
def classroom(handed_out, tmp_path):
    return Classroom(handed_out, tmp_path)


def test_marks_in_the_export_are_kept_unless_overwritten(classroom):
    classroom.submit(BO, classroom.handed_out.solved)
    classroom.submit("gammacy_103", classroom.handed_out.solved)
    marks = ("40.00", "0.00", "EX")
    assert classroom.grade(marks=marks) == classroom.grade(marks=None) == list(marks)
    assert classroom.grade("--overwrite", marks=marks) == ["20.00", "40.00", "EX"]
    assert classroom.grade(marks=None) == ["20.00", "40.00", "EX"]


def test_graders_own_imported_mark_is_updated(classroom):
    assert classroom.grade() == ["20.00", "", ""]
    classroom.submit(ANN, classroom.handed_out.solved)
    assert classroom.grade(marks=("20", "", "5")) == ["40.00", "", "5"]


def test_override_replaces_the_graders_imported_mark_in_any_later_export(classroom):
    classroom.grade()
    (classroom.output / "overrides.csv").write_text(f"student,score\n{ANN},19\n")
    assert classroom.grade()[0] == classroom.grade(marks=("20", "", ""))[0] == "38.00"


def test_overwritten_mark_that_is_restored_in_the_lms_is_kept(classroom):
    assert classroom.grade("--overwrite", marks=("38", "", ""))[0] == "20.00"
    assert classroom.grade(marks=("20", "", ""))[0] == "20"
    assert classroom.grade(marks=("38", "", ""))[0] == "38"


@pytest.mark.parametrize("name", ["gradebook.csv", "grades.csv"])
def test_stale_copy_of_a_table_does_not_replace_a_newer_score(classroom, capsys, name):
    classroom.grade()
    stale = (classroom.output / name).read_bytes()
    classroom.submit(ANN, classroom.handed_out.solved)
    classroom.grade()
    (classroom.output / name).write_bytes(stale)
    assert classroom.run() == 1 and "left open" in capsys.readouterr().err
    (classroom.output / name).unlink()
    assert classroom.grade()[0] == "40.00"


def test_points_typed_twice_count_once(classroom):
    classroom.grade()
    for _ in range(2):
        classroom.edit("grades.csv", ANN, 4, "4")
        assert classroom.grade()[0] == "28.00"


def test_edit_survives_a_spreadsheet_that_drops_leading_zeros(classroom):
    (classroom.directory / "in" / "00123.ipynb").write_bytes(b"{")
    classroom.grade()
    classroom.edit("grades.csv", "00123", 2, "18")
    classroom.edit("grades.csv", "00123", 0, "123")
    classroom.grade()
    assert read_grades(classroom.output)["00123"]["score"] == "18"


def test_comment_typed_into_a_moodle_gradebook_survives(classroom):
    worksheet = classroom.directory / "worksheet.csv"
    worksheet.write_text(
        "Identifier,Full name,Grade,Maximum Grade,Feedback comments\nParticipant 7,ann,,10,\n"
    )
    (classroom.directory / "in" / "ann.ipynb").write_bytes(classroom.handed_out.solved)
    assert classroom.run("--roster", worksheet, marks=None) == 0
    classroom.edit("gradebook.csv", "Participant 7", -1, "Well done")
    for _ in range(2):
        assert classroom.run("--roster", worksheet, marks=None) == 0
        assert classroom.read("gradebook.csv")[1][2:] == ["10.00", "10", "Well done"]


@pytest.mark.parametrize(
    "edit",
    [
        ("overrides.csv", BO, 1, "17.5"),
        ("overrides.csv", BO, 1, "17,5", ";"),
        ("gradebook.csv", "Beta, Bo", -1, "35"),
        ("grades.csv", BO, 2, "17.5"),
        ("grades.csv", BO, 4, "17.5"),
    ],
    ids=str,
)
def test_typed_mark_settles_a_review_and_survives_regrading(classroom, edit):
    classroom.grade()
    classroom.edit(*edit)
    assert classroom.grade() == classroom.grade(marks=None) == ["20.00", "35.00", ""]
    classroom.submit(BO, classroom.handed_out.solved)
    assert classroom.grade() == ["20.00", "35.00", ""]
    assert [read_grades(classroom.output)[BO][x] for x in ("status", "score")] == ["graded", "17.5"]
    classroom.edit("overrides.csv", BO, 1, "")
    assert classroom.grade() == ["20.00", "40.00", ""]


def test_override_follows_a_student_whose_submission_arrives_or_leaves(classroom):
    classroom.grade()
    text = f'student,score,comment\n"{CY}",3,Oral exam\n{ANN},12,=Fine <b>work</b>, mostly\n'
    (classroom.output / "overrides.csv").write_text(text)
    assert classroom.grade(marks=("1", "", "")) == ["24.00", "", "6.00"]
    classroom.submit("gammacy_103", classroom.handed_out.solved)
    next((classroom.directory / "in").glob(f"{ANN}*")).unlink()
    assert classroom.grade() == ["24.00", "", "6.00"]
    page = (classroom.output / "feedback" / "Alpha_ Ann_101.html").read_text("utf-8")
    assert "12 of 20" in page and "=Fine &lt;b&gt;work&lt;/b&gt;, mostly" in page
    assert classroom.read("overrides.csv")[1][3].startswith("'=Fine")
    # A later mark in the LMS is newer than the override.
    assert classroom.grade(marks=("30", "", "")) == ["30", "", "6.00"]


def test_excused_student_stays_excused(classroom):
    classroom.grade()
    classroom.edit("gradebook.csv", "Alpha, Ann", -1, "ex")
    assert classroom.grade() == classroom.grade() == ["EX", "", ""]


@pytest.mark.parametrize(
    "edits, cause",
    [
        (
            [("overrides.csv", BO, 1, "5"), ("gradebook.csv", "Beta, Bo", -1, "5")],
            "different marks",
        ),
        ([("overrides.csv", BO, 1, "five")], "'five'"),
        ([("overrides.csv", BO, 1, "85")], "another scale"),
        ([("gradebook.csv", "Beta, Bo", -1, "B+")], "'B+'"),
        ([("overrides.csv", BO, 1, "5"), ("overrides.csv", BO, 0, "bo")], "'bo'"),
    ],
)
def test_unusable_edit_stops_grading_and_changes_nothing(classroom, capsys, edits, cause):
    classroom.grade()
    for edit in edits:
        classroom.edit(*edit)
    before = classroom.read_all()
    assert classroom.run() == 1 and cause in capsys.readouterr().err
    assert classroom.read_all() == before


def test_regrading_without_a_roster_updates_the_gradebook(classroom):
    classroom.grade()
    classroom.submit(ANN, b"{")
    classroom.submit(BO, classroom.handed_out.solved)
    assert classroom.grade(marks=None) == ["", "40.00", ""]
    assert [row["status"] for row in read_grades(classroom.output).values()] == [
        "review",
        "graded",
        "missing",
    ]


@pytest.mark.parametrize("marks", [None, ("", "", "")])
def test_mark_typed_into_a_directory_without_history_survives(classroom, marks):
    classroom.grade()
    for name in ".grading.json", ".roster.csv", "overrides.csv":
        (classroom.output / name).unlink()
    (classroom.output / "gradebook.csv").write_text(EXPORT.format("20.00", "33", ""))
    classroom.submit(ANN, classroom.handed_out.solved)
    assert [float(x or -1) for x in classroom.grade(marks=marks)] == [40, 33, -1]


def test_directory_of_another_assignment_is_refused(classroom, capsys):
    classroom.grade()
    assert main(["assign", "sgd", "-o", str(classroom.directory / "other")]) == 0
    other_key = classroom.directory / "other" / "instructor" / "key.json"
    arguments = [other_key, classroom.directory / "in", "-o", classroom.output, "--no-sandbox"]
    assert main(["grade", *map(str, arguments)]) == 1
    assert "another assignment" in capsys.readouterr().err


def test_instructors_files_in_the_feedback_directory_are_kept(classroom):
    classroom.grade()
    page = classroom.output / "feedback" / f"{ANN}.html"
    page.write_text("My remarks")
    shutil.copy(page, page.with_suffix(".txt"))
    classroom.grade()
    assert (classroom.output / "previous" / f"{ANN}-1.html").read_text() == "My remarks"
    assert page.with_suffix(".txt").read_text() == "My remarks"


def test_no_feedback_page_has_a_solution_and_none_under_review_has_a_report(classroom):
    handed_out = classroom.handed_out
    truth = f"{eval(handed_out.prediction):.4g}"
    classroom.submit(ANN, handed_out.notebook([*handed_out.code, "my_sign_end = 99"]))
    classroom.submit(BO, handed_out.notebook([RULE + "return w", "my_sign_end = np.load('x')"]))
    classroom.submit("gammacy_103", handed_out.solved)
    classroom.grade()
    pages = {
        x.stem: x.read_text("utf-8").split("</style>")[1]
        for x in classroom.output.glob("feedback/*")
    }
    assert len(pages) == 3 and not any(truth in page for page in pages.values())
    assert "should be" not in pages[BO]
    assert "should be" in (classroom.output / "report.html").read_text("utf-8")
