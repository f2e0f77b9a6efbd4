"""Tells a write that is late from one that will not come."""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from deepcuts.own_writes import Write
from deepcuts_core.replica.replica import Replica

# A write is lost if the replica was found current this many times, a heartbeat apart, without it.
_LOST_AFTER_HEARTBEATS, _HEARTBEAT_SECONDS = 10, 0.9
# A replica is cut off, and not just behind, once it has heard nothing for this long.
_CUT_OFF_SECONDS = 15.0
_PATIENCE_SECONDS = 2.0
# A read that waits asks more often than this.
_MOST_GAP_SECONDS = 0.04
_MOST_REMEMBERED = 10_000


class Patience:
    """Runs out while reads wait in vain. Time in which none waited, or the process stood still, is free."""

    def __init__(self) -> None:
        self._spent, self._last = 0.0, time.monotonic()

    def is_spent(self) -> bool:
        now = time.monotonic()
        self._spent, self._last = self._spent + min(now - self._last, _MOST_GAP_SECONDS), now
        return self._spent > _PATIENCE_SECONDS


@dataclass
class _Missing:
    current_at: float
    heartbeats: int = 0


class Absences:
    """The writes that callers have named, and that one replica has not received."""

    def __init__(self, replica: Replica[Any]) -> None:
        self._replica, self._lock = replica, threading.Lock()
        self._missing: OrderedDict[Write, _Missing] = OrderedDict()
        # A silence outlasts each write, or a client that keeps writing would never be answered.
        self._silent_since, self._patience = 0.0, Patience()

    def will_not_come(self, write: Write) -> bool:
        with self._lock:
            now, lag = time.monotonic(), self._replica.lag_seconds
            current_at = now - lag
            missing = self._missing.setdefault(write, _Missing(now))
            self._missing.move_to_end(write)
            if len(self._missing) > _MOST_REMEMBERED:
                self._missing.popitem(last=False)
            if current_at - missing.current_at > _HEARTBEAT_SECONDS:
                missing.current_at, missing.heartbeats = current_at, missing.heartbeats + 1
            if current_at - self._silent_since > _HEARTBEAT_SECONDS:
                self._silent_since, self._patience = current_at, Patience()
            is_cut_off = lag > _CUT_OFF_SECONDS and self._patience.is_spent()
            return is_cut_off or missing.heartbeats >= _LOST_AFTER_HEARTBEATS
