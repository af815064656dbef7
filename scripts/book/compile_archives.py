"""Compiles the runtime's archives to bytecode. It runs under Pyodide, whose Python must do that.

Compiling in a browser would take longer than all the rest of the start-up.
"""

import marshal
import re
import sys
import sysconfig
import zipfile
from collections.abc import Iterable, Iterator
from importlib.util import MAGIC_NUMBER
from pathlib import Path

REPOSITORY, OUTPUT = Path("/repository"), Path("/output")
#: The checker recognizes its own frames by this prefix, so it must match `__file__` at run time.
SITE_PACKAGES = "/" + sysconfig.get_path("purelib").lstrip("/")
Files = Iterable[tuple[str, bytes]]
_UNUSED_IN_STDLIB = re.compile(
    r"^(_pyrepl|pydoc_data|xmlrpc|wsgiref|dbm|unittest|sqlite3|multiprocessing|xml|zoneinfo)/"
    r"|^(_pydecimal|_pydatetime|_pyio|pdb|bdb|doctest|mailbox|imaplib|smtplib|poplib|ftplib)\.py"
    r"|^(pickletools|optparse|plistlib|tarfile|socketserver|trace|profile|pstats|wave)\.py"
    r"|^http/(server|cookiejar|cookies)|^encodings/(cp(?!437)|mac_|iso8859_|koi8|euc_|iso2022)"
)
_UNUSED_IN_WHEELS = re.compile(
    r"/(tests|f2py|testing|include|_examples|_pyinstaller|distutils|lib/pkgconfig|contourpy/util)/"
    r"|_tests\.|conftest|\.(pyi|pxd|a|h|c|ini)$|/RECORD$"
)


def compile_file(name: str, content: bytes, root: str, optimize: int) -> tuple[str, bytes]:
    """Return a .py file as a .pyc file that needs no source, and any other file unchanged."""
    if not name.endswith(".py"):
        return name, content
    code = compile(content, f"{root}/{name}", "exec", dont_inherit=True, optimize=optimize)
    return f"{name}c", MAGIC_NUMBER + bytes(12) + marshal.dumps(code)


def compile_zip(path: Path, root: str, unused: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the files of a zip, compiled without docstrings."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if not (name.endswith("/") or unused.search(name)):
                yield compile_file(name, archive.read(name), root, optimize=2)


def compile_course() -> Iterator[tuple[str, bytes]]:
    yield "course_tools/__init__.py", b""
    for package in "course_lib", "course_exercises", "course_tools/browser":
        for path in sorted((REPOSITORY / package).rglob("*")):
            name = path.relative_to(REPOSITORY).as_posix()
            if path.is_file() and path.suffix not in (".pyc", ".js", ".css"):
                # The checker reads a solution's source from its file.
                keeps_source = package == "course_exercises"
                content = path.read_bytes()
                yield (
                    (name, content)
                    if keeps_source
                    else compile_file(name, content, SITE_PACKAGES, 0)
                )


def write_archive(name: str, files: Files) -> None:
    """The zip is not compressed, since gzip does better on the whole of it."""
    with zipfile.ZipFile(OUTPUT / name, "w") as archive:
        for member, content in files:
            archive.writestr(zipfile.ZipInfo(member), content)


def main(part: str) -> None:
    if part == "course":
        return write_archive("course", compile_course())
    write_archive("stdlib", compile_zip(OUTPUT / "python_stdlib.zip", "stdlib", _UNUSED_IN_STDLIB))
    wheels = (
        compile_zip(x, SITE_PACKAGES, _UNUSED_IN_WHEELS) for x in sorted(OUTPUT.glob("*.whl"))
    )
    write_archive("packages", (file for wheel in wheels for file in wheel))


if __name__ == "__main__":
    main(sys.argv[-1])
