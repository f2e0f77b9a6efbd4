"""Appends edits to the log, and finds the track ids in an edit that the catalogue lacks."""

import hashlib
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterable, Set
from typing import Protocol

from deepcuts import limits
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.replica.replica import Replica
from deepcuts_core.server import fields
from deepcuts_tag_graph.recovery.history import History
from deepcuts_tag_graph.store.contract import Store, Write

_DELETION_WAIT_SECONDS = 2.0
_OWN_RETRY_SECONDS = 60


class EditRequest(Protocol):
    request_id: str

    def SerializeToString(self, *, deterministic: bool = ...) -> bytes: ...


class Journal:
    def __init__(self, store: Store, replica: Replica[Catalogue], history: History) -> None:
        self._store, self._replica, self._history = store, replica, history
        self._lock = threading.Lock()
        # The last tracks deleted here, which the replica may still hold, and the latest deletion's revision.
        self._deleted: deque[str] = deque(maxlen=limits.BATCH_SIZE)
        self._deletion_revision = 0

    def append(self, request: EditRequest, edit: sync_pb2.Edit) -> int:
        request_id = fields.text("request_id", request.request_id, limits.ID_LENGTH)
        content = type(request).__name__.encode() + request.SerializeToString(deterministic=True)
        return self.write(edit, request_id, content)

    def write(self, edit: sync_pb2.Edit, request_id: str = "", content: bytes = b"") -> int:
        """`content` is what a retry with the same id must repeat."""
        entry_id, edit.made_at = secrets.token_hex(8), time.time()
        # Without the caller's id, the entry's own still keeps the store's retries from counting twice.
        write = Write(
            entry_id,
            edit.SerializeToString(),
            request_id or entry_id,
            hashlib.sha256(content).hexdigest()[:32],
        )
        write = write if request_id else write._replace(remembered_seconds=_OWN_RETRY_SECONDS)
        revision = self._history.append(write, edit)
        if deleted := edit.delete_tracks.track_ids:
            with self._lock:
                self._deleted += deleted
                self._deletion_revision = max(self._deletion_revision, revision)
        return revision

    def catalogue(self, min_revision: int = 0, seconds: float | None = None) -> Catalogue:
        return self._replica.view(min_revision, seconds)

    def latest(self) -> Catalogue:
        """With every edit and import that any process has made."""
        return self._replica.view(self._store.read(0, 0)[0].revision)

    def _await_deletions(self, track_ids: Set[str]) -> None:
        """If this process has just deleted any of these tracks, waits until its replica shows that."""
        with self._lock:
            if track_ids.isdisjoint(self._deleted):
                return
            revision = self._deletion_revision
        self._replica.await_edit(revision, _DELETION_WAIT_SECONDS)
        with self._lock:
            # Cleared even if it never came, since a failover can lose a revision for good.
            if self._deletion_revision == revision:
                self._deleted.clear()
                self._deletion_revision = 0

    def unknown(self, track_ids: Iterable[str]) -> dict[str, None]:
        """The ids that are not in the catalogue, in order. Another process may have just added one."""
        asked = dict.fromkeys(track_ids)
        self._await_deletions(asked.keys())
        catalogue = self._replica.view()
        missing = [track_id for track_id in asked if catalogue.row(track_id) is None]
        if missing:
            catalogue = self.latest()
        return dict.fromkeys(track_id for track_id in missing if catalogue.row(track_id) is None)
