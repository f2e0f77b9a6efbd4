"""Moves columns between Arrow and NumPy, and numbers their text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]
TieKeys: TypeAlias = NDArray[np.uint64]
AnyArray = TypeVar("AnyArray", bound=NDArray[Any])

# Lyrics can pass the 2 GiB that Arrow's ordinary strings hold.
LONG_TEXT = pa.large_string()


def frozen(array: AnyArray) -> AnyArray:
    array.flags.writeable = False
    return array


def whole(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    """The column as one array, copied only if it is in pieces."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def numbers(column: pa.ChunkedArray | pa.Array) -> NDArray[Any]:
    array: NDArray[Any] = whole(column).to_numpy(zero_copy_only=False)
    return frozen(array)


def texts(values: Iterable[str]) -> pa.Array:
    return pa.array(values, LONG_TEXT)


def starts_of(counts: NDArray[Any]) -> Longs:
    """Where each run begins if runs of these lengths lie end to end, and then where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return frozen(starts)


def runs_of(items: Iterator[Any], counts: Iterable[int]) -> list[tuple[Any, ...]]:
    """Cuts the items into runs of these lengths."""
    return [tuple(islice(items, count)) for count in counts]


def owners(counts: NDArray[Any]) -> Ints:
    """For runs of these lengths, the run that each item belongs to."""
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)


def distinct(values: AnyArray) -> AnyArray:
    """Like `np.unique` for whole numbers, which hashes them and takes several times as long."""
    in_order, is_first = np.sort(values), np.ones(len(values), np.bool_)
    is_first[1:] = in_order[1:] != in_order[:-1]
    return cast(AnyArray, in_order[is_first])


def coded(codes: NDArray[Any], values: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32, copy=False), values, safe=False)


def encode(*columns: pa.ChunkedArray | pa.Array) -> tuple[Ints, pa.Array]:
    """A code for each value of these text columns, end to end, and the distinct values."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    # A dictionary-encoded chunk costs one look-up per distinct value, not one per row.
    pieces = [getattr(chunk, "dictionary", chunk).cast(LONG_TEXT) for chunk in chunks]
    lookup = pc.dictionary_encode(pa.chunked_array(pieces, LONG_TEXT))
    if not len(lookup):
        return np.empty(0, np.int32), texts([])
    piece_codes = np.concatenate([numbers(chunk.indices) for chunk in lookup.chunks])
    codes = np.empty(sum(map(len, chunks)), np.int32)
    for chunk, own, out in zip(chunks, _split(piece_codes, pieces), _split(codes, chunks), strict=True):
        out[:] = own[numbers(chunk.indices)] if pa.types.is_dictionary(chunk.type) else own
    return codes, lookup.chunks[-1].dictionary


def _split(array: Ints, like: Sequence[pa.Array]) -> list[Ints]:
    return np.split(array, np.cumsum([len(piece) for piece in like[:-1]], dtype=np.int64))


def encode_sorted(column: pa.ChunkedArray | pa.Array) -> tuple[Ints, pa.Array]:
    """Like `encode`, but the values are in text order and all of them are in use."""
    codes, values = encode(column)
    in_use = np.zeros(len(values), np.bool_)
    in_use[codes] = True
    order = numbers(pc.sort_indices(values))
    order = order[in_use[order]]
    renumbered = np.empty(len(values), np.int32)
    renumbered[order] = np.arange(len(order))
    return renumbered[codes], values.take(order)


def map_distinct(column: pa.ChunkedArray | pa.Array, function: Callable[[str], str]) -> pa.DictionaryArray:
    """Calls the function once for each distinct value. Its results may repeat in the dictionary."""
    codes, values = encode(column)
    return coded(codes, texts(map(function, values.to_pylist())))


def matches(column: pa.ChunkedArray | pa.Array, test: Callable[[str], bool]) -> Mask:
    """Which rows pass a test that is run once for each distinct value."""
    codes, values = encode(column)
    return np.fromiter(map(test, values.to_pylist()), np.bool_, len(values))[codes]


def positions(column: pa.ChunkedArray | pa.Array, among: pa.Array) -> Ints:
    """Where each value of a text column stands in `among`, or -1."""
    column = whole(column)
    if not pa.types.is_dictionary(column.type):
        return numbers(pc.index_in(column.cast(LONG_TEXT), among).fill_null(-1))
    found: Ints = positions(column.dictionary, among)[numbers(column.indices)]
    return found


def among(column: pa.ChunkedArray | pa.Array, values: Iterable[str]) -> Mask:
    return positions(column, texts(values)) >= 0


def keep(table: pa.Table, mask: Mask) -> pa.Table:
    """The rows that the mask selects, without a copy if that is all of them."""
    return table if mask.all() else table.filter(mask)


def with_columns(table: pa.Table, **columns: Any) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)
