"""Bring a learner's directory up to the installed edition.

Every step is one atomic write, in an order that allows the process to die between any two: the
edition's record, the transfer journal, then for each notebook its backup, its new content and the
removal of its old name, and last the manifest.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files import TEMPORARY_PATTERN, stage_file
from .backups import BACKUP_DIRECTORY, save_backup
from .changes import Work
from .copies import list_copies
from .edition import list_notebooks, read_shipped_notebooks
from .history import METADATA_KEY, History
from .merge import merge_work
from .notebook import Cell, Json, Notebook, get_dict, parse_notebook, serialize_notebook
from .notices import get_notice_kind, make_summary_notice
from .report import UpdateReport, describe_damage, describe_placements, save_report
from .saved import SavedFile, read_saved_file
from .state import MANIFEST_NAME, STATE_DIRECTORY, lock_directory, read_manifest, write_manifest
from .transfers import TransferJournal
from .translation import gettext


def update_directory(directory: Path, notebook_directory: Path) -> UpdateReport:
    """Update `directory` to the edition in `notebook_directory`, keeping the learner's work."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file. Name a directory for the notebooks.")
    with lock_directory(directory):
        for subdirectory in (".", BACKUP_DIRECTORY, STATE_DIRECTORY, f"{STATE_DIRECTORY}/editions"):
            for path in (directory / subdirectory).glob(TEMPORARY_PATTERN):
                path.unlink(missing_ok=True)
        report = _Update(directory, read_shipped_notebooks(notebook_directory)).run()
        with suppress(OSError):  # On a full disk, the terminal still shows the report.
            save_report(report)
    return report


