"""The seeds' profiles as one dense table, which candidates are compared with in a single pass."""

import math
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

# While one track is read, the tags of a later one are fetched, and the IDFs of the tags of a nearer one.
_TAGS_AHEAD, _IDFS_AHEAD = 8, 3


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
        """A row for each seed and a column for each of these tracks, and each track's first trait or -1."""
        lists = profiles.tags.lists, profiles.traits.lists
        with zeroed_totals(len(profiles.idf), 2**31) as numbers:
            return _cosines(*self, lists, frozen(rows), profiles.idf, profiles.first_trait, numbers)


@kernel
def _spans(lists: TagLists, rows: Ints) -> tuple[Longs, int]:
    """By track: where its list starts and stops, and whether that is an added one. Then the longest length."""
    stored, added, edited = lists
    spans, longest = np.zeros((len(rows) + _TAGS_AHEAD, 3), np.int64), 0
    for row in rows:
        prefetch(stored.starts, row)
    for track, row in enumerate(rows):
        at = first_at_least(edited.rows, row)
        if at < len(edited.rows) and edited.rows[at] == row:
            place = edited.places[at]
            spans[track, 0], spans[track, 1], spans[track, 2] = (
                added.starts[place],
                added.starts[place + 1],
                1,
            )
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
    numbers: Totals,
) -> tuple[Singles, Ints]:
    """Weighs a track's tags and traits as `Profiles.vectors` does."""
    for place, feature in enumerate(features):
        numbers[feature] = place + 1
    track_count, seed_count = len(rows), table.shape[1]
    products, squares = np.zeros((track_count, seed_count), np.float32), np.zeros(track_count)
    first_traits = np.empty(track_count, np.int32)
    for kind in range(2):
        (stored, added, _), first = lists[kind], kind * first_trait
        spans, longest = _spans(lists[kind], rows)
        places, values = np.empty(longest, np.uint32), np.empty(longest)
        for track in range(track_count):
            later, nearer = track + _TAGS_AHEAD, track + _IDFS_AHEAD
            prefetch_run(stored.tags, spans[later, 0], spans[later, 1])
            prefetch_run(stored.weights, spans[later, 0], spans[later, 1])
            for edge in range(spans[nearer, 0], 0 if spans[nearer, 2] else spans[nearer, 1]):
                prefetch(idf, first + stored.tags[np.uint64(edge)])
                prefetch(numbers, first + stored.tags[np.uint64(edge)])
            start, stop, is_added = np.uint64(spans[track, 0]), np.uint64(spans[track, 1]), spans[track, 2]
            first_traits[track], scale, square, shared = -1, 0.0, 0.0, np.uint64(0)
            for edge in range(start, stop):
                tag = added.tags[edge] if is_added else stored.tags[edge]
                weight = added.weights[edge] if is_added else stored.weights[edge]
                if edge == start:
                    first_traits[track], scale = tag, 1 / weight if weight > 0 else 0.0
                own = np.uint32(first + tag)
                value, place = weight * idf[own] * scale, numbers[own]
                square += value**2
                places[shared], values[shared] = place, value
                shared += np.uint64(place > 0)
            squares[track] += square
            for at in range(shared):
                place, part = np.uint32(places[at] - 1), np.float32(values[at])
                for seed in range(seed_count):
                    products[track, seed] += part * table[place, seed]
    for feature in features:
        numbers[feature] = 0
    cosines = np.empty((seed_count, track_count), np.float32)
    for track, square in enumerate(squares):
        scale = 1 / math.sqrt(square) if square > 0 else 0.0
        for seed in range(seed_count):
            cosines[seed, track] = products[track, seed] * scale
    return cosines, first_traits
