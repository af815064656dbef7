"""The installed edition, and the versions of its notebooks."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

from ..errors import InputError
from .notebook import Cell, Json, parse_notebook


@dataclass(frozen=True, eq=False)
class Version:
    """The text of one notebook as one edition shipped it. `digest` is the file's SHA-256."""

    name: str
    digest: str
    cells: list[Cell]

    @cached_property
    def exercises(self) -> dict[str, range]:
        """For each exercise, the indices of its cells from the prompt to the stub."""
        spans: dict[str, range] = {}
        for index, cell in enumerate(self.cells):
            if cell.exercise:
                start = spans[cell.exercise].start if cell.exercise in spans else index
                spans[cell.exercise] = range(start, index + 1)
        return spans

    @cached_property
    def features(self) -> set[object]:
        return extract_features(self.cells)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for cell in self.cells for word in cell.words)

    def get_exercise(self, index: int) -> str | None:
        """Return the name of the exercise that contains cell `index`."""
        return next((name for name, span in self.exercises.items() if index in span), None)

    def to_json(self) -> Json:
        cells = [
            {"id": c.id, "cell_type": c.type, "source": c.source, "metadata": {"tags": c.tags}}
            for c in self.cells
        ]
        return {"name": self.name, "digest": self.digest, "cells": cells}

    @classmethod
    def from_json(cls, data: Json) -> "Version":
        return cls(data["name"], data["digest"], [Cell(cell) for cell in data["cells"]])


#: The notebooks of one edition, by file name.
Edition = dict[str, Version]


def get_notebook_directory() -> Path:
    """Return the shipped notebooks: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    packaged = package / "notebooks"
    return packaged if packaged.is_dir() else package.parent / "notebooks"


def list_notebooks(directory: Path) -> list[Path]:
    """Return the notebooks in `directory`, without hidden files such as macOS's `._NAME`."""
    paths = sorted(directory.glob("*.ipynb"))
    return [path for path in paths if path.is_file() and not path.name.startswith(".")]


def read_shipped_notebooks(notebook_directory: Path) -> dict[str, bytes]:
    shipped = {path.name: path.read_bytes() for path in list_notebooks(notebook_directory)}
    if not shipped:
        raise InputError(f"{notebook_directory} has no notebooks. Reinstall the course.")
    return shipped


def parse_version(name: str, content: bytes) -> Version:
    notebook = parse_notebook(content)
    if notebook is None:
        raise InputError(f"The installed copy of {name} is damaged. Reinstall the course.")
    return Version(name, compute_digest(content), notebook.cells)


def compute_digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def compute_cell_id(source: str, occurrence: int) -> str:
    """Return the id of the `occurrence`-th cell (from 1) with `source` in a shipped notebook."""
    return f"{zlib.crc32(source.encode(errors='replace'), occurrence):08x}"


def extract_features(cells: list[Cell]) -> set[object]:
    """Return the lines and the pairs of adjacent cells, which tell versions apart."""
    lines = [cell.lines for cell in cells if cell.lines]
    return {line for cell_lines in lines for line in cell_lines} | set(pairwise(lines))
