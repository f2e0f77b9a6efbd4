"""Finds the Redis node that holds a catalogue, and finds it again after a failover.

A catalogue lives in one slot, so one node is all that it needs. redis-py's cluster client would not do:
WAIT must follow its write on the same connection.
"""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias, TypeVar

import redis
from redis.crc import key_slot

from deepcuts.errors import DeepcutsError, FailedPrecondition, Unavailable
from deepcuts_tag_graph.store.redis_errors import explain
from deepcuts_tag_graph.store.redis_url import Address, RedisUrl

# Sends one command and returns its raw reply. Every call goes over the same connection.
Send: TypeAlias = Callable[..., Any]
Reply = TypeVar("Reply")

_RETRY_PAUSES = (0.02, 0.1)
# Work that failed slowly is left for the caller to retry, who knows its own deadline.
_RETRY_WITHIN_SECONDS = 1.0
# Threads bound the connections, and each follower has a thread.
_DEFAULTS = {"socket_connect_timeout": 2, "socket_timeout": 10, "protocol": 2, "max_connections": 2**16}


class Primary:
    def __init__(self, url: RedisUrl, key: str, known_nodes: list[Address]) -> None:
        """`known_nodes` are tried beside the URL's own, and are kept up to date in place."""
        self._url, self._slot, self._known = url, key_slot(key.encode()), known_nodes
        self._lock = threading.Lock()
        self._pools: dict[Address, Any] = {}
        # The primary and then its replicas, or nothing while they have to be looked up.
        self._shard: list[Address] = []
        self._failed: Address | None = None
        self._closed = False

    def run(self, work: Callable[[Send], Reply]) -> Reply:
        """The work must be safe to run twice."""
        began = time.monotonic()
        for pause in _RETRY_PAUSES:
            try:
                return self._run_once(work)
            except Unavailable:
                if time.monotonic() - began > _RETRY_WITHIN_SECONDS:
                    raise
            time.sleep(pause)
        return self._run_once(work)

    def survey(self, work: Callable[[Send], Reply]) -> dict[Address, Reply]:
        """Runs the work on the primary, and in a cluster on those of its replicas that answer."""
        primary, *replicas = self._shard or self._locate()
        replies = {primary: self._run_on(primary, work)}
        for replica in replicas:
            with suppress(DeepcutsError):
                replies[replica] = self._run_on(replica, work)
        return replies

    def close(self) -> None:
        """A connection in use is left to its thread, since redis-py fails oddly if it is closed mid-read."""
        with self._lock:
            self._closed = True
            for pool in self._pools.values():
                pool.disconnect(inuse_connections=False)

    def _run_once(self, work: Callable[[Send], Reply]) -> Reply:
        return self._run_on((self._shard or self._locate())[0], work)

    def _run_on(self, node: Address, work: Callable[[Send], Reply]) -> Reply:
        pool, connection = self._pool(node), None
        try:
            connection = pool.get_connection()
            return work(partial(_send, connection))
        except redis.RedisError as error:
            # A replica that is away says nothing of where the primary is.
            if node not in self._shard[1:]:
                self._shard, self._failed = [], node
            if connection:
                # The node's name may lead to another server by now.
                connection.disconnect()
            raise explain(error, node, self._url) from None
        finally:
            if connection:
                pool.release(connection)
                if self._closed:
                    pool.disconnect(inuse_connections=False)

    def _pool(self, node: Address) -> Any:
        with self._lock:
            if node not in self._pools:
                kind = redis.SSLConnection if self._url.tls else redis.Connection
                place: dict[str, Any] = (
                    {"connection_class": redis.UnixDomainSocketConnection, "path": node.host}
                    if node.port is None
                    else {"connection_class": kind, "host": node.host, "port": node.port}
                )
                options: dict[str, Any] = place | _DEFAULTS | self._url.options
                self._pools[node] = redis.ConnectionPool(**options)
            return self._pools[node]

    def _locate(self) -> list[Address]:
        # At random, so that one node with an outdated view cannot mislead every attempt.
        nodes = sorted(
            {*self._url.seeds, *self._known}, key=lambda node: (node == self._failed, random.random())
        )
        errors = []
        for node in nodes:
            try:
                self._shard = shard = self._run_on(node, partial(self._ask_for_shard, node))
            except DeepcutsError as error:
                errors.append(error)
            else:
                return shard
        # A wrong password says more than a node that is down.
        raise min(errors, key=lambda error: isinstance(error, Unavailable))

    def _ask_for_shard(self, asked: Address, send: Send) -> list[Address]:
        try:
            ranges = send("CLUSTER", "SLOTS")
        except redis.ResponseError as error:
            if not (self._url.cluster or self._known):
                return [asked]
            if "cluster support disabled" in str(error):
                raise FailedPrecondition(
                    f"Redis at {asked} is not part of a cluster. Take +cluster out of the URL"
                ) from None
            raise
        shards = {
            range(first, last + 1): [_announced(host, port, asked) for host, port, *_ in nodes]
            for first, last, *nodes in ranges
        }
        for slots, shard in shards.items():
            if self._slot in slots:
                self._remember({node for nodes in shards.values() for node in nodes})
                return shard
        raise Unavailable(f"Redis at {asked} knows of no node that serves the catalogue's slot, {self._slot}")

    def _remember(self, nodes: set[Address]) -> None:
        with self._lock:
            self._known[:] = nodes
            for gone in self._pools.keys() - nodes - set(self._url.seeds):
                self._pools.pop(gone).disconnect(inuse_connections=False)


def _send(connection: Any, *command: str | bytes | int) -> Any:
    connection.send_command(*command)
    return connection.read_response()


def _announced(host: bytes | None, port: int, asked: Address) -> Address:
    """A node that announces no host is reached at the one that was asked."""
    return Address(host.decode() if host and host != b"?" else asked.host, port)
