"""An update applies the edition's changes and keeps the learner's, within one notebook."""

import json
import shutil

import pytest
from nbformat.v4 import new_output

from tests.lab.editions import (
    FIRST,
    SECOND,
    SETUP,
    assign_crc_ids,
    find_index,
    insert_after,
    make_code,
    make_exercise,
    make_text,
    remove_exercise,
    replace_text,
)

ANSWER = 'my_alpha = 7\ncheck("alpha", my_alpha)'


def list_edition_sources(course, answer=None):
    sources = [cell.source for cell in course.edition[FIRST]]
    return [answer if answer and "my_alpha" in source else source for source in sources]


def execute_cells(cells):
    for cell in cells:
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = 9, [new_output("stream", text="ran")]
    cells.append(make_code(""))


def remove_ids(cells):
    for cell in cells:
        del cell["id"]


def replace_ids_and_metadata(cells):
    for index, cell in enumerate(cells):
        cell.id, cell.metadata = f"{index:08x}", {"id": f"colab{index}"}


def add_whitespace(cells):
    for cell in cells:
        cell.source = cell.source.replace("\n", " \r\n") + "\r\n"


def split_cell(cells):
    replace_text(cells, "\nsteps = 10", "")
    insert_after(cells, "lr = 0.1", make_code("steps = 10"))


def join_cells(cells):
    second = cells.pop(find_index(cells, "def double"))
    replace_text(cells, "steps = 10", f"steps = 10\n\n{second.source}")


def duplicate_stub(cells):
    cells.append(make_exercise("alpha")[1])


def delete_cell(cells):
    del cells[find_index(cells, "def double")]


HABITS = [
    execute_cells,
    remove_ids,
    replace_ids_and_metadata,
    add_whitespace,
    split_cell,
    join_cells,
    duplicate_stub,
    delete_cell,
    list.reverse,
]


@pytest.mark.parametrize("habit", HABITS)
def test_notebook_without_work_becomes_the_shipped_file(course, habit):
    cells = course.read_cells()
    habit(cells)
    course.save(cells)
    replace_text(course.edition[FIRST], "steps = 10", "steps = 20")
    course.update()
    assert (course.directory / FIRST).read_bytes() == (course.installed / FIRST).read_bytes()


@pytest.mark.parametrize("refresh_ids", [False, True])
@pytest.mark.parametrize("habit", HABITS)
def test_answer_replaces_the_stub_in_the_new_edition(course, habit, refresh_ids):
    cells = course.read_cells()
    replace_text(cells, "my_alpha = ...", "my_alpha = 7")
    habit(cells)
    course.save(cells)
    previous = (course.directory / FIRST).read_bytes()
    replace_text(course.edition[FIRST], "steps = 10", "steps = 20")
    replace_text(course.edition[FIRST], "Find alpha", "Compute the value of")
    if refresh_ids:
        assign_crc_ids(course.edition[FIRST])
    course.update()
    actual = [source.replace(" \r\n", "\n").strip() for source in course.read_sources()]
    assert actual == list_edition_sources(course, ANSWER)
    assert course.list_backups() == [previous]


def test_current_notebook_is_not_rewritten(course):
    cells = course.read_cells()
    delete_cell(cells)
    course.save(cells)
    before = course.read_files()
    course.update()
    assert course.read_files() == before


def test_own_cells_keep_position_outputs_and_attachments(course):
    own_cells = [
        make_text("![](attachment:a.png) 笔记", attachments={"a.png": {"image/png": "AAAA"}}),
        make_code("print(1)", id="deadbeef", outputs=[new_output("stream", text="1\n")]),
    ]
    cells = course.read_cells()
    insert_after(cells, "learning rate", *own_cells)
    course.save(cells)
    course.edition[FIRST].insert(1, make_text("Objectives"))
    course.update()
    cells = course.read_cells()
    index = find_index(cells, "learning rate")
    assert cells[index + 1 : index + 3] == own_cells


def test_edit_replaces_a_cell_that_the_edition_did_not_change(course):
    course.edit("lr = 0.1", "lr = 0.5")
    course.correct_typo()
    course.update()
    expected = [source.replace("lr = 0.1", "lr = 0.5") for source in list_edition_sources(course)]
    assert course.read_sources() == expected


def test_indentation_is_an_edit(course):
    course.edit("    return 2", "  return 2")
    course.correct_typo()
    course.update()
    assert "def double(x):\n  return 2 * x" in course.read_sources()


