"""Scores tracks against a query's terms with BM25, and keeps the best."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.index import Index, Strengths
from deepcuts_core.catalogue.tag_tracks import first_at_least
from deepcuts_core.catalogue.words import FULL_STRENGTH, K1
from deepcuts_core.kernels.accumulators import SPARSE_RATIO, Totals, collect_all, collect_rows, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, TieKeys
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.top_k import empty_heap, ranked
from deepcuts_tag_graph.search.terms import Term

# What the commonest variant of a word counts for, beside the word as typed.
VARIANT_WEIGHT = 0.8
# What a variant on hardly any tracks counts for, beside the commonest.
RARE_VARIANT_SHARE = 0.7
# Weights are rounded to this fraction, so that scores are whole numbers and add up alike in any order.
IDF_STEPS = 64
# A thousand words, each with the IDF of one track in a billion.
_HIGHEST_SCORE = 1000 * FULL_STRENGTH * IDF_STEPS * 21


class WeightedTerms(NamedTuple):
    """A query's labels, term after term. Each term's first label is the word as typed."""

    term_starts: Longs
    # By label: where its postings start and stop, in the snapshot and among the edits.
    stored: Longs
    added: Longs
    # By label: the number of tracks, and the points for each unit of strength.
    counts: Longs
    weights: Longs


def weigh(catalogue: Catalogue, terms: Sequence[Term]) -> WeightedTerms:
    index = catalogue.indexes["words"]
    labels: list[Sequence[int] | Longs] = []
    sizes = [0]
    for term in terms:
        labels += ([term.label], term.variants)
        sizes.append(sizes[-1] + 1 + len(term.variants))
    term_starts, rows = np.array(sizes), index.stored.rows
    weighted = _weigh(
        np.concatenate(labels),
        term_starts,
        index.starts,
        rows,
        index.stale,
        index.added_labels,
        catalogue.track_count,
    )
    return WeightedTerms(term_starts, *weighted)


def best(
    catalogue: Catalogue,
    terms: WeightedTerms,
    first: Ints,
    allowed: Mask,
    count: int,
    *,
    every_term: bool = False,
) -> tuple[Ints, Floats]:
    """The rows and scores of the best matches. Those in `first` lead, and score no less than the others."""
    index, tie_keys = catalogue.indexes["words"], catalogue.track_ids.tie_keys
    with (
        zeroed_totals(len(tie_keys), _HIGHEST_SCORE) as totals,
        zeroed_totals(len(tie_keys), _HIGHEST_SCORE) as scratch,
    ):
        _add_up(terms.term_starts, terms.weights, terms.stored, *index.stored, totals, scratch, every_term)
        if len(index.stale):
            _drop_stale(terms.stored, terms.added, terms.counts, index.stored.rows, index.stale, totals)
            _add_up(terms.term_starts, terms.weights, terms.added, *index.added, totals, scratch, every_term)
        if not every_term:
            # "ladygaga" is her name, but none of her words.
            totals[first] += totals[first] == 0
        rows, points = _collect(
            terms.stored,
            index.stored.rows,
            terms.added,
            index.added.rows,
            first,
            allowed,
            tie_keys,
            totals,
            count,
        )
    return rows, points * ((K1 + 1) / (FULL_STRENGTH * IDF_STEPS))


def has_terms(index: Index, terms: WeightedTerms, row: int, term_count: int) -> bool:
    """Whether the track matches each of the first so many terms."""
    if len(index.stale) and index.stale[row]:
        return _has_terms(terms.term_starts[: term_count + 1], terms.added, index.added.rows, row)
    return _has_terms(terms.term_starts[: term_count + 1], terms.stored, index.stored.rows, row)


@kernel
def _weigh(
    labels: Longs, term_starts: Longs, starts: Longs, rows: Ints, stale: Mask, added_labels: Ints, tracks: int
) -> tuple[Longs, Longs, Longs, Longs]:
    stored, added = np.zeros((len(labels), 2), np.int64), np.zeros((len(labels), 2), np.int64)
    counts, weights = np.zeros_like(labels), np.zeros_like(labels)
    for at, label in enumerate(labels):
        start, stop = (starts[label], starts[label + 1]) if 0 <= label < len(starts) - 1 else (0, 0)
        stored[at, 0], stored[at, 1], counts[at] = start, stop, stop - start
        if len(stale):
            added[at, 0] = first_at_least(added_labels, label)
            added[at, 1] = first_at_least(added_labels, label + 1)
            outdated = 0
            for place in _places(stored, at):
                outdated += int(stale[np.uint32(rows[place])])
            counts[at] += added[at, 1] - added[at, 0] - outdated
    for term in range(len(term_starts) - 1):
        first, stop = term_starts[term], term_starts[term + 1]
        # A term's labels share one IDF. With their own, the rarest spelling would win.
        most = 1
        for at in range(first, stop):
            most = max(most, counts[at])
        idf = IDF_STEPS * math.log(1 + (max(tracks - most, 0) + 0.5) / (most + 0.5))
        weights[first] = math.ceil(idf)
        for at in range(first + 1, stop):
            commonness = math.log1p(counts[at]) / math.log1p(most)
            share = RARE_VARIANT_SHARE + (1 - RARE_VARIANT_SHARE) * commonness
            weights[at] = math.ceil(idf * VARIANT_WEIGHT * share)
    return stored, added, counts, weights


@inlined
def _places(spans: Longs, label: int) -> range:
    """Unsigned, which saves a check of each index."""
    return range(np.uint64(spans[label, 0]), np.uint64(spans[label, 1]))


@kernel
def _add_up(
    term_starts: Longs,
    weights: Longs,
    spans: Longs,
    rows: Ints,
    strengths: Strengths,
    totals: Totals,
    scratch: Totals,
    every_term: bool,
) -> None:
    """A track earns its best label's points for each term. `scratch` is left zeroed."""
    for term in range(len(term_starts) - 1):
        first, stop = term_starts[term], term_starts[term + 1]
        if stop - first == 1:
            weight = weights[first]
            for place in _places(spans, first):
                totals[np.uint32(rows[place])] += weight * strengths[place]
            continue
        # These rows' totals are still 0 for the first term, which saves it a pass.
        highest = scratch if term else totals
        for label in range(first, stop):
            weight = weights[label]
            for place in _places(spans, label):
                row = np.uint32(rows[place])
                highest[row] = max(highest[row], np.uint32(weight * strengths[place]))
        for label in range(first, stop if term else first):
            for place in _places(spans, label):
                row = np.uint32(rows[place])
                totals[row] += scratch[row]
                scratch[row] = 0
    if every_term and len(term_starts) > 2:
        _drop_partial_matches(term_starts, spans, rows, totals, scratch)


