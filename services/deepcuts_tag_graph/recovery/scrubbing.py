"""Rereads the stored snapshot in the background, to find damage while replicas still hold an intact copy."""

import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress

import structlog

from deepcuts.errors import DeepcutsError
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.server.metrics import DAMAGED_PARTS
from deepcuts_tag_graph.store.contract import Store

log = structlog.get_logger(service="tag-graph")

_BYTES_PER_SECOND = 2**20
TICK_SECONDS = 1.0
RECHECK_SECONDS = 5.0


class Scrubber:
    def __init__(self, store: Store) -> None:
        self._store, self._stopped = store, threading.Event()
        self._thread = threading.Thread(target=self._run, name="scrubber", daemon=True)
        # These two are by blob.
        self._checked_at: dict[str, float] = {}
        self._damaged: dict[str, str] = {}
        self._suspects: set[str] = set()
        self._throttled_until = 0.0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()

    def suspect(self, blob: str) -> None:
        """A reader could not use this blob, so it is checked out of turn."""
        self._suspects.add(blob)

    def warnings(self) -> list[str]:
        return [
            f"part {name!r} of the stored snapshot is damaged. While the replicas run, save their copy "
            "with `deepcuts export DIR --from-replica`"
            for name in sorted(self._damaged.values())
        ]

    def _run(self) -> None:
        while not self._stopped.wait(TICK_SECONDS):
            with suppress(DeepcutsError):  # The replica reports a store that is away.
                self._scrub()
        self._record({})

    def _parts(self) -> dict[str, tuple[str, sync_pb2.Part]]:
        manifest = sync_pb2.Manifest.FromString(self._store.read(0, 0)[0].manifest)
        return {part.blob: (name, part) for name, part in manifest.parts.items()}

    def _scrub(self) -> None:
        parts, damaged = self._parts(), dict(self._damaged)
        self._checked_at = {blob: self._checked_at.get(blob, -RECHECK_SECONDS) for blob in parts}
        for blob in self._due():
            name, part = parts[blob]
            damaged.pop(blob, None)
            if not self._is_intact(part):
                damaged[blob] = name
            self._checked_at[blob] = now = time.monotonic()
            self._throttled_until = max(self._throttled_until, now) + part.size_bytes / _BYTES_PER_SECOND
        # A snapshot that was replaced meanwhile may have been collected.
        stored = self._parts() if damaged else {}
        self._record({blob: name for blob, name in damaged.items() if blob in stored})

    def _due(self) -> Iterator[str]:
        suspects, self._suspects = self._suspects, set()
        for blob, checked_at in sorted(self._checked_at.items(), key=lambda item: item[1]):
            now = time.monotonic()
            has_turn = now - checked_at >= RECHECK_SECONDS and self._throttled_until < now + TICK_SECONDS
            if not self._stopped.is_set() and (has_turn or (blob in suspects and blob not in self._damaged)):
                yield blob

    def _is_intact(self, part: sync_pb2.Part) -> bool:
        return all(
            zlib.crc32(self._store.chunk(part.blob, number) or b"") == checksum
            for number, checksum in enumerate(part.checksums)
        )

    def _record(self, damaged: dict[str, str]) -> None:
        for blob in damaged.keys() - self._damaged.keys():
            log.error("the stored snapshot is damaged", part=damaged[blob])
        DAMAGED_PARTS.inc(len(damaged) - len(self._damaged))
        self._damaged = damaged
