"""The store on Redis or Redis Cluster. The operations themselves are in `operations.lua`."""

import hashlib
import secrets
from contextlib import suppress
from functools import partial
from importlib.resources import files
from typing import Any, cast

import redis
import structlog
from google.protobuf.message import DecodeError

from deepcuts.errors import InvalidArgument
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.snapshot import FORMAT
from deepcuts_core.replica.source import refuse_newer
from deepcuts_tag_graph.store.contract import Entry, LeaseStatus, State, VolatileStore, Write, refusal
from deepcuts_tag_graph.store.redis_confirmation import Confirmation
from deepcuts_tag_graph.store.redis_durability import (
    fsync_risks,
    if_durable,
    persistence,
    refuse_volatile,
    volatility,
)
from deepcuts_tag_graph.store.redis_primary import Primary, Send
from deepcuts_tag_graph.store.redis_url import Address, parse_url

log = structlog.get_logger(service="tag-graph")

_SCRIPT = (files(__package__) / "operations.lua").read_bytes()
# Garbage collection needs a lease and a pointer move, so a full Redis must take those. They add next to
# nothing.
_SCRIPT_WHEN_FULL = b"#!lua flags=allow-oom\n" + _SCRIPT
_RUN_WHEN_FULL = {"take_lease", "renew_lease", "release_lease", "publish", "delete_chunk", "trim"}
_DIGESTS = {
    script: hashlib.sha1(script, usedforsecurity=False).hexdigest() for script in (_SCRIPT, _SCRIPT_WHEN_FULL)
}
# How long replicas get to confirm an operation. An edit is cheap to retry, and a build is not.
# The other operations are repeated or repaired later if a failover loses them.
_CONFIRM_SECONDS = {"append": 2, "take_lease": 5, "put_chunk": 10, "publish": 10}


