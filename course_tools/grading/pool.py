"""A process pool that survives the death or stall of a worker.

multiprocessing.Pool waits for ever on a killed worker. ProcessPoolExecutor fails every pending
task, and cannot time one out.
"""

import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from time import monotonic
from typing import Any, TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")
_POLL_SECONDS = 1.0
#: How many workers one item may be given to.
_MAX_ATTEMPTS = 2


@dataclass(frozen=True)
class TaskFailure:
    """Takes the place of an item's output. `reason` continues "Its process ..."."""

    reason: str


class _Worker:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.connection, child_connection = multiprocessing.Pipe()
        self.process = multiprocessing.Process(
            target=_serve, args=(function, child_connection), daemon=True
        )
        self.process.start()
        child_connection.close()
        self.index, self.elapsed_seconds = 0, 0.0

    def submit(self, index: int, item: Any) -> None:
        self.index, self.elapsed_seconds = index, 0.0
        with suppress(OSError):  # The next `recv` reports that the process has died.
            self.connection.send(item)

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def map_unordered(
    function: Callable[[Item], Output], items: Sequence[Item], process_count: int,
    timeout_seconds: float,
) -> Iterator[tuple[int, Output | TaskFailure]]:  # fmt: skip
    """Yield each item's index with ``function(item)``, or with a `TaskFailure`.

    An item whose worker dies is tried again. One that exceeds `timeout_seconds` is not.
    """
    pending = deque(range(len(items)))
    attempts: Counter[int] = Counter()
    idle: list[_Worker] = []
    busy: list[_Worker] = []
    try:
        while pending or busy:
            while pending and len(busy) < process_count:
                busy.append(idle.pop() if idle else _Worker(function))
                busy[-1].submit(index := pending.popleft(), items[index])
                attempts[index] += 1
            start = monotonic()
            ready = wait([worker.connection for worker in busy], _POLL_SECONDS)
            # The cap discounts time during which the whole run was suspended.
            elapsed_seconds = min(monotonic() - start, _POLL_SECONDS)
            for worker in list(busy):
                worker.elapsed_seconds += elapsed_seconds
                if worker.connection not in ready and worker.elapsed_seconds < timeout_seconds:
                    continue
                busy.remove(worker)
                try:
                    if worker.connection not in ready:
                        raise TimeoutError
                    output = worker.connection.recv()
                    idle.append(worker)
                except TimeoutError:
                    worker.kill()
                    output = TaskFailure(f"took more than {timeout_seconds:g} s")
                except (EOFError, OSError):
                    worker.kill()
                    if attempts[worker.index] < _MAX_ATTEMPTS:
                        pending.append(worker.index)
                        continue
                    output = TaskFailure(f"died {_MAX_ATTEMPTS} times, perhaps out of memory")
                yield worker.index, output
    finally:
        for worker in [*idle, *busy]:
            worker.kill()


def _serve(function: Callable[[Any], Any], connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(function(connection.recv()))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
