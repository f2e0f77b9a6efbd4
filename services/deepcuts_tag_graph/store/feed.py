"""Reads the store as a stream of changes, for this process's replica and for the sync service."""

import threading
import time
import zlib
from collections.abc import Callable, Generator, Iterator

from deepcuts.errors import DataLoss
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_tag_graph.store.contract import Entry, State, Store

POLL_SECONDS = 0.05
_HEARTBEAT_SECONDS = 1.0
_ENTRIES_PER_READ = 200


class Feed:
    """`check` may repair the store before a log is sent, and gives the revision that the log must reach.

    `suspect` is told of a blob that could not be read whole.
    """

    def __init__(
        self,
        store: Store,
        check: Callable[[], int] = lambda: 0,
        suspect: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._store, self._check, self._suspect = store, check, suspect
        self._woken = threading.Condition()
        self._hurries = 0

    def hurry(self) -> None:
        with self._woken:
            self._hurries += 1
            self._woken.notify_all()

    def follow(
        self, ended: Callable[[], bool] = lambda: False
    ) -> Generator[sync_pb2.FollowResponse, None, None]:
        while not ended():
            yield from self._follow_snapshot(ended)

    def _follow_snapshot(self, ended: Callable[[], bool]) -> Iterator[sync_pb2.FollowResponse]:
        """Ends when the pointer moves, or when the log no longer goes on from what was sent."""
        least = self._check()
        start, _ = self._store.read(0, 0)
        pointer = pointer_of(start)
        revision, entry_id = pointer.manifest.position.revision, pointer.manifest.position.id
        first, last_sent = True, 0.0
        while not ended():
            hurries = self._hurries
            state, entries = self._store.read(revision, _ENTRIES_PER_READ)
            if (state.catalogue_id, state.manifest) != (start.catalogue_id, start.manifest):
                return
            if not _continues(revision, entry_id, entries, state):
                if first:
                    raise DataLoss(
                        f"the stored log is broken after revision {revision}. Restore it from a backup"
                    )
                return
            if entries:
                revision, entry_id = entries[-1].revision, entries[-1].id
            current = revision == state.revision
            if current and revision < least:
                return
            if first or entries or time.monotonic() - last_sent > _HEARTBEAT_SECONDS:
                yield sync_pb2.FollowResponse(
                    pointer=pointer if first else None, entries=map(_message, entries), current=current
                )
                first, last_sent = False, time.monotonic()
            with self._woken:
                if current and hurries == self._hurries:
                    self._woken.wait(POLL_SECONDS)

    def chunks(self, part: sync_pb2.Part) -> Iterator[bytes]:
        """Stops at a missing chunk, which the reader's checksums then show."""
        for number, checksum in enumerate(part.checksums):
            chunk = self._store.chunk(part.blob, number)
            if chunk is None or zlib.crc32(chunk) != checksum:
                self._suspect(part.blob)
            if chunk is None:
                return
            yield chunk


def pointer_of(state: State) -> sync_pb2.Pointer:
    return sync_pb2.Pointer(
        format=state.format,
        catalogue_id=state.catalogue_id,
        import_revision=state.import_revision,
        manifest=sync_pb2.Manifest.FromString(state.manifest),
    )


def _continues(revision: int, entry_id: str, entries: list[Entry], state: State) -> bool:
    if not entries:
        return (revision, entry_id) == (state.revision, state.entry_id)
    for entry in entries:
        if entry.revision <= revision or entry.previous_id != entry_id:
            return False
        revision, entry_id = entry.revision, entry.id
    return True


def _message(entry: Entry) -> sync_pb2.LogEntry:
    position = sync_pb2.LogPosition(revision=entry.revision, id=entry.id)
    return sync_pb2.LogEntry(position=position, edit=sync_pb2.Edit.FromString(entry.edit))