class RedisStore:
    kind = "redis"

    def __init__(self, url: str, prefix: str, known_nodes: list[Address], *, volatile: bool) -> None:
        """With `volatile`, it writes even to a Redis that can evict or forget."""
        if not prefix or set(prefix) & set("{}"):
            raise InvalidArgument(f"the key prefix {prefix!r} must be non-empty and have no braces")
        parsed = parse_url(url)
        # The braces put all keys in one Redis Cluster slot.
        self._prefix = f"{{{prefix}}}"
        self._keys = [self._key(name) for name in ("pointer", "log", "line", "leases", "blobs")]
        self._primary = Primary(parsed, self._prefix, known_nodes)
        self._confirmation = Confirmation(parsed.wait_replicas, parsed.min_replicas)
        self._volatile, self._rewrite_due = volatile, False

    def _key(self, *names: str | int) -> str:
        return ":".join(map(str, (self._prefix, *names)))

    def _ask(self, *command: str) -> Any:
        return self._primary.run(lambda send: send(*command))

    def _run(self, operation: str, *arguments: str | bytes | int, subject: str | None = None) -> Any:
        keys = [*self._keys, subject] if subject else self._keys
        script = _SCRIPT_WHEN_FULL if operation in _RUN_WHEN_FULL else _SCRIPT
        words = (len(keys), *keys, operation, FORMAT, secrets.token_hex(8), *arguments)
        work = partial(_evaluate, script, words)
        if operation != "read" and not self._volatile:
            work = partial(if_durable, work)
        if seconds := _CONFIRM_SECONDS.get(operation):
            work = partial(self._confirmation.run, work, seconds)
        return self._primary.run(work)

    def warnings(self) -> list[str]:
        found = self._primary.survey(lambda send: volatility(send) or fsync_risks(send))
        warnings = [f"Redis at {node} {risk}" for node, risks in found.items() for risk in risks]
        if warnings:
            try:
                self.check_writable()
            except VolatileStore:
                warnings.append("Writes are refused until that is mended, or --volatile-redis is given")
        return warnings

    def check_writable(self) -> None:
        if not self._volatile:
            self._primary.run(refuse_volatile)

    def read(self, after: int, limit: int) -> tuple[State, list[Entry]]:
        (format_, catalogue_id, manifest, imported, revision, entry_id), entries = self._run(
            "read", after + 1, limit
        )
        return State(format_, catalogue_id.decode(), manifest, imported, revision, entry_id.decode()), [
            Entry(int(number), own_id.decode(), previous_id.decode(), edit)
            for number, own_id, previous_id, edit in (entry.split(b" ", 3) for entry in entries)
        ]

    def append(self, write: Write, catalogue_id: str) -> int:
        arguments = (write.entry_id, write.edit, write.digest, catalogue_id, write.remembered_seconds)
        bounds = (write.floor, "" if write.ceiling is None else write.ceiling, write.leap_to)
        return int(self._run("append", *arguments, *bounds, subject=self._key("request", write.request_id)))

    def take_lease(self, lease: str, seconds: float) -> int:
        return int(self._run("take_lease", lease, int(seconds * 1000)))

    def renew_lease(self, lease: str, seconds: float) -> LeaseStatus:
        return cast(LeaseStatus, self._run("renew_lease", lease, int(seconds * 1000)).decode())

    def release_lease(self, lease: str) -> None:
        self._run("release_lease", lease)

    def put_chunk(self, lease: str, blob: str, number: int, chunk: bytes) -> None:
        self._run("put_chunk", lease, blob, number, chunk, subject=self._key("chunk", blob, number))

    def chunk(self, blob: str, number: int) -> bytes | None:
        return cast(bytes | None, self._ask("GET", self._key("chunk", blob, number)))

    def publish(self, lease: str, expected: bytes, manifest: bytes, import_mark: bytes | None) -> int:
        mark = (int(import_mark is not None), import_mark or b"")
        return int(self._run("publish", lease, expected, manifest, *mark, *_built_blobs(lease, manifest)))

    def blobs(self) -> list[str]:
        return [blob.decode() for blob in self._ask("HKEYS", self._key("blobs"))]

    def delete_blob(self, blob: str) -> None:
        chunks = int(self._ask("HGET", self._key("blobs"), blob) or 0)
        # The blob stays listed until its last chunk is gone, so an interrupted deletion is resumed.
        for number in reversed(range(chunks)):
            self._run("delete_chunk", blob, number, subject=self._key("chunk", blob, number))

    def trim(self, revision: int) -> None:
        self._run("trim", revision)

    def purge(self, *, erasure: bool = False) -> None:
        self._rewrite_due |= erasure
        # A rewrite that began earlier would keep the bytes, so it must end first.
        if self._rewrite_due and not any(self._primary.survey(_is_rewriting).values()):
            self._rewrite_due = not all(self._primary.survey(_rewrite_append_only_file).values())

    def close(self) -> None:
        self._primary.close()


def _evaluate(script: bytes, arguments: tuple[str | bytes | int, ...], send: Send) -> Any:
    try:
        reply = send("EVALSHA", _DIGESTS[script], *arguments)
    except redis.exceptions.NoScriptError:
        reply = send("EVAL", script, *arguments)
    if isinstance(reply, list) and reply[0] == b"refused":
        if reply[1] == b"format":
            refuse_newer(reply[2])
        raise refusal(reply[1].decode())
    return reply


def _is_rewriting(send: Send) -> bool:
    with suppress(redis.exceptions.NoPermissionError):
        return persistence(send).get(b"aof_rewrite_in_progress") == b"1"
    return False


def _rewrite_append_only_file(send: Send) -> bool:
    """False if it has to be asked again."""
    try:
        if persistence(send).get(b"aof_enabled") == b"1":
            send("BGREWRITEAOF")
    except redis.ResponseError as error:
        if "in progress" in str(error):
            return False
        log.warning(
            "erased bytes stay in Redis's append-only file until its next rewrite", problem=str(error)
        )
    return True


def _built_blobs(lease: str, manifest: bytes) -> list[str | int]:
    """Each blob that this lease wrote for the manifest, followed by its number of chunks."""
    try:
        parts = sync_pb2.Manifest.FromString(manifest).parts.values()
    except DecodeError:
        return []  # A store keeps any bytes, and these name no blobs.
    built = [part for part in parts if part.blob.startswith(f"{lease}:")]
    return [item for part in built for item in (part.blob, len(part.checksums))]
