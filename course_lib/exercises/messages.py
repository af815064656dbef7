"""Messages: text as an id with parameters, which becomes a string only when it is shown."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from ..translation import gettext
from .templates import TEMPLATES


@dataclass(frozen=True)
class Message:
    """Text that ``str`` renders.

    Attributes
    ----------
    id
        The key of its template: in `TEMPLATES`, or a dotted path in the en.toml of `package`.
    parameters
        Pairs of a name and the value that replaces ``{name}`` or ``{name:format}``.
    """

    id: str
    parameters: tuple[tuple[str, Any], ...] = ()
    package: str | None = None

    def __str__(self) -> str:
        template = gettext(TEMPLATES[self.id]) if self.package is None else self._read_template()
        values = dict(self.parameters)

        def substitute(match: re.Match[str]) -> str:
            return format(values[match[1]], match[2] or "") if match[1] in values else match[0]

        # Unlike str.format, this leaves the braces of LaTeX and of dict literals alone.
        return re.sub(r"\{(\w+)(?::([^{}]*))?\}", substitute, template)

    def _read_template(self) -> str:
        entry: Any = read_text_table(self.package)
        for key in self.id.split("."):
            entry = entry[int(key) if isinstance(entry, list) else key]
        return entry.strip("\n")


#: A `Message`, or the inline text of a private assignment.
Prose = Message | str


def make_message(id: str, /, **parameters: Any) -> Message:
    """Return the checker's own message `id`."""
    return Message(id, tuple(parameters.items()))


@cache
def read_text_table(package: str) -> dict[str, Any]:
    """Return the parsed en.toml of `package`."""
    return tomllib.loads((files(package) / "en.toml").read_text("utf-8"))
