"""The one exception that the `course` command shows without a traceback."""


class InputError(Exception):
    """The input cannot be used. The message names the cause, and what to do about it."""
