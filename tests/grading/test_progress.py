import nbformat

from course_lib.exercises.catalog import load_exercise
from tests.grading.classroom import run_course


def test_progress_checks_the_saved_answers_without_running_the_chapter(tmp_path):
    assert run_course("lab", "--copy-only", cwd=tmp_path).returncode == 0
    assert "Solved 0 of" in run_course("progress", cwd=tmp_path).stdout
    path = tmp_path / "my-course" / "08_momentum.ipynb"
    notebook = nbformat.read(path, 4)
    answers = [
        "open('ran', 'w'); 1 / 0",
        load_exercise("momentum").code,
        "friction = 0.05",
        "my_top_speed = 0.06 / friction",
        "my_long_valley = {'lr': 1, 'beta': 0}",
        "def my_restarted_momentum(w，g):",
    ]
    notebook.cells += [nbformat.v4.new_code_cell(text) for text in answers]
    nbformat.write(notebook, path)
    (tmp_path / "my-course" / "01_grid_search.ipynb").write_text("{")
    expected_text = run_course("progress", cwd=tmp_path).stdout
    assert (
        "solved: momentum, top_speed\n    not yet: long_valley, restarted_momentum\n"
        in expected_text
    )
    assert "Solved 2 of" in expected_text and "truncated" in expected_text


def test_wrong_directory_is_named(tmp_path):
    assert "none of the course's notebooks" in run_course("progress", tmp_path).stderr
