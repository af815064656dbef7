"""The key file, which lets any later version grade an assignment as it was handed out.

A key holds the assignment's source, the class's seed, and a record of each question. Loading it
rebuilds the questions and compares them with the records. It is code: load only keys you trust.
"""

import json
import secrets
import zlib
from base64 import b64decode
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from course_lib.training.rules import format_suggestion

from ..errors import InputError
from . import format1
from .assignment import Assignment, build_assignment
from .records import DriftError, record_question, restore_question
from .validation import validate_question

FORMAT = 2
BUNDLED = {
    path.stem: path for path in sorted(Path(__file__).with_name("bundled").glob("[a-z]*.py"))
}


def read_source(name_or_path: str) -> tuple[str, str]:
    """The name and source of a bundled assignment or of a Python file."""
    path = BUNDLED.get(name_or_path.lower(), Path(name_or_path))
    if path.suffix != ".py" or not path.is_file():
        raise InputError(
            f"{name_or_path!r} is not a Python file, nor one of {', '.join(BUNDLED)}."
            + format_suggestion(name_or_path, BUNDLED)
        )
    return path.stem, path.read_text("utf-8-sig")


def create(name_or_path: str, seed: int | None = None) -> Assignment:
    """A validated assignment with a new key. Without `seed`, a secret one is drawn."""
    seed = secrets.randbits(128) if seed is None else seed
    assignment = build_assignment(*read_source(name_or_path), seed)
    for question in assignment.questions:
        validate_question(question)
    key = {
        "format": FORMAT,
        "assignment": assignment.name,
        "seed": str(seed),
        "questions": [record_question(question) for question in assignment.questions],
        "source": assignment.source,
    }
    # Loading builds the questions again, which exposes numbers that are not drawn from `rng`.
    return load(json.dumps(key, indent=1).encode())


@cache
def load(content: bytes) -> Assignment:
    """The assignment that a key records. Raise InputError if it would score differently now."""
    try:
        key = json.loads(content)
        if key["format"] not in (1, FORMAT):
            raise InputError(f"the key has format {key['format']}, so it needs a newer `course`")
        name, source, seed = key["assignment"], key["source"], int(key["seed"])
        records = {record["name"]: record for record in key["questions"]}
    except (ValueError, KeyError, TypeError):
        raise InputError(
            "that is not a key. `course assign` wrote it as instructor/key.json"
        ) from None
    assignment = build_assignment(name, source, seed)
    try:
        credit = _restore_questions(assignment, records, key["format"])
    except DriftError as error:
        raise InputError(
            f"the key no longer gives the questions that were handed out: {error}. Either the key "
            "was edited, or its assignment draws numbers from something other than `rng`, or it "
            "needs the versions of the course and NumPy that wrote it."
        ) from None
    return replace(assignment, credit=credit, key_content=content)


def _restore_questions(
    assignment: Assignment, records: dict[str, Any], key_format: int
) -> dict[str, dict[str, float]]:
    """Restore and verify every question, and return the credit of each by name."""
    names = [question.exercise.name for question in assignment.questions]
    if names != list(records):
        raise DriftError(f"it records the questions {list(records)}, but its source gives {names}")
    if key_format == 1:
        format1.verify_library(assignment.source)
    credit = {}
    for question, (name, record) in zip(assignment.questions, records.items()):
        try:
            record = format1.migrate_record(question, record) if key_format == 1 else record
            restore_question(question, record)
        except Exception as error:
            cause = error if isinstance(error, DriftError) else f"checking it raised {error!r}"
            raise DriftError(f"in question {name}, {cause}") from error
        credit[name] = record["credit"]
    return credit


def hidden_test(name: str, answer: Any, packed_key: str) -> None:
    """The hidden test of an nbgrader notebook that embeds a key of format 1."""
    assert_correct(load(zlib.decompress(b64decode(packed_key))), name, answer)


def assert_correct(assignment: Assignment, name: str, answer: Any) -> None:
    """Raise AssertionError, with the report, unless `answer` solves the question `name`."""
    exercise = next(q.exercise for q in assignment.questions if q.exercise.name == name)
    if not (report := exercise.check(answer)):
        raise AssertionError(str(report))
