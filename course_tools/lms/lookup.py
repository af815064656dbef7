"""Look up a roster's students by the names that appear in a download."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from .names import (
    join_letters,
    list_joined_names,
    list_name_parts,
    normalize_identifier,
    split_words,
)
from .roster import Student


class StudentIndex:
    """Hash tables over `students`, so that each lookup takes constant time."""

    def __init__(self, students: Iterable[Student]) -> None:
        self.by_id: dict[str, Student] = {}
        self._tables: dict[tuple[str, Hashable], list[Student]] = defaultdict(list)
        for student in students:
            self.by_id[student.id] = student
            texts = {student.id, student.label, student.name, *student.identifiers} - {""}
            words = split_words(student.name)
            # The part of an email address before the @ is usually a login.
            fragments = texts | {text.partition("@")[0] for text in texts}
            keys: set[tuple[str, Hashable]] = {
                ("words", tuple(sorted(words))),
                *(("letters", letters) for letters in list_joined_names(student.name)),
                *(("part", part) for part in list_name_parts(student.name)),
                *(("identifier", normalize_identifier(text)) for text in texts),
                *(("fragment", tuple(sorted(split_words(text)))) for text in fragments),
                *(("group", get_group_key(group)) for group in student.groups),
            }
            for key in keys:
                if key[1]:
                    self._tables[key].append(student)

    def find_by_identifier(self, text: str) -> list[Student]:
        """Return the students whose whole id, login, email or name is `text`."""
        exact = self._tables.get(("identifier", normalize_identifier(text)))
        if found := exact or self._tables.get(("words", tuple(sorted(split_words(text))))):
            return found
        # "lina" is the whole name of "Li, Na", but may be meant as the first of "Zhang, Lina".
        found = self.find_by_letters(text)
        partial = self._tables.get(("part", join_letters(text)), []) if found else []
        return list(dict.fromkeys(found + partial))

    def find_by_letters(self, name: str) -> list[Student]:
        """Return the students whose name is `name`, ignoring accents, spaces and punctuation."""
        return self._tables.get(("letters", join_letters(name)), [])

    def find_mentioned(self, text: str) -> list[Student]:
        """Return the students whose id, login or name is up to four adjacent words of `text`."""
        words = split_words(text)
        fragments = (words[i : i + n] for i in range(len(words)) for n in range(1, 5))
        # A number of one or two digits is more probably a version or a date than an id.
        keys = dict.fromkeys(
            tuple(sorted(fragment)) for fragment in fragments if not is_short_number(*fragment)
        )
        matches = (self._tables.get(("fragment", key), []) for key in keys)
        # A value that many students share, such as a department, identifies none of them.
        return list(dict.fromkeys(s for students in matches if len(students) < 5 for s in students))

    def find_by_group(self, name: str) -> list[Student]:
        """Return the members of the Moodle group that a download calls `name`."""
        return self._tables.get(("group", get_group_key(name)), [])


def get_group_key(name: str) -> str:
    """Return what a Moodle group's name has in common between a worksheet and a file name."""
    # Moodle escapes "&" as "&amp;", and then removes these characters from a file name.
    name = name.replace("amp;", "").replace("_", " ")
    return normalize_identifier(name.translate(dict.fromkeys(map(ord, "&<>\"`|':\\/*?"))))


def is_short_number(*words: str) -> bool:
    """Return whether `words` together are a number of at most two digits."""
    text = "".join(words)
    return text.isdecimal() and len(text) <= 2
