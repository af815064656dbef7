"""The benchmarks compare equal results, and leave no public function out."""

import ast
from pathlib import Path

import pytest

import course_lib as cl
from benchmarks import timing

#: Types and markers, and helpers that are timed inside the functions that call them.
TIMED_INDIRECTLY = {
    "Sweep", "Model", "CharacterModel", "Report", "Control", "Search", "GradientCheck",
    "colors", "legend", "clip_by_norm", "newton_schulz", "matrix_power",
}  # fmt: skip


def test_every_public_function_is_used_by_a_benchmark():
    paths = (Path(__file__).parents[1] / "benchmarks").glob("*.py")
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    used = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute)
        and ast.unparse(node).startswith(("cl.", "viz.", "exercise.check"))
    }
    modules = cl, cl.problems, cl.viz, cl.exercises
    public = {name for x in modules for name in x.__all__ if callable(getattr(x, name))}
    assert public - used == TIMED_INDIRECTLY


def test_jobs_with_different_results_are_not_timed():
    with pytest.raises(AssertionError):
        timing.verify_and_time(lambda: 1.0, lambda: 1.001)


def test_ratio_is_of_the_medians_and_marks_a_loss():
    assert timing.format_ratio(([1, 2, 90], [5, 6, 7])) == "3"
    assert timing.format_ratio(([4], [1])) == "**0.25**"
