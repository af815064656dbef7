"""The gettext hook for the text that the checker and the `course` command show to learners.

`make messages` extracts that text with Babel. Exceptions are not translated.
"""

from gettext import NullTranslations

_active = NullTranslations()


def install_translations(translations: NullTranslations) -> None:
    """Use `translations` for all later calls of `gettext` and `ngettext`."""
    global _active
    _active = translations


def gettext(text: str) -> str:
    """Return the translation of `text`."""
    return _active.gettext(text)


def ngettext(singular: str, plural: str, count: int) -> str:
    """Return the translation of the form that agrees with `count`."""
    return _active.ngettext(singular, plural, count)


def N_(text: str) -> str:
    """Mark `text` for extraction, and return it untranslated."""
    return text
