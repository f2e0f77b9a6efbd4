"""Holds back a write's acknowledgement until replicas have it, so that a failover keeps it."""

import time
from collections.abc import Callable

import redis
import structlog

from deepcuts.errors import FailedPrecondition, Unavailable
from deepcuts_tag_graph.store.redis_primary import Reply, Send

log = structlog.get_logger(service="tag-graph")

_WAIT_MS = 500


class Confirmation:
    def __init__(self, wait_replicas: int, min_replicas: int) -> None:
        """Waits for `wait_replicas` if that many are online, and never for fewer than `min_replicas`."""
        self._most, self._least = max(wait_replicas, min_replicas), min_replicas
        self._last_required = 0

    def run(self, write: Callable[[Send], Reply], seconds: float, send: Send) -> Reply:
        """WAIT covers only what its own connection wrote, so even a repeated write must change something."""
        required = self._required(send)
        reply = write(send)
        deadline = time.monotonic() + seconds
        while required and (confirmed := send("WAIT", required, _WAIT_MS)) < required:
            if time.monotonic() > deadline:
                raise Unavailable(
                    f"Redis took the write, but {confirmed} of {required} replicas confirmed it within "
                    f"{seconds:g} s, so a failover may undo it. Try again, with the same request_id if any"
                )
            # The replica may have gone for good.
            required = self._required(send)
        return reply

    def _required(self, send: Send) -> int:
        if not self._most:
            return 0
        online = _online_replicas(send)
        if online < self._least:
            raise Unavailable(f"Redis has {online} replicas online, and min_replicas is {self._least}")
        # A primary that was just promoted has no replica, and writes must go on.
        required = min(online, self._most)
        if required < self._last_required:
            log.warning("fewer Redis replicas confirm writes", replicas=required)
        self._last_required = required
        return required


def _online_replicas(send: Send) -> int:
    """A replica that is still getting its first copy is not online, and could confirm nothing."""
    try:
        report: bytes = send("INFO", "replication")
    except redis.exceptions.NoPermissionError:
        raise FailedPrecondition(
            "the Redis user may not run INFO, which shows whether a replica can confirm writes. "
            "Allow it, or put wait_replicas=0 in the URL and run `deepcuts serve` with --volatile-redis"
        ) from None
    if b"role:slave" in report:
        raise redis.ReadOnlyError
    return report.count(b"state=online")
