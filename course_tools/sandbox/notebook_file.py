"""Reading the cells of a notebook file, in any format version and with any metadata."""

import json
import re
from dataclasses import dataclass

from ..errors import InputError


@dataclass(frozen=True)
class Cell:
    """`number` counts the cells of every type, from 1."""

    number: int
    type: str
    source: str


@dataclass(frozen=True)
class NotebookFile:
    """`python_version` is the (major, minor) of the kernel that saved it, if it is recorded."""

    cells: list[Cell]
    python_version: tuple[int, int] | None


def parse_notebook(content: bytes) -> NotebookFile:
    """Parse nbformat 3 or 4. The message of an InputError continues "The notebook ..."."""
    try:
        notebook = json.loads(content)
        cells = [cell for part in notebook.get("worksheets", [notebook]) for cell in part["cells"]]
        return NotebookFile(
            [
                Cell(number, cell["cell_type"], "".join(cell.get("source", cell.get("input", ""))))
                for number, cell in enumerate(cells, start=1)
            ],
            _get_python_version(notebook),
        )
    except (ValueError, RecursionError):
        is_json = content[:100].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")
        raise InputError("is truncated or damaged" if is_json else "is not a notebook") from None
    except (AttributeError, KeyError, TypeError):
        raise InputError("is not a notebook: it has no cells") from None


def _get_python_version(notebook: object) -> tuple[int, int] | None:
    match notebook:
        case {"metadata": {"language_info": {"version": str(version)}}}:
            if numbers := re.match(r"(\d)\.(\d{1,3})", version):
                return int(numbers[1]), int(numbers[2])
    return None
