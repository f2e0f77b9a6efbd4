"""The TF and TF-IDF traversals of Devezas et al. `docs/recommending.md` fixes their details."""

import math
from collections.abc import Sequence

import numpy as np

from deepcuts_core.catalogue.adjacency import TrackTags
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.tag_tracks import (
    Span,
    TagTracks,
    edge_tie,
    first_at_least,
    first_of,
    inverse_document_frequency,
    span_length,
    term_frequencies,
    whole_span,
)
from deepcuts_core.kernels.accumulators import SPARSE_RATIO, Totals, collect_all, collect_rows, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Mask, TieKeys
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.top_k import beats, empty_heap, ranked, replace_worst
from deepcuts_recommender.rankers.ranker import Allowed, Ranked
from deepcuts_recommender.rankers.reasons import Kind, Reason


class Traversal:
    """The seeds must be distinct. A tag in `tags` is taken once, as if by one more seed."""

    def __init__(
        self,
        catalogue: Catalogue,
        seeds: Sequence[int],
        tags: Sequence[int] = (),
        *,
        idf: bool,
        alpha: float,
        beta: float,
    ) -> None:
        self._graph, self._tie_keys = catalogue.graph, catalogue.track_ids.tie_keys
        self._seeds, self._alpha, self._beta = seeds, alpha, beta
        self._track_count = catalogue.track_count if idf else 0
        taken = self._taken_by(seeds)
        taken = np.append(taken, np.array(tags, np.int32)) if tags else taken
        self._tags, self._times = _counted(taken)
        # A track is visited once through each of its tags, and again each time that another seed takes one.
        self._most_visits = min(len(self._tags), self._graph.most_tags) + len(taken) - len(self._tags)

    def _taken_by(self, seeds: Sequence[int]) -> Ints:
        graph, rows = self._graph, np.array(seeds, np.int32)
        own, of_tags = graph.of_tracks(rows), graph.tags.tie_keys
        return _taken_tags(
            rows, own, graph.tag_tracks, self._tie_keys, of_tags, self._track_count, self._alpha
        )

    def top(self, count: int, allowed: Allowed, most_visits: int = 0) -> Ranked:
        """`most_visits` asks for wider counters, to get them compiled."""
        edges, tie_keys = self._graph.tag_tracks, self._tie_keys
        with zeroed_totals(len(tie_keys), max(self._most_visits, most_visits)) as visits:
            mask, excluded = allowed.mask, allowed.excluded
            return Ranked(
                *_most_visited(
                    self._tags, self._times, edges, self._beta, mask, excluded, tie_keys, visits, count
                )
            )

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        taker = {tag: seed for seed in reversed(self._seeds) for tag in self._taken_by([seed]).tolist()}
        reasons: dict[int, list[Reason]] = {row: [] for row in rows.tolist()}
        # A tag gives the same reason to every row that it visits.
        by_tag = [
            Reason(Kind.TAG, times, self._graph.tags[tag], taker.get(tag))
            for tag, times in zip(self._tags.tolist(), self._times.tolist(), strict=True)
        ]
        with zeroed_totals(len(self._tie_keys), 1) as is_wanted:
            is_wanted[rows] = True
            visits = _visits_to(is_wanted, self._tags, self._graph.tag_tracks, self._beta)
            is_wanted[rows] = False
        for row, at in visits:
            reasons[row].append(by_tag[at])
        return list(reasons.values())


@kernel
def top_count(fraction: float, items: int) -> int:
    return min(max(math.ceil(fraction * items - 1e-9), 1), items)


