"""The parts that an export needs and a replica does not read. It keeps them compressed, as they came."""

import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakValueDictionary

from deepcuts.errors import DataLoss
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.snapshot import RECORD_PARTS, TABLE_PARTS
from deepcuts_core.replica.source import Source

EXPORTED_PARTS = TABLE_PARTS | RECORD_PARTS
# Vectors hardly compress, and can outweigh all that a service does read. Tag-graph holds them in any case.
MOST_EMBEDDING_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Spare:
    chunks: list[bytes]

    @cached_property
    def has_rows(self) -> bool:
        return len(from_bytes(self.chunks)) > 0


# By blob. The services of one process share them, and they are reused when a model is published.
_held: WeakValueDictionary[str, Spare] = WeakValueDictionary()


def load_spares(source: Source, manifest: sync_pb2.Manifest, loaded: Collection[str]) -> Mapping[str, Spare]:
    """A damaged part is left out, since the service can answer without it."""
    spares = {}
    for name in (EXPORTED_PARTS & set(manifest.parts)).difference(loaded):
        part = manifest.parts[name]
        if name == "embeddings" and part.size_bytes > MOST_EMBEDDING_BYTES:
            continue
        with suppress(DataLoss):
            spare = _held.get(part.blob) or Spare(list(source.chunks(part)))
            if list(map(zlib.crc32, spare.chunks)) == list(part.checksums):
                spares[name] = _held.setdefault(part.blob, spare)
    return spares
