"""The Python that the site serves: Pyodide, NumPy, contourpy and the course's own code.

Each part is gzipped here, so its download size does not depend on the web server.
"""

import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from .assets import get_node_environment
from .hashing import compute_hash, list_files
from .paths import BOOK, CACHE, EXTRA, NODE_MODULES, ROOT

#: These must be built for the Python and Emscripten of the Pyodide in jupyter_book/package.json.
WHEELS = ["numpy==2.6.0", "contourpy==1.4.0"]
PLATFORM_OPTIONS = [
    "--only-binary=:all:", "--no-deps", "--python-version", "3.14",
    "--platform", "pyemscripten_2026_0_wasm32",
]  # fmt: skip
_PYODIDE = NODE_MODULES / "pyodide"
_COMPILER = Path(__file__).with_name("compile_archives.py")
_RUNNER = Path(__file__).with_name("run_in_pyodide.cjs")
_COURSE_PACKAGES = [ROOT / "course_lib", ROOT / "course_exercises", ROOT / "course_tools/browser"]


def write_runtime() -> dict[str, Any]:
    """Write the runtime's files, and return the manifest that worker.js reads."""
    base_hash = compute_hash(BOOK / "package.json", _COMPILER, _RUNNER, Path(__file__))
    base = _build_cached("base", base_hash)
    course = _build_cached(
        "course", compute_hash(base_hash.encode(), *list_files(*_COURSE_PACKAGES))
    )
    directory = EXTRA / "python" / base_hash
    directory.mkdir(parents=True)
    shutil.copy(_PYODIDE / "pyodide.mjs", directory)
    archives = {}
    for path in [*base.glob("*.gz"), *course.glob("*.gz")]:
        # A server may decompress a file whose name ends in .gz.
        copy = shutil.copy(path, directory / f"{path.stem}-{compute_hash(path)}.bin")
        archives[path.stem] = {"path": _get_site_path(copy), "size": path.stat().st_size}
    # The site serves none of the packages in Pyodide's lock file.
    lock = json.loads((_PYODIDE / "pyodide-lock.json").read_bytes()) | {"packages": {}}
    return {"directory": f"{_get_site_path(directory)}/", "archives": archives, "lock": lock}


def _get_site_path(path: Path | str) -> str:
    return Path(path).relative_to(EXTRA).as_posix()


def _build_cached(part: str, content_hash: str) -> Path:
    """Return a directory with the gzipped archives of `part`, which is "base" or "course"."""
    directory = CACHE / "runtime" / f"{part}-{content_hash}"
    if directory.exists():
        return directory
    for outdated in directory.parent.glob(f"{part}-*"):
        shutil.rmtree(outdated)
    partial = directory.with_suffix(".partial")
    partial.mkdir(parents=True)
    if part == "base":
        download = ["download", "--quiet", *PLATFORM_OPTIONS]
        subprocess.run([sys.executable, "-m", "pip", *download, *WHEELS], cwd=partial, check=True)
        shutil.copy(_PYODIDE / "pyodide.asm.wasm", partial / "wasm")
        shutil.copy(_PYODIDE / "pyodide.asm.mjs", partial / "emscripten")
        shutil.copy(_PYODIDE / "python_stdlib.zip", partial)
    command = ["node", str(_RUNNER), str(_COMPILER), str(ROOT), str(partial), part]
    subprocess.run(command, env=get_node_environment(), check=True)
    for path in list(partial.iterdir()):
        if not path.suffix:
            path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        path.unlink()
    return partial.rename(directory)
