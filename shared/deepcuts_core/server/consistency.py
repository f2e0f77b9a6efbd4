"""Read your writes: a read waits for the writes that this process took, and for those its caller names."""

import math
import time
from collections import OrderedDict, deque
from typing import Any

import grpc

from deepcuts.errors import Unavailable
from deepcuts.own_writes import HEADER, OwnWrites, Write
from deepcuts_core.replica import replica as replicas
from deepcuts_core.replica.replica import Replica
from deepcuts_core.server.absences import Absences, Patience
from deepcuts_core.server.writes_header import read_header

# So many edits in so many seconds are a stream. Applying each one alone costs more than a read does.
_STREAM_EDITS, _STREAM_SECONDS = 200, 10.0
_LOAD_SECONDS = 120
# A replica rests after each batch of edits, unless it is hurried again.
_FIRST_STEP_SECONDS, _LAST_STEP_SECONDS = 0.002, 0.02
_MOST_REMEMBERED = 2000


def named_writes(context: grpc.ServicerContext) -> tuple[tuple[str, str], ...]:
    """The caller's header, for a call that a service makes on its behalf."""
    return tuple((key, str(value)) for key, value in context.invocation_metadata() if key == HEADER)


class Consistency:
    def __init__(self) -> None:
        self._absences: dict[Replica[Any], Absences] = {}
        # The replica of the service that takes this process's edits, once it has taken one.
        self._writer: Replica[Any] | None = None
        self._taken = OwnWrites()
        # Those that even a caller who names its own writes waits for: all but the additions in a stream.
        self._urgent = OwnWrites()
        self._times: deque[float] = deque([-math.inf], maxlen=_STREAM_EDITS)
        # For the revisions that were last taken here.
        self._patience: OrderedDict[int, Patience] = OrderedDict()
        self._is_draining = False

    def add(self, replica: Replica[Any]) -> None:
        self._absences[replica] = Absences(replica)

    def drain(self) -> None:
        self._is_draining = True

    def after_edit(self, writer: Replica[Any], revision: int, *, removes: bool) -> None:
        self._writer = writer
        self._patience[revision] = Patience()
        if len(self._patience) > _MOST_REMEMBERED:
            self._patience.popitem(last=False)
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
        named = [write for _, listed in headers for write in read_header(listed)]
        local = (self._urgent if headers else self._taken).latest
        # Leave time for the error to arrive before the caller's deadline.
        deadline = time.monotonic() + min(0.9 * context.time_remaining(), replicas.MOST_WAIT_SECONDS)
        for write in (*local, *named):
            if not _shows(replica, write):
                self._await(replica, write, deadline)

    def _await(self, replica: Replica[Any], write: Write, deadline: float) -> None:
        step = _FIRST_STEP_SECONDS
        while _has_received(replica, write) or self._may_come(replica, write):
            if self._writer and not _has_received(replica, write):
                _wake_feed(self._writer, write.revision)
            replica.await_edit(write.revision, step)
            if _shows(replica, write):
                return
            if self._is_draining or time.monotonic() > deadline:
                raise Unavailable(f"this replica does not show the write of revision {write.revision} yet")
            step = min(2 * step, _LAST_STEP_SECONDS)

    def _may_come(self, replica: Replica[Any], write: Write) -> bool:
        if self._writer and (patience := self._patience.get(write.revision)):
            # If even the service that took it cannot read it back, the store is away or has lost it.
            return _has_received(self._writer, write) or not patience.is_spent()
        return not self._absences[replica].will_not_come(write)


def _wake_feed(writer: Replica[Any], revision: int) -> None:
    """It serves every replica, and would otherwise find the write only at its next poll."""
    writer.await_edit(revision, 0)


def _shows(replica: Replica[Any], write: Write) -> bool:
    """The position is ahead of the catalogue's revision while an import is being loaded."""
    return (copy := replica.copy) is not None and copy.position.revision >= write.revision


def _has_received(replica: Replica[Any], write: Write) -> bool:
    return (log := replica.log) is not None and log.position.revision >= write.revision
