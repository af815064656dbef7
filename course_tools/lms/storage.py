"""List and read the files of a directory or a zip.

An archive is never extracted, so the names in it cannot affect the file system.
"""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO

from ..errors import InputError
from .encoding import detect_encoding

MAX_FILE_COUNT = 50_000
MAX_TOTAL_BYTES = 8 * 10**9
MAX_FILE_BYTES = 30 * 10**6
MAX_PATH_LENGTH = 1000

_METADATA_NAMES = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
_UTF8_FLAG = 0x800


def list_files(source: Path, ignore: Iterable[Path] = ()) -> list[str]:
    """Return the sorted relative paths in `source`, except metadata and the paths in `ignore`."""
    if source.is_dir():
        excluded = {path.resolve() for path in ignore}
        sizes = dict(islice(_walk_directory(source.resolve(), excluded), MAX_FILE_COUNT + 1))
    elif not source.exists():
        raise InputError(f"{source} does not exist")
    else:
        try:
            with zipfile.ZipFile(source) as archive:
                members = _index_members(archive, str(source))
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise InputError(f"{source} is not a directory or a complete zip file") from None
        except OSError as error:
            raise InputError(f"{source} cannot be read: {error.strerror}") from None
        sizes = {name: member.file_size for name, member in members.items()}
    if len(sizes) > MAX_FILE_COUNT or sum(sizes.values()) > MAX_TOTAL_BYTES:
        raise InputError(
            f"{source} is too large: the limits are {MAX_FILE_COUNT:,} files and "
            f"{MAX_TOTAL_BYTES // 10**9} GB unpacked"
        )
    if any(len(name) > MAX_PATH_LENGTH for name in sizes):
        raise InputError(f"{source} holds a path longer than {MAX_PATH_LENGTH:,} characters")
    return sorted(sizes)


def read_file(source: Path, name: str) -> bytes:
    """Return the content of the file that `list_files(source)` lists as `name`."""
    try:
        if not source.is_dir():
            status = source.stat()
            archive, members = _open_archive(
                source, os.getpid(), status.st_mtime_ns, status.st_size
            )
            return _read_limited(archive.open(members[name]), name)
        path = source / name
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise InputError(f"{name} is a link or a device, not a regular file.")
        return _read_limited(path.open("rb"), name)
    except InputError:
        raise
    except Exception as error:  # Each decompressor has its own exception types.
        raise _build_read_error(name, error) from None


def read_nested_notebooks(source: Path, name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each notebook in `name`, a zip file within `source`."""
    content = read_file(source, name)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for inner_name, member in sorted(_index_members(archive, name).items()):
                if not is_notebook(inner_name):
                    continue
                # zipfile does not limit the memory that its other decompressors use.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(f"{name} uses a compression method other than Deflate.")
                path = f"{name}/{inner_name}"
                yield path, _read_limited(archive.open(member), path)
    except InputError:
        raise
    except Exception as error:
        raise _build_read_error(name, error) from None


def is_notebook(name: str) -> bool:
    """Return whether `name` is that of a notebook, other than a Jupyter checkpoint."""
    return name.lower().endswith(".ipynb") and not name.endswith("-checkpoint.ipynb")


def is_archive(name: str) -> bool:
    """Return whether `name` is that of a zip file."""
    return name.lower().endswith(".zip")


def may_hold_notebook(name: str) -> bool:
    """Return whether `name` is that of a notebook or of a zip file."""
    return is_notebook(name) or is_archive(name)


def _is_metadata(part: str) -> bool:
    """Return whether a path component was created by an operating system or a tool."""
    is_submitted = part.lower().endswith(".ipynb") or "_assignsubmission_" in part
    is_hidden = part.startswith(".") and part not in (".", "..") and not is_submitted
    return is_hidden or part.startswith("._") or part in _METADATA_NAMES


def _walk_directory(root: Path, excluded: set[Path]) -> Iterator[tuple[str, int]]:
    """Yield each file's relative path and size. Links are listed, and not followed."""
    pending = [root]
    try:
        while pending:
            for path in pending.pop().iterdir():
                if path in excluded or _is_metadata(path.name):
                    continue
                if path.is_dir() and not path.is_symlink():
                    pending.append(path)
                else:
                    yield path.relative_to(root).as_posix(), path.lstat().st_size
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}") from None


def _index_members(archive: zipfile.ZipFile, archive_name: str) -> dict[str, zipfile.ZipInfo]:
    """Map each file's path, decoded and with forward slashes, to its entry in `archive`."""
    # zipfile decodes names as cp437 unless they are flagged as UTF-8, which many writers omit.
    raw_names = {
        member: member.orig_filename.encode("cp437")
        for member in archive.infolist()
        if not member.flag_bits & _UTF8_FLAG and not member.orig_filename.isascii()
    }
    sample = b"\n".join(raw_names.values())
    encoding = detect_encoding(sample, ["utf_8", "gb18030", "cp437"]) or "cp437"
    members = {}
    for member in archive.infolist():
        name = raw_names[member].decode(encoding) if member in raw_names else member.filename
        name = name.replace("\\", "/")
        if not name or name.endswith("/") or any(map(_is_metadata, name.split("/"))):
            continue
        if name in members:
            raise InputError(f"{archive_name} holds two files under one name, {name!r}.")
        members[name] = member
    return members


@lru_cache(maxsize=1)
def _open_archive(
    path: Path, process_id: int, modified_ns: int, size: int
) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """Open `path` once per process, since parsing its index for every file is quadratic.

    The other parameters are the cache key. Forked processes must not share a file offset.
    """
    archive = zipfile.ZipFile(path)
    return archive, _index_members(archive, path.name)


def _read_limited(file: IO[bytes], name: str) -> bytes:
    with file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB.")
    return content


def _build_read_error(name: str, error: Exception) -> InputError:
    """Describe `error` without the instructor's paths, since a student may read the message."""
    cause = error.strerror if isinstance(error, OSError) else None
    return InputError(f"{name} cannot be read: {cause or 'it is damaged or encrypted'}.")
