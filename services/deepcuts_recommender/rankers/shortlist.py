"""Picks the best hundreds of tens of thousands of scores, in no order.

A heap mispredicts several branches for each row that enters it. Here a histogram of the scores settles
nearly all rows, and the heap sees only those in the bin at the edge.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.tag_tracks import first_at_least
from deepcuts_core.kernels.accumulators import allows
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, Singles, TieKeys
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.top_k import beats, empty_heap, replace_worst

Scores: TypeAlias = NDArray[np.floating[Any]]

# Positive floats are in the same order as their bits, so a score's bin is its exponent and four more bits.
_SHIFT = 19
_BINS = 2 ** (31 - _SHIFT)
# One score in this many is sampled, to guess how high the best ones are.
_STRIDE = 8


def falling_order(scores: Singles, ties: Longs) -> Longs:
    """For scores of 0 or more, and tie-break keys of 32 bits. One key sorts far faster than two."""
    return (ties - (scores.view(np.int32).astype(np.int64) << 32)).argsort()


@inlined
def _bin(score: float) -> int:
    """Below 0 for a negative score."""
    return np.int64(np.float32(score).view(np.int32)) >> _SHIFT  # type: ignore[return-value]


@kernel
def _edge(sizes: Ints, count: int) -> tuple[int, int]:
    """The bin that holds the last of the `count` best, and how many of those it holds."""
    edge = _BINS - 1
    while edge and sizes[edge] < count:
        count -= sizes[edge]
        edge -= 1
    return edge, count


@kernel
def best_places(
    rows: Ints, scores: Scores, count: int, mask: Mask, excluded: Ints, tie_keys: TieKeys
) -> Longs:
    """The places of the `count` best allowed rows with a score above 0."""
    sizes, places = np.zeros(_BINS, np.int32), np.empty(len(rows) + 1, np.int64)
    for at in range(0, len(rows), _STRIDE):
        sizes[np.uint32(max(_bin(scores[at]), 0))] += allows(mask, rows[at])
    least = _edge(sizes, 3 * (count + len(excluded)) // (2 * _STRIDE) + 8)[0]
    while True:
        high, found, sizes[:] = 0, 0, 0
        for at in range(len(rows)):
            places[np.uint64(high)] = at
            high += (_bin(scores[at]) >= least) & (scores[at] > 0)
        for at in places[:high]:
            if allows(mask, rows[at]):
                place = first_at_least(excluded, rows[at])
                if place == len(excluded) or excluded[place] != rows[at]:
                    sizes[_bin(scores[at])] += 1
                    places[found] = at
                    found += 1
        if found >= count or not least:
            break
        # The sample misled.
        least = 0

    edge, room = _edge(sizes, count)
    heap, kept = empty_heap(max(min(room, found), 1)), 0
    for at in places[:found]:
        score, own = np.float64(scores[at]), _bin(scores[at])
        if own > edge:
            places[kept] = at
            kept += 1
        elif own == edge and room and beats(score, tie_keys[rows[at]], heap.scores[0], heap.ties[0]):
            replace_worst(heap, len(heap.rows), score, tie_keys[rows[at]], at)
    for at in heap.rows:
        if at >= 0:
            places[kept] = at
            kept += 1
    return places[:kept]
