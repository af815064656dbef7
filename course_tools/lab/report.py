"""Tell the learner what an update did: in the terminal, and on a page that JupyterLab opens."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..files import write_atomically
from .backups import BACKUP_DIRECTORY
from .merge import Placement
from .saved import SavedFile
from .state import STATE_DIRECTORY
from .translation import gettext, ngettext

REPORT_NAME = "course-updates.html"
#: The messages on the page, and whether JupyterLab has shown them.
_STATE_PATH = Path(STATE_DIRECTORY, "report.json")


@dataclass
class UpdateReport:
    directory: Path
    copied_names: list[str] = field(default_factory=list)
    current_names: list[str] = field(default_factory=list)
    #: The messages about each notebook that was updated, and each that was removed.
    updates: dict[str, list[str]] = field(default_factory=dict)
    removals: dict[str, list[str]] = field(default_factory=dict)
    #: Conditions that last until the learner acts.
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def add_copies(self, copies: dict[Path, str]) -> None:
        template = gettext(
            "{copy} is a copy of {name}, and is not updated. To continue from the copy, move "
            "{name} to another directory, give the copy that name, and run `course lab` again."
        )
        self.warnings += [template.format(copy=p.name, name=name) for p, name in copies.items()]

    def list_events(self) -> list[str]:
        """Return one message for each change to the directory, the most important first."""
        unchanged_names = [name for name, messages in self.updates.items() if not messages]
        events = list(self.errors)
        updated = gettext("{name} was updated.")
        removed = gettext("{name} is no longer in the course, and was removed.")
        events += [" ".join([updated.format(name=n), *m]) for n, m in self.updates.items() if m]
        events += [" ".join([removed.format(name=n), *m]) for n, m in self.removals.items()]
        if unchanged_names:
            template = gettext("Updated, with no work to carry over: {names}.")
            events.append(template.format(names=", ".join(unchanged_names)))
        if self.copied_names and (self.updates or self.current_names):
            events.append(gettext("Added: {names}.").format(names=", ".join(self.copied_names)))
        return events

    def format_summary(self) -> str:
        totals = gettext(
            "Notebooks in {directory}: {copied} copied, {updated} updated, {current} up to date."
        ).format(
            directory=self.directory.resolve(),
            copied=len(self.copied_names),
            updated=len(self.updates),
            current=len(self.current_names),
        )
        lines = [totals, *self.list_events(), *self.warnings]
        if self.updates and (self.directory / BACKUP_DIRECTORY).is_dir():
            template = gettext("Backups of your previous files are in {directory}.")
            lines.append(template.format(directory=BACKUP_DIRECTORY))
        return "\n".join(lines)


def describe_placements(placements: list[Placement]) -> list[str]:
    changes = [placement.change for placement in placements]
    answer_count = sum(bool(change.answers) for change in changes)
    added_count = sum(not (c.answers or c.label) and c.origin is None for c in changes)
    edited_count = len(changes) - answer_count - added_count
    notice_count = sum(bool(p.label or p.has_new_stub) for p in placements)
    templates = [
        ngettext(
            "{count} answer was carried over.", "{count} answers were carried over.", answer_count
        ),
        ngettext("{count} added cell was kept.", "{count} added cells were kept.", added_count),
        ngettext("{count} edited cell was kept.", "{count} edited cells were kept.", edited_count),
        ngettext(
            "The course has also changed {count} of these cells; a notice marks it.",
            "The course has also changed {count} of these cells; a notice marks each.",
            notice_count,
        ),
    ]
    counts = [answer_count, added_count, edited_count, notice_count]
    return [template.format(count=count) for template, count in zip(templates, counts) if count]


def describe_damage(saved: SavedFile, backup: Path) -> list[str]:
    template = gettext(
        "The file was damaged (empty, truncated or not a notebook), and is kept as {path}."
    )
    messages = [template.format(path=backup.as_posix())]
    if len(saved.works) > bool(saved.recovered_from):
        messages.append(gettext("Its intact cells were recovered."))
    if saved.recovered_from:
        path = saved.recovered_from.relative_to(saved.path.parent).as_posix()
        messages.append(gettext("Your work was restored from {path}.").format(path=path))
    return [*messages, gettext("The course's cells were restored.")]


def save_report(report: UpdateReport) -> None:
    """Write the page, unless it already has every message in `report`."""
    previous_messages, is_seen = _read_state(report.directory)
    events = report.list_events()
    if events or not set(report.warnings) <= set(previous_messages):
        unseen_messages = [] if is_seen else previous_messages
        messages = [*dict.fromkeys(events + report.warnings + unseen_messages)]
        write_atomically(report.directory / REPORT_NAME, _render_page(messages))
        _write_state(report.directory, messages, is_seen=False)


def take_unseen_report(directory: Path) -> bool:
    """Return whether the page has messages that JupyterLab has not shown, and mark them seen."""
    messages, is_seen = _read_state(directory)
    if not is_seen:
        with suppress(OSError):  # A full disk must not keep JupyterLab from starting.
            _write_state(directory, messages, is_seen=True)
    return not is_seen and (directory / REPORT_NAME).exists()


def _read_state(directory: Path) -> tuple[list[str], bool]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        state = json.loads((directory / _STATE_PATH).read_bytes())
        return list(map(str, state["messages"])), bool(state["is_seen"])
    return [], True


def _write_state(directory: Path, messages: list[str], is_seen: bool) -> None:
    state = {"messages": messages, "is_seen": is_seen}
    write_atomically(directory / _STATE_PATH, json.dumps(state).encode())


def _render_page(messages: list[str]) -> bytes:
    import jinja2  # Most runs have nothing to report.

    loader = jinja2.PackageLoader(__package__)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.get_template("updates.html").render(
        messages=messages, backup_directory=BACKUP_DIRECTORY, gettext=gettext
    )
    return page.encode(errors="replace")  # A file name may not be Unicode.
