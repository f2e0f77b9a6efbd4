"""Columns of vectors.

Files and uploads hold a vector as a list of float32. In the catalogue's tables it is the same bytes as one
binary value, which Arrow compares and moves whole. Converting between the two copies no numbers.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Longs, Mask, Singles, frozen, numbers, whole

LISTS = pa.large_list(pa.float32())
PACKED = pa.large_binary()
_NUMBER_BYTES = 4
_BLOCK_ROWS = 8192


def packed(lists: pa.Array) -> pa.Array:
    """Takes lists of float32 with no nulls."""
    offsets = numbers(lists.offsets).astype(np.int64) * _NUMBER_BYTES
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(numbers(lists.values))]
    return pa.Array.from_buffers(PACKED, len(lists), buffers)


def as_lists(vectors: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(*_offsets_and_numbers(vectors))


def as_matrix(vectors: pa.ChunkedArray | pa.Array) -> Singles:
    """A row for each vector. They must have one length."""
    return frozen(_offsets_and_numbers(whole(vectors))[1].reshape(len(vectors), length_of(vectors)))


def from_matrix(matrix: Singles) -> pa.Array:
    offsets = np.arange(len(matrix) + 1) * matrix.shape[1]
    return packed(pa.LargeListArray.from_arrays(offsets, matrix.astype(np.float32, copy=False).ravel()))


def take(vectors: pa.ChunkedArray, positions: NDArray[Any]) -> Singles:
    """Those at these positions. They must have one length. Arrow's `take` would first join all chunks."""
    taken = np.empty((len(positions), length_of(vectors)), np.float32)
    order = np.argsort(positions, kind="stable")
    in_order, start = positions[order], 0
    for chunk in filter(len, vectors.chunks):
        matrix, (first, last) = as_matrix(chunk), in_order.searchsorted([start, start + len(chunk)])
        for at in range(first, last, _BLOCK_ROWS):
            block = slice(at, min(at + _BLOCK_ROWS, last))
            taken[order[block]] = matrix[in_order[block] - start]
        start += len(chunk)
    return taken


def differ(ones: pa.ChunkedArray, at: NDArray[Any], others: pa.ChunkedArray, other_at: NDArray[Any]) -> Mask:
    """Compares the vectors at two lists of positions, a block at a time."""
    differing = np.ones(len(at), np.bool_)
    if length_of(ones) == length_of(others):
        for start in range(0, len(at), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            differing[block] = (take(ones, at[block]) != take(others, other_at[block])).any(axis=1)
    return differing


def lengths(vectors: pa.ChunkedArray | pa.Array) -> Longs:
    sizes: Longs = numbers(pc.binary_length(vectors))
    return sizes // _NUMBER_BYTES


def length_of(vectors: pa.ChunkedArray | pa.Array) -> int:
    """That of the first vector, or 0 if there is none."""
    return int(lengths(vectors[:1])[0]) if len(vectors) else 0


def _offsets_and_numbers(vectors: pa.Array) -> tuple[Longs, Singles]:
    if not len(vectors):
        return np.zeros(1, np.int64), np.empty(0, np.float32)
    _, offsets, data = vectors.buffers()
    starts = np.frombuffer(offsets, np.int64)[vectors.offset :][: len(vectors) + 1]
    own = np.frombuffer(data, np.uint8)[starts[0] : starts[-1]]
    return (starts - starts[0]) // _NUMBER_BYTES, own.view(np.float32)
