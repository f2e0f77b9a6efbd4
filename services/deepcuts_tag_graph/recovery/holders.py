"""Tracks which catalogue and revision each replica holds. If the store loses it, theirs is the last copy."""

import threading
import time
from collections.abc import Callable

from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.replica.copies import would_wipe

# A follower tries again within a second of losing tag-graph.
RECONNECT_SECONDS = 1.2
REMEMBERED_SECONDS = 5.0


class Holders:
    def __init__(self, own: Callable[[], sync_pb2.Holding]) -> None:
        self._own, self._lock = own, threading.Lock()
        self._listening_since = time.monotonic()
        # When a follower of each catalogue and revision was last connected.
        self._heard: dict[tuple[str, int, bool], float] = {}

    def start(self) -> None:
        self._listening_since = time.monotonic()

    def hear(self, holding: sync_pb2.Holding) -> None:
        if holding.catalogue_id:
            with self._lock:
                self._heard[holding.catalogue_id, holding.revision, holding.has_records] = time.monotonic()

    def await_followers(self) -> None:
        """Gives followers time to reconnect after tag-graph has restarted."""
        time.sleep(max(0, self._listening_since + RECONNECT_SECONDS - time.monotonic()))

    def holdings(self) -> list[sync_pb2.Holding]:
        with self._lock:
            oldest = time.monotonic() - REMEMBERED_SECONDS
            self._heard = {held: when for held, when in self._heard.items() if when > oldest}
            heard = [
                sync_pb2.Holding(catalogue_id=name, revision=revision, has_records=has_records)
                for name, revision, has_records in self._heard
            ]
        return [self._own(), *heard]

    def hold_last_copy(self, stored: sync_pb2.Pointer) -> bool:
        return any(would_wipe(stored, holding.catalogue_id) for holding in self.holdings())

    def followers_hold_last_records(self, stored: sync_pb2.Pointer) -> bool:
        """Whether there are takedowns or erasures that neither the store nor this process knows of."""
        own, *followers = self.holdings()
        return any(
            one.has_records and one.catalogue_id != own.catalogue_id and would_wipe(stored, one.catalogue_id)
            for one in followers
        )
