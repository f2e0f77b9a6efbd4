"""The parts that an export needs and a replica does not read. It keeps them compressed, as they came."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import pyarrow as pa

from deepcuts.errors import DataLoss
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.snapshot import RECORD_PARTS, TABLE_PARTS
from deepcuts_core.replica.mapped_snapshot import MappedSnapshot
from deepcuts_core.replica.source import Source, checked_chunks

EXPORTED_PARTS = TABLE_PARTS | RECORD_PARTS
# Vectors hardly compress, and can outweigh all that a service does read. Tag-graph holds them in any case.
MOST_EMBEDDING_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Spare:
    _table: pa.Table

    @property
    def chunks(self) -> Iterator[bytes]:
        return (chunk.as_py() for chunk in self._table["chunk"])

    @cached_property
    def has_rows(self) -> bool:
        return len(from_bytes(self.chunks)) > 0


def _fetched(name: str, part: sync_pb2.Part, source: Source) -> pa.Table:
    chunks = list(checked_chunks(name, part, source))
    return pa.table({"chunk": pa.array(chunks, pa.large_binary(), memory_pool=pa.system_memory_pool())})


def load_spares(
    source: Source, manifest: sync_pb2.Manifest, loaded: Collection[str], mapped: MappedSnapshot
) -> Mapping[str, Spare]:
    """A damaged part is left out, since the service can answer without it."""
    spares = {}
    for name in (EXPORTED_PARTS & set(manifest.parts)).difference(loaded):
        part = manifest.parts[name]
        if name == "embeddings" and part.size_bytes > MOST_EMBEDDING_BYTES:
            continue
        with suppress(DataLoss):
            spares[name] = Spare(mapped.spare(name, partial(_fetched, name, part, source)))
    return spares
