"""One snapshot's files in the cache: its unpacked parts, its spares, and the arrays derived from them."""

import hashlib
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.snapshot import laid_out, model_of
from deepcuts_core.kernels.arrays import frozen, numbers
from deepcuts_core.replica.array_trees import Value, with_arrays
from deepcuts_core.replica.cache import Cache, Key

# Another release may lay a part out differently.
_RELEASE = version("deepcuts")
# A smaller array is not worth a file.
LEAST_SHARED_BYTES = 2**16


class MappedSnapshot:
    """A part is known by its digest, so one that a build left unchanged keeps its file.

    The files count as in use for as long as this object lives.
    """

    def __init__(self, cache: Cache, pointer: sync_pb2.Pointer) -> None:
        self._cache, self._catalogue = cache, _digest(pointer.catalogue_id)
        # Checksums alone would not do: different parts can have the same CRC-32.
        self._origins = {
            name: _digest(f"{name} {part.digest or part.blob} {list(part.checksums)}")
            for name, part in pointer.manifest.parts.items()
        }
        # Derived arrays come from all the parts. They stay when only a model changes.
        self._whole = _digest(" ".join(sorted(o for name, o in self._origins.items() if not model_of(name))))
        self._held: dict[Key, pa.Table] = {}
        self._addresses: list[range] = []

    def part(self, name: str, unpack: Callable[[], pa.Table]) -> pa.Table:
        return self._table(self._origins[name], _digest(_RELEASE), lambda: laid_out(name, unpack()))

    def spare(self, name: str, fetch: Callable[[], pa.Table]) -> pa.Table:
        return self._table(self._origins[name], _digest("spare"), fetch)

    def share(self, derived: Value) -> Value:
        """With its large read-only arrays mapped.

        They are known by their contents, so equal ones get one file, and none can be out of date.
        """
        return with_arrays(derived, self._shared)

    def _shared(self, array: NDArray[Any]) -> NDArray[Any]:
        address = array.ctypes.data
        if (
            not array.flags.c_contiguous
            or array.dtype.hasobject
            or any(address in one for one in self._addresses)
        ):
            return array
        if array.nbytes < LEAST_SHARED_BYTES:
            # A slice would keep the whole of its array in memory.
            return frozen(array.copy()) if isinstance(array.base, np.ndarray) else array
        raw = array.ravel().view(np.uint8)
        table = self._table(self._whole, _digest(raw.data), lambda: pa.table({"bytes": raw}))
        return numbers(table["bytes"]).view(array.dtype).reshape(array.shape)

    def _table(self, origin: str, contents: str, make: Callable[[], pa.Table]) -> pa.Table:
        key = Key(self._catalogue, origin, contents)
        self._held[key] = table = self._cache.table(key, make)
        buffers = (
            buffer for column in table.columns for chunk in column.chunks for buffer in chunk.buffers()
        )
        self._addresses += [range(one.address, one.address + one.size) for one in buffers if one is not None]
        return table

    def evict_others(self, previous: sync_pb2.Pointer | None) -> None:
        """Deletes the files of the catalogue's other snapshots, and of a catalogue that it has replaced."""
        self._cache.keep_only(self._catalogue, {self._whole, *self._origins.values()})
        if previous and (replaced := _digest(previous.catalogue_id)) != self._catalogue:
            self._cache.keep_only(replaced, ())


def _digest(data: str | memoryview) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()[:32]
