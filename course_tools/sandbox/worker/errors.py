"""Describing an exception to the grader, including whether the environment may have caused it."""

import re
import traceback
from types import ModuleType
from typing import NamedTuple

from .magics import UnsupportedMagicError

#: The file name of a notebook's code is this, followed by the cell's number.
CELL_PREFIX = "cell "
ENVIRONMENT_ERRORS = (ImportError, OSError, EOFError, UnsupportedMagicError)
#: Methods that only some supported versions of Python or NumPy have.
_VERSIONED_METHODS = {"is_integer", "from_number", "ptp", "itemset", "newbyteorder", "tostring"}
#: The messages of calls that other versions of Python or NumPy accept.
_VERSIONED_MESSAGES = re.compile(
    r"keyword argument|only 0-dimensional arrays|setting an array element with a sequence"
    r"|Unable to avoid copy|Python integer .* out of bounds|can't start new thread"
    r"|[Dd]eprecated|no longer|truth value of an empty array|3-dimensional vectors"
)


class ErrorInfo(NamedTuple):
    """An exception as plain data.

    Attributes
    ----------
    location
        The innermost line of the notebook in its traceback, or an empty string.
    is_environmental
        Whether the same code could succeed with other versions, packages, files or limits.
    """

    type_name: str
    message: str
    location: str = ""
    is_environmental: bool = False


def describe_error(error: BaseException) -> ErrorInfo:
    frames = traceback.extract_tb(error.__traceback__)
    locations = [
        f"{frame.filename}, line {frame.lineno}:\n    {frame.line}"
        for frame in frames
        if frame.filename.startswith(CELL_PREFIX)
    ]
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    # With no notebook frame, it was the checker's call that did not fit the answer's signature.
    is_environmental = bool(locations) and any(map(_is_environmental, chain))
    location = "".join(locations[-1:])
    return ErrorInfo(type(error).__name__, str(error)[:500], location[:500], is_environmental)


def _is_environmental(error: BaseException) -> bool:
    if isinstance(error, AttributeError):
        # NumPy raises its own AttributeError, with no `obj`, for a name that it has removed.
        is_of_module = isinstance(error.obj, ModuleType) or "NumPy" in str(error)
        return is_of_module or error.name in _VERSIONED_METHODS
    return isinstance(error, ENVIRONMENT_ERRORS) or bool(_VERSIONED_MESSAGES.search(str(error)))
