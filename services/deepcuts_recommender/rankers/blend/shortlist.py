"""Picks the best hundreds of tens of thousands of scores, in no order.

A heap mispredicts several branches for each row that enters it. Here a histogram of the scores settles
nearly all rows, and the heap sees only those in the bin at the edge. That makes it several times as fast as
`best_of`, which also puts its rows in order and takes scores in double precision.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.tag_tracks import first_at_least
from deepcuts_core.kernels.accumulators import allows
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, Singles, TieKeys, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.top_k import beats, empty_heap, replace_worst
from deepcuts_recommender.rankers.ranker import Allowed

# Positive floats are in the same order as their bits, so a score's bin is its exponent and four more bits.
_SHIFT = 19
_BINS = 2 ** (31 - _SHIFT)
# One score in this many is sampled, to guess how high the best ones are.
_STRIDE = 8


def shortlist(rows: Ints, scores: Singles, count: int, allowed: Allowed, tie_keys: TieKeys) -> Longs:
    """The places of the rows that `best_of` would give."""
    return _shortlist(frozen(rows), frozen(scores), count, allowed.mask, allowed.excluded, tie_keys)


def falling_order(scores: Singles, ties: NDArray[np.integer[Any]]) -> Longs:
    """For scores of 0 or more, and tie-break keys of 32 bits. Sorting one key is far faster than two."""
    return (ties - (scores.view(np.int32).astype(np.int64) << 32)).argsort()


@kernel
def _edge(sizes: Ints, count: int) -> tuple[int, int]:
    """The bin that holds the last of the `count` best, and how many of those it holds."""
    edge = _BINS - 1
    while edge and sizes[edge] < count:
        count -= sizes[edge]
        edge -= 1
    return edge, count


@kernel
def _shortlist(
    rows: Ints, scores: Singles, count: int, mask: Mask, excluded: Ints, tie_keys: TieKeys
) -> Longs:
    bits, sizes = scores.view(np.int32), np.zeros(_BINS, np.int32)
    for at in range(0, len(rows), _STRIDE):
        sizes[np.uint32(max(bits[at], 0) >> _SHIFT)] += allows(mask, rows[at])
    least = max(_edge(sizes, 3 * (count + len(excluded)) // (2 * _STRIDE) + 8)[0] << _SHIFT, 1)
    places = np.empty(len(rows) + 1, np.int64)
    while True:
        high, found, sizes[:] = 0, 0, 0
        for at in range(len(rows)):
            places[np.uint64(high)] = at
            high += bits[at] >= least
        for at in places[:high]:
            place = first_at_least(excluded, rows[at])
            if allows(mask, rows[at]) and (place == len(excluded) or excluded[place] != rows[at]):
                sizes[bits[at] >> _SHIFT] += 1
                places[found] = at
                found += 1
        if found >= count or least == 1:
            break
        # The sample misled.
        least = 1

    edge, room = _edge(sizes, count)
    heap, kept = empty_heap(max(min(room, found), 1)), 0
    for at in places[:found]:
        if bits[at] >> _SHIFT > edge:
            places[kept] = at
            kept += 1
        elif bits[at] >> _SHIFT == edge and room:
            score, tie = float(bits[at]), tie_keys[rows[at]]
            if beats(score, tie, heap.scores[0], heap.ties[0]):
                replace_worst(heap, len(heap.rows), score, tie, at)
    for at in heap.rows:
        if at >= 0:
            places[kept] = at
            kept += 1
    return places[:kept]
