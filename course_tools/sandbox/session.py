"""A notebook's statements, run in a worker that is replaced whenever it dies."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby
from typing import Any

from ..errors import InputError
from . import launch
from .dependencies import Outcome
from .launch import Limits
from .statements import Statement
from .worker.errors import ErrorInfo
from .worker.rpc import OUT_OF_MEMORY_EXIT_CODE, Peer, ProtocolError, parse_error_info

#: How many statements of one notebook may have to be stopped.
MAX_STOPS = 8
#: The `type_name` of the error of a statement during which the worker ended.
STOPPED = "Stopped"
_STARTUP_TIMEOUT_SECONDS = 60
_RESET_TIMER, _RUN_STATEMENT, _EVALUATE, _LIST_CALLS = range(4)


class WorkerStoppedError(Exception):
    """The worker ended during a call. The message continues "The code ..."."""


class Session:
    """Runs `statements` in order. Use it in a ``with`` block.

    By default every statement gets a chance to run. If `is_strict`, an error skips the rest of
    its cell, as in IPython. The `stopped` outcomes of an earlier session are not run again.
    """

    def __init__(
        self, statements: list[Statement], limits: Limits, is_strict: bool = False,
        stopped: dict[Statement, Outcome] | None = None,
    ) -> None:  # fmt: skip
        self.statements, self.limits, self.is_strict = statements, limits, is_strict
        self.stopped = dict(stopped or {})
        self.outcomes: dict[Statement, Outcome] = {}
        #: The statements that ran although a strict session would have skipped them.
        self.lenient_statements: set[Statement] = set()
        self._worker = ExitStack()
        #: How many statements the live worker has passed, or None if there is no worker.
        self._position: int | None = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *error: object) -> None:
        self._position = None
        self._worker.close()

    def run_until(self, position: int | None = None) -> None:
        """Make sure that a live worker has run the first `position` statements, by default all."""
        position = len(self.statements) if position is None else position
        while self._position is None or self._position < position:
            if self._position is None:
                self._start_worker()
            with suppress(WorkerStoppedError):
                self._run_statements(self.statements[self._position : position])
                if position == len(self.statements) and not self.is_strict:
                    self._retry_name_errors()
                self._position = position

    @contextmanager
    def limit_time(self, timeout_seconds: float | None = None) -> Iterator[None]:
        """Apply the limits of one cell or question. Raise WorkerStoppedError if the worker ends."""
        timeout_seconds = timeout_seconds or self.limits.timeout_seconds
        watchdog = _Watchdog(self._process, timeout_seconds)
        self._peer.remote_errors.clear()
        try:
            self._call(_RESET_TIMER, self.limits.seconds)
            yield
        except ProtocolError as error:
            cause = str(error) or self._explain_exit(watchdog)
            self.__exit__()
            raise WorkerStoppedError(cause) from None
        finally:
            watchdog.cancelled.set()

    def evaluate(self, expression: str) -> Any:
        """The value as plain data, or as a function that calls into the worker."""
        return self._call(_EVALUATE, expression)

    def list_library_calls(self) -> list[str]:
        """The functions of course_lib that answers have called inside this `limit_time`."""
        return [str(name)[:60] for name in self._call(_LIST_CALLS)]

    def list_errors(self) -> list[ErrorInfo]:
        """The exceptions that answers have raised inside this `limit_time`."""
        return list(self._peer.remote_errors)

    def _call(self, handle: int, *args: Any) -> Any:
        return self._peer.call(handle, args, {})

    def _start_worker(self) -> None:
        if len(self.stopped) > MAX_STOPS:
            raise InputError(f"has more than {MAX_STOPS} statements that had to be stopped")
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._process = launch.start_worker(self.limits, self._worker.enter_context(scratch))
        self._worker.callback(_kill_process_group, self._process)
        assert self._process.stdin and self._process.stdout
        self._peer = Peer(self._process.stdout, self._process.stdin)
        self._position, self.outcomes = 0, dict(self.stopped)
        self._failed_cells: set[int] = set()
        self._last_in_cell = {x.cell: x for x in sorted(self.statements, key=lambda x: x.line)}
        try:
            with self.limit_time(_STARTUP_TIMEOUT_SECONDS):
                pass
        except WorkerStoppedError as error:
            raise InputError(f"could not be run, because Python did not start: {error}") from None

    def _run_statements(self, statements: list[Statement]) -> None:
        for _, cell in groupby(statements, key=lambda statement: statement.cell):
            first, *rest = cell
            current = first
            try:
                with self.limit_time():
                    for current in [first, *rest]:
                        self._run_statement(current)
            except WorkerStoppedError as error:
                self.stopped[current] = Outcome(error=ErrorInfo(STOPPED, str(error), "", True))
                raise

    def _run_statement(self, statement: Statement) -> None:
        is_skipped_by_ipython = statement.is_salvaged or statement.cell in self._failed_cells
        if statement.syntax_error or statement in self.stopped:
            self._failed_cells.add(statement.cell)
            return
        if is_skipped_by_ipython:
            if self.is_strict:
                return
            self.lenient_statements.add(statement)
        is_last = self._last_in_cell[statement.cell] is statement
        try:
            bindings, error = self._call(
                _RUN_STATEMENT, statement.cell, statement.line, statement.source, is_last
            )
            outcome = Outcome(dict(bindings), error and parse_error_info(error))
        except Exception as error:
            raise ProtocolError("broke the grader's worker") from error
        self.outcomes[statement] = outcome
        if outcome.error:
            self._failed_cells.add(statement.cell)

    def _retry_name_errors(self) -> None:
        """Cells may have been run out of order, so retry those that used a name too early."""
        for _ in range(3):
            retries: list[Statement] = []
            bound_later: set[str] = set()
            for statement in reversed(self.statements):
                error = self.outcomes.get(statement, Outcome()).error
                written = statement.names.binds | statement.names.mutates
                if error is None and not statement.syntax_error:
                    bound_later |= written
                elif error and error.type_name == "NameError" and written - bound_later:
                    retries.append(statement)
            self._run_statements(retries[::-1])

    def _explain_exit(self, watchdog: "_Watchdog") -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        exit_code = self._process.returncode
        if exit_code == OUT_OF_MEMORY_EXIT_CODE:
            return f"used more than {self.limits.memory // 2**20} MB of memory"
        if sys.platform != "win32" and exit_code in (-signal.SIGPROF, 128 + signal.SIGPROF):
            return f"ran for more than {self.limits.seconds:g} s"
        if watchdog.has_expired:
            return f"waited for more than {watchdog.timeout_seconds:g} s"
        # Only a worker that failed to start writes to standard error.
        assert self._process.stderr
        message = b"" if exit_code is None else self._process.stderr.read()
        return message.decode(errors="replace").strip()[-500:] or "ended Python"


class _Watchdog:
    """Kills `process` after `timeout_seconds`, not counting time when the grader is suspended."""

    _TICK_SECONDS = 0.25

    def __init__(self, process: "subprocess.Popen[bytes]", timeout_seconds: float) -> None:
        self.process, self.timeout_seconds = process, timeout_seconds
        self.cancelled, self.has_expired = threading.Event(), False
        threading.Thread(target=self._wait_and_kill, daemon=True).start()

    def _wait_and_kill(self) -> None:
        # However long a suspension lasts, it uses up one tick.
        for _ in range(int(self.timeout_seconds / self._TICK_SECONDS)):
            if self.cancelled.wait(self._TICK_SECONDS):
                return
        self.has_expired = True
        _send_kill(self.process)


def _send_kill(process: "subprocess.Popen[bytes]") -> None:
    """Without a sandbox the notebook can have child processes, which hold the pipes open."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _kill_process_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        _send_kill(process)


def check_sandbox(limits: Limits) -> None:
    """Raise InputError if no worker can start under `limits`."""
    try:
        with Session([], limits) as session:
            session.run_until()
    except InputError as error:
        advice = f"\n{launch.INSTALL_INSTRUCTIONS}" if limits.sandbox else ""
        raise InputError(f"no submission can be run ({error}).{advice}") from None
