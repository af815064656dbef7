"""pyproject.toml declares what the packages import, and environment.yml agrees with it."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]
PACKAGES = set(PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"])


def find_imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def test_every_imported_distribution_is_declared():
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    modules = {module for path in paths for module in find_imported_modules(path)}
    external = modules - PACKAGES - sys.stdlib_module_names
    imported = {"pillow" if name == "PIL" else name.lower().replace("_", "-") for name in external}
    declared = {requirement.partition(">=")[0] for requirement in PROJECT["dependencies"]}
    assert "numpy" in imported and imported - declared == set()


def test_conda_environment_has_same_requirements():
    text = (ROOT / "environment.yml").read_text("utf-8").replace("matplotlib-base", "matplotlib")
    expected = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["test"]
    assert sorted(re.findall(r"- (\S+>=\S+)", text)) == sorted(expected)
