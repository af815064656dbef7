"""Parse and serialize notebooks. Importing nbformat would take longer than a whole update."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Json = dict[str, Any]
#: A cell's type and its non-blank lines. Cells with equal keys count as the same text.
CellKey = tuple[str, tuple[str, ...]]

#: The fields of each output type in nbformat 4.5, with their defaults.
_OUTPUT_FIELDS: dict[str, Json] = {
    "stream": {"name": "stdout", "text": ""},
    "display_data": {"data": {}, "metadata": {}},
    "execute_result": {"data": {}, "metadata": {}, "execution_count": None},
    "error": {"ename": "", "evalue": "", "traceback": []},
}


@dataclass(frozen=True, eq=False)
class Cell:
    """A read-only view of one cell's JSON."""

    data: Json

    @property
    def id(self) -> str:
        return str(self.data.get("id") or "")

    @property
    def type(self) -> str:
        return self.data["cell_type"]

    @property
    def metadata(self) -> Json:
        return get_dict(self.data, "metadata")

    @cached_property
    def source(self) -> str:
        return "".join(self.data["source"])

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """The non-blank lines, without the trailing whitespace that editors change."""
        return tuple(filter(None, map(str.rstrip, self.source.splitlines())))

    @property
    def key(self) -> CellKey:
        return self.type, self.lines

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.source.lower()))

    @cached_property
    def tags(self) -> list[str]:
        tags = self.metadata.get("tags")
        return list(dict.fromkeys(map(str, tags))) if isinstance(tags, list) else []

    @cached_property
    def exercise(self) -> str | None:
        """The NAME of the cell's `exercise:NAME` tag."""
        names = (tag.partition(":")[2] for tag in self.tags if tag.startswith("exercise:"))
        return next(names, None)

    def replace_tags(self, tags: Iterable[str]) -> "Cell":
        return Cell({**self.data, "metadata": {**self.metadata, "tags": list(tags)}})


@dataclass(frozen=True)
class Notebook:
    cells: list[Cell]
    metadata: Json


def get_dict(parent: Json, key: str) -> Json:
    """Return `parent[key]` if it is a dict, else an empty dict."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def parse_notebook(content: bytes) -> Notebook | None:
    """Return the notebook, or None if `content` is damaged or has no text in any cell."""
    try:
        document = json.loads(content)
        cells = [_parse_cell(data) for data in document["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    if not any(cell.lines for cell in cells):
        return None
    return Notebook(cells, get_dict(document, "metadata"))


def salvage_cells(content: bytes) -> list[Cell]:
    """Return the cells of a damaged notebook that are still complete."""
    text, decoder = content.decode(errors="replace"), json.JSONDecoder()
    cells, end = [], 0
    for match in re.finditer(r'\{\s*"(attachments|cell_type|id)"', text):
        if match.start() >= end:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                data, end = decoder.raw_decode(text, match.start())
                cells.append(_parse_cell(data))
    return cells


def _parse_cell(data: Json) -> Cell:
    cell_type = data["cell_type"] if data["cell_type"] in ("code", "markdown") else "raw"
    return Cell({**data, "cell_type": cell_type, "source": "".join(data["source"] or "")})


def serialize_notebook(notebook: Notebook) -> bytes:
    """Return valid nbformat 4.5 in Jupyter's layout, with a unique id for each cell."""
    reserved_ids = {cell.id for cell in notebook.cells}
    new_ids = (f"cell-{n}" for n in range(2 * len(notebook.cells)))
    cells: dict[str, Json] = {}
    for cell in notebook.cells:
        cell_id = cell.id
        if cell_id in cells or not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", cell_id):
            cell_id = next(new_id for new_id in new_ids if new_id not in reserved_ids)
        cells[cell_id] = {**_normalize_cell(cell), "id": cell_id}
    document = {
        "cells": list(cells.values()),
        "metadata": notebook.metadata,
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    text = json.dumps(document, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")  # A lone surrogate becomes its JSON escape.


def _normalize_cell(cell: Cell) -> Json:
    metadata = {key: value for key, value in cell.metadata.items() if key != "tags"}
    data: Json = {
        "cell_type": cell.type,
        "metadata": metadata | ({"tags": cell.tags} if cell.tags else {}),
        "source": cell.source.splitlines(keepends=True),
    }
    if cell.type == "code":
        data["execution_count"] = cell.data.get("execution_count")
        data["outputs"] = [
            {"output_type": output["output_type"]}
            | {field: output.get(field, default) for field, default in fields.items()}
            for output in cell.data.get("outputs") or []
            if isinstance(output, dict)
            and (fields := _OUTPUT_FIELDS.get(output.get("output_type", "")))
        ]
    elif attachments := get_dict(cell.data, "attachments"):
        data["attachments"] = attachments
    return data
