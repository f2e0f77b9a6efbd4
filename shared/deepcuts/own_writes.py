"""The writes that later reads must show, and the header in which a client names them."""

import os
import re
import threading
from typing import NamedTuple

from deepcuts.errors import InvalidArgument

HEADER = "deepcuts-writes"
_MOST_KEPT = 8
_WRITE = re.compile(r"([0-9]{1,18})-([0-9A-Za-z]{1,32})")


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
            self.latest = (*higher[: _MOST_KEPT - 1], Write(revision, os.urandom(8).hex()))

    def metadata(self) -> tuple[tuple[str, str], ...]:
        """Also with no writes, which tells a server that those it took are somebody else's."""
        return ((HEADER, ",".join(f"{revision}-{nonce}" for revision, nonce in self.latest)),)


def read_header(listed: str) -> list[Write]:
    matches = [_WRITE.fullmatch(one.strip()) for one in listed.split(",") if one]
    if len(matches) > _MOST_KEPT or not all(matches):
        raise InvalidArgument(f"the {HEADER} header must list up to {_MOST_KEPT} writes as REVISION-NONCE")
    return [Write(int(match[1]), match[2]) for match in matches if match]
