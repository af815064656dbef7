"""All that a chapter's module needs in order to define its exercises."""

from ..training.rules import Rule
from ..validation import Array, Value
from .cases import Case, Function, Observations, Unjudged, call
from .catalog import ChapterText
from .exercise import Derive, Exercise
from .functions import Implement, Mistake
from .messages import Message
from .quizzes import Diagnose, Guess, Predict, Symptom, Tune
from .updates import ImplementRule, steps

__all__ = [
    "Array", "Case", "ChapterText", "Derive", "Diagnose", "Exercise", "Function", "Guess",
    "Implement", "ImplementRule", "Message", "Mistake", "Observations", "Predict", "Rule",
    "Symptom", "Tune", "Unjudged", "Value", "call", "steps",
]  # fmt: skip
