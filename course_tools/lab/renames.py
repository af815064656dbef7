"""Find a notebook's file name in a later or earlier edition."""

import re
from pathlib import Path

from .edition import Edition, Version
from .matching import compute_similarity

#: Old file name -> new file name, for the renames that `find_successor` cannot infer.
RENAMED_NOTEBOOKS: dict[str, str] = {}
#: The words of two different notebooks of version 0.1.0 have a similarity of at most 0.45.
MIN_WORD_SIMILARITY = 0.55


def find_successor(old: Version, old_edition: Edition, current: Edition) -> str | None:
    """Return the name of `old` in the `current` edition, or None if it was removed."""
    if RENAMED_NOTEBOOKS.get(old.name) in current:
        return RENAMED_NOTEBOOKS[old.name]
    candidates = [version for name, version in current.items() if name not in old_edition]
    for score in (_score_topic, _score_exercises, _score_words, _score_partial_topic):
        scores = {new.name: score(old, new) for new in candidates}
        if any(scores.values()):
            return max(scores, key=scores.__getitem__)
    return None


def _score_topic(old: Version, new: Version) -> float:
    return _get_topic_words(old) == _get_topic_words(new)


def _score_exercises(old: Version, new: Version) -> float:
    shared_count = len(old.exercises.keys() & new.exercises.keys())
    return shared_count if 2 * shared_count > len(old.exercises) else 0


def _score_words(old: Version, new: Version) -> float:
    similarity = compute_similarity(old.words, new.words)
    return similarity if similarity >= MIN_WORD_SIMILARITY else 0


def _score_partial_topic(old: Version, new: Version) -> float:
    old_words, new_words = _get_topic_words(old), _get_topic_words(new)
    return old_words < new_words or new_words < old_words


def _get_topic_words(version: Version) -> set[str]:
    """Return the words after the number or letter: {"cheat", "sheet"} for A_cheat_sheet.ipynb."""
    words = re.split(r"[-_ .]", Path(version.name).stem.lower())
    return set(words[1:] or words)
