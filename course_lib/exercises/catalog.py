"""Loading the exercises in course_exercises, one chapter at a time, with their text."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from ..training.rules import format_suggestion
from .exercise import Exercise
from .messages import Message, read_text_table
from .quizzes import Cause

_CONTENT_PACKAGE = "course_exercises"


@dataclass(frozen=True)
class ChapterText:
    """The en.toml of a chapter's `package`. It has a table for each exercise, by name."""

    package: str

    def __call__(self, id: str, /, **parameters: Any) -> Message:
        """Return the message at the dotted path `id`."""
        return Message(id, tuple(parameters.items()), self.package)

    def attach(self, *exercises: Any) -> list[Exercise]:
        """Fill in the text fields of `exercises`, and return them as a list."""
        for exercise in exercises:
            name, table = exercise.name, read_text_table(self.package)[exercise.name]
            exercise.hints = self._list_items(f"{name}.hints", table["hints"])
            for field in table.keys() & {"explanation", "takeaway", "returns", "measured"}:
                setattr(exercise, field, self(f"{name}.{field}"))
            if hasattr(exercise, "mistakes"):
                exercise.mistakes = [self._attach_reason(name, x) for x in exercise.mistakes]
            for id, cause in table.get("causes", {}).items():
                names = self._list_items(f"{name}.causes.{id}.names", cause["names"])
                exercise.causes[id] = Cause(names, self(f"{name}.causes.{id}.signs"))
        return list(exercises)

    def _list_items(self, id: str, items: list[str]) -> list[Message]:
        return [self(f"{id}.{index}") for index in range(len(items))]

    def _attach_reason(self, name: str, mistake: Any) -> Any:
        """A mistake's text is in its exercise's `mistakes` table, or else in the chapter's."""
        is_own = mistake.id in read_text_table(self.package)[name].get("mistakes", {})
        id = f"{name}.mistakes.{mistake.id}" if is_own else f"mistakes.{mistake.id}"
        return mistake if mistake.why else replace(mistake, why=self(id))


def read_index() -> dict[str, list[str]]:
    """Return the exercises' names by chapter. A chapter is named after its notebook."""
    return import_module(_CONTENT_PACKAGE).INDEX


def load_chapter(chapter: str) -> list[Exercise]:
    """Return the exercises of `chapter`, such as "08_momentum", in order."""
    return import_module(f"{_CONTENT_PACKAGE}.ch{chapter}.exercises").EXERCISES


def load_exercise(name: str) -> Exercise:
    """Return the exercise `name`. Raise ValueError if there is none."""
    if not isinstance(name, str):
        raise TypeError('the name of the exercise comes first, as in check("adam", my_adam)')
    chapters = {x: chapter for chapter, names in read_index().items() for x in names}
    if name not in chapters:
        suggestion = format_suggestion(name.lower().removeprefix("my_"), chapters)
        raise ValueError(f"there is no exercise {name!r}.{suggestion}")
    return next(exercise for exercise in load_chapter(chapters[name]) if exercise.name == name)