class _Update:
    def __init__(self, directory: Path, shipped: dict[str, bytes]) -> None:
        self.directory, self.shipped = directory, shipped
        self.history = History(directory, shipped)
        self.manifest = read_manifest(directory)
        self.journal = TransferJournal(directory)
        self.report = UpdateReport(directory)
        #: The name of the notebook that has each exercise in the installed edition.
        self.locations = {
            exercise: name
            for name, version in self.history.current.items()
            for exercise in version.exercises
        }

    def run(self) -> UpdateReport:
        self.history.record_current_edition()
        files, unreadable_names = self._read_files()
        for saved in files:
            for work in saved.works:
                for exercise in self._list_moved_exercises(saved, work):
                    self.journal.add_transfer(exercise, work, self.locations[exercise])
        self.journal.save()
        for name in self.shipped:
            if name not in unreadable_names:
                sources = [saved for saved in files if self._get_successor(saved) == name]
                with self._report_errors(name):
                    self._update_notebook(name, sources)
        for saved in files:
            if self._get_successor(saved) is None:
                with self._report_errors(saved.path.name):
                    self._remove_notebook(saved)
        with self._report_errors(MANIFEST_NAME):
            self.journal.save()
            write_manifest(self.directory, self.manifest)
        self.report.add_copies(list_copies(self.directory, self.history))
        return self.report

    def _read_files(self) -> tuple[list[SavedFile], set[str]]:
        """Return the course's notebooks, oldest first, and the names that cannot be read."""
        paths = [p for p in list_notebooks(self.directory) if p.name in self.history.successors]
        files = []
        for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns):
            with self._report_errors(path.name):
                files.append(read_saved_file(path, self.history, self.manifest.get(path.name, "")))
        return files, {path.name for path in paths} - {saved.path.name for saved in files}

    @contextmanager
    def _report_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, InputError) as error:
            reason = getattr(error, "strerror", None) or error
            template = gettext("{name} was not updated: {reason}.")
            self.report.errors.append(template.format(name=name, reason=reason))

    def _get_successor(self, saved: SavedFile) -> str | None:
        return self.history.successors[saved.path.name]

    def _list_moved_exercises(self, saved: SavedFile, work: Work) -> list[str]:
        """Return the exercises with changes in `work` that are now in another notebook."""
        exercises = {name for change in work.changes for name in change.exercises}
        successor = self._get_successor(saved)
        remaining = self.history.current[successor].exercises if successor else {}
        return sorted((exercises & self.locations.keys()) - remaining.keys())

    def _remove_moved_changes(self, saved: SavedFile, work: Work) -> Work:
        moved = set(self._list_moved_exercises(saved, work))
        changes = [c for c in work.changes if not (c.exercises and c.exercises <= moved)]
        return replace(work, changes=changes)

    def _list_incoming_exercises(self, name: str, sources: list[SavedFile]) -> list[str]:
        """Return the transfers to `name` that are pending, or that an old file has overwritten."""
        works = [work for saved in sources for work in saved.works]
        present = {x for work in works for x in work.base.exercises}
        present |= {x for work in works for change in work.changes for x in change.answers}
        return [
            exercise
            for exercise, transfer in self.journal.transfers.items()
            if self.locations.get(exercise) == name
            and (
                not transfer.is_delivered
                or (sources and exercise not in present and transfer.target_name == name)
            )
        ]

    def _update_notebook(self, name: str, sources: list[SavedFile]) -> None:
        """Write the notebook `name`. `sources` are the learner's files of it, under any name."""
        incoming = self._list_incoming_exercises(name, sources)
        if sources and not incoming and all(saved.is_current for saved in sources):
            self.report.current_names.append(name)
        elif sources or incoming:
            self._merge_notebook(name, sources, incoming)
        else:
            _replace_if_unchanged(self.directory / name, None, self.shipped[name])
            self.report.copied_names.append(name)
        for exercise in incoming:
            self.journal.mark_delivered(exercise)
        self.manifest[name] = self.history.current[name].digest

    def _merge_notebook(self, name: str, sources: list[SavedFile], incoming: list[str]) -> None:
        shipped = parse_notebook(self.shipped[name])
        assert shipped is not None
        new = replace(self.history.current[name], cells=shipped.cells)
        works = [self._remove_moved_changes(s, work) for s in sources for work in s.works]
        result = merge_work(new, works + [self.journal.transfers[x].work for x in incoming])
        existing = next((saved for saved in sources if saved.path.name == name), None)
        if (
            existing
            and existing.notebook
            and [work.base.digest for work in works] == [new.digest]
            and _list_texts(existing.notebook.cells) == _list_texts(result.cells)
        ):  # Only the manifest was out of date.
            self.report.current_names.append(name)
            return

        backups = {s.path: self._save_backup(s) for s in sources if not s.is_as_shipped}
        messages = [
            *(m for s in sources for m in self._describe_source(s, name, backups.get(s.path))),
            *(
                gettext(
                    "Your work on the exercise `{exercise}` has moved here from {name}."
                ).format(exercise=exercise, name=self.journal.transfers[exercise].work.base.name)
                for exercise in incoming
            ),
            *describe_placements(result.placements),
        ]
        metadata = dict(shipped.metadata)
        for saved in sources:
            metadata |= saved.notebook.metadata if saved.notebook else {}
        content = self.shipped[name]
        has_own_kernel = _get_kernel_name(metadata) != _get_kernel_name(shipped.metadata)
        if result.placements or has_own_kernel or any(w.changes for s in sources for w in s.works):
            notice = make_summary_notice(messages, [*backups.values()])
            metadata[METADATA_KEY] = {"digest": new.digest}
            content = serialize_notebook(Notebook([notice, *result.cells], metadata))
        expected = existing.content if existing else None
        _replace_if_unchanged(self.directory / name, expected, content)
        for saved in sources:
            if saved is not existing:
                self._delete_file(saved)
        self.report.updates[name] = messages

    def _describe_source(self, saved: SavedFile, name: str, backup: Path | None) -> Iterator[str]:
        if saved.path.name != name:
            yield gettext("It was renamed from {name}.").format(name=saved.path.name)
        if saved.is_damaged and backup:
            yield from describe_damage(saved, backup)
        template = gettext("The exercise `{exercise}` has moved to {name}, with your work on it.")
        moved = {x for work in saved.works for x in self._list_moved_exercises(saved, work)}
        for exercise in sorted(moved):
            yield template.format(exercise=exercise, name=self.locations[exercise])

    def _remove_notebook(self, saved: SavedFile) -> None:
        """Remove a notebook that the course no longer has, unless the learner's work is in it."""
        name = saved.path.name
        if any(self._remove_moved_changes(saved, work).changes for work in saved.works):
            template = gettext(
                "{name} is not in this edition of the course. It is kept because it has your work."
            )
            self.report.warnings.append(template.format(name=name))
            return
        backup = None if saved.is_as_shipped else self._save_backup(saved)
        self._delete_file(saved)
        self.report.removals[name] = list(self._describe_source(saved, name, backup))

    def _save_backup(self, saved: SavedFile) -> Path:
        return save_backup(saved.path, saved.content, saved.is_damaged).relative_to(self.directory)

    def _delete_file(self, saved: SavedFile) -> None:
        _check_unchanged(saved.path, saved.content)
        saved.path.unlink()
        self.manifest.pop(saved.path.name, None)


def _list_texts(cells: list[Cell]) -> list[object]:
    return [cell.key for cell in cells if cell.lines and not get_notice_kind(cell)]


def _get_kernel_name(metadata: Json) -> str:
    return get_dict(metadata, "kernelspec").get("name", "python3")


def _replace_if_unchanged(path: Path, expected: bytes | None, content: bytes) -> None:
    path = path.resolve()  # The learner may have linked the notebook from a synced directory.
    with stage_file(path, content) as temporary:
        _check_unchanged(path, expected)
        temporary.replace(path)


def _check_unchanged(path: Path, expected: bytes | None) -> None:
    """Raise unless `path` has the `expected` content, or is missing if that is None."""
    if (path.read_bytes() if path.exists() else None) != expected:
        raise InputError("it was saved during the update. Run `course lab` again")
