"""A progress line that appears after DISPLAY_DELAY_SECONDS, and is erased at the end."""

import os
import sys
from time import monotonic

#: Seconds before the line appears.
DISPLAY_DELAY_SECONDS = 3.0


class Progress:
    """Counts towards `total` inside a ``with`` block. Setting COURSE_PROGRESS=0 silences it."""

    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.completed = label, max(total, 1), 0
        self.start_time, self.is_shown = monotonic(), False
        is_disabled = os.environ.get("COURSE_PROGRESS") == "0"
        delay = float("inf") if is_disabled else DISPLAY_DELAY_SECONDS
        self.next_display_time = self.start_time + delay

    def advance(self, amount: int) -> None:
        self.completed += amount
        if (now := monotonic()) >= self.next_display_time:
            self.next_display_time, self.is_shown = now + 0.5, True
            remaining = (now - self.start_time) * (self.total / self.completed - 1)
            fraction = self.completed / self.total
            self._write(f"{self.label}: {fraction:.0%}, about {remaining:.0f} s left")

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        if self.is_shown:
            self._write("")

    def _write(self, text: str) -> None:
        # Jupyter shows stderr in red, like a warning. Elsewhere stdout belongs to the program.
        stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
        print(f"\r{text:<48}\r", end="", file=stream, flush=True)
