"""The norms of tracks' profiles: exact ones for a few rows, and rough ones for all.

Any edit can move every IDF, and so every exact norm. The rough ones use IDFs that are rounded down to a few
bits, which an edit seldom moves. They depend on the catalogue alone, not on the edits that led to it.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from deepcuts_core.catalogue.adjacency import TagLists, gathered
from deepcuts_core.catalogue.tag_tracks import TagTracks, whole_span
from deepcuts_core.kernels.arrays import Floats, Ints, Mask, Singles
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.splicing import grown

# Keeps 5 of a double's 52 bits of fraction. More would mean tighter norms, and more to redo after each edit.
_KEPT_BITS = -1 << 47
_ALL_BITS = -1
# A rough inverse norm lies between the exact one and this many times as much.
MOST_EXCESS = 1.0313
# Rows are gathered this many at a time, which fit in the CPU's cache.
_PIECE = 512


class Weighted(NamedTuple):
    """The tags or the traits, with the IDF of each."""

    lists: TagLists
    tag_tracks: TagTracks
    idf: Floats


Graphs: TypeAlias = tuple[Weighted, Weighted]


def exact_inverse_norms(graphs: Graphs, rows: Ints) -> Singles:
    return _inverse_norms(graphs, rows, _ALL_BITS)


@kernel
def rough_inverse_norms(
    graphs: Graphs, row_count: int, earlier: Singles, earlier_idfs: tuple[Floats, Floats], edited: Ints
) -> Singles:
    """The earlier values, redone for new and edited rows and wherever a rounded IDF has moved."""
    inverses, outdated = grown(earlier, row_count), np.zeros(row_count, np.bool_)
    outdated[len(earlier) :] = True
    for row in edited:
        outdated[row] = True
    for kind in range(2):
        _mark_moved(outdated, graphs[kind], earlier_idfs[kind])
    rows = np.flatnonzero(outdated).astype(np.int32)
    for at, inverse in enumerate(_inverse_norms(graphs, rows, int(_KEPT_BITS))):
        inverses[rows[at]] = inverse
    return inverses


@kernel
def _inverse_norms(graphs: Graphs, rows: Ints, kept_bits: int) -> Singles:
    """0 for a track with no features."""
    inverses = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _PIECE):
        piece = rows[start : start + _PIECE]
        for at, square in enumerate(
            _squares(graphs[0], piece, kept_bits) + _squares(graphs[1], piece, kept_bits)
        ):
            inverses[start + at] = 1 / math.sqrt(square) if square > 0 else 0
    return inverses


@kernel
def _mark_moved(outdated: Mask, graph: Weighted, earlier_idf: Floats) -> None:
    """Tags that are new since need no look, since only edited rows have them."""
    edges, bits, earlier_bits = graph.tag_tracks, graph.idf.view(np.int64), earlier_idf.view(np.int64)
    for tag in range(len(earlier_bits)):
        if (bits[tag] ^ earlier_bits[tag]) & _KEPT_BITS:
            span = whole_span(edges, tag)
            for at in range(span.start, span.stop):
                outdated[edges.rows[at]] = True
            for at in range(span.added_start, span.added_stop):
                outdated[edges.added_rows[at]] = True


@kernel
def _squares(graph: Weighted, rows: Ints, kept_bits: int) -> Floats:
    starts, tags, weights = gathered(graph.lists, rows)
    bits, rounded = graph.idf.view(np.int64), np.empty(len(tags), np.int64)
    for edge, tag in enumerate(tags):
        rounded[edge] = bits[np.uint32(tag)] & kept_bits
    idf, squares = rounded.view(np.float64), np.zeros(len(rows))
    for track in range(len(rows)):
        start, stop = starts[track], starts[track + 1]
        if start < stop and weights[start] > 0:
            total = 0.0
            for edge in range(start, stop):
                total += (weights[np.uint64(edge)] / weights[start] * idf[np.uint64(edge)]) ** 2
            squares[track] = total
    return squares
