"""A JupyterLite site that can check an answer, served from one host as the course's site is."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from scripts.book.paths import NODE_MODULES, ROOT
from scripts.book.runtime import PLATFORM_OPTIONS, WHEELS

_PLUGIN = "@jupyterlite/pyodide-kernel-extension:kernel"


def _download_packages(directory: Path) -> None:
    """Fill in Pyodide's lock file, from PyPI, with the packages that the kernel and NumPy need."""
    lock: Any = json.loads((directory / "pyodide-lock.json").read_bytes())
    names = ["micropip", "ipython", "jedi"]
    for name in names:
        dependencies = (x.replace("_", "-") for x in lock["packages"][name]["depends"])
        names += [x for x in dependencies if x not in names]
    requirements = [f"{name}=={lock['packages'][name]['version']}" for name in names]
    command = [sys.executable, "-m", "pip", "download", "--quiet", *PLATFORM_OPTIONS]
    subprocess.run([*command, *requirements, WHEELS[0], "comm"], cwd=directory, check=True)
    packages = {}
    for wheel in directory.glob("*.whl"):
        module, version = wheel.name.split("-")[:2]
        name = module.replace("_", "-")
        entry = lock["packages"].get(name, lock["packages"]["micropip"] | {"imports": [module]})
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        fields = {"name": name, "version": version, "file_name": wheel.name, "sha256": digest}
        packages[name] = entry | fields
    (directory / "pyodide-lock.json").write_text(json.dumps(lock | {"packages": packages}))


def build_jupyterlite() -> Path:
    """Return the site's directory. Its course.zip has the checker and the exercises."""
    directory = ROOT / "_build" / "jupyterlite"
    site = directory / "site"
    if (site / "course.zip").exists():
        return site
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    settings = {"pyodideUrl": "./pyodide/pyodide.mjs", "disablePyPIFallback": True}
    config = {"jupyter-config-data": {"litePluginSettings": {_PLUGIN: settings}}}
    (directory / "jupyter-lite.json").write_text(json.dumps(config))
    command = [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", str(site)]
    subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    shutil.copytree(NODE_MODULES / "pyodide", site / "pyodide")
    _download_packages(site / "pyodide")
    archive = ["git", "archive", "-o", str(site / "course.zip"), "HEAD"]
    subprocess.run([*archive, "course_lib", "course_exercises"], cwd=ROOT, check=True)
    return site
