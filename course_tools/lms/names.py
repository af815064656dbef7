"""Compare names after an LMS, a file system or a spreadsheet has rewritten them."""

import re
import unicodedata


def normalize_text(text: str) -> str:
    """Return `text` without differences of case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def normalize_identifier(text: str) -> str:
    """Normalize `text`, and drop a number's leading zeros, as a spreadsheet does."""
    text = normalize_text(text)
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def split_words(text: str) -> list[str]:
    """Return the normalized runs of letters and digits in `text`."""
    return re.findall(r"[^\W_]+", normalize_text(text))


def names_match(file_name: str, roster_name: str) -> bool:
    """Return whether a name taken from a file name has the letters of `roster_name`.

    Order and punctuation are ignored, since an LMS reorders a name's parts and drops its
    punctuation. One side may have lost its accents or its non-ASCII letters.
    """
    actual, expected = _sort_letters(file_name), _sort_letters(roster_name)
    ascii_letters = [letter for letter in actual if letter.isascii()]
    # A spreadsheet writes "?" for each letter that its encoding lacks.
    if "?" in roster_name and len(actual) == len(expected) + roster_name.count("?"):
        return ascii_letters == [letter for letter in expected if letter.isascii()]
    return actual == [letter for letter in expected if letter.isascii()] or (
        _sort_letters(_remove_accents(file_name)) == _sort_letters(_remove_accents(roster_name))
    )


def join_letters(name: str) -> str:
    """Return the letters and digits of `name` in order, without case or accents."""
    return "".join(split_words(_remove_accents(name)))


def list_name_parts(name: str) -> list[str]:
    """Return the words of `name`, whole and split at hyphens, as `join_letters` gives them."""
    parts = [*re.split(r"[\s,]+", name), *re.split(r"[\s,-]+", name)]
    return list(filter(None, map(join_letters, parts)))


def list_joined_names(name: str) -> set[str]:
    """Return `name` without separators, with each of its words first: "annalpha", "alphaann"."""
    words = [join_letters(word) for word in re.split(r"[\s,]+", name)[:10]]
    return {"".join(words[i:] + words[:i]) for i in range(len(words))}


def _sort_letters(name: str) -> list[str]:
    return sorted("".join(split_words(name)))


def _remove_accents(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
