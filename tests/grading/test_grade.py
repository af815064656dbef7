"""`course grade` from end to end. tests/full/test_sandbox.py repeats the damage in a sandbox."""

import csv
import io
import json
import os
import sys
import zipfile

import pytest

from tests.grading.classroom import EXAMPLE, RULE, read_grades, run_course


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def grade(handed_out, source, out, *options):
    done = run_course("grade", handed_out.key, source, "-o", out, "--no-sandbox", *options)
    assert done.returncode == 0, done.stderr
    return {name: (row["status"], row["score"]) for name, row in read_grades(out).items()}


def test_damaged_submissions(handed_out, tmp_path):
    cases = handed_out.damaged()
    del cases["stray wait"]  # It takes the whole wall-clock limit.
    if sys.platform != "linux":  # Elsewhere, only the sandbox's Linux limits memory and CPU time.
        cases = {name: x for name, x in cases.items() if "memory" not in name and name != "loop"}
    handed_out.assert_outcomes(tmp_path, cases, "--no-sandbox")


def test_a_canvas_download_fills_a_canvas_gradebook(handed_out, tmp_path):
    half = handed_out.with_rule(RULE + "return w")
    download = write_zip(tmp_path / "submissions.zip", {
        "onestudent_101_9001_signs.ipynb": handed_out.solved,
        "someone_104_3_signs.ipynb": half,
        "onestudent_101_9002_notes.pdf": b"%PDF",
        "onestudent_LATE_102_9003_hw_1_2_final (1).ipynb": half,
        "学生_103_9004_a.ipynb": handed_out.solved,
        "学生_103_9005_b.ipynb": half,
        "excused_105_9006_a.ipynb": half,
        "dropped_999_9007_a.ipynb": half,
        "__MACOSX/._onestudent_101_9001_signs.ipynb": b"\0",
        ".ipynb_checkpoints/onestudent_101_9001_signs-checkpoint.ipynb": half,
    })  # fmt: skip
    export = (
        "Student,ID,SIS User ID,Section,Essay (7),Signs (8),Current Score\r\n"
        ",,,,,Manual Posting,\r\n    Points Possible,,,,10.00,40.00,(read only)\r\n"
        '"Student, One",101,007,"A",9.50,{},95\r\n"Student, One",102,101,A,,{},\r\n'
        "学生,103,,A,,,\r\nAbsent,104,,A,,,\r\nExcused,105,,A,,EX,\r\n"
    )
    (tmp_path / "export.csv").write_bytes(export.format("", "").encode("utf-8-sig"))
    assert grade(handed_out, download, tmp_path / "out", "--roster", tmp_path / "export.csv") == {
        "onestudent_101": ("graded", "20"),
        "onestudent_102": ("graded", "10"),
        "学生_103": ("review", ""),
        "excused_105": ("graded", "10"),
        "someone_104": ("review", "10"),
        "dropped_999": ("review", "10"),
    }
    filled = (tmp_path / "out" / "gradebook.csv").read_bytes()
    rows = list(csv.reader(filled.decode("utf-8-sig").splitlines()))
    assert rows[0] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Signs (8)"]
    marks = {row[1]: row[-1] for row in rows[1:] if row[1]}
    assert marks == {"101": "40.00", "102": "20.00", "103": "", "104": "", "105": "EX"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_a_moodle_download_fills_a_chinese_worksheet_saved_by_excel(handed_out, tmp_path, encoding):
    download = write_zip(tmp_path / "moodle.zip", {
        "学生 甲_11_assignsubmission_file/作业.ipynb": handed_out.solved,
        "学生 乙_12_assignsubmission_file_/signs.ipynb": handed_out.with_rule(RULE + "return w"),
        "Student C_13_assignsubmission_file_signs.ipynb": handed_out.solved,
        "Student D_14_assignsubmission_file/signs.ipynb": handed_out.solved,
    })  # fmt: skip
    export = (
        "识别码;全名;电子邮件地址;状态;成绩;最高成绩;成绩可以更改\n参与者11;学生 甲;a@x.example;已提交;{};5,00;是\n"
        "参与者12;学生 乙;b@x.example;已提交;{};5,00;是\n参与者 13;Student C;;已提交;{};5,00;是\n参与者14;Student E;;;;5,00;是\n"
    )
    (tmp_path / "export.csv").write_bytes(export.format("", "", "").encode(encoding))
    found = grade(handed_out, download, tmp_path / "out", "--roster", tmp_path / "export.csv")
    assert len(found) == 4 and found["Student D_14"] == ("review", "20")
    filled = (tmp_path / "out" / "gradebook.csv").read_bytes()
    rows = list(csv.DictReader(filled.decode("utf-8-sig").splitlines()))
    marks = {row["全名"]: row["成绩"] for row in rows}
    assert marks == {"学生 甲": "5.00", "学生 乙": "2.50", "Student C": "5.00", "Student E": ""}


def test_names_stay_text_and_inside_the_output_directory(handed_out, tmp_path):
    names = ["../../escape", "=1+1", "<img src=x>", "Ada", "ada", "a\x1b[2J"]
    download = write_zip(tmp_path / "in.zip", {f"{name}.ipynb": b"" for name in names})
    assert "'=1+1" in grade(handed_out, download, tmp_path / "deep" / "out")
    assert "<img" not in (tmp_path / "deep" / "out" / "report.html").read_text("utf-8")
    pages = list(tmp_path.rglob("feedback/*.html"))
    assert len({page.name.lower() for page in pages}) == len(names)
    assert {path.name for path in tmp_path.iterdir()} == {"in.zip", "deep"}


def test_grading_again_gives_the_same_marks_and_keeps_an_edited_table(handed_out, tmp_path):
    coin = "np.random.default_rng().random() + np.random.rand() + hash('a') % 2"
    for i in range(4):
        rule = f"{RULE}raise ValueError({coin})"
        (tmp_path / f"hw_3_202700{i}_x.ipynb").write_bytes(handed_out.with_rule(rule))
    first = grade(handed_out, tmp_path, tmp_path)
    (tmp_path / "grades.csv").write_text("edited by hand")
    assert grade(handed_out, tmp_path, tmp_path) == first and len(first) == 4
    assert (tmp_path / "previous" / "grades-1.csv").read_text() == "edited by hand"
    expected_text = {
        page.read_text("utf-8").split("ValueError")[1][:20] for page in tmp_path.glob("feedback/*")
    }
    assert len(expected_text) == 1


def test_grading_again_sets_aside_the_page_of_a_withdrawn_submission(handed_out, tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    for name in "ab":
        (source / f"{name}.ipynb").write_bytes(handed_out.solved)
    grade(handed_out, source, out)
    page = (out / "feedback" / "b.html").read_bytes()
    (source / "b.ipynb").unlink()
    grade(handed_out, source, out)
    assert [path.name for path in (out / "feedback").iterdir()] == ["a.html"]
    assert (out / "previous" / "b-1.html").read_bytes() == page


def test_without_a_sandbox_grading_stops_and_says_how_to_get_one(handed_out, tmp_path):
    (tmp_path / "a.ipynb").write_bytes(handed_out.solved)
    done = run_course(
        "grade", handed_out.key, tmp_path, "-o", tmp_path / "out", env=os.environ | {"PATH": ""}
    )
    assert done.returncode == 1 and not (tmp_path / "out").exists()
    assert all(word in done.stderr for word in ["bubblewrap", "macOS", "Windows", "--no-sandbox"])


def test_a_key_is_never_overwritten(tmp_path):
    assert run_course("assign", EXAMPLE, "-o", tmp_path).returncode == 0
    key = (tmp_path / "instructor" / "key.json").read_bytes()
    for again in [EXAMPLE], [EXAMPLE, "--seed", 5], ["momentum"]:
        assert "never overwritten" in run_course("assign", *again, "-o", tmp_path).stderr
    assert run_course("assign", EXAMPLE, "-o", tmp_path, "--gradescope").returncode == 0
    assert (tmp_path / "instructor" / "key.json").read_bytes() == key
    with zipfile.ZipFile(
        io.BytesIO((tmp_path / "instructor" / "gradescope.zip").read_bytes())
    ) as bundle:
        assert bundle.read("key.json") == key


@pytest.mark.parametrize(
    "change, cause",
    [({"format": 3}, "newer"), ({"seed": "2"}, "no longer gives"), ({"seed": None}, "not a key")],
)
def test_a_bad_key_is_named(handed_out, tmp_path, change, cause):
    (tmp_path / "key.json").write_text(json.dumps(json.loads(handed_out.key.read_bytes()) | change))
    assert cause in run_course("grade", tmp_path / "key.json", tmp_path, "-o", tmp_path).stderr


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("{start} - 0.1 * {count}", "0", "sign_end: its own solution does not pass"),
        ('{"np.sign(g)": "g"}', '{"sgn": "g"}', "edits of no_sign"),
        ("rng.randint(20, 40)", "rng.randnt(20, 40)", "at line"),
        ("TITLE", "NAME", "must define TITLE"),
    ],
)
def test_a_faulty_private_assignment_is_not_handed_out(tmp_path, old, new, cause):
    (tmp_path / "mine.py").write_text(EXAMPLE.read_text().replace(old, new))
    assert cause in run_course("assign", tmp_path / "mine.py", "-o", tmp_path / "out").stderr
    assert not (tmp_path / "out").exists()
