import io
import multiprocessing
import os
import zipfile

import pytest

from course_tools.errors import InputError
from course_tools.lms import Submission, find_submissions, read_single_notebook, storage
from tests.lms.lms_models import match_files, write_directory, write_zip


def build_zip(files):
    return write_zip(io.BytesIO(), files).getvalue()


def read_upload(directory, files):
    names = {f"A_1_assignsubmission_file/{name}": content for name, content in files.items()}
    (submission,) = find_submissions(write_zip(directory / "download.zip", names))
    return submission.read_notebook()


LAYOUTS = {
    "plain": {"ann": ["ann.ipynb", "ann.pdf", "ann-checkpoint.ipynb"], "bo.b": ["bo.b.IPYNB"]},
    "directories": {"ann": ["ann/m.ipynb", "ann/data/x.csv"], "bo": ["bo/hw.ipynb"], "cy": ["cy/m.pdf"]},
    "drafts": {"ann": ["ann/m.ipynb", "ann/old/m.ipynb"], "bo": ["bo/m.ipynb", "bo/try.ipynb"]},
    "directory and files": {"ann": ["ann.ipynb"], "bo": ["bo/m.ipynb"], "cy": ["late/cy.ipynb"]},
    "nbgrader": {"ann": ["submitted/ann/momentum/m.ipynb", "submitted/ann/momentum/timestamp.txt"]},
    "sections": {"ann": ["mon/ann.ipynb"], "bo": ["mon/bo.ipynb"], "cy": ["tue/cy.ipynb"]},
    "sections of directories": {"ann": ["mon/ann/m.ipynb"], "bo": ["mon/bo/m.ipynb"], "cy": ["tue/cy/m.ipynb"]},
    "stray directory": {"ann": ["all/hw/ann/m.ipynb"], "bo": ["all/hw/bo/m.ipynb"], "read": ["docs/read.txt"]},
    "zips": {"ann": ["ann.zip"], "bo": ["bo.zip"]},
    "canvas": {
        "alphaann_101": ["alphaann_LATE_101_9001_hw_1_2_final-1.ipynb", "alphaann_LATE_101_9002_a.pdf"],
        "betabo_102": ["betabo_102_link.html"], "学生_103": ["学生_103_text.html"],
    },
    "canvas, one student": {"alphaann_101": ["alphaann_101_9001_m.ipynb", "alphaann_101_9002_m.pdf"]},
    "canvas, two notebooks": {"alphaann_101": ["alphaann_101_9001_m.ipynb", "alphaann_101_9002_m-1.ipynb"], "betabo_102": ["betabo_102_9003_m.ipynb"]},
    "canvas, namesakes": {"liwei_101": ["liwei_101_9001_m.ipynb"], "liwei_102": ["liwei_102_9002_m.ipynb"]},
    "canvas, anonymous": {"anon_aB3xQ": ["anon_aB3xQ_9101_m.ipynb"], "anon_12345": ["LATE_anon_12345_link.html"]},
    "moodle": {
        "Ann Alpha_501": ["Ann Alpha_501_assignsubmission_file/m.ipynb", "Ann Alpha_501_assignsubmission_onlinetext/onlinetext.html"],
        "Bo_502": ["Bo_502_assignsubmission_file_/Cy_503_assignsubmission_file_m.ipynb"],
        "Di_504": ["Di_504_assignsubmission_file_Cy_503_assignsubmission_file_m.ipynb"],
        "Ed_505": ["Ed_505_assignsubmission_file/m.ipynb", "Ed_505_assignsubmission_file (1)/m.ipynb"],
        "Default group": ["Default group_assignsubmission_file/m.ipynb"],
    },
}  # fmt: skip


