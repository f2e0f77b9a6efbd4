"""The seeds' profiles as one dense table, which candidates are compared with in a single pass."""

from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.adjacency import TagLists
from deepcuts_core.catalogue.tag_tracks import first_at_least
from deepcuts_core.kernels.accumulators import Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Singles, frozen, owners
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.prefetching import prefetch, prefetch_run
from deepcuts_recommender.rankers.blend.numbering import numbered
from deepcuts_recommender.rankers.cosine.profiles import Profiles, Vectors

# While one track's tags are read, those of a track this much later are fetched.
_AHEAD = 8
_SIEVE = 2**14
# Rough inverse norms are too high by this much on average.
_USUAL_EXCESS = 1.011


class SeedProfiles(NamedTuple):
    # In the order in which the seeds have them. Unlike their numbers, it does not depend on that of edits.
    features: Ints
    # A row for each feature, and a column for each seed.
    values: Singles

    @classmethod
    def of(cls, profiles: Profiles, seeds: Vectors) -> "SeedProfiles":
        features, places = numbered(seeds.features, len(profiles.idf))
        count = len(seeds.starts) - 1
        values = np.zeros((len(features), count), np.float32)
        values[places, owners(seeds.starts[1:] - seeds.starts[:-1])] = seeds.values
        return cls(features, values)

    def cosines(self, profiles: Profiles, rows: Ints) -> tuple[Singles, Ints]:
        """A row for each seed and a column for each of these tracks, and each track's first trait or -1.

        They are right to about 2%. Exact norms would take a scattered read of an IDF for every tag.
        """
        lists, norms = (profiles.tags.lists, profiles.traits.lists), profiles.rough_inverse_norms
        with zeroed_totals(len(profiles.idf), 2**31) as numbers:
            return _cosines(*self, lists, frozen(rows), profiles.idf, profiles.first_trait, norms, numbers)


@kernel
def _spans(lists: TagLists, rows: Ints) -> tuple[Longs, int]:
    """By track: where its list starts and stops, and whether edits added it. Then the greatest length."""
    stored, added, edited = lists
    spans, longest = np.zeros((len(rows) + _AHEAD, 3), np.int64), 0
    for row in rows:
        prefetch(stored.starts, row)
    for track, row in enumerate(rows):
        at = first_at_least(edited.rows, row)
        if at < len(edited.rows) and edited.rows[at] == row:
            place, spans[track, 2] = edited.places[at], 1
            spans[track, 0], spans[track, 1] = added.starts[place], added.starts[place + 1]
        elif row + 1 < len(stored.starts):
            spans[track, 0], spans[track, 1] = stored.starts[row], stored.starts[row + 1]
        longest = max(longest, spans[track, 1] - spans[track, 0])
    return spans, longest


@kernel
def _cosines(
    features: Ints,
    table: Singles,
    lists: tuple[TagLists, TagLists],
    rows: Ints,
    idf: Floats,
    first_trait: int,
    inverse_norms: Singles,
    numbers: Totals,
) -> tuple[Singles, Ints]:
    """Weighs a track's tags and traits as `Profiles.vectors` does."""
    # By the low bits of a feature: whether it may be a seed's. Unlike `numbers`, it stays in the cache.
    sieve, seed_count = np.zeros(_SIEVE, np.uint8), table.shape[1]
    for place, feature in enumerate(features):
        numbers[feature], sieve[feature & (_SIEVE - 1)] = place + 1, 1
    cosines, first_traits = np.zeros((len(rows), seed_count), np.float32), np.empty(len(rows), np.int32)
    for row in rows:
        prefetch(inverse_norms, row)
    for kind in range(2):
        (stored, added, _), first = lists[kind], kind * first_trait
        spans, longest = _spans(lists[kind], rows)
        sifted = np.empty(longest, np.uint64)
        for track, row in enumerate(rows):
            prefetch_run(stored.tags, spans[track + _AHEAD, 0], spans[track + _AHEAD, 1])
            prefetch_run(stored.weights, spans[track + _AHEAD, 0], spans[track + _AHEAD, 1])
            start, stop, is_added = np.uint64(spans[track, 0]), np.uint64(spans[track, 1]), spans[track, 2]
            first_traits[track], count = -1, 0
            if start == stop:
                continue
            first_traits[track] = added.tags[start] if is_added else stored.tags[start]
            highest = added.weights[start] if is_added else stored.weights[start]
            if highest <= 0:
                continue
            for edge in range(start, stop):
                tag, sifted[np.uint32(count)] = added.tags[edge] if is_added else stored.tags[edge], edge
                count += sieve[np.uint32((first + tag) & (_SIEVE - 1))]
            scale = inverse_norms[row] / (highest * _USUAL_EXCESS)
            for at in range(count):
                edge = sifted[at]
                feature = np.uint32(first + (added.tags[edge] if is_added else stored.tags[edge]))
                if numbers[feature]:
                    weight = added.weights[edge] if is_added else stored.weights[edge]
                    own, part = np.uint32(numbers[feature] - 1), np.float32(weight * idf[feature] * scale)
                    for seed in range(seed_count):
                        cosines[track, seed] += part * table[own, seed]
    for feature in features:
        numbers[feature] = 0
    return cosines.T, first_traits
