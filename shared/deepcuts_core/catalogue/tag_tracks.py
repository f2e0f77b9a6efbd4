"""Each tag's tracks in the order that the traversal visits them, with edits patched in exactly."""

import math
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Longs, TieKeys
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.ordering import falling, order_by
from deepcuts_core.kernels.splicing import rising_order, spliced
from deepcuts_core.kernels.top_k import beats

CHECKSUM_BITS = np.uint64(0xFFFFFFFF00000000)


class TagTracks(NamedTuple):
    """Edges by tag, then by falling TF, then by `edge_tie`."""

    # The snapshot's edges. Tag t has positions starts[t] to starts[t + 1].
    starts: Longs
    rows: Ints
    tfs: Floats
    # The positions among those that edits have removed, in rising order.
    dropped: Longs
    # Edges from edits, in the same order. Each goes before the snapshot position in `added_slots`.
    added_tags: Ints
    added_rows: Ints
    added_tfs: Floats
    added_slots: Longs

    @classmethod
    def unedited(cls, starts: Longs, rows: Ints, tfs: Floats) -> "TagTracks":
        return cls(starts, rows, tfs, starts[:0], rows[:0], rows[:0], tfs[:0], starts[:0])


class Span(NamedTuple):
    """Some of a tag's tracks: a range of snapshot edges, minus dropped ones, plus added ones."""

    start: int
    stop: int
    dropped_start: int
    dropped_stop: int
    added_start: int
    added_stop: int


class Edges(NamedTuple):
    rows: Ints
    tags: Ints
    tfs: Floats


@kernel
def term_frequencies(starts: Longs, weights: Floats) -> Floats:
    """The TF of each edge, for tracks whose weights lie end to end, each one's highest first."""
    tfs = np.zeros(len(weights))
    for track in range(len(starts) - 1):
        for edge in range(starts[track], starts[track + 1]):
            highest = weights[starts[track]]
            tfs[edge] = (100 * weights[edge]) / highest if highest > 0 else 0.0
    return tfs


@kernel
def inverse_document_frequency(tracks: int, document_count: int) -> float:
    return math.log(tracks / document_count)


@kernel
def edge_tie(tie_key: np.uint64, other_end: np.uint64) -> np.uint64:
    """An edge's tie-break key among those of one tag or one track: the XOR of both CRCs, then text order."""
    return tie_key ^ (other_end & CHECKSUM_BITS)


@inlined
def first_at_least(values: Ints | Longs, target: int) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        if values[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def whole_span(edges: TagTracks, tag: int) -> Span:
    # A tag that only edits have used has an empty range at the end of the snapshot.
    last = len(edges.starts) - 1
    start, stop = edges.starts[min(tag, last)], edges.starts[min(tag + 1, last)]
    return Span(
        start,
        stop,
        first_at_least(edges.dropped, start),
        first_at_least(edges.dropped, stop),
        first_at_least(edges.added_tags, tag),
        first_at_least(edges.added_tags, tag + 1),
    )


@kernel
def span_length(span: Span) -> int:
    stored = span.stop - span.start - (span.dropped_stop - span.dropped_start)
    return stored + span.added_stop - span.added_start


@inlined
def first_of(edges: TagTracks, span: Span, count: int) -> Span:
    """The part of a tag's whole span that holds its first `count` tracks."""
    added, passed = span.added_start, span.dropped_start
    while added < span.added_stop:
        slot = edges.added_slots[added]
        while passed < span.dropped_stop and edges.dropped[passed] < slot:
            passed += 1
        if span_length(Span(span.start, slot, span.dropped_start, passed, span.added_start, added)) >= count:
            break
        added += 1
    stop, dropped = span.start + count - (added - span.added_start), span.dropped_start
    while dropped < span.dropped_stop and edges.dropped[dropped] < stop:
        dropped += 1
        stop += 1
    return Span(span.start, stop, span.dropped_start, dropped, span.added_start, added)


def rows_between(edges: TagTracks, tag: int, start: int, stop: int) -> Ints:
    """A slice of a tag's tracks, at a cost that does not grow with how deep it lies."""
    span = whole_span(edges, tag)
    before, upto = (first_of(edges, span, min(count, span_length(span))) for count in (start, stop))
    dropped = edges.dropped[before.dropped_stop : upto.dropped_stop]
    stored = np.delete(np.arange(before.stop, upto.stop), dropped - before.stop)
    added = slice(before.added_stop, upto.added_stop)
    slots = np.searchsorted(stored, edges.added_slots[added])
    return np.insert(edges.rows[stored], slots, edges.added_rows[added])


@kernel
def _locate(
    edges: TagTracks, new: Edges, track_keys: TieKeys, tag_keys: TieKeys, in_added: np.bool_
) -> Longs:
    """Where each new edge belongs among the snapshot's edges, or among the added ones."""
    rows, tfs = (edges.added_rows, edges.added_tfs) if in_added else (edges.rows, edges.tfs)
    found = np.empty(len(new.rows), np.int64)
    for edge, tag in enumerate(new.tags):
        span = whole_span(edges, tag)
        low, high = (span.added_start, span.added_stop) if in_added else (span.start, span.stop)
        tie = edge_tie(track_keys[new.rows[edge]], tag_keys[tag])
        while low < high:
            middle = (low + high) // 2
            if beats(tfs[middle], edge_tie(track_keys[rows[middle]], tag_keys[tag]), new.tfs[edge], tie):
                low = middle + 1
            else:
                high = middle
        found[edge] = low
    return found


def in_visiting_order(edges: Edges, track_keys: TieKeys, tag_keys: TieKeys) -> Edges:
    ties = track_keys[edges.rows]
    ties ^= tag_keys[edges.tags] & CHECKSUM_BITS
    ranks, checksums = ties.view(np.uint32).reshape(-1, 2).T
    order = order_by(edges.tags, falling(edges.tfs), checksums, ranks)
    del ties, ranks, checksums
    return Edges(edges.rows[order], edges.tags[order], edges.tfs[order])


@kernel
def patched(
    edges: TagTracks, stored: Edges, edited: Edges, new: Edges, track_keys: TieKeys, tag_keys: TieKeys
) -> tuple[Longs, Ints, Ints, Floats, Longs]:
    """New values for the fields of `TagTracks` from `dropped` on.

    It removes `stored` (edges of the snapshot) and `edited` (edges of earlier edits). It inserts `new`,
    which must be in visiting order.
    """
    # `_locate` would be compiled again for each literal.
    in_stored, in_added = np.bool_(False), np.bool_(True)
    dropping = _rising(_locate(edges, stored, track_keys, tag_keys, in_stored))
    leaving = _rising(_locate(edges, edited, track_keys, tag_keys, in_added))
    arriving, slots = _locate(edges, new, track_keys, tag_keys, in_added), np.empty(len(dropping), np.int64)
    for at in range(len(slots)):
        slots[at] = first_at_least(edges.dropped, dropping[at])
    return (
        spliced(edges.dropped, leaving[:0], slots, dropping),
        spliced(edges.added_tags, leaving, arriving, new.tags),
        spliced(edges.added_rows, leaving, arriving, new.rows),
        spliced(edges.added_tfs, leaving, arriving, new.tfs),
        spliced(edges.added_slots, leaving, arriving, _locate(edges, new, track_keys, tag_keys, in_stored)),
    )


@kernel
def _rising(values: Longs) -> Longs:
    result = rising_order(values)
    for at in range(len(result)):
        result[at] = values[result[at]]
    return result
