"""An answer keeps its value through an update, and so do the course's own cells."""

import pytest

from tests.lab.editions import (
    FIRST,
    SECOND,
    insert_after,
    make_code,
    replace_text,
)


def save_answer(course, answer, before=(), after=()):
    cells = course.read_cells()
    replace_text(cells, "my_alpha = ...", answer)
    insert_after(cells, "learning rate", *map(make_code, before))
    course.save([*cells, *map(make_code, after)])


@pytest.mark.parametrize(
    "helper",
    [
        "from math import *",
        "abs?\nfrom math import sqrt",
        "??abs\nfrom math import sqrt",
        "files = !ls\nfrom math import sqrt",
        "%time sqrt = lambda x: x**0.5",
    ],
)
def test_moved_answer_keeps_a_helper_from_a_star_import_or_an_ipython_cell(course, helper):
    save_answer(course, "my_alpha = sqrt(49)", before=[helper])
    course.move_exercise("alpha", FIRST, SECOND)
    course.update()
    assert course.run_all(SECOND)["results"]["alpha"] == 7


@pytest.mark.parametrize("is_moved", [False, True])
def test_star_import_is_not_repeated(course, is_moved):
    save_answer(course, "my_alpha = sqrt(49)", before=["from math import *"])
    course.correct_typo()
    if is_moved:
        course.move_exercise("alpha", FIRST, SECOND)
    course.update()
    cells = course.read_cells(SECOND if is_moved else FIRST)
    assert sum(cell.source.count("from math") for cell in cells) == 1


def test_moved_answer_keeps_a_helper_that_is_defined_below_it(course):
    helper = "def triple(x):\n    return 3 * x"
    save_answer(course, "def my_alpha(x):\n    return triple(x)", after=[helper])
    course.move_exercise("alpha", FIRST, SECOND)
    course.update()
    assert course.run_all(SECOND)["my_alpha"](2) == 6


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("before", [[], ["factor = 1"]])
def test_name_that_the_new_edition_reuses_keeps_both_values(course, is_moved, before):
    save_answer(course, "my_alpha = steps" + " * factor" * len(before), before)
    name = SECOND if is_moved else FIRST
    if is_moved:
        course.move_exercise("alpha", FIRST, SECOND)
    cells = course.edition[name]
    index = next(i for i, cell in enumerate(cells) if "Find alpha" in cell.source)
    cells.insert(index, make_code("steps, factor = 500, 2"))
    cells.append(make_code("total = steps * factor"))
    cell_counts = set()
    for number in range(3):
        cells[0].source += f" {number}"
        course.update()
        variables = course.run_all(name)
        assert (variables["results"]["alpha"], variables["total"]) == (10, 1000)
        cell_counts.add(len(course.read_cells(name)))
    assert len(cell_counts) == 1


def test_answer_keeps_a_function_whose_parameters_have_changed(course):
    save_answer(course, "my_alpha = double(x=4)")
    replace_text(course.edition[FIRST], "(x):\n    return 2 * x", "(value):\n    return 2 * value")
    course.edition[FIRST].append(make_code("total = double(value=1)"))
    course.update()
    variables = course.run_all()
    assert (variables["results"]["alpha"], variables["total"]) == (8, 2)


def test_corrected_definition_reaches_the_answer(course):
    save_answer(course, "my_alpha = double(steps)")
    replace_text(course.edition[FIRST], "steps = 10", "steps = 20")
    replace_text(course.edition[FIRST], "2 * x", "x + x")
    course.update()
    assert course.run_all()["results"]["alpha"] == 40
    assert len(course.read_cells()) == len(course.edition[FIRST]) + 1


def test_cell_with_two_answers_does_not_override_a_later_attempt(course):
    save_answer(course, "my_alpha = 7", before=["my_alpha = 1\nmy_beta = 2"])
    course.correct_typo()
    course.update()
    variables = course.run_all()
    assert (variables["my_alpha"], variables["my_beta"]) == (7, 2)


@pytest.mark.parametrize("is_moved", [False, True])
def test_blank_stub_is_not_copied_over_the_answer_that_another_answer_calls(course, is_moved):
    cells = course.read_cells()
    replace_text(cells, "my_beta = ...", "def my_beta():\n    return my_alpha + 1")
    course.save([*cells, make_code("my_alpha = 7")])
    course.correct_typo()
    if is_moved:
        course.move_exercise("beta", FIRST, SECOND)
    course.update()
    assert course.run_all(SECOND if is_moved else FIRST)["my_beta"]() == 8
