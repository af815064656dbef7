"""Imports point down the layers of docs/architecture.md, and form no cycle."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
#: From the top. A module may import its own layer and those below it.
LAYERS = [
    "benchmarks", "scripts", "course_tools", "course_exercises", "course_lib.exercises",
    "course_lib.viz", "course_lib.wrappers", "course_lib.training", "course_lib.problems",
    "course_lib",
]  # fmt: skip
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for layer in LAYERS
    if "." not in layer
    for path in (ROOT / layer).rglob("*.py")
}


def list_imports(module):
    """The project's modules that `module` imports, including inside functions."""
    package = module if PATHS[module].name == "__init__.py" else module.rpartition(".")[0]
    imported = set()
    for node in ast.walk(ast.parse(PATHS[module].read_bytes())):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            submodules = [f"{base}.{alias.name}" for alias in node.names]
            imported |= {name if name in PATHS else base for name in submodules}
    return imported & PATHS.keys()


IMPORTS = {module: list_imports(module) for module in PATHS}


def get_layer_index(module):
    return next(i for i, layer in enumerate(LAYERS) if f"{module}.".startswith(f"{layer}."))


def test_no_module_imports_a_higher_layer():
    # course_lib/__init__.py re-exports the public names of every numerical layer.
    upward = [
        (module, target)
        for module, targets in IMPORTS.items()
        for target in targets
        if module != "course_lib" and get_layer_index(target) < get_layer_index(module)
    ]
    assert upward == [] and "course_lib.training.rules" in IMPORTS["course_lib.wrappers"]


def test_no_cycle_between_files():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(PATHS)


def test_no_cycle_between_packages():
    """At each depth, collapse every package to one node."""
    for depth in range(1, max(module.count(".") for module in PATHS) + 1):
        graph = {}
        for module, targets in IMPORTS.items():
            for target in targets:
                source, destination = (tuple(x.split(".")[:depth]) for x in (module, target))
                if source != destination and len(source) == len(destination) == depth:
                    graph.setdefault(source, set()).add(destination)
        assert list(TopologicalSorter(graph).static_order()) or not graph
