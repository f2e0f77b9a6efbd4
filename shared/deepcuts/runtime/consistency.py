"""Read your writes: a read waits for the writes that this process took, and for those its caller names."""

import math
import threading
import time
from collections import OrderedDict, deque
from dataclasses import dataclass
from typing import Any

import grpc

from deepcuts import own_writes
from deepcuts.errors import Unavailable
from deepcuts.own_writes import OwnWrites, Write
from deepcuts.sync import replica as replicas
from deepcuts.sync.replica import Replica

# A write is lost if the replica was found current this many times, a heartbeat apart, without it.
_LOST_AFTER_HEARTBEATS, _HEARTBEAT_SECONDS = 10, 0.9
# A replica is cut off, and not just behind, once it has heard nothing for this long.
_CUT_OFF_SECONDS = 15.0
# How long reads wait in vain before they believe that, or that this process's store is away.
_PROBE_SECONDS = 2.0
# So many edits in so many seconds are a stream. Applying each one alone costs more than a read does.
_STREAM_EDITS, _STREAM_SECONDS = 200, 10.0
_LOAD_SECONDS = 120
# A replica rests after each batch of edits, unless it is hurried again.
_FIRST_STEP_SECONDS, _LAST_STEP_SECONDS = 0.002, 0.02
_MOST_REMEMBERED = 2000


def named_writes(context: grpc.ServicerContext) -> tuple[tuple[str, str], ...]:
    """The caller's header, for a call that a service makes on its behalf."""
    return tuple(
        (key, str(value)) for key, value in context.invocation_metadata() if key == own_writes.HEADER
    )


class _Patience:
    """Runs out while reads wait in vain. Time in which none waited, or the process stood still, is free."""

    def __init__(self) -> None:
        self._spent, self._last = 0.0, time.monotonic()

    def is_spent(self) -> bool:
        now = time.monotonic()
        self._spent, self._last = self._spent + min(now - self._last, 2 * _LAST_STEP_SECONDS), now
        return self._spent > _PROBE_SECONDS


@dataclass
class _Missing:
    """A write that has not reached a replica."""

    patience: _Patience
    current_at: float
    heartbeats: int = 0


class _Absences:
    """Tells a write that is late from one that will not come."""

    def __init__(self, replica: Replica[Any]) -> None:
        self._replica, self._lock = replica, threading.Lock()
        self._missing: OrderedDict[Write, _Missing] = OrderedDict()
        # When the present silence began. It outlasts each write, or a busy writer would never be answered.
        self._silence = 0.0, _Patience()

    def will_not_come(self, write: Write, is_local: bool) -> bool:
        now, lag = time.monotonic(), self._replica.lag_seconds
        current_at = now - lag
        with self._lock:
            missing = self._missing.setdefault(write, _Missing(_Patience(), now))
            self._missing.move_to_end(write)
            if len(self._missing) > _MOST_REMEMBERED:
                self._missing.popitem(last=False)
            if is_local:
                # No network lies between, so the store is away or has lost the write.
                return missing.patience.is_spent()
            if current_at - missing.current_at > _HEARTBEAT_SECONDS:
                missing.current_at, missing.heartbeats = current_at, missing.heartbeats + 1
            if current_at - self._silence[0] > _HEARTBEAT_SECONDS:
                self._silence = current_at, _Patience()
            is_cut_off = lag > _CUT_OFF_SECONDS and self._silence[1].is_spent()
            return is_cut_off or missing.heartbeats >= _LOST_AFTER_HEARTBEATS


class Consistency:
    def __init__(self) -> None:
        self._absences: dict[Replica[Any], _Absences] = {}
        # The replica of the service that takes this process's edits, once it has taken one.
        self._writer: Replica[Any] | None = None
        self._taken = OwnWrites()
        # Those that even a caller who names its own writes waits for: all but the additions in a stream.
        self._urgent = OwnWrites()
        self._times: deque[float] = deque([-math.inf], maxlen=_STREAM_EDITS)
        self._recent: deque[int] = deque(maxlen=_MOST_REMEMBERED)
        self._is_draining = False

    def add(self, replica: Replica[Any]) -> None:
        self._absences[replica] = _Absences(replica)

    def drain(self) -> None:
        self._is_draining = True

    def after_edit(self, writer: Replica[Any], revision: int, *, removes: bool) -> None:
        self._writer = writer
        self._recent.append(revision)
        self._taken.add(revision)
        self._times.append(now := time.monotonic())
        if removes or now - self._times[0] > _STREAM_SECONDS:
            self._urgent.add(revision)
            _wake_feed(writer, revision)

    def after_publishing(self, writer: Replica[Any], revision: int) -> None:
        """The caller of an import or a model waits until it is loaded, so that no reader has to."""
        deadline = time.monotonic() + _LOAD_SECONDS
        if log := writer.log:
            for replica in self._absences:
                replica.await_import(log.pointer.catalogue_id, revision, deadline - time.monotonic())

    def before_read(self, replica: Replica[Any], context: grpc.ServicerContext) -> None:
        headers = named_writes(context)
        named = [write for _, listed in headers for write in own_writes.read_header(listed)]
        local = (self._urgent if headers else self._taken).latest
        shown = catalogue.revision if (catalogue := replica.catalogue) else 0
        # Leave time for the error to arrive before the caller's deadline.
        deadline = time.monotonic() + min(0.9 * context.time_remaining(), replicas.MOST_WAIT_SECONDS)
        for write in local:
            if write.revision > shown:
                self._await(replica, write, deadline, is_local=True)
        for write in named:
            if write.revision > shown:
                self._await(replica, write, deadline, is_local=write.revision in self._recent)

    def _await(self, replica: Replica[Any], write: Write, deadline: float, *, is_local: bool) -> None:
        step, witness = _FIRST_STEP_SECONDS, (is_local and self._writer) or replica
        while _has_received(witness, write) or not self._absences[replica].will_not_come(write, is_local):
            if self._writer and not _has_received(replica, write):
                _wake_feed(self._writer, write.revision)
            began = time.monotonic()
            replica.await_edit(write.revision, step)
            # Only the edit, or the replica's stopping, ends that wait early.
            if time.monotonic() - began < step and not self._is_draining:
                return
            if self._is_draining or time.monotonic() > deadline:
                raise Unavailable(f"this replica does not show the write of revision {write.revision} yet")
            step = min(2 * step, _LAST_STEP_SECONDS)


def _wake_feed(writer: Replica[Any], revision: int) -> None:
    """It serves every replica, and would otherwise find the write only at its next poll."""
    writer.await_edit(revision, 0)


def _has_received(replica: Replica[Any], write: Write) -> bool:
    return (log := replica.log) is not None and log.position.revision >= write.revision
