"""Where a copy of the catalogue comes from: the store for tag-graph, and tag-graph for everyone else."""

import zlib
from bisect import bisect_right
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

import pyarrow as pa

from deepcuts.channels import Connection
from deepcuts.errors import DataLoss, FailedPrecondition, Unavailable
from deepcuts.tag_graph.v1 import sync_pb2, sync_pb2_grpc
from deepcuts_core.catalogue import format_1
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.packing import empty_parts
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import FORMAT, MODEL_NAMES, damage, laid_out, model_of
from deepcuts_core.kernels.spilling import spilled

_PART_SECONDS = 600


class Source(Protocol):
    def follow(self) -> Generator[sync_pb2.FollowResponse, None, None]:
        """Messages as `SyncService.Follow` describes them."""

    def chunks(self, part: sync_pb2.Part) -> Iterator[bytes]: ...

    def hurry(self) -> None:
        """Asks for the next message without the usual polling delay, since a caller is waiting."""


class RemoteSource:
    def __init__(
        self, connection: Connection, holding: Callable[[], sync_pb2.Holding | None] = lambda: None
    ) -> None:
        self._connection, self._holding = connection, holding
        self._stub = sync_pb2_grpc.SyncServiceStub(connection.channel)

    def follow(self) -> Generator[sync_pb2.FollowResponse, None, None]:
        with self._connection:
            call = self._stub.Follow(sync_pb2.FollowRequest(holding=self._holding()))
            try:
                yield from call
            finally:
                call.cancel()

    def chunks(self, part: sync_pb2.Part) -> Iterator[bytes]:
        with self._connection:
            for response in self._stub.ReadPart(sync_pb2.ReadPartRequest(part=part), timeout=_PART_SECONDS):
                yield response.chunk

    def hurry(self) -> None:
        """Tag-graph sends changes as soon as it sees them."""


@dataclass
class Log:
    """A snapshot's pointer, and every entry since its position."""

    pointer: sync_pb2.Pointer
    entries: list[sync_pb2.LogEntry] = field(default_factory=list)

    @property
    def position(self) -> sync_pb2.LogPosition:
        return self.entries[-1].position if self.entries else self.pointer.manifest.position

    def after(self, position: sync_pb2.LogPosition) -> list[sync_pb2.LogEntry] | None:
        """The entries that follow a position, or None if this log does not pass through it."""
        start = self.pointer.manifest.position
        # Revisions have gaps after a store was rolled back, so the position needs a search.
        passed = bisect_right(self.entries, position.revision, key=lambda entry: entry.position.revision)
        own = self.entries[passed - 1].position if passed else start
        return self.entries[passed:] if own == position else None


def refuse_newer(stored_format: int) -> None:
    if stored_format > FORMAT:
        raise FailedPrecondition(
            f"the catalogue is stored in format {stored_format}, and this deepcuts reads up to format "
            f"{FORMAT}. Nothing was changed. Upgrade deepcuts to open it"
        )


def gather(messages: Iterator[sync_pb2.FollowResponse]) -> Iterator[Log]:
    """The log, each time that it is complete. It grows in place until the pointer is sent again."""
    log = Log(sync_pb2.Pointer())
    for message in messages:
        if message.HasField("pointer"):
            refuse_newer(message.pointer.format)
            log = Log(message.pointer)
        log.entries += message.entries
        if message.current:
            yield log


def current_log(source: Source) -> Log:
    with closing(source.follow()) as messages:
        for log in gather(messages):
            return log
    raise Unavailable("tag-graph is shutting down")


def checked_chunks(name: str, part: sync_pb2.Part, source: Source) -> Iterator[bytes]:
    """Raises after the last chunk if any was damaged, so take them all before reading one."""
    checksums = []
    for chunk in source.chunks(part):
        checksums.append(zlib.crc32(chunk))
        yield chunk
    if checksums != list(part.checksums):
        raise damage(name)


def _unpacked(name: str, part: sync_pb2.Part, source: Source) -> pa.Table:
    return format_1.upgraded(name, from_bytes(checked_chunks(name, part, source)))


def _spilled(name: str, unpack: Callable[[], pa.Table]) -> pa.Table:
    return spilled(laid_out(name, unpack()))


def load_parts(
    source: Source,
    manifest: sync_pb2.Manifest,
    names: Collection[str],
    through: Callable[[str, Callable[[], pa.Table]], pa.Table] = _spilled,
) -> Tables:
    """The parts and models of these names. A replica loads each `through` its cache, and a job spills it.

    A part of the catalogue that the manifest does not list is empty.
    """
    unlisted = {name for name in names if name not in manifest.parts and name not in MODEL_NAMES}
    parts = {name: empty_parts()[name] for name in unlisted}
    for name, part in manifest.parts.items():
        if (model_of(name) or name) not in names:
            continue
        try:
            parts[name] = through(name, partial(_unpacked, name, part, source))
        except DataLoss:
            if not model_of(name):
                raise
            # A model can be trained again, so its loss must not keep the catalogue from being served.
            parts[name] = pa.table({})
    return parts


def load_catalogue(source: Source, log: Log, parts: Collection[str]) -> Catalogue:
    """The catalogue at the end of the log, for a job that reads it once."""
    snapshot = Catalogue.load(load_parts(source, log.pointer.manifest, parts))
    return replace(snapshot.apply(entry.edit for entry in log.entries), revision=log.position.revision)
