"""Finds tracks by their words, with BM25."""

import math
from functools import reduce

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.filtering import EVERY_TRACK, Selection, passing
from deepcuts_core.catalogue.index import Postings
from deepcuts_core.catalogue.words import FULL_STRENGTH, K1, has_every_word, words
from deepcuts_core.kernels.accumulators import (
    EVERY_ROW,
    SPARSE_RATIO,
    Totals,
    collect_all,
    collect_rows,
    zeroed_totals,
)
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, TieKeys, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.top_k import empty_heap, ranked

# IDF is rounded to this fraction, so that scores are whole numbers and add up alike in any order.
_IDF_STEPS = 64
# A thousand words, each with the IDF of one track in a billion.
_HIGHEST_SCORE = 1000 * FULL_STRENGTH * _IDF_STEPS * 21


def search(
    catalogue: Catalogue,
    query: str,
    count: int,
    selection: Selection = EVERY_TRACK,
    *,
    every_word: bool = False,
) -> tuple[Ints, Floats]:
    """The rows and scores of the best matches, best first. A track matches if it has any of the words."""
    index = catalogue.indexes["words"]
    allowed = EVERY_ROW if selection == EVERY_TRACK else passing(catalogue, selection)
    if every_word:
        rows = reduce(np.intersect1d, map(index.rows, set(words(query))))
        rows = rows[allowed[rows]] if len(allowed) else rows
        allowed = np.zeros(len(catalogue.track_ids), np.bool_)
        allowed[rows] = True
    ranges = frozen(np.array([index.ranges(word) for word in set(words(query))], np.int64).reshape(-1, 4))
    tie_keys = catalogue.track_ids.tie_keys
    with zeroed_totals(len(tie_keys), _HIGHEST_SCORE) as totals:
        rows, points = _best(
            ranges,
            index.stored,
            index.stale,
            index.added,
            catalogue.track_count,
            tie_keys,
            totals,
            frozen(allowed),
            count,
        )
    if every_word:
        kept = np.array([has_every_word(catalogue.track(row), query) for row in rows.tolist()], np.bool_)
        rows, points = rows[kept], points[kept]
    return rows, points * ((K1 + 1) / (FULL_STRENGTH * _IDF_STEPS))


@kernel
def _best(
    ranges: Longs,
    stored: Postings,
    stale: Mask,
    added: Postings,
    track_count: int,
    tie_keys: TieKeys,
    totals: Totals,
    allowed: Mask,
    count: int,
) -> tuple[Ints, Floats]:
    touched = 0
    for start, stop, added_start, added_stop in ranges:
        rows, strengths = stored.rows[start:stop], stored.strengths[start:stop]
        outdated = _stale_places(rows, stale)
        matching = len(rows) - len(outdated) + added_stop - added_start
        idf = math.ceil(_IDF_STEPS * math.log(1 + (track_count - matching + 0.5) / (matching + 0.5)))
        for at in range(len(rows)):
            totals[np.uint32(rows[at])] += idf * strengths[at]
        for at in outdated:
            totals[rows[at]] -= idf * strengths[at]
        for at in range(added_start, added_stop):
            totals[added.rows[at]] += idf * added.strengths[at]
        touched += matching

    heap = empty_heap(count)
    if touched * SPARSE_RATIO > len(totals):
        collect_all(totals, allowed, tie_keys, heap)
    else:
        for start, stop, added_start, added_stop in ranges:
            collect_rows(totals, stored.rows[start:stop], allowed, tie_keys, heap)
            collect_rows(totals, added.rows[added_start:added_stop], allowed, tie_keys, heap)
    return ranked(heap)


@kernel
def _stale_places(rows: Ints, stale: Mask) -> list[int]:
    return [at for at in range(len(rows) if len(stale) else 0) if stale[np.uint32(rows[at])]]
