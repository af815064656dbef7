"""Pair the cells of two versions of a notebook."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from .notebook import Cell

#: The least similarity of words at which one cell counts as an edit of another.
MIN_CELL_SIMILARITY = 0.5


class Matching:
    """A one-to-one pairing of `left` with `right` cells, built from the strongest evidence down.

    `pairs` maps an index in `left` to an index in `right`.
    """

    def __init__(self, left: list[Cell], right: list[Cell]) -> None:
        self.pairs: dict[int, int] = {}
        self.unmatched_left = dict(enumerate(left))
        self.unmatched_right = dict(enumerate(right))

    def add_pair(self, left_index: int, right_index: int) -> None:
        self.pairs[left_index] = right_index
        del self.unmatched_left[left_index], self.unmatched_right[right_index]

    def match_by_key(self, get_key: Callable[[Cell], Hashable]) -> None:
        """Pair the cells whose keys are equal and truthy, in order."""
        candidates = defaultdict(list)
        for index, cell in self.unmatched_right.items():
            candidates[get_key(cell)].append(index)
        for index, cell in list(self.unmatched_left.items()):
            if (key := get_key(cell)) and candidates[key]:
                self.add_pair(index, candidates[key].pop(0))

    def match_by_text(self) -> None:
        self.match_by_key(lambda cell: (cell.id, cell.key))
        self.match_by_key(lambda cell: cell.key)

    def match_by_exercise(self) -> None:
        self.match_by_key(lambda cell: cell.exercise and (cell.exercise, cell.type))

    def match_by_similarity(self) -> None:
        """Pair cells of the same type, the most similar first."""
        scores = [
            (-similarity, left_index, right_index)
            for left_index, left in self.unmatched_left.items()
            for right_index, right in self.unmatched_right.items()
            if left.type == right.type
            and (similarity := compute_similarity(left.words, right.words)) >= MIN_CELL_SIMILARITY
        ]
        for _, left_index, right_index in sorted(scores):
            if left_index in self.unmatched_left and right_index in self.unmatched_right:
                self.add_pair(left_index, right_index)


def align_versions(old: list[Cell], new: list[Cell]) -> dict[int, int]:
    """Map the index of each `old` cell that has a counterpart in `new` to its index there."""
    matching = Matching(old, new)
    matching.match_by_key(lambda cell: cell.exercise and (cell.exercise, cell.key))
    matching.match_by_exercise()
    # One exercise's cells never correspond to another's, however similar they are.
    for unmatched in (matching.unmatched_left, matching.unmatched_right):
        for index in [index for index, cell in unmatched.items() if cell.exercise]:
            del unmatched[index]
    matching.match_by_text()
    matching.match_by_key(lambda cell: cell.id and (cell.id, cell.type))
    matching.match_by_similarity()
    return matching.pairs


def compute_similarity(left: frozenset[str], right: frozenset[str]) -> float:
    """Return the Jaccard index of two sets."""
    shared_count = len(left & right)
    return shared_count / (len(left) + len(right) - shared_count or 1)
