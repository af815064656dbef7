"""The course's data sets. They ship in the package; docs/data.md has sources and licences."""

import re
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .validation import Array

_DATA = Path(__file__).parent / "data"

#: NIST's certified least-squares coefficients for `longley`, the intercept first.
LONGLEY_CERTIFIED = (
    -3482258.63459582, 15.0618722713733, -0.0358191792925910, -2.02022980381683,
    -1.03322686717359, -0.0511041056535807, 1829.15146461355,
)  # fmt: skip


def _load_table(name: str, skiprows: int = 1, **options: Any) -> Array:
    return np.loadtxt(_DATA / name, delimiter=",", skiprows=skiprows, **options)


def temperatures() -> Array:
    """Seattle's daily maximum in degrees Celsius, from 1 January 2012 to the end of 2015 (NOAA).

    >>> temperatures().shape
    (1461,)
    """
    return _load_table("seattle.csv", usecols=1)


def penguins(target: str = "mass") -> tuple[Array, Array]:
    """Bill length, bill depth and flipper length in mm, with "mass" in grams or "species" names.

    Collected by Kristen Gorman and the Palmer Station LTER. The rows are grouped by species.
    Returns ``(X, y)``, and raises ValueError for another `target`.

    >>> X, y = penguins()
    >>> X.shape, X[0].tolist(), float(y[0])
    ((342, 3), [39.1, 18.7, 181.0], 3750.0)
    """
    targets = {"mass": (3, float), "species": (4, str)}
    if target not in targets:
        raise ValueError(f"target must be 'mass' or 'species', not {target!r}")
    table = _load_table("penguins.csv", dtype="U16")
    column, kind = targets[target]
    return table[:, :3].astype(float), table[:, column].astype(kind)


def longley() -> tuple[Array, Array]:
    """US employment from 1947 to 1962, with six nearly collinear predictors (Longley, 1967).

    The columns are the GNP deflator, GNP, unemployed, armed forces, population and year.

    >>> longley()[0].shape
    (16, 6)
    """
    table = _load_table("longley.csv")
    return table[:, :6], table[:, 6]


def digits() -> tuple[Array, Array]:
    """Handwritten digits: rows of 8 x 8 pixels from 0 to 1, and labels (Alpaydin and Kaynak).

    >>> X, y = digits()
    >>> X.shape, float(X.max()), y[:4]
    ((1797, 64), 1.0, array([0, 1, 2, 3]))
    """
    table = _load_table("digits.csv", skiprows=0, dtype=int)
    return table[:, :64] / 16, table[:, 64]


def state_of_the_union(part: str = "train") -> tuple[Array, Array]:
    """Sentences from US State of the Union addresses, as a bag of words.

    ``X[i, j]`` is 1 if sentence i has word j of `state_of_the_union_words`. `y` is 0 before 1900
    and 1 after 1949, half each. `part` is "train" (5,000 sentences) or "test" (2,000 others).

    >>> X, y = state_of_the_union("test")
    >>> len(X), float(y.mean())
    (2000, 0.5)
    """
    years, bags = _read_word_sets(part)
    words = _select_vocabulary(bags) if part == "train" else state_of_the_union_words()
    column = {word: j for j, word in enumerate(words)}
    rows = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    columns = np.array([column.get(word, -1) for bag in bags for word in bag])
    X = np.zeros((len(bags), len(words)))
    X[rows[columns >= 0], columns[columns >= 0]] = 1
    return X, (np.array(years) > 1949).astype(int)


def state_of_the_union_sentences(part: str = "train") -> list[tuple[int, str]]:
    """The year and text behind each row of `state_of_the_union`.

    >>> len(state_of_the_union_sentences())
    5000
    """
    parts = {"train": slice(5000), "test": slice(5000, None)}
    if part not in parts:
        raise ValueError(f"part must be 'train' or 'test', not {part!r}")
    lines = (_DATA / "state_of_the_union.tsv").read_text("utf-8").splitlines()
    return [(int(line[:4]), line[5:]) for line in lines[parts[part]]]


def state_of_the_union_words() -> list[str]:
    """The words found in five or more training sentences, the most frequent first.

    >>> state_of_the_union_words()[:2]
    ['the', 'of']
    """
    return _select_vocabulary(_read_word_sets("train")[1])


def _select_vocabulary(bags: list[set[str]]) -> list[str]:
    counts = Counter(chain.from_iterable(bags))
    return sorted((word for word in counts if counts[word] >= 5), key=lambda w: (-counts[w], w))


def _read_word_sets(part: str) -> tuple[tuple[int, ...], list[set[str]]]:
    """Each sentence's year, and its words."""
    years, sentences = zip(*state_of_the_union_sentences(part))
    words = re.compile("[a-z]+").findall
    return years, [set(words(sentence.lower())) for sentence in sentences]


def moby_dick() -> str:
    """The first twenty chapters of Herman Melville's *Moby-Dick*.

    >>> moby_dick()[:16]
    'Call me Ishmael.'
    """
    return (_DATA / "moby_dick.txt").read_text("utf-8")
