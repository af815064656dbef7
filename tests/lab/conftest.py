import pytest

from course_tools.lab import history
from tests.lab.editions import Course


@pytest.fixture(autouse=True, scope="module")
def skip_first_edition():
    """These editions are unrelated to version 0.1.0, and comparing them with it takes time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(history, "FIRST_EDITION", history.FIRST_EDITION.with_name("missing"))
        yield


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)
