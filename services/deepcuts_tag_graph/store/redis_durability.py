"""Judges whether a Redis keeps what it is given. It asks INFO, since managed Redis hides CONFIG."""

import re
from collections.abc import Callable

import redis

from deepcuts_tag_graph.store.contract import VolatileStore
from deepcuts_tag_graph.store.redis_primary import Reply, Send

_FIELDS = re.compile(rb"^(aof_enabled|aof_rewrite_in_progress|loading|maxmemory_policy):(\S+)", re.MULTILINE)
_SYNC_RISKS = {"everysec": "the last 2 s of writes", "no": "the writes that its kernel had not flushed"}


def persistence(send: Send) -> dict[bytes, bytes]:
    found = dict(_FIELDS.findall(send("INFO", "memory", "persistence")))
    if found.get(b"loading") == b"1":
        # Redis turns its append-only file off while it replays it.
        raise redis.BusyLoadingError
    return found


def volatility(send: Send) -> list[str]:
    """Each way in which the node can evict keys or forget writes, with its remedy."""
    try:
        found = persistence(send)
    except redis.exceptions.NoPermissionError:
        return [
            "has unknown appendonly and maxmemory-policy, since the URL's user may not run INFO. Allow it"
        ]
    appends = {b"1": "yes", b"0": "no"}.get(found.get(b"aof_enabled", b""), "unknown")
    policy = found.get(b"maxmemory_policy", b"unknown").decode()
    risks = []
    if appends != "yes":
        risks.append(f"has appendonly {appends}, so a crash can undo acknowledged writes. Set appendonly yes")
    # Even with maxmemory 0: a limit that is set later evicts at once, before any check can see it.
    if policy != "noeviction":
        risks.append(
            f"has maxmemory-policy {policy}, so it can evict the catalogue. Set maxmemory-policy noeviction"
        )
    return risks


def fsync_risks(send: Send) -> list[str]:
    """Only ever a warning: INFO does not show `appendfsync`, and the kernel outlives a killed Redis."""
    try:
        setting = b"".join(send("CONFIG", "GET", "appendfsync")[1:]).decode()
    except redis.ResponseError:
        setting = ""
    if not setting:
        return ["hides appendfsync. Unless it is always, a crash of its machine can lose the last writes"]
    if risk := _SYNC_RISKS.get(setting):
        return [f"has appendfsync {setting}, so a crash of its machine can lose {risk}. Set it to always"]
    return []


def refuse_volatile(send: Send) -> None:
    if risks := volatility(send):
        raise VolatileStore(
            f"nothing is written to this Redis. It {'. It '.join(risks)}. "
            "To accept the risk instead, run `deepcuts serve` with --volatile-redis"
        )


def if_durable(write: Callable[[Send], Reply], send: Send) -> Reply:
    """It asks on the write's own connection, so no restart or failover can come between the two."""
    refuse_volatile(send)
    return write(send)
