"""The snapshot's edges of the tags that many tracks have, laid out for adding up quickly.

Most of a cosine's edges are these. Rows are ordered by falling tag count, so a tag is densest on the first
rows. There it has a TF for every row, which vector instructions add. Its other edges come a block of rows at
a time, whose totals stay in the CPU's cache.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.names import Bytes
from deepcuts_core.catalogue.tag_tracks import TagTracks
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Singles, frozen, starts_of
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.splicing import all_frozen, rising_order

BLOCK = 2**16
# A common tag is on more than one row in this many.
_RARITY = 2048
# Adding one scattered edge takes as long as adding this many rows side by side.
_ROWS_PER_EDGE = 16
# A tag's dense rows are a multiple of this many.
_TILE = 2**12
# TF is rounded up to a multiple of this.
_TF_UNIT = 0.5


class CommonTags(NamedTuple):
    # In rising order. The other arrays go by a tag's place in here.
    tags: Ints
    # Each tag's TF on every one of the first rows, end to end.
    dense_starts: Longs
    dense: Bytes
    # By block and place: where the other edges start. The last column is where the block's end.
    starts: Longs
    rows_in_block: NDArray[np.uint16]
    tfs: Bytes

    @classmethod
    def of(cls, edges: TagTracks, row_count: int) -> "CommonTags":
        tags = frozen(np.flatnonzero(np.diff(edges.starts) * _RARITY > row_count).astype(np.int32))
        lengths, counts = _sizes(edges, tags, row_count)
        dense_starts, starts = starts_of(lengths), frozen(np.cumsum(counts).reshape(counts.shape))
        dense, rows, tfs = all_frozen(_laid_out(edges, tags, dense_starts, starts.copy()))
        return cls(tags, dense_starts, dense, starts, rows, tfs)


@kernel
def _sizes(edges: TagTracks, tags: Ints, row_count: int) -> tuple[Longs, Longs]:
    """For each tag, the number of dense rows that saves the most time, and its other edges in each block."""
    lengths, counts = (
        np.zeros(len(tags), np.int64),
        np.zeros((row_count // BLOCK + 1, len(tags) + 1), np.int64),
    )
    for place, tag in enumerate(tags):
        by_tile = np.zeros(row_count // _TILE + 1, np.int64)
        for edge in range(edges.starts[tag], edges.starts[tag + 1]):
            by_tile[edges.rows[edge] // _TILE] += 1
        saving = best = 0
        for tile in range(len(by_tile)):
            saving += by_tile[tile] * _ROWS_PER_EDGE - _TILE
            if saving > best:
                best, lengths[place] = saving, (tile + 1) * _TILE
        for tile in range(lengths[place] // _TILE, len(by_tile)):
            counts[tile * _TILE // BLOCK, place + 1] += by_tile[tile]
    return lengths, counts


@kernel
def _laid_out(
    edges: TagTracks, tags: Ints, dense_starts: Longs, filled: Longs
) -> tuple[Bytes, NDArray[np.uint16], Bytes]:
    dense = np.zeros(dense_starts[-1], np.uint8)
    rows, tfs = np.zeros(filled[-1, -1], np.uint16), np.zeros(filled[-1, -1], np.uint8)
    for place, tag in enumerate(tags):
        for edge in range(edges.starts[tag], edges.starts[tag + 1]):
            row, tf = edges.rows[edge], math.ceil(edges.tfs[edge] / _TF_UNIT)
            if dense_starts[place] + row < dense_starts[place + 1]:
                dense[dense_starts[place] + row] = tf
            else:
                at = filled[row // BLOCK, place]
                rows[at], tfs[at], filled[row // BLOCK, place] = row % BLOCK, tf, at + 1
    return dense, rows, tfs


@kernel
def add_common(totals: Singles, block: int, common: CommonTags, places: Longs, steps: Floats) -> None:
    """Adds at least step × TF for each row of one block that had one of these tags in the snapshot."""
    _, dense_starts, dense, starts, rows, tfs = common
    if block >= len(starts):
        return
    units, firsts = (steps * _TF_UNIT).astype(np.float32), dense_starts[places] + block * BLOCK
    _add_dense(totals, dense, firsts, np.minimum(dense_starts[places + 1] - firsts, BLOCK), units)
    for at, place in enumerate(places):
        step = units[at]
        for edge in range(starts[block, place], starts[block, place + 1]):
            totals[rows[np.uint64(edge)]] += step * np.float32(tfs[np.uint64(edge)])


@kernel
def _add_dense(totals: Singles, dense: Bytes, firsts: Longs, lengths: Longs, steps: Singles) -> None:
    """Four runs of about one length go together as far as they can, which is twice as fast as one by one."""
    runs = np.flatnonzero(lengths > 0)
    runs = runs[rising_order(-lengths[runs])]
    for start in range(0, len(runs), 4):
        group, together = runs[start : start + 4], 0
        if len(group) == 4:
            together = lengths[group[-1]]
            a, b, c, d = firsts[group]
            of_a, of_b, of_c, of_d = steps[group]
            for row in range(together):
                totals[row] += (
                    of_a * np.float32(dense[np.uint64(a + row)])
                    + of_b * np.float32(dense[np.uint64(b + row)])
                    + of_c * np.float32(dense[np.uint64(c + row)])
                    + of_d * np.float32(dense[np.uint64(d + row)])
                )
        for run in group:
            first, step = firsts[run], steps[run]
            for row in range(together, lengths[run]):
                totals[np.uint64(row)] += step * np.float32(dense[np.uint64(first + row)])
