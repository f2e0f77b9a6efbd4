"""A long job's progress as plain lines, for a log."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta

TICK_SECONDS = 2.0
_MOST_GAP_SECONDS = 30.0
_REPEAT_SECONDS = 60.0


class StepLog:
    """Writes the first step at once, and then the latest one, less often the longer the job has run."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._closed = write, threading.Event()
        self._thread = threading.Thread(target=self._run, name="progress", daemon=True)
        self._began = self._written_at = time.monotonic()
        self._step = self._written = ""

    def step(self, step: str) -> None:
        self._step = step
        if not self._thread.is_alive():
            self._write_step()
            self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self._closed.wait(TICK_SECONDS):
            now = time.monotonic()
            gap = min((now - self._began) / 4, _MOST_GAP_SECONDS)
            if now - self._written_at >= (_REPEAT_SECONDS if self._step == self._written else gap):
                self._write_step()

    def _write_step(self) -> None:
        self._written, self._written_at = self._step, time.monotonic()
        self._write(f"[{timedelta(seconds=round(self._written_at - self._began))}] {self._written}")