@pytest.mark.parametrize("wrapper", ["", "hw3/", "cs_101_2027_fall/hw3/"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_in_zip_and_in_directory(tmp_path, layout, wrapper):
    expected = {label: {wrapper + p for p in paths} for label, paths in LAYOUTS[layout].items()}
    names = sorted(set().union(*expected.values()))
    entries = match_files(tmp_path, names)
    assert {label: set(entry.submission.files) for label, entry in entries.items()} == expected
    submissions = find_submissions(write_directory(tmp_path / "download", names))
    assert [s.files for s in submissions] == [entry.submission.files for entry in entries.values()]


@pytest.mark.parametrize(
    "stems",
    [
        ["ann_2027_01_m", "bo_2027_02_m", "cy_2026_12_m"],
        ["hw_2027_11_ann", "hw_2027_12_bo", "hw_2026_10_cy"],
        ["ann_11_2026_m", "bo_12_2027_m"],
        ["ann_11_12_2026_m", "bo_10_13_2026_m"],
        ["ann_20270104_2130_m", "bo_20270105_1130_m"],
        ["hw_3_1001_ann", "hw_3_1002_bo", "hw_4_1003_cy"],
        ["hw_3_1001_ann", "hw_3_1002_bo", "lab_4_1003_cy"],
        ["ann_3_1001_m", "bo_3_1002_m"],
        ["ann_1_300_m", "bo_2_300_m"],
        ["ann", "bo", "cy_101_9001_m"],
    ],
)
def test_names_that_resemble_canvas_are_plain(tmp_path, stems):
    assert set(match_files(tmp_path, [f"{stem}.ipynb" for stem in stems])) == set(stems)


def test_same_stem_in_two_sections_is_two_students(tmp_path):
    names = ["sec1/ann.ipynb", "sec1/bo.ipynb", "sec2/ann.ipynb"]
    assert set(match_files(tmp_path, names)) == {"sec1/ann", "bo", "sec2/ann"}


def test_unusual_names_keep_unique_labels(tmp_path):
    names = ["../../escape", "=1+1", "Ada", "ada", " ada", "ada (2)", ".hidden", "a\x1b[2J"]
    assert len(match_files(tmp_path, [f"{name}.ipynb" for name in names])) == len(names)


def test_metadata_and_ignored_paths_are_omitted(tmp_path):
    omitted = [".DS_Store", "__MACOSX/._a.ipynb", ".ipynb_checkpoints/a-checkpoint.ipynb"]
    source = write_directory(tmp_path / "in", ["a.ipynb", "key.json", "out/grades.csv", *omitted])
    (submission,) = find_submissions(source, [source, source / "key.json", source / "out"])
    assert submission.files == ("a.ipynb",)
    assert find_submissions(source / "a.ipynb") == [submission]
    assert len(find_submissions(write_zip(tmp_path / "in.zip", ["a.ipynb", *omitted]))) == 1


def test_nbgrader_assignment_directory_is_selected(tmp_path):
    names = [f"submitted/{s}/{a}/{a}.ipynb" for s in ("ann", "bo") for a in ("sgd", "momentum")]
    write_directory(tmp_path, names)
    for source in tmp_path, tmp_path / "submitted":
        submissions = find_submissions(source, assignment_name="momentum")
        assert [s.read_notebook()[1].decode() for s in submissions] == names[1::2]
    with pytest.raises(InputError, match="several candidate"):
        find_submissions(tmp_path)[0].read_notebook()
    with pytest.raises(InputError, match="its submitted directory"):
        find_submissions(write_directory(tmp_path, ["source/sgd/sgd.ipynb"]))


@pytest.mark.parametrize(
    "encoding, name", [("utf-8", "müller"), ("utf-8", "王伟"), ("gbk", "测试甲")]
)
def test_zip_names_without_utf8_flag_are_decoded(tmp_path, encoding, name):
    placeholder = "#" * len(name.encode(encoding))
    content = build_zip({f"{placeholder}_101_9001_m.ipynb": b"1"})
    (tmp_path / "in.zip").write_bytes(content.replace(placeholder.encode(), name.encode(encoding)))
    (submission,) = find_submissions(tmp_path / "in.zip")
    assert submission.read_notebook() == (f"{name}_101_9001_m.ipynb", b"1")


def test_backslashes_separate_directories(tmp_path):
    source = write_zip(tmp_path / "in.zip", {"ann\\m.ipynb": b"1", "bo\\m.ipynb": b"2"})
    actual = [submission.read_notebook() for submission in find_submissions(source)]
    assert actual == [("ann/m.ipynb", b"1"), ("bo/m.ipynb", b"2")]


@pytest.mark.parametrize(
    "files",
    [
        {"m.ipynb": b"1", "m.pdf": b"2", "m-checkpoint.ipynb": b"3"},
        {"m.ipynb": b"1", "m (1).ipynb": b"1"},
        {"m.ipynb": b"1", "data.zip": b"damaged"},
        {"m.zip": build_zip({"hw/m.ipynb": b"1", "__MACOSX/hw/._m.ipynb": b"2"}), "m.pdf": b"3"},
        {"m.ipynb.txt": b"1", "m.pdf": b"2"},
        {"m.json": b"1"},
    ],
)
def test_notebook_is_selected(tmp_path, files):
    assert read_upload(tmp_path, files)[1] == b"1"


@pytest.mark.parametrize(
    "files, cause",
    [
        ({"m.ipynb": b"1", "m-1.ipynb": b"2"}, "several candidate files"),
        ({"m.ipynb": b"1", "m.zip": build_zip({"m.ipynb": b"2"})}, "several candidate files"),
        ({f"{i}.ipynb": b"1" for i in range(21)}, "several candidate files"),
        ({"m.zip": build_zip({"m.py": b""})}, "no notebook"),
        ({"a.pdf": b"1", "b.pdf": b"2"}, "no notebook"),
        ({"m.zip": b"truncated"}, "m.zip cannot be read: it is damaged"),
    ],
)
def test_uncertain_notebook_names_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_upload(tmp_path, files)


@pytest.mark.parametrize(
    "name", ["a_1_link.html", "a_1_text.html", "A_1_assignsubmission_onlinetext/onlinetext.html"]
)
def test_link_or_text_entry_names_cause(tmp_path, name):
    with pytest.raises(InputError, match="a link or a text entry"):
        find_submissions(write_zip(tmp_path / "in.zip", [name]))[0].read_notebook()


def test_read_single_notebook_treats_directory_as_one_upload(tmp_path):
    with pytest.raises(InputError, match="no files"):
        read_single_notebook(tmp_path)
    write_directory(tmp_path, ["hw/m.ipynb", "notes.pdf"])
    assert read_single_notebook(tmp_path) == ("hw/m.ipynb", b"hw/m.ipynb")
    with pytest.raises(InputError, match="several candidate"):
        read_single_notebook(write_directory(tmp_path, ["other/m.ipynb"]))


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and FIFOs")
def test_links_and_devices_are_listed_but_not_read(tmp_path):
    (tmp_path / "a.ipynb").symlink_to(__file__)
    (tmp_path / "b").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "c.ipynb")
    submissions = find_submissions(tmp_path)
    assert len(submissions) == 3
    for submission in submissions:
        with pytest.raises(InputError, match="not a regular file"):
            submission.read_notebook()


def test_size_limits(tmp_path, monkeypatch):
    source = write_zip(
        tmp_path / "in.zip", {"a.ipynb": bytes(3000), "b.zip": build_zip({"m.ipynb": bytes(3000)})}
    )
    monkeypatch.setattr(storage, "MAX_FILE_BYTES", 2000)
    for submission in find_submissions(source):
        with pytest.raises(InputError, match="ipynb is larger than"):
            submission.read_notebook()
    directory = write_directory(tmp_path / "in", ["a.ipynb", "b.ipynb"])
    for limit in "MAX_TOTAL_BYTES", "MAX_FILE_COUNT":
        with monkeypatch.context() as patch:
            patch.setattr(storage, limit, 1)
            for path in source, directory:
                with pytest.raises(InputError, match="too large"):
                    find_submissions(path)


def test_unusable_source_names_cause(tmp_path):
    (tmp_path / "cut.zip").write_bytes(build_zip(["a.ipynb"])[:-10])
    (tmp_path / "twice.zip").write_bytes(
        build_zip(["a.ipynb", "b.ipynb"]).replace(b"b.ip", b"a.ip")
    )
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    causes = {
        "cut": "complete zip",
        "twice": "one name",
        "empty": "no submissions",
        "x": "not exist",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            find_submissions(tmp_path / f"{name}.zip")


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_worker_processes_read_one_zip_concurrently(tmp_path, method):
    files = {f"s{i:03}.ipynb": os.urandom(20_000) for i in range(300)}
    submissions = find_submissions(write_zip(tmp_path / "in.zip", files))
    submissions[0].read_notebook()  # A forked worker inherits the open archive.
    with multiprocessing.get_context(method).Pool(3) as pool:
        assert dict(pool.map(Submission.read_notebook, submissions, chunksize=5)) == files


def test_zip_index_is_parsed_once_per_process(tmp_path, monkeypatch):
    submissions = find_submissions(write_zip(tmp_path / "in.zip", ["a.ipynb", "b.ipynb"]))
    submissions[0].read_notebook()
    monkeypatch.delattr(zipfile, "ZipFile")
    assert submissions[1].read_notebook() == ("b.ipynb", b"b.ipynb")