@pytest.mark.parametrize("habit", [execute_cells, remove_ids, replace_ids_and_metadata])
def test_conflict_shows_both_versions_through_later_editions(course, habit):
    cells = course.read_cells()
    replace_text(cells, "steps = 10", "steps = 10\nundefined_name")
    habit(cells)
    course.save(cells)
    for steps in (20, 30, 40):
        course.edition[FIRST][3].source = f"lr = 0.1\nsteps = {steps}"
        course.update()
        cells = course.read_cells()
        index = find_index(cells, "undefined_name")
        assert "Your version is the next cell" in cells[index - 1].source
        assert cells[index + 1].source == f"lr = 0.1\nsteps = {steps}"
        assert len(cells) == len(course.edition[FIRST]) + 3  # summary, label and the learner's cell
        assert course.run_all()["steps"] == steps
    assert len(course.list_backups()) == 3


def test_same_change_by_both_is_no_conflict(course):
    course.edit("downhil.", "downhill.")
    course.correct_typo()
    course.edition[FIRST].append(make_text("Further reading"))
    course.update()
    assert course.read_sources() == list_edition_sources(course)


@pytest.mark.parametrize("new_source", ["rate = 1", "rate = 1\nepochs = 2\nseed = 3"])
def test_conflict_on_the_only_cell_that_the_edition_changed(course, new_source):
    course.edit("lr = 0.1\nsteps = 10", "mine = 1")
    course.edition[FIRST][3].source = new_source
    course.update()
    assert course.read_sources()[3:5] == ["mine = 1", new_source]


def test_learner_anticipating_the_whole_edition_causes_no_conflict(course):
    course.edit("downhil.", "downhill.")
    course.edit("lr = 0.1", "lr = 0.5")
    course.correct_typo()
    course.update()
    assert len(course.read_sources()) == len(course.edition[FIRST])
    assert course.run_all()["lr"] == 0.5


def test_duplicate_cell_does_not_undo_a_correction(course):
    cells = course.read_cells()
    insert_after(cells, "lr = 0.1", make_code("lr = 0.1\nsteps = 10"))
    course.save(cells)
    replace_text(course.edition[FIRST], "steps = 10", "steps = 20")
    course.update()
    assert "lr = 0.1\nsteps = 10" in course.read_sources()
    assert course.run_all()["steps"] == 20


def test_edited_notice_is_kept(course):
    course.edit("my_alpha = ...", "my_alpha = 7")
    course.correct_typo()
    course.update()
    course.edit("You can delete this cell.", "Ask about this on Monday.")
    course.edition[FIRST].append(make_text("Further reading"))
    course.update()
    assert sum("Monday" in cell.source for cell in course.read_cells()) == 1


def test_changed_stub_is_shown_after_the_answer_and_does_not_run(course):
    course.edit("my_alpha = ...", "my_alpha = 7")
    replace_text(course.edition[FIRST], "my_alpha = ...", "my_alpha = None  # a number")
    for text in ("Second edition", "Third edition"):
        course.edition[FIRST].append(make_text(text))
        course.update()
        cells = course.read_cells()
        index = find_index(cells, "Find alpha")
        assert cells[index + 1].source == ANSWER
        assert find_index(cells, "# a number") == index + 2
        assert course.run_all()["results"]["alpha"] == 7


def test_last_attempt_stays_in_force_when_the_exercise_moves_down(course):
    cells = course.read_cells()
    replace_text(cells, "my_alpha = ...", "my_alpha = 1")
    insert_after(cells, "Summary", make_code("factor = 3"), make_code("my_alpha = 2 * factor"))
    course.save(cells)
    course.edition[FIRST] += remove_exercise(course.edition[FIRST], "alpha")
    course.update()
    assert course.run_all()["my_alpha"] == 6
    assert course.read_sources()[-3:-1] == ["**Exercise.** Find alpha.", ANSWER.replace("7", "1")]


def test_answer_with_a_syntax_error_and_no_id_stays_at_its_prompt(course):
    cells = course.read_cells()
    cells[find_index(cells, "my_alpha")] = make_code("def my_alpha(:")
    course.save(cells)
    course.correct_typo()
    course.update()
    assert course.read_sources() == list_edition_sources(course, "def my_alpha(:")


