"""Renamed, removed, damaged and copied notebooks, and exercises that move between them."""

import copy
import os
import shutil

import pytest

from course_tools.cli import main
from course_tools.lab import find_copies, get_notebook_directory, renames, saved
from course_tools.lab.notebook import parse_notebook
from course_tools.lab.report import REPORT_NAME, take_unseen_report
from course_tools.lab.saving import keep_overwritten_work
from tests.lab.editions import (
    APPENDIX,
    FIRST,
    SECOND,
    insert_after,
    make_code,
    make_exercise,
    make_text,
    remove_exercise,
    replace_text,
    write_cells,
)


def list_names(course):
    return {path.name for path in course.directory.glob("*.ipynb")}


def add_note(course, name, text="My note"):
    course.save([*course.read_cells(name), make_text(text)], name)


@pytest.mark.parametrize(
    ("new_name", "is_rewritten"),
    [("A_tables.ipynb", True), ("A_summary_tables.ipynb", True), ("A_reference.ipynb", False)],
)
def test_renamed_notebook_keeps_work_when_a_new_chapter_takes_its_number(
    course, new_name, is_rewritten
):
    add_note(course, APPENDIX)
    cells = course.edition.pop(APPENDIX)
    course.edition[new_name] = [make_text("全新")] if is_rewritten else cells
    course.edition["20_autodiff.ipynb"] = [make_text("# Automatic differentiation")]
    report = course.update()
    assert list_names(course) == set(course.edition)
    assert course.read_sources(new_name)[-1] == "My note"
    assert course.read_sources("20_autodiff.ipynb") == ["# Automatic differentiation"]
    assert f"renamed from {APPENDIX}" in report.format_summary()


def test_declared_rename_needs_no_similarity(course, monkeypatch):
    monkeypatch.setitem(renames.RENAMED_NOTEBOOKS, APPENDIX, "A_other.ipynb")
    add_note(course, APPENDIX)
    del course.edition[APPENDIX]
    course.edition["A_other.ipynb"] = [make_text("全新")]
    course.update()
    assert course.read_sources("A_other.ipynb") == ["全新", "My note"]


def test_old_name_saved_again_is_merged_with_the_renamed_notebook(course):
    add_note(course, APPENDIX)
    open_tab = course.read_cells(APPENDIX)
    course.edition["A_tables.ipynb"] = course.edition.pop(APPENDIX)
    course.update()
    add_note(course, "A_tables.ipynb", "New tab")
    course.save([*open_tab, make_text("Old tab")], APPENDIX)
    course.update()
    assert sorted(course.read_sources("A_tables.ipynb")[2:]) == ["My note", "New tab", "Old tab"]
    assert list_names(course) == set(course.edition)


def test_removed_notebook_is_kept_only_if_it_has_work(course):
    add_note(course, APPENDIX)
    del course.edition[APPENDIX], course.edition[SECOND]
    report = course.update()
    assert list_names(course) == {FIRST, APPENDIX}
    assert f"{APPENDIX} is not in this edition" in report.format_summary()


def test_own_notebook_with_the_name_of_a_new_chapter_is_merged(course):
    course.save([make_text("Mine")], "03_third.ipynb")
    course.edition["03_third.ipynb"] = [make_text("# Third")]
    course.update()
    assert course.read_sources("03_third.ipynb") == ["Mine", "# Third"]


def test_exercises_swap_notebooks_with_answers_notes_and_helpers(course):
    cells = course.read_cells()
    insert_after(cells, "learning rate", make_code("offset = 1"))
    insert_after(cells, "my_alpha", make_text("Why it is seven"))
    replace_text(cells, "my_alpha = ...", "my_alpha = double(3) + offset")
    course.save(cells)
    course.edit("my_gamma = ...", "my_gamma = 9", SECOND)
    first_edition = copy.deepcopy(course.edition)
    course.move_exercise("alpha", FIRST, SECOND)
    course.move_exercise("gamma", SECOND, FIRST)
    course.update()
    assert course.run_all(FIRST)["results"] == {"beta": ..., "gamma": 9}
    assert course.run_all(SECOND)["results"] == {"alpha": 7}
    assert course.read_sources(SECOND)[-1] == "Why it is seven"

    course.edit("double(3)", "double(4)", SECOND)
    course.edition = first_edition
    course.update()
    assert course.run_all(FIRST)["results"] == {"alpha": 9, "beta": ...}
    assert course.run_all(SECOND)["results"] == {"gamma": 9}


