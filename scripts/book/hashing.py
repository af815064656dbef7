"""Content hashes, which name cached results and the files that browsers may keep."""

from hashlib import sha256
from pathlib import Path


def list_files(*directories: Path) -> list[Path]:
    paths = (path for directory in directories for path in directory.rglob("*"))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def compute_hash(*contents: bytes | Path) -> str:
    digest = sha256()
    for content in contents:
        digest.update(content if isinstance(content, bytes) else content.read_bytes())
    return digest.hexdigest()[:12]
