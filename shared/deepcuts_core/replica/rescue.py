"""Hands a replica's copy over gRPC, for when the store no longer has it."""

import zlib
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from deepcuts.channels import Connection
from deepcuts.errors import DeepcutsError, FailedPrecondition
from deepcuts.tag_graph.v1 import sync_pb2, sync_pb2_grpc
from deepcuts_core.catalogue.ipc import cut, to_bytes
from deepcuts_core.catalogue.snapshot import EVENT_PARTS, TOTAL_PARTS, model_of
from deepcuts_core.replica.replica import Replica
from deepcuts_core.replica.source import Log, refuse_newer
from deepcuts_core.replica.spares import EXPORTED_PARTS

_CHUNK_BYTES = 2**20
_ENTRIES_PER_MESSAGE = 200
_COPY_SECONDS = 3600
_CUT_OFF_SECONDS = 3
# A table that is stored in several parts is of no use without one of them.
_TABLE_OF_PART = dict.fromkeys(("listeners", *TOTAL_PARTS, *EVENT_PARTS), "listens") | {
    "playlist_tracks": "playlists",
    "embedded_tracks": "embeddings",
}


def send_copy(
    replica: Replica[Any], own_edits: Iterable[sync_pb2.LogEntry] = ()
) -> Iterator[sync_pb2.ReadCopyResponse]:
    """It works on a stale replica too. `own_edits` were acknowledged, and may not have reached it."""
    copy, log = replica.copy, replica.log
    if copy is None or log is None:
        raise FailedPrecondition("this replica has not loaded a catalogue")
    held = copy.log
    held.entries += log.after(copy.position) or []
    entries = held.entries + [
        entry for entry in own_edits if entry.position.revision > held.position.revision
    ]
    yield sync_pb2.ReadCopyResponse(pointer=copy.pointer, stale_seconds=replica.stale_seconds)
    for start in range(0, len(entries), _ENTRIES_PER_MESSAGE):
        yield sync_pb2.ReadCopyResponse(entries=entries[start : start + _ENTRIES_PER_MESSAGE])
    for name, spare in copy.spares.items():
        yield from (sync_pb2.ReadCopyResponse(part=name, chunk=chunk) for chunk in spare.chunks)
    for name, table in copy.unedited.snapshot.parts.items():
        if name in EXPORTED_PARTS and name in copy.pointer.manifest.parts:
            chunks = cut(to_bytes(table, "zstd"), _CHUNK_BYTES)
            yield from (sync_pb2.ReadCopyResponse(part=name, chunk=chunk) for chunk in chunks)


class ReceivedCopy:
    """A replica's copy as a source. Its manifest lists the parts that came."""

    def __init__(self, connection: Connection) -> None:
        self.address = connection.address
        self._chunks: dict[str, list[bytes]] = defaultdict(list)
        with connection:
            stub = sync_pb2_grpc.SyncServiceStub(connection.channel)
            messages = stub.ReadCopy(sync_pb2.ReadCopyRequest(), timeout=_COPY_SECONDS)
            first = next(messages)
            refuse_newer(first.pointer.format)
            self.log, self.stale_seconds = Log(first.pointer), first.stale_seconds
            for message in messages:
                self.log.entries += message.entries
                if message.part:
                    self._chunks[message.part].append(message.chunk)
        parts = self.log.pointer.manifest.parts
        self.models = sorted({model_of(name) for name in parts} - {""})
        missing = (EXPORTED_PARTS & set(parts)) - set(self._chunks)
        self.missing_tables = sorted({_TABLE_OF_PART.get(name, name) for name in missing})
        parts.clear()
        for name, chunks in self._chunks.items():
            if _TABLE_OF_PART.get(name, name) not in self.missing_tables:
                parts[name].CopyFrom(sync_pb2.Part(blob=name, checksums=map(zlib.crc32, chunks)))

    @property
    def omissions(self) -> list[str]:
        """What the store had, or may have had, and this copy lacks."""
        found = [
            f"the table {name}, which "
            + ("this replica did not hold" if name == "embeddings" else "was damaged in the store")
            for name in self.missing_tables
        ]
        found += [
            f"the import or model of revision {entry.position.revision}, which had not been loaded"
            for entry in self.log.entries
            if not entry.edit.WhichOneof("change")
            and entry.position.revision > self.log.pointer.import_revision
        ]
        found += [f"the trained {name} model" for name in self.models]
        if self.stale_seconds > _CUT_OFF_SECONDS:
            found.append(f"any writes in the {self.stale_seconds:,.0f} s for which this replica was cut off")
        return found

    def follow(self) -> Generator[sync_pb2.FollowResponse, None, None]:
        yield sync_pb2.FollowResponse(pointer=self.log.pointer, entries=self.log.entries, current=True)

    def chunks(self, part: sync_pb2.Part) -> Iterator[bytes]:
        return iter(self._chunks[part.blob])

    def hurry(self) -> None:
        """A copy never changes."""


def find_copy(servers: Iterable[Connection], unwanted_id: str = "") -> ReceivedCopy:
    """The first complete copy, or else the one that lacks the fewest tables. It skips `unwanted_id`."""
    partial, problems = [], []
    for server in {server.address: server for server in servers}.values():
        try:
            copy = ReceivedCopy(server)
        except DeepcutsError as error:
            problems.append(f"{server.address}: {error}")
            continue
        if copy.log.pointer.catalogue_id in ("", unwanted_id):
            problems.append(f"{server.address} does not hold it")
        elif copy.missing_tables:
            partial.append(copy)
        else:
            return copy
    if partial:
        return min(partial, key=lambda copy: len(copy.missing_tables))
    raise FailedPrecondition(
        f"found no replica with a copy of the catalogue ({'; '.join(problems)}). Name a recommender, "
        "evaluation or language server that has kept running, with --address"
    )