def test_delivered_answer_is_not_resent_when_its_exercise_is_removed_and_returns(course):
    course.edit("my_alpha = ...", "my_alpha = 7")
    course.move_exercise("alpha", FIRST, SECOND)
    course.update()
    course.edit("my_alpha = 7", "my_alpha = 70", SECOND)
    exercise = remove_exercise(course.edition[SECOND], "alpha")
    course.update()
    course.edition[SECOND] += exercise
    course.update()
    assert course.run_all(SECOND)["my_alpha"] == 70


def test_answer_stays_when_another_notebook_repeats_its_exercise(course):
    course.edit("my_alpha = ...", "my_alpha = 7")
    course.correct_typo()
    course.edition[SECOND] += make_exercise("alpha")
    course.update()
    assert course.run_all(FIRST)["my_alpha"] == 7


def test_answer_moves_from_a_removed_notebook_to_a_new_one(course):
    course.edit("my_gamma = ...", "my_gamma = 9", SECOND)
    setup = course.edition.pop(SECOND)[1]
    course.move_exercise("alpha", FIRST, APPENDIX)
    course.edition[APPENDIX] += [setup, *make_exercise("gamma", "Estimate")]
    course.edition[APPENDIX].insert(0, make_code("check = print"))
    course.update()
    assert list_names(course) == {FIRST, APPENDIX}
    assert course.run_all(APPENDIX)["results"] == {"gamma": 9}


def test_old_edition_saved_by_an_open_tab_is_updated_again(course):
    course.edit("my_alpha = ...", "my_alpha = 7")
    first_tab, second_tab = course.read_cells(FIRST), course.read_cells(SECOND)
    course.correct_typo()
    course.move_exercise("alpha", FIRST, SECOND)
    course.update()
    replace_text(first_tab, "my_beta = ...", "my_beta = 8")
    course.save(first_tab, FIRST)
    course.save(second_tab, SECOND)
    course.update()
    assert course.read_sources()[0].endswith("downhill.")
    assert course.run_all(FIRST)["results"] == {"beta": 8}
    assert course.run_all(SECOND)["results"] == {"gamma": ..., "alpha": 7}

    course.edit("my_alpha = 7", "my_alpha = 70", SECOND)
    course.save(first_tab, FIRST)
    course.update()
    assert course.run_all(SECOND)["my_alpha"] == 70


@pytest.mark.parametrize("has_newer_work", [False, True])
def test_save_from_an_old_tab_keeps_a_copy_only_of_newer_work(course, has_newer_work):
    course.edit("my_alpha = ...", "my_alpha = 7")
    old_tab = parse_notebook((course.directory / FIRST).read_bytes().replace(b"= 7", b"= 77"))
    course.correct_typo()
    course.update()
    if has_newer_work:
        course.edit("my_beta = ...", "my_beta = 8")
    keep_overwritten_work(course.directory / FIRST, old_tab, course.installed)
    copies = [path.read_bytes() for path in course.directory.glob("*overwritten*")]
    assert copies == [(course.directory / FIRST).read_bytes()] * has_newer_work
    assert len(course.update().warnings) == has_newer_work


@pytest.mark.parametrize(
    "content",
    [b"", b"\0" * 99, b'{"cells": [', b"[]", b'{"cells": []}', b'{"cells": [1]}', b"\xff"],
)
def test_damaged_notebook_is_named_kept_and_restored(course, content):
    (course.directory / FIRST).write_bytes(content)
    assert f"{FIRST} was updated. The file was damaged" in course.update().format_summary()
    assert course.list_backups() == [content]
    assert (course.directory / FIRST).read_bytes() == (course.installed / FIRST).read_bytes()


def write_checkpoint(course, cells):
    path = course.directory / ".ipynb_checkpoints" / "01_first-checkpoint.ipynb"
    path.parent.mkdir()
    write_cells(path, cells)
    return path


