"""Adds up tracks' dot products with one vector: over a few edges exactly, and over many as ceilings."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.names import Bytes
from deepcuts_core.catalogue.tag_tracks import (
    Span,
    TagTracks,
    first_at_least,
    first_of,
    span_length,
    whole_span,
)
from deepcuts_core.kernels.accumulators import EVERY_ROW, allows, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, Singles, frozen
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_recommender.rankers.cosine.common_tags import BLOCK, CommonTags, add_common
from deepcuts_recommender.rankers.cosine.profiles import Profiles
from deepcuts_recommender.rankers.popularity import tilt_ceiling
from deepcuts_recommender.rankers.ranker import Allowed

# The upper half of a 32-bit float. Positive floats are in the same order as their bits, which scan faster.
Halves: TypeAlias = NDArray[np.uint16]

# Covers the rounding of 32-bit sums, here and in the exact score.
_MARGIN = 1e-3
_ABOVE_ALL = 2**15
# So many ceilings are passed over together.
_TILE = 128


class Query(NamedTuple):
    """A track's dot product is the sum of step × TF over these features."""

    features: Ints
    steps: Floats


class Ceilings:
    """For every row, a number that its cosine times its factor does not exceed. `factors` is a tilt."""

    def __init__(self, profiles: Profiles, query: Query, factors: Singles, depth: Bytes) -> None:
        steps = query.steps + _MARGIN * np.abs(query.steps)
        with zeroed_totals(len(depth), 2**31) as memory:
            tags, traits = _split(profiles, Query(query.features, steps))
            self._halves = _ceilings(
                memory.view(np.float32),
                (profiles.tags.tag_tracks, profiles.traits.tag_tracks),
                (profiles.common_tags, profiles.common_traits),
                (tags, traits),
                profiles.tags.edited.rows,
                profiles.rough_inverse_norms,
                np.log(factors[-1] / factors[0]),
                depth,
            )

    def highest(self, count: int, allowed: Allowed) -> tuple[Ints, float]:
        """The `count` highest allowed rows and their equals, and a ceiling for all the other allowed rows."""
        rows, least = _highest(self._halves, 1, _ABOVE_ALL, count, allowed.mask, allowed.excluded)
        return rows, float(np.uint32((least - 1) << 16).view(np.float32))

    def between(self, score: float, ceiling: float, allowed: Allowed) -> Ints:
        """Of the rows that `highest` left under this ceiling, those that may have this score or more."""
        least, most = (np.array([score, ceiling], np.float32).view(np.uint32) >> 16).tolist()
        every = len(self._halves)
        return _highest(self._halves, max(least, 1), most, every, allowed.mask, allowed.excluded)[0]


def dot_products(profiles: Profiles, query: Query, most: int) -> tuple[Ints, Singles]:
    """The rows with a product above 0 and that product, counting only the first tracks of each feature."""
    with zeroed_totals(len(profiles.rough_inverse_norms), 2**31) as memory:
        graphs = profiles.tags.tag_tracks, profiles.traits.tag_tracks
        return _dot_products(memory.view(np.float32), graphs, _split(profiles, query), most)


def edge_count(profiles: Profiles, query: Query) -> int:
    tags, traits = _split(profiles, query)
    counts = profiles.tags.document_counts[tags.features], profiles.traits.document_counts[traits.features]
    return sum(int(own.sum()) for own in counts)


def compile_scans(profiles: Profiles, depth: Bytes) -> None:
    """Which of them a request reaches depends on the catalogue."""
    none, allowed = (
        Query(np.empty(0, np.int32), np.empty(0)),
        Allowed(EVERY_ROW, frozen(np.empty(0, np.int32))),
    )
    profiles.inverse_norms(dot_products(profiles, none, 1)[0])
    ceilings = Ceilings(profiles, none, np.ones(1, np.float32), depth)
    ceilings.highest(1, allowed)


def _split(profiles: Profiles, query: Query) -> tuple[Query, Query]:
    """Its tags and its traits, each numbered as in their own graph."""
    features, steps = query
    is_tag = features < profiles.first_trait
    traits = features[~is_tag] - np.int32(profiles.first_trait)
    return Query(features[is_tag], steps[is_tag]), Query(traits, steps[~is_tag])


@inlined
def _add(totals: Singles, rows: Ints, tfs: Floats, start: int, stop: int, step: float) -> None:
    for at in range(start, stop):
        totals[np.uint32(rows[np.uint64(at)])] += np.float32(step * tfs[np.uint64(at)])


@inlined
def _add_span(totals: Singles, edges: TagTracks, span: Span, step: float) -> None:
    start = span.start
    # Taking a dropped edge back out would leave a rounding error, so they are stepped over.
    for dropped in range(span.dropped_start, span.dropped_stop + 1):
        stop = edges.dropped[dropped] if dropped < span.dropped_stop else span.stop
        _add(totals, edges.rows, edges.tfs, start, stop, step)
        start = stop + 1
    _add(totals, edges.added_rows, edges.added_tfs, span.added_start, span.added_stop, step)


