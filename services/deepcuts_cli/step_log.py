"""A long job's progress as plain lines, for a log."""

import math
import threading
import time
from collections.abc import Callable
from datetime import timedelta

TICK_SECONDS = 2.0
_MOST_GAP_SECONDS = 30.0
_REPEAT_SECONDS = 60.0
_FIRST_STEP_SECONDS = 15.0


class StepLog:
    """Writes the latest step, less often the longer the job has run.

    The first step shows only if it is slow, so a job that is refused in it prints just its error.
    """

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._closed, self._under_way = write, threading.Event(), threading.Event()
        self._step, self._began = "", time.monotonic()
        self._thread = threading.Thread(target=self._run, name="progress", daemon=True)
        self._thread.start()

    def step(self, step: str) -> None:
        before, self._step = self._step, step
        if before:
            self._under_way.set()

    def close(self) -> None:
        self._closed.set()
        self._under_way.set()
        self._thread.join()

    def _run(self) -> None:
        self._under_way.wait(_FIRST_STEP_SECONDS)
        written, written_at = "", -math.inf
        while not self._closed.is_set():
            step, seconds = self._step, time.monotonic() - self._began
            gap = _REPEAT_SECONDS if step == written else min(seconds / 4, _MOST_GAP_SECONDS)
            if step and seconds - written_at >= gap:
                self._write(f"[{timedelta(seconds=round(seconds))}] {step}")
                written, written_at = step, seconds
            self._closed.wait(TICK_SECONDS)