@kernel
def _taken_tags(
    seeds: Ints,
    own: TrackTags,
    edges: TagTracks,
    of_tracks: TieKeys,
    of_tags: TieKeys,
    track_count: int,
    alpha: float,
) -> Ints:
    """The top alpha of each seed's tags, end to end. A `track_count` of 0 ranks by TF."""
    metrics = term_frequencies(own.starts, own.weights)
    # In a loop of their own, these scattered reads overlap.
    tag_tie_keys = np.empty(len(own.tags), np.uint64)
    for edge, tag in enumerate(own.tags):
        tag_tie_keys[edge] = of_tags[tag]
        if track_count:
            idf = inverse_document_frequency(track_count, span_length(whole_span(edges, tag)))
            metrics[edge] = (metrics[edge] / 100) * idf

    taken = np.empty(len(own.tags), np.int32)
    size = 0
    for at, seed in enumerate(seeds):
        wanted = top_count(alpha, own.starts[at + 1] - own.starts[at])
        heap = empty_heap(wanted)
        for edge in range(own.starts[at], own.starts[at + 1]):
            tie = edge_tie(tag_tie_keys[edge], of_tracks[seed])
            if beats(metrics[edge], tie, heap.scores[0], heap.ties[0]):
                replace_worst(heap, wanted, metrics[edge], tie, own.tags[edge])
        for tag in heap.rows:
            taken[size] = tag
            size += 1
    return taken[:size]


@kernel
def _counted(tags: Ints) -> tuple[Ints, Ints]:
    """The distinct tags and how often each one comes, found through a hash table."""
    slots = np.full(4 * len(tags) + 1, -1, np.int32)
    times = np.zeros(len(tags), np.int32)
    distinct = 0
    for tag in tags:
        slot = tag % len(slots)
        while slots[slot] >= 0 and tags[slots[slot]] != tag:
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], tags[distinct] = distinct, tag
            distinct += 1
        times[slots[slot]] += 1
    return tags[:distinct], times[:distinct]


@kernel
def _followed(tags: Ints, edges: TagTracks, beta: float) -> list[Span]:
    """The top beta of each tag's tracks."""
    spans = []
    for tag in tags:
        span = whole_span(edges, tag)
        spans.append(first_of(edges, span, top_count(beta, span_length(span))))
    return spans


@kernel
def _visits_to(is_wanted: Totals, tags: Ints, edges: TagTracks, beta: float) -> list[tuple[int, int]]:
    """The row and the tag's place, for each visit to a wanted row."""
    visits, rows, dropped = [], edges.rows, edges.dropped
    for at, span in enumerate(_followed(tags, edges, beta)):
        for edge in range(span.start, span.stop):
            if is_wanted[np.uint32(rows[np.uint64(edge)])]:
                place = first_at_least(dropped, edge)
                if place == len(dropped) or dropped[place] != edge:
                    visits.append((rows[edge], at))
        for row in edges.added_rows[span.added_start : span.added_stop]:
            if is_wanted[row]:
                visits.append((row, at))
    return visits


@inlined
def _visit(visits: Totals, rows: Ints, start: int, stop: int, times: int) -> None:
    # Unsigned indexes skip the check for negative ones.
    for at in range(start, stop):
        visits[np.uint32(rows[np.uint64(at)])] += times


@kernel
def _most_visited(
    tags: Ints,
    times: Ints,
    edges: TagTracks,
    beta: float,
    mask: Mask,
    excluded: Ints,
    tie_keys: TieKeys,
    visits: Totals,
    count: int,
) -> tuple[Ints, Floats]:
    spans, touched = _followed(tags, edges, beta), 0
    for at, span in enumerate(spans):
        _visit(visits, edges.rows, span.start, span.stop, times[at])
        _visit(visits, edges.added_rows, span.added_start, span.added_stop, times[at])
        # A counter may wrap around before this takes the extra visit back, which does no harm.
        for dropped in range(span.dropped_start, span.dropped_stop):
            visits[edges.rows[edges.dropped[dropped]]] -= times[at]
        touched += span_length(span)
    for row in excluded:
        visits[row] = 0

    heap = empty_heap(count)
    if touched * SPARSE_RATIO > len(visits):
        collect_all(visits, mask, tie_keys, heap)
    else:
        for span in spans:
            collect_rows(visits, edges.rows[span.start : span.stop], mask, tie_keys, heap)
            collect_rows(visits, edges.added_rows[span.added_start : span.added_stop], mask, tie_keys, heap)
    return ranked(heap)
