"""An assignment as one class has it, built from its Python source and the class's seed."""

import linecache
import random
import re
import traceback
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from ..errors import InputError
from .question import Question


@dataclass(frozen=True)
class Assignment:
    """The questions that one class receives.

    Attributes
    ----------
    credit
        For each question's name, the points that each report status earns. Others earn 0.
    key_content
        The key that this was loaded from.
    """

    name: str
    source: str
    seed: int
    title: str
    introduction: str
    questions: list[Question]
    credit: dict[str, dict[str, float]] = field(default_factory=dict)
    key_content: bytes = b""

    @property
    def class_code(self) -> str:
        """A public identifier of this class's version, which does not reveal a random seed."""
        return sha256(f"{self.name} {self.seed}".encode()).hexdigest()[:8]

    @property
    def max_score(self) -> float:
        return sum(question.points for question in self.questions)


def build_assignment(name: str, source: str, seed: int) -> Assignment:
    """Execute `source` and call its ``questions(rng)``. Raise InputError if either fails."""
    # Solutions are shown and edited as text, so `inspect` must be able to find this source.
    filename = f"assignment {name} {sha256(source.encode()).hexdigest()[:8]}"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    module: dict[str, Any] = {"__name__": __name__}
    try:
        exec(compile(source, filename, "exec"), module)
        if missing := {"TITLE", "questions"} - module.keys():
            raise InputError(f"the assignment {name} must define {' and '.join(sorted(missing))}")
        questions = list(module["questions"](random.Random(seed)))
        names = [question.exercise.name for question in questions]
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == filename]
        location = f" at line {lines[-1]}" if lines else ""
        raise InputError(f"the assignment {name} failed{location}: {error!r}") from error
    if not names or len(set(names)) < len(names) or not all(re.fullmatch(r"\w+", x) for x in names):
        raise InputError(
            f"{name} needs questions whose names are distinct single words, not {names}"
        )
    return Assignment(
        name, source, seed, module["TITLE"], module.get("INTRODUCTION", ""), questions
    )
