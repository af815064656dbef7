"""The work on exercises that have moved to another notebook.

Two files cannot be replaced in one step, so this journal is saved before either changes. Its
entries are kept after delivery, in case an open tab saves the old target over the updated one.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..files import write_atomically
from .changes import Change, Work
from .edition import Version
from .notebook import Cell, Json
from .state import STATE_DIRECTORY


@dataclass
class Transfer:
    work: Work
    target_name: str
    is_delivered: bool = False


class TransferJournal:
    """The latest transfer of each exercise, by exercise name."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / STATE_DIRECTORY / "transfers.json"
        self._is_modified = False
        self.transfers: dict[str, Transfer] = {}
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            entries = json.loads(self._path.read_bytes())
            self.transfers = {name: _decode_transfer(entry) for name, entry in entries.items()}

    def add_transfer(self, exercise: str, work: Work, target_name: str) -> None:
        """Queue the changes of `work` that belong to `exercise`, unless already sent."""
        changes = [change for change in work.changes if exercise in change.exercises]
        previous = self.transfers.get(exercise)
        if previous and previous.target_name == target_name:
            sent_keys = {change.cell.key for change in previous.work.changes}
            if all(change.cell.key in sent_keys for change in changes):
                return
        changes = [_add_later_code(change, work) for change in changes]
        self.transfers[exercise] = Transfer(replace(work, changes=changes), target_name)
        self._is_modified = True

    def mark_delivered(self, exercise: str) -> None:
        self.transfers[exercise].is_delivered = self._is_modified = True

    def save(self) -> None:
        if self._is_modified:
            entries = {name: _encode_transfer(item) for name, item in self.transfers.items()}
            write_atomically(self._path, json.dumps(entries).encode())
            self._is_modified = False


def _add_later_code(change: Change, work: Work) -> Change:
    """Extend the context, at the lowest priority: a function may call a helper defined below it."""
    later = work.changes[work.changes.index(change) + 1 :]
    code = [(other.cell.source, True) for other in later if other.cell.type == "code"]
    return replace(change, context=(*code, *change.context))


def _encode_transfer(transfer: Transfer) -> Json:
    changes = [
        vars(change)
        | {
            "cell": change.cell.data,
            "label": change.label and change.label.data,
            "answers": sorted(change.answers),
            "exercises": sorted(change.exercises),
        }
        for change in transfer.work.changes
    ]
    work = {"base": transfer.work.base.to_json(), "changes": changes}
    return vars(transfer) | {"work": vars(transfer.work) | work}


def _decode_transfer(entry: Json) -> Transfer:
    changes = [
        Change(
            **change
            | {
                "cell": Cell(change["cell"]),
                "label": change["label"] and Cell(change["label"]),
                "answers": frozenset(change["answers"]),
                "exercises": frozenset(change["exercises"]),
            }
        )
        for change in entry["work"]["changes"]
    ]
    work = Work(Version.from_json(entry["work"]["base"]), changes, entry["work"]["is_exact"])
    return Transfer(work, entry["target_name"], entry["is_delivered"])
