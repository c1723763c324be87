"""One line on a terminal that says how far a long build has come."""

from __future__ import annotations

import shutil
import sys
import threading
from collections.abc import Callable


class Progress:
    def __init__(self, files: int, steps_per_file: int) -> None:
        self._shown = files > 1 and sys.stderr.isatty()
        self._total = files * steps_per_file
        self._done = 0
        self._lock = threading.Lock()

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._write("")
            self._shown = False

    def advance(self, step: str) -> None:
        with self._lock:
            self._done = min(self._done + 1, self._total)
            self._write(f"[{self._done}/{self._total}] {step}")

    def step(self, name: str) -> Callable[[object], None]:
        """A callback for the end of a background job."""
        return lambda _: self.advance(name)

    def _write(self, line: str) -> None:
        if self._shown:
            sys.stderr.write(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}")
            sys.stderr.flush()