@kernel
def _add_uncommon(totals: Singles, edges: TagTracks, common: Ints, query: Query) -> tuple[Longs, Floats]:
    """Leaves the snapshot's edges of common tags, and returns those tags' places and steps."""
    places = np.full(len(query.features), -1)
    for at, tag in enumerate(query.features):
        span, place = whole_span(edges, tag), first_at_least(common, tag)
        # Their TFs are rounded up, which would make a dislike count for too much.
        if query.steps[at] > 0 and place < len(common) and common[place] == tag:
            places[at], span = place, Span(0, 0, 0, 0, span.added_start, span.added_stop)
        _add_span(totals, edges, span, query.steps[at])
    return places[places >= 0], query.steps[places >= 0]


@kernel
def _ceilings(
    totals: Singles,
    graphs: tuple[TagTracks, TagTracks],
    commons: tuple[CommonTags, CommonTags],
    queries: tuple[Query, Query],
    edited: Ints,
    inverse_norms: Singles,
    growth: np.float32,
    depth: Bytes,
) -> Halves:
    """The totals are zeroed again."""
    left = [_add_uncommon(totals, graphs[kind], commons[kind].tags, queries[kind]) for kind in range(2)]
    halves, common_totals = np.empty(len(totals), np.uint16), np.zeros(BLOCK, np.float32)
    halves[len(depth) :] = 0
    for start in range(0, len(depth), BLOCK):
        for kind, (places, steps) in enumerate(left):
            add_common(common_totals, start // BLOCK, commons[kind], places, steps)
        # What the snapshot says of these rows no longer holds.
        for row in edited[first_at_least(edited, start) : first_at_least(edited, start + BLOCK)]:
            common_totals[row - start] = 0
        own = slice(start, start + BLOCK)
        _scale(halves[own], totals[own], common_totals, inverse_norms[own], growth, depth[own])
    return halves


@kernel
def _scale(
    halves: Halves, totals: Singles, more: Singles, inverse_norms: Singles, growth: np.float32, depth: Bytes
) -> None:
    """Rounds up, and gives 0 where the sum of both totals is not above 0. The totals are zeroed."""
    for row in range(len(depth)):
        more[row] = (more[row] + totals[row]) * inverse_norms[row] * tilt_ceiling(growth, depth[row])
        totals[row] = 0
    bits = more.view(np.int32)
    for row in range(len(depth)):
        halves[row] = (max(bits[row], 0) + 0xFFFF) >> 16
        bits[row] = 0


@kernel
def _highest(
    halves: Halves, least: int, most: int, count: int, mask: Mask, excluded: Ints
) -> tuple[Ints, int]:
    """The allowed rows from `least` to `most`, and `least`, which rises as far as leaves `count` of them."""
    rows, by_half, kept = [], np.zeros(_ABOVE_ALL, np.int32), 0
    for start in range(0, len(halves), _TILE):
        # This compiles to a few vector instructions, and most tiles end here.
        tile, highest = halves[start : start + _TILE], halves[start]
        for at in range(_TILE):
            highest = max(highest, tile[at])
        if highest < least:
            continue
        for at in range(_TILE):
            row = start + at
            if least <= tile[at] and tile[at] <= most and allows(mask, row):
                place = first_at_least(excluded, row)
                if place == len(excluded) or excluded[place] != row:
                    rows.append(row)
                    by_half[tile[at]] += 1
                    kept += 1
        while kept - by_half[least] >= count:
            kept, least = kept - by_half[least], least + 1
    return np.array([row for row in rows if halves[row] >= least], np.int32), least


@kernel
def _dot_products(
    totals: Singles, graphs: tuple[TagTracks, TagTracks], queries: tuple[Query, Query], most: int
) -> tuple[Ints, Singles]:
    """Each row with a total above 0, once, and that total. The totals are zeroed again."""
    visited = []
    for kind in range(2):
        edges, (tags, steps) = graphs[kind], queries[kind]
        for at, tag in enumerate(tags):
            span = whole_span(edges, tag)
            span = first_of(edges, span, min(span_length(span), most))
            _add_span(totals, edges, span, steps[at])
            visited.append(edges.rows[span.start : span.stop])
            visited.append(edges.added_rows[span.added_start : span.added_stop])
    room = sum([len(run) for run in visited])
    rows, products, size = np.empty(room, np.int32), np.empty(room, np.float32), 0
    for run in visited:
        for row in run:
            rows[size], products[size] = row, totals[np.uint32(row)]
            size += products[size] > 0
            totals[np.uint32(row)] = 0
    return rows[:size], products[:size]
