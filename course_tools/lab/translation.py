"""`course_lib.translation`, without the import of NumPy that would double an update's run time.

Translations are installed through that module, so there are none unless it is already imported.
"""

import sys
from gettext import NullTranslations
from typing import Any


def gettext(text: str) -> str:
    return _get_translator().gettext(text)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _get_translator().ngettext(singular, plural, count)


def _get_translator() -> Any:
    return sys.modules.get("course_lib.translation") or NullTranslations()