def test_rewritten_notebook_keeps_work_and_the_definitions_that_it_uses(course):
    cells = course.read_cells()
    replace_text(cells, "steps = 10", "steps = 4")
    replace_text(cells, "my_alpha = ...", "my_alpha = double(steps) + offset")
    insert_after(cells, "learning rate", make_text("My note"), make_code("offset = 100"))
    course.save(cells)
    for title in ("# 第一章", "# Third edition"):
        course.edition[FIRST] = [
            make_text(title),
            make_code(SETUP + "\n# revised"),
            *make_exercise("beta", "Determine"),
            make_code("offset, rate = 0, 1"),
            *make_exercise("alpha", "Determine"),
        ]
        course.update()
        sources = course.read_sources()
        assert course.run_all()["results"] == {"alpha": 108, "beta": ...}
        assert {"My note", "lr = 0.1\nsteps = 4"} <= set(sources)
        assert len(sources) == len(course.edition[FIRST]) + 3
        assert "double(steps)" in sources[sources.index("**Exercise.** Determine alpha.") + 1]


def test_removed_exercise_keeps_prompt_and_answer_until_it_returns(course):
    course.edit("my_alpha = ...", "my_alpha = 7")
    exercise = remove_exercise(course.edition[FIRST], "alpha")
    course.update()
    course.correct_typo()
    course.update()
    cells = course.read_cells()
    index = find_index(cells, "no longer in the course")
    assert "Find alpha" in cells[index].source and cells[index + 1].source == ANSWER
    del cells[index]
    course.save(cells)
    course.edition[SECOND] += exercise
    course.update()
    assert course.read_sources(SECOND)[-2:] == [exercise[0].source, ANSWER]


def test_answer_pasted_from_another_chapter_stays_where_it_is(course):
    course.save([*course.read_cells(), make_code("my_gamma = 1")])
    course.correct_typo()
    assert list(course.update().updates) == [FIRST]
    assert course.read_sources()[-1] == "my_gamma = 1"


def test_downgrade_and_upgrade_keep_the_answer(course):
    course.edit("my_alpha = ...", "my_alpha = 7")
    for old, new in [("steps = 10", "steps = 20"), ("steps = 20", "steps = 10")] * 2:
        replace_text(course.edition[FIRST], old, new)
        course.update()
        assert course.read_sources() == list_edition_sources(course, ANSWER)


@pytest.mark.parametrize("keep_records", [True, False])
@pytest.mark.parametrize("manifest", [None, b"", b"[1]", b"\xff\0", b'{"01_first.ipynb": [3]}'])
def test_update_without_a_usable_manifest(course, manifest, keep_records):
    course.edit("my_alpha = ...", "my_alpha = 7")
    (course.directory / ".course.json").unlink()
    if manifest is not None:
        (course.directory / ".course.json").write_bytes(manifest)
    if not keep_records:
        shutil.rmtree(course.directory / ".course")
    course.correct_typo()
    replace_text(course.edition[FIRST], "my_beta = ...", "my_beta = None")
    assign_crc_ids(course.edition[FIRST])
    course.update()
    assert course.read_sources() == list_edition_sources(course, ANSWER)


def test_missing_manifest_alone_rewrites_no_notebook(course):
    course.edit("lr = 0.1", "lr = 0.5")
    before = course.read_files()
    (course.directory / ".course.json").unlink()
    course.update()
    assert course.read_files() == before


def test_unknown_base_without_ids_shows_both_versions(course):
    cells = course.read_cells()
    remove_ids(cells)
    course.save(cells)
    shutil.rmtree(course.directory / ".course")
    course.correct_typo()
    course.update()
    assert [cells[0].source, course.edition[FIRST][0].source] == course.read_sources()[:2]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_output_is_valid_whatever_the_editor_saved(course, encoding):
    notebook = json.loads((course.directory / FIRST).read_bytes())
    stream = {"output_type": "stream", "name": "stdout", "text": "1", "metadata": {}}
    notebook["cells"] += [
        {"cell_type": "code", "id": "same", "source": "a = 1", "outputs": [stream]},
        {"cell_type": "markdown", "id": "same", "source": "b \ud83d", "outputs": []},
        {"cell_type": "raw", "id": "not valid!", "source": ["c"], "metadata": None},
    ]
    notebook["metadata"] = {"kernelspec": {"name": "conda", "display_name": "Conda"}}
    (course.directory / FIRST).write_text(json.dumps(notebook), encoding)
    course.correct_typo()
    course.update()
    assert course.read_sources() == [*list_edition_sources(course), "a = 1", "b \ud83d", "c"]
    assert b'"conda"' in (course.directory / FIRST).read_bytes()
