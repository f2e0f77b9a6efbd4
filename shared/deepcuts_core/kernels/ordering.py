"""Finds the order of millions of rows, several times as fast as `np.lexsort`."""

from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import AnyArray, Floats, Ints, Longs, numbers

_BITS = 63
# Working in pieces keeps temporary arrays small.
_PIECE = 2**16


def order_by(*keys: NDArray[Any]) -> Longs:
    """The stable order of rows by keys of whole numbers of 0 or more, the most significant first."""
    size = len(keys[0])
    index_bits = size.bit_length()
    order: Longs | None = None
    # NumPy sorts plain values with vector instructions. So each pass packs as many of the keys' bits
    # as fit above the row's place, starting from the least significant.
    packed, used = np.arange(size), index_bits
    for key in reversed(keys):
        bits, done = int(key.max(initial=0)).bit_length(), 0
        while done < bits:
            if used == _BITS:
                order, packed, used = _sorted(packed, index_bits, order), np.arange(size), index_bits
            taken = min(bits - done, _BITS - used)
            for start in range(0, size, _PIECE):
                piece = slice(start, start + _PIECE)
                values = (key[piece] if order is None else key[order[piece]]).astype(np.int64)
                packed[piece] |= (values >> done & (1 << taken) - 1) << used
            done, used = done + taken, used + taken
    return _sorted(packed, index_bits, order)


def _sorted(packed: Longs, index_bits: int, earlier: Longs | None) -> Longs:
    packed.sort()
    packed &= (1 << index_bits) - 1
    return packed if earlier is None else earlier[packed]


def numbered(keys: AnyArray) -> tuple[AnyArray, Longs]:
    """The distinct keys in rising order, and each key's place among them. The keys are as for `order_by`."""
    order = order_by(keys)
    in_order, is_first, places = keys[order], np.ones(len(keys), np.bool_), np.empty(len(keys), np.int64)
    is_first[1:] = in_order[1:] != in_order[:-1]
    places[order] = np.cumsum(is_first) - 1
    return cast(AnyArray, in_order[is_first]), places


def falling(values: Floats) -> Ints:
    """A key that puts the highest of these values first."""
    distinct = pa.array(values).dictionary_encode()
    _, ranks = np.unique(-numbers(distinct.dictionary), return_inverse=True)
    return ranks.astype(np.int32).take(numbers(distinct.indices))
