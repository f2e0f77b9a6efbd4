"""Runs migration, compaction and garbage collection in the background."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import structlog
from prometheus_client import Counter

from deepcuts.errors import DeepcutsError
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.snapshot import FORMAT, INDEX_VERSION
from deepcuts_core.replica.source import Log, current_log
from deepcuts_tag_graph.store.contract import Store, VolatileStore
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.upkeep.building import Build, Built
from deepcuts_tag_graph.upkeep.child import Child
from deepcuts_tag_graph.upkeep.collection import collect

log = structlog.get_logger(service="tag-graph")

FAILURES = Counter("deepcuts_upkeep_failures", "Migrations, compactions and collections that failed.")

_CHECK_SECONDS = 1.0
_FIRST_LOG_POLL_SECONDS = 0.02
_FIRST_BACKOFF_SECONDS = 10.0
_MOST_BACKOFF_SECONDS = 300.0
_NICENESS = 10


@dataclass(frozen=True)
class UpkeepSettings:
    # Compaction starts when the edits since the snapshot reach this size, or the oldest reaches this age.
    compact_bytes: int = 8 * 2**20
    compact_seconds: float = 600
    # How long a replaced snapshot stays readable.
    grace_seconds: float = 60


def compaction_job(_: Callable[[], object], location: Location, lease: str, revision: int) -> Iterator[Built]:
    if hasattr(os, "nice"):  # Windows lacks it.
        os.nice(_NICENESS)
    build = Build(location.open(), lease, revision)
    yield build.write(*build.contents())


def stored_format(pointer: sync_pb2.Pointer) -> int:
    """The oldest format in the store. An empty store counts as the newest."""
    if not pointer.catalogue_id:
        return FORMAT
    if "tracks" not in pointer.manifest.parts:
        return pointer.format
    # A manifest of format 1 does not name its format.
    return min(pointer.format, pointer.manifest.format or 1)


def _is_outdated(pointer: sync_pb2.Pointer) -> bool:
    return stored_format(pointer) < FORMAT


def _has_old_indexes(manifest: sync_pb2.Manifest) -> bool:
    return "tracks" in manifest.parts and manifest.index_version < INDEX_VERSION


class Upkeep:
    def __init__(
        self, store: Store, location: Location, settings: UpkeepSettings, followed: Callable[[], Log | None]
    ) -> None:
        self._store, self._location, self._settings, self._followed = store, location, settings, followed
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="upkeep", daemon=True)
        # The log that was last measured, how many of its entries, and their size.
        self._measured: tuple[Log | None, int, int] = (None, 0, 0)
        # When a compaction may be tried again, and the backoff after its next failure.
        self._retry_at, self._backoff = 0.0, _FIRST_BACKOFF_SECONDS

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopped.is_set():
            followed = self._followed()
            try:
                if deleted := collect(self._store, self._settings.grace_seconds):
                    log.info("collected", blobs=deleted)
            except VolatileStore:
                pass  # The store's warnings say so, and the work waits until it is mended.
            except Exception as error:
                self._report(error)
                self._stopped.wait(_FIRST_BACKOFF_SECONDS)
            else:
                self._compact_if_due(followed)
            self._pause(until_first_log=followed is None)

    def _pause(self, *, until_first_log: bool) -> None:
        end = time.monotonic() + _CHECK_SECONDS
        while not self._stopped.wait(_FIRST_LOG_POLL_SECONDS if until_first_log else _CHECK_SECONDS):
            if self._followed() is not None or time.monotonic() >= end:
                return

    def _report(self, error: Exception) -> None:
        if not self._stopped.is_set():
            FAILURES.inc()
            log.error("upkeep failed", problem=str(error), exc_info=not isinstance(error, DeepcutsError))

    def _compact_if_due(self, followed: Log | None) -> None:
        """A build that does not fit fills the store until it is collected, so it is tried ever less often."""
        try:
            if not self._is_due(followed):
                self._retry_at, self._backoff = 0.0, _FIRST_BACKOFF_SECONDS
            elif time.monotonic() >= self._retry_at:
                self._compact()
                self._backoff = _FIRST_BACKOFF_SECONDS
        except VolatileStore:
            pass
        except Exception as error:
            self._report(error)
            self._retry_at = time.monotonic() + self._backoff
            self._backoff = min(2 * self._backoff, _MOST_BACKOFF_SECONDS)

    def _is_due(self, followed: Log | None) -> bool:
        if followed is None:
            return False
        # A compaction is also the migration: it reads any format, and writes the newest.
        if _is_outdated(followed.pointer) or _has_old_indexes(followed.pointer.manifest):
            return True
        oldest = next((entry.edit for entry in followed.entries if entry.edit.WhichOneof("change")), None)
        _, counted, size = self._measured if self._measured[0] is followed else (None, 0, 0)
        fresh = followed.entries[counted:]
        size += sum(entry.ByteSize() for entry in fresh)
        self._measured = (followed, counted + len(fresh), size)
        return oldest is not None and (
            size >= self._settings.compact_bytes
            or time.time() - oldest.made_at >= self._settings.compact_seconds
        )

    def _compact(self) -> None:
        began = time.monotonic()
        with Lease(self._store) as lease:
            # Another process may have just compacted, so ask the store itself once more.
            if not (lease.is_first() and self._is_due(stored := current_log(Feed(self._store)))):
                return
            with Child(compaction_job, self._location, lease.id, lease.revision) as child:
                (built,) = child.results(lambda: not self._stopped.is_set())
            self._store.publish(lease.id, built.expected, built.manifest, None)
        seconds = round(time.monotonic() - began, 2)
        if _is_outdated(stored.pointer):
            log.info("migrated", from_format=stored_format(stored.pointer), format=FORMAT, seconds=seconds)
        else:
            log.info("compacted", revision=lease.revision, seconds=seconds)