@kernel
def _drop_partial_matches(
    term_starts: Longs, spans: Longs, rows: Ints, totals: Totals, scratch: Totals
) -> None:
    """`scratch` counts the terms that each track has, up to the first that it lacks."""
    term_count = len(term_starts) - 1
    for term in range(term_count):
        for label in range(term_starts[term], term_starts[term + 1]):
            for place in _places(spans, label):
                row = np.uint32(rows[place])
                scratch[row] += scratch[row] == term
    for label in range(len(spans)):
        for place in _places(spans, label):
            row = np.uint32(rows[place])
            totals[row] *= scratch[row] == term_count
    for label in range(term_starts[1]):
        for place in _places(spans, label):
            scratch[np.uint32(rows[place])] = 0


@kernel
def _drop_stale(stored: Longs, added: Longs, counts: Longs, rows: Ints, stale: Mask, totals: Totals) -> None:
    for label in range(len(stored)):
        if counts[label] < stored[label, 1] - stored[label, 0] + added[label, 1] - added[label, 0]:
            for place in _places(stored, label):
                if stale[np.uint32(rows[place])]:
                    totals[rows[place]] = 0


@kernel
def _collect(
    stored: Longs,
    stored_rows: Ints,
    added: Longs,
    added_rows: Ints,
    first: Ints,
    allowed: Mask,
    tie_keys: TieKeys,
    totals: Totals,
    count: int,
) -> tuple[Ints, Floats]:
    leading, others = empty_heap(min(count, len(first) + 1)), empty_heap(count)
    collect_rows(totals, first, allowed, tie_keys, leading)
    entries = 0
    for label in range(len(stored)):
        entries += stored[label, 1] - stored[label, 0]
    if entries * SPARSE_RATIO > len(totals):
        collect_all(totals, allowed, tie_keys, others)
    else:
        for spans, rows in ((stored, stored_rows), (added, added_rows)):
            for label in range(len(spans)):
                if spans[label, 0] < spans[label, 1]:
                    collect_rows(totals, rows[spans[label, 0] : spans[label, 1]], allowed, tie_keys, others)
    (leading_rows, leading_points), (other_rows, other_points) = ranked(leading), ranked(others)
    if len(other_points):
        leading_points = np.maximum(leading_points, other_points[0])
    return (
        np.concatenate((leading_rows, other_rows))[:count],
        np.concatenate((leading_points, other_points))[:count],
    )


@kernel
def _has_terms(term_starts: Longs, spans: Longs, rows: Ints, row: int) -> bool:
    for term in range(len(term_starts) - 1):
        found = False
        for label in range(term_starts[term], term_starts[term + 1]):
            for place in _places(spans, label):
                found |= rows[place] == row
            if found:
                break
        if not found:
            return False
    return True
