"""Detecting the calls that an answer makes to course_lib, on any thread."""

import _thread
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from .library import LIBRARY_DIRECTORY


class LibraryCallRecorder:
    """A profile function that collects `names` while `record` is active."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self._is_active = False
        # A thread may be started long before an answer sends it work, so all are profiled.
        threading.setprofile(self._profile)
        start_new_thread = _thread.start_new_thread

        def start_profiled_thread(function: Callable[..., Any], args: Any, kwargs: Any = ()) -> int:
            def run_thread() -> None:
                sys.setprofile(self._profile)
                function(*args, **dict(kwargs))

            return start_new_thread(run_thread, ())

        vars(_thread)["start_new_thread"] = start_profiled_thread

    @contextmanager
    def record(self) -> Iterator[None]:
        was_active, outer_profile = self._is_active, sys.getprofile()
        self._is_active = True
        sys.setprofile(self._profile)
        try:
            yield
        finally:
            sys.setprofile(outer_profile)
            self._is_active = was_active

    def _profile(self, frame: FrameType, event: str, _: Any) -> None:
        code = frame.f_code
        if event == "call" and code.co_filename.startswith((LIBRARY_DIRECTORY, "<my_")):
            caller = frame.f_back.f_code.co_filename if frame.f_back else ""
            is_internal = caller.startswith((LIBRARY_DIRECTORY, "<frozen"))
            if (
                self._is_active
                and not is_internal
                and code.co_name not in ("<module>", "batchable")
            ):
                self.names.add(code.co_qualname)
