"""Every edition that a learner's notebook can be based on.

Each update records the text of the installed edition in the learner's directory. Version 0.1.0
recorded nothing, so its text ships with this package.
"""

import gzip
import json
import zlib
from contextlib import suppress
from pathlib import Path

from ..files import write_atomically
from .edition import Edition, Version, compute_digest, extract_features, parse_version
from .notebook import Notebook, get_dict
from .renames import find_successor
from .state import STATE_DIRECTORY

FIRST_EDITION = Path(__file__).with_name("edition-0.1.0.json.gz")
#: The key, in a merged notebook's metadata, of {"digest": the version that it is based on}.
METADATA_KEY = "course_edition"


class History:
    """The editions known in `directory`. `shipped` has the installed files' content, by name."""

    def __init__(self, directory: Path, shipped: dict[str, bytes]) -> None:
        digests = {name: compute_digest(content) for name, content in shipped.items()}
        records = directory / STATE_DIRECTORY / "editions"
        self._record_path = records / f"{compute_digest(json.dumps(digests).encode())[:16]}.json.gz"
        editions = {path: read_edition(path) for path in [FIRST_EDITION, *records.glob("*.gz")]}
        self._is_recorded = bool(editions.get(self._record_path))
        #: The digests that were known before this process started.
        self.recorded_digests = {v.digest for e in editions.values() for v in e.values()}
        self.current = editions.pop(self._record_path, {}) or {
            name: parse_version(name, content) for name, content in shipped.items()
        }
        #: For each file name in any edition, the name in the current one, or None if removed.
        self.successors: dict[str, str | None] = {name: name for name in self.current}
        self._versions = {(v.name, v.digest): v for v in self.current.values()}
        for _, edition in sorted(editions.items()):
            for name, version in edition.items():
                self._versions.setdefault((name, version.digest), version)
                if not self.successors.get(name):
                    self.successors[name] = find_successor(version, edition, self.current)

    def record_current_edition(self) -> None:
        if not self._is_recorded:
            write_atomically(self._record_path, serialize_edition(self.current))

    def list_versions(self, name: str) -> list[Version]:
        """Return every version of the notebook `name`, under any of its file names."""
        successor = self.successors[name]
        return [
            version
            for version in self._versions.values()
            if version.name == name or (successor and self.successors[version.name] == successor)
        ]

    def find_base(self, name: str, notebook: Notebook, installed_digest: str = "") -> Version:
        """Return the version that `notebook`, saved as `name`, was derived from.

        The content decides, because an open tab can save an old version over a new one. The
        manifest's `installed_digest` only breaks ties.
        """
        versions = self.list_versions(name)
        for version in versions:
            if version.digest == get_base_digest(notebook):
                return version
        ids, features = {cell.id for cell in notebook.cells}, extract_features(notebook.cells)
        current = self.current.get(self.successors[name] or "")
        current_digest = current.digest if current else ""
        return max(
            versions,
            key=lambda version: (
                len(ids & {cell.id for cell in version.cells if cell.id}),
                len(features & version.features),
                # Without evidence for the current version, assume that it has not arrived yet.
                current_digest not in (version.digest, installed_digest),
                -len({line for cell in version.cells for line in cell.lines} - features),
                version.digest == installed_digest,
                version is not current,
            ),
        )


def get_base_digest(notebook: Notebook) -> str:
    """Return the digest that the last merge stored in `notebook`, or "" if there is none."""
    return str(get_dict(notebook.metadata, METADATA_KEY).get("digest", ""))


def serialize_edition(edition: Edition) -> bytes:
    text = json.dumps([version.to_json() for version in edition.values()])
    return gzip.compress(text.encode(), compresslevel=1, mtime=0)


def read_edition(path: Path) -> Edition:
    """Return the edition recorded in `path`, or an empty one if the file is damaged."""
    with suppress(OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
        versions = map(Version.from_json, json.loads(gzip.decompress(path.read_bytes())))
        return {version.name: version for version in versions}
    return {}
