"""The writes that later reads must show, and the header in which a client names them."""

import os
import threading
from typing import NamedTuple

HEADER = "deepcuts-writes"
MOST_KEPT = 8


class Write(NamedTuple):
    revision: int
    # A restored store gives revisions out again.
    nonce: str


class OwnWrites:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # By falling revision, and mostly just one. The highest does not stand for a later and lower one,
        # since a restore may have lost it.
        self.latest: tuple[Write, ...] = ()

    def add(self, revision: int) -> None:
        with self._lock:
            higher = [write for write in self.latest if write.revision > revision]
            self.latest = (*higher[: MOST_KEPT - 1], Write(revision, os.urandom(8).hex()))

    def metadata(self) -> tuple[tuple[str, str], ...]:
        """Also with no writes, which tells a server that those it took are somebody else's."""
        return ((HEADER, ",".join(f"{revision}-{nonce}" for revision, nonce in self.latest)),)
