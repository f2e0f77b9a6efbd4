"""Builds the next snapshot from the stored one, the log and perhaps an import."""

import hashlib
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa

from deepcuts.errors import DataLoss
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.catalogue.ipc import cut, to_bytes
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.records import Records
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import FORMAT, INDEX_VERSION, RECORD_PARTS, TABLE_PARTS, model_of
from deepcuts_core.catalogue.unknown import Unknown, unknown_parts
from deepcuts_core.replica.records import records_alone, records_of
from deepcuts_core.replica.source import Log, current_log, load_catalogue, load_parts
from deepcuts_core.vector_index.index import INDEX_PARTS
from deepcuts_tag_graph.store.contract import Store, refusal
from deepcuts_tag_graph.store.feed import Feed

# Just under 1 MiB, so that a chunk and its header fit one of the allocator's size classes in Redis.
CHUNK_BYTES = 2**20 - 64


@dataclass(frozen=True)
class Built:
    """The arguments of `Store.publish`."""

    expected: bytes
    manifest: bytes


class Build:
    """Make one only when its lease is first in the queue."""

    def __init__(self, store: Store, lease: str, revision: int) -> None:
        self._store, self._lease, self._feed = store, lease, Feed(store)
        self._expected = store.read(0, 0)[0].manifest
        whole_log = current_log(self._feed)
        entries = [entry for entry in whole_log.entries if entry.position.revision <= revision]
        self._log = Log(whole_log.pointer, entries)
        if self._log.position.revision != revision:
            raise refusal("moved")
        self._unknown = Unknown({}, {})

    @property
    def models(self) -> list[str]:
        return sorted({model_of(name) for name in self._log.pointer.manifest.parts} - {""})

    def contents(self) -> tuple[Tables, Records]:
        """The tables and the records at the lease's revision."""
        pointer = self._log.pointer
        names = TABLE_PARTS | RECORD_PARTS | unknown_parts(pointer.manifest.parts)
        catalogue = load_catalogue(self._feed, self._log, names)
        self._unknown = Unknown.of(catalogue)
        return current_tables(catalogue), records_of(catalogue, self._log)

    def records_alone(self, *, stored: bool = True) -> Records:
        """The records, read without the tables, which may be damaged. Without `stored`, only the log's."""
        parts = load_parts(self._feed, self._log.pointer.manifest, RECORD_PARTS if stored else ())
        return records_alone(parts, self._log)

    def write(self, tables: Tables, records: Records, *, replaces_catalogue: bool = False) -> Built:
        """Stores the chunks, which show once they are published. Empties `tables` to free their memory.

        Trained models and a later release's parts carry over, unless this replaces the catalogue.
        """
        index = self._stored_index()
        tables |= records.tables()
        parts = pack(tables, index)
        parts = parts if replaces_catalogue else self._unknown.added_to(parts)
        previous, position = self._log.pointer.manifest, self._log.position
        kept = {name for name in previous.parts if model_of(name) and not replaces_catalogue}
        kept |= {name for name, part in index.items() if parts[name] is part and len(part)}
        manifest = successor(previous, self._lease, position, kept.__contains__)
        manifest.format, manifest.index_version = FORMAT, INDEX_VERSION
        if replaces_catalogue:
            manifest.generation = self._lease
            del manifest.models[:]
        for name in sorted(parts.keys() - kept):
            store_part(self._store, manifest, name, to_bytes(parts.pop(name), "zstd"))
        return Built(self._expected, manifest.SerializeToString())

    def _stored_index(self) -> Tables:
        """The vector index, unless it is missing or damaged, and so must be built again."""
        manifest = self._log.pointer.manifest
        with suppress(DataLoss):
            if INDEX_PARTS.issubset(manifest.parts):
                return load_parts(self._feed, manifest, INDEX_PARTS)
        return {}


def successor(
    previous: sync_pb2.Manifest, lease: str, position: sync_pb2.LogPosition, keeps: Callable[[str], bool]
) -> sync_pb2.Manifest:
    """The next manifest, named after its lease, with the parts that it keeps. The others are retired."""
    kept = {name: part for name, part in previous.parts.items() if keeps(name)}
    manifest = sync_pb2.Manifest(
        snapshot_id=lease,
        position=position,
        parts=kept,
        retired=previous.retired,
        generation=previous.generation,
        format=previous.format,
        index_version=previous.index_version,
        models=previous.models,
    )
    manifest.retired.add(
        blobs=sorted(part.blob for name, part in previous.parts.items() if name not in kept),
        retired_at=time.time(),
        covered_revision=position.revision,
    )
    return manifest


def store_part(store: Store, manifest: sync_pb2.Manifest, name: str, data: pa.Buffer | bytearray) -> None:
    part = manifest.parts[name]
    part.blob, part.size_bytes = f"{manifest.snapshot_id}:{name}", len(data)
    part.digest = hashlib.sha256(data).hexdigest()
    for number, chunk in enumerate(cut(data, CHUNK_BYTES)):
        store.put_chunk(manifest.snapshot_id, part.blob, number, chunk)
        part.checksums.append(zlib.crc32(chunk))