@pytest.mark.parametrize(
    ("checkpoint_answer", "age", "expected"), [(8, -9, 8), (8, 9, 7), ("...", -9, 7)]
)
def test_empty_notebook_is_restored_from_the_newest_copy_with_work(
    course, checkpoint_answer, age, expected
):
    course.edit("my_alpha = ...", "my_alpha = 7")
    course.correct_typo()
    course.update()
    cells = copy.deepcopy(course.edition[FIRST])
    replace_text(cells, "my_alpha = ...", f"my_alpha = {checkpoint_answer}")
    checkpoint = write_checkpoint(course, cells)
    os.utime(checkpoint, (checkpoint.stat().st_mtime - age,) * 2)
    (course.directory / FIRST).write_bytes(b"")
    course.update()
    assert course.run_all()["my_alpha"] == expected
    assert course.read_sources()[0].endswith("downhill.")


def test_truncated_notebook_keeps_its_intact_cells_and_the_rest_of_the_checkpoint(course):
    course.edit("my_alpha = ...", "my_alpha = 1")
    course.edit("my_beta = ...", "my_beta = 2")
    write_checkpoint(course, course.read_cells())
    course.edit("my_alpha = 1", "my_alpha = 7")
    path = course.directory / FIRST
    path.write_bytes(path.read_bytes().partition(b"Momentum comes")[0])
    course.update()
    assert course.run_all()["results"] == {"alpha": 7, "beta": 2}
    assert len(course.read_sources()) == len(course.edition[FIRST])


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_CELL_COUNT"])
def test_notebook_over_a_limit_is_named_and_not_modified(course, monkeypatch, limit):
    course.save([*course.read_cells(), *(make_text(f"{n:0999}") for n in range(99))])
    before = (course.directory / FIRST).read_bytes()
    monkeypatch.setattr(saved, limit, {"MAX_FILE_BYTES": 50_000, "MAX_CELL_COUNT": 50}[limit])
    course.correct_typo()
    course.edition[SECOND].append(make_text("More"))
    report = course.update()
    assert (course.directory / FIRST).read_bytes() == before
    assert report.errors[0].startswith(FIRST) and "the limit is 50" in report.errors[0]
    assert list(report.updates) == [SECOND]


def test_report_is_shown_once_and_includes_earlier_unseen_updates(course):
    assert not take_unseen_report(course.directory)
    for name in (FIRST, SECOND):
        course.edition[name].append(make_text("More"))
        course.update()
    page = (course.directory / REPORT_NAME).read_text("utf-8")
    assert FIRST in page and SECOND in page and APPENDIX not in page
    assert take_unseen_report(course.directory)
    course.update()
    assert not take_unseen_report(course.directory)


@pytest.mark.parametrize(
    "copy_name",
    [
        "08_momentum-DESKTOP-AB12.ipynb",
        "08_momentum (conflicted copy 2026-01-02).ipynb",
        "08_momentum.sync-conflict-20260102-1.ipynb",
        "Copy of 08_Momentum.ipynb",
        "我的动量.ipynb",
    ],
)
def test_copies_are_found_and_not_modified(tmp_path, capsys, copy_name):
    original = get_notebook_directory() / "08_momentum.ipynb"
    shutil.copy(original, tmp_path / copy_name)
    (tmp_path / "._08_momentum.ipynb").write_bytes(b"\0")
    write_cells(tmp_path / "Untitled.ipynb", [make_text("## Exercises")])
    assert find_copies(tmp_path, original.name) == [tmp_path / copy_name]
    assert find_copies(tmp_path, "09_nesterov_momentum.ipynb") == []
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    output = capsys.readouterr().out
    assert f"{copy_name} is a copy of {original.name}" in output and output.count("a copy") == 1
    assert (tmp_path / copy_name).read_bytes() == original.read_bytes()


def test_copy_only_copies_the_whole_course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "--copy-only"]) == 0
    expected = {path.name: path.read_bytes() for path in get_notebook_directory().glob("*.ipynb")}
    actual = {path.name: path.read_bytes() for path in (tmp_path / "my-course").glob("*.ipynb")}
    assert actual == expected and len(actual) >= 23


def test_file_given_as_directory_is_rejected(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["lab", str(tmp_path / "notes"), "--copy-only"]) == 1
    assert "is a file" in capsys.readouterr().err
