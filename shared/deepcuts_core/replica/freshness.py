"""How long ago a replica was last known to be current, and for how much of that time it was cut off."""

import threading
import time
from collections import deque
from typing import NamedTuple

_MOST_MARKS = 1000
# Heartbeats come every second, so an excuse that still holds is renewed before it runs out.
EXCUSE_SECONDS = 3.0


class _Moment(NamedTuple):
    clock: float
    # A second clock, which stands still during an excuse.
    counted: float


class Freshness:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # When the store was heard to be at each revision that is not served yet.
        self._marks: deque[tuple[_Moment, int]] = deque(maxlen=_MOST_MARKS)
        self._current_at, self._served = _Moment(time.monotonic(), 0), -1
        # Where the second clock last stopped, and when it goes on.
        self._pause = self._current_at

    def _now(self) -> _Moment:
        pause, clock = self._pause, time.monotonic()
        return _Moment(clock, pause.counted + max(0, clock - pause.clock))

    @property
    def lag_seconds(self) -> float:
        return time.monotonic() - self._current_at.clock

    @property
    def stale_seconds(self) -> float:
        current_at = self._current_at
        return self._now().counted - current_at.counted

    def excuse(self) -> None:
        """The next moments do not count as stale. The time that has been counted stays."""
        with self._lock:
            now = self._now()
            self._pause = _Moment(now.clock + EXCUSE_SECONDS, now.counted)

    def heard(self, revision: int) -> None:
        with self._lock:
            self._marks.append((self._now(), revision))
            if revision <= self._served:
                self._settle()

    def serving(self, revision: int) -> None:
        with self._lock:
            self._served = revision
            self._settle()

    def _settle(self) -> None:
        # Revisions can fall after a failover, so the marks are not in order of revision.
        reached = (when for when, revision in self._marks if revision <= self._served)
        self._current_at = max(reached, default=self._current_at)
        while self._marks and self._marks[0][0] <= self._current_at:
            self._marks.popleft()
