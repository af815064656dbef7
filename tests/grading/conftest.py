import pytest

from tests.grading.classroom import ExampleAssignment


@pytest.fixture(scope="session")
def handed_out(tmp_path_factory):
    return ExampleAssignment(tmp_path_factory.mktemp("assignment"))
