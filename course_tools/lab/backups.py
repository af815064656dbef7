"""Back up a notebook before it is replaced, and find its earlier copies."""

import glob
import time
from pathlib import Path

from ..files import write_atomically
from .edition import compute_digest

BACKUP_DIRECTORY = "course-backups"


def save_backup(path: Path, content: bytes, is_damaged: bool = False) -> Path:
    """Store `content`, read from `path`, and return the backup's path.

    The name includes a digest of `content`, so different backups never share a name.
    """
    directory = path.parent / BACKUP_DIRECTORY
    ending = f"{compute_digest(content)[:8]}.{'damaged.txt' if is_damaged else 'ipynb'}"
    for existing in directory.glob(f"{glob.escape(path.stem)}.*.{ending}"):
        if existing.read_bytes() == content:
            return existing
    backup = directory / f"{path.stem}.{time.strftime('%Y-%m-%d_%H%M%S')}.{ending}"
    while backup.exists():  # The learner has edited a backup within the same second.
        backup = backup.with_name(backup.name.replace(f".{ending}", f"_.{ending}"))
    write_atomically(backup, content)
    return backup


def list_backups(directory: Path, name: str) -> list[Path]:
    return list((directory / BACKUP_DIRECTORY).glob(f"{glob.escape(Path(name).stem)}.*.ipynb"))


def list_jupyter_copies(directory: Path, name: str) -> list[Path]:
    """Return Jupyter's checkpoint of `name`, and the copy that it keeps during a save."""
    checkpoint = directory / ".ipynb_checkpoints" / f"{Path(name).stem}-checkpoint.ipynb"
    return [path for path in (checkpoint, directory / f".~{name}") if path.is_file()]
