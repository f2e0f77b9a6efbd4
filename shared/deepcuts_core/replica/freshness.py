"""How long ago a replica was last known to be current, and for how much of that time it was cut off."""

import threading
import time
from collections import deque
from typing import NamedTuple

_MOST_HEARTBEATS = 1000
# Heartbeats come every second, so a pause whose cause remains is renewed before it runs out.
PAUSE_SECONDS = 3.0


class _Moment(NamedTuple):
    clock: float
    # The staleness clock, which stands still during a pause.
    counted: float


class Freshness:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # When the store was heard to be at each revision that is not served yet.
        self._heartbeats: deque[tuple[_Moment, int]] = deque(maxlen=_MOST_HEARTBEATS)
        self._current_at, self._served = _Moment(time.monotonic(), 0), -1
        # When the staleness clock resumes, and the reading at which it stopped.
        self._paused_until = self._current_at

    def _now(self) -> _Moment:
        resume, clock = self._paused_until, time.monotonic()
        return _Moment(clock, resume.counted + max(0, clock - resume.clock))

    @property
    def lag_seconds(self) -> float:
        return time.monotonic() - self._current_at.clock

    @property
    def stale_seconds(self) -> float:
        current_at = self._current_at
        return self._now().counted - current_at.counted

    def pause(self) -> None:
        """Stops the staleness clock for `PAUSE_SECONDS`, without resetting it."""
        with self._lock:
            now = self._now()
            self._paused_until = _Moment(now.clock + PAUSE_SECONDS, now.counted)

    def heard(self, revision: int) -> None:
        with self._lock:
            self._heartbeats.append((self._now(), revision))
            if revision <= self._served:
                self._advance()

    def serving(self, revision: int) -> None:
        with self._lock:
            self._served = revision
            self._advance()

    def _advance(self) -> None:
        # Revisions can fall after a failover, so the heartbeats are not in order of revision.
        reached = (when for when, revision in self._heartbeats if revision <= self._served)
        self._current_at = max(reached, default=self._current_at)
        while self._heartbeats and self._heartbeats[0][0] <= self._current_at:
            self._heartbeats.popleft()
