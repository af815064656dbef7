"""Stored keys import these names and pass these fields, so none may be removed or reordered."""

import inspect

import pytest

from course_tools import assignments

COMMON = "name hints explanation takeaway"
IMPLEMENT = f"{COMMON} solution returns cases mistakes count planted in_place"
#: For each export of version 0.1.0: its positional parameters, and its keyword-only ones.
SIGNATURES = {
    "Case": ("given observe rtol atol", ""),
    "Guess": ("id value why convention", ""),
    "Mistake": ("id edits why convention", ""),
    "Symptom": ("id when why example", ""),
    "Question": ("title prompt exercise points examples setup", ""),
    "Rule": ("function", ""),
    "call": ("given names args kwargs", ""),
    "execute": ("code variable", ""),
    "steps": ("rule given start gradients hyper", ""),
    "Implement": ("", IMPLEMENT),
    "ImplementRule": ("", f"{IMPLEMENT} usual unusual"),
    "Predict": ("", f"{COMMON} measure formula tolerance mistakes"),
    "Tune": ("", f"{COMMON} score measured target settings mistakes"),
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_export_keeps_its_parameters(name):
    positional, keywords = (text.split() for text in SIGNATURES[name])
    parameters = list(inspect.signature(getattr(assignments, name)).parameters)
    assert parameters[: len(positional)] == positional and set(keywords) <= set(parameters)


def test_no_export_is_missing():
    assert {*SIGNATURES, "Array", "Function", "Value"} <= set(vars(assignments))
