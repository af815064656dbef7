"""Keys of format 1 give the scores that version 0.1.0 gave. Never regenerate these fixtures."""

from pathlib import Path

import pytest

from tests.grading.classroom import run_course

FIXTURES = sorted((Path(__file__).parent / "format1").iterdir())


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_scores_equal_recorded_scores(fixture, tmp_path):
    process = run_course(
        "grade", fixture / "key.json", fixture / "submissions.zip", "-o", tmp_path, "--no-sandbox"
    )
    assert process.returncode == 0, process.stderr
    assert (tmp_path / "grades.csv").read_text() == (fixture / "grades.csv").read_text()
