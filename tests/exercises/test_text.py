"""All that a chapter's exercises say is in its en.toml."""

import pytest

from course_lib.exercises.kinds import Diagnose, Implement, ImplementRule, Message, Tune, Unjudged
from course_lib.exercises.messages import read_text_table
from tests.exercises.course import BY_CHAPTER


def list_prose(exercise):
    yield from [*exercise.hints, exercise.explanation, *filter(None, [exercise.takeaway])]
    yield from (mistake.why for mistake in getattr(exercise, "mistakes", []))
    if isinstance(exercise, Implement):
        yield from [] if isinstance(exercise, ImplementRule) else [exercise.returns]
        for case, observations in zip(exercise.cases, exercise.expected):
            yield case.given
            yield from (x.name if isinstance(x, Unjudged) else x for x in observations)
    if isinstance(exercise, Diagnose):
        yield from (x for cause in exercise.causes.values() for x in [*cause.names, cause.signs])
    if isinstance(exercise, Tune):
        yield exercise.measured


def list_strings(table):
    for value in table.values() if isinstance(table, dict) else table:
        yield from [value] if isinstance(value, str) else list_strings(value)


@pytest.mark.parametrize("chapter", BY_CHAPTER, ids=lambda name: f"ch{name[:2]}")
def test_prose_is_in_the_text_table(chapter):
    prose = [text for exercise in BY_CHAPTER[chapter] for text in list_prose(exercise)]
    assert [text for text in prose if not isinstance(text, Message)] == []
    templates = " ".join(list_strings(read_text_table(f"course_exercises.ch{chapter}")))
    for message in prose:
        assert str(message).strip()
        if message.package == f"course_exercises.ch{chapter}":
            assert all(f"{{{name}" in templates for name, _ in message.parameters), message
