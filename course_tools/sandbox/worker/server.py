"""Serves a `Namespace` on standard input and output. The argument is the memory limit in bytes."""

import gc
import os
import signal
import sys
import warnings
from typing import Any

import numpy as np

from .library_calls import LibraryCallRecorder
from .namespace import Namespace
from .rpc import OUT_OF_MEMORY_EXIT_CODE, Peer, ProtocolError


class Server(Peer):
    def __init__(self, namespace: Namespace) -> None:
        # The pipes are reserved for the protocol. What the notebook prints is discarded.
        reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        self.recorder = LibraryCallRecorder()
        services = [self.reset_timer, namespace.run_statement, namespace.evaluate, self.list_calls]
        super().__init__(reader, writer, services)
        self.service_count = len(services)

    def reset_timer(self, seconds: float) -> None:
        """Begin a cell or a question. After `seconds` of CPU time, the system ends the process."""
        self.recorder.names.clear()
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, seconds)

    def list_calls(self) -> list[str]:
        return sorted(self.recorder.names)

    def invoke(self, handle: int, args: Any, kwargs: Any) -> Any:
        if handle < self.service_count:
            return super().invoke(handle, args, kwargs)
        # As in `check`, an answer's warnings are ignored, even if the notebook made them errors.
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            self.recorder.record(),
        ):
            return super().invoke(handle, args, kwargs)


def set_resource_limits(memory_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        for name, limit in [("AS", memory_bytes), ("FSIZE", 2**25), ("NOFILE", 128), ("CORE", 0)]:
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))


def main() -> None:
    gc.freeze()
    gc.enable()
    set_resource_limits(int(sys.argv[1]))
    exit_process = os._exit  # The notebook may replace the attribute.
    try:
        Server(Namespace()).serve()
    except MemoryError:
        exit_process(OUT_OF_MEMORY_EXIT_CODE)
    except ProtocolError:
        exit_process(0)
