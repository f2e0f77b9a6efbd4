"""The seeds' profiles as one dense table, which candidates are compared with in a single pass."""

import math
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.adjacency import TrackTags
from deepcuts_core.kernels.accumulators import Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Singles, owners
from deepcuts_core.kernels.jit import kernel
from deepcuts_recommender.rankers.blend.numbering import numbered
from deepcuts_recommender.rankers.cosine.profiles import Profiles, Vectors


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

    def cosines(self, profiles: Profiles, tags: TrackTags, traits: TrackTags) -> Singles:
        """A row for each seed, and a column for each of the tracks that have these tags and traits."""
        with zeroed_totals(len(profiles.idf), 2**31) as numbers:
            return _cosines(*self, (tags, traits), profiles.idf, profiles.first_trait, numbers)


@kernel
def _cosines(
    features: Ints,
    table: Singles,
    lists: tuple[TrackTags, TrackTags],
    idf: Floats,
    first_trait: int,
    numbers: Totals,
) -> Singles:
    """Weighs a track's tags and traits as `Profiles.vectors` does."""
    for place, feature in enumerate(features):
        numbers[feature] = place + 1
    track_count, seed_count = len(lists[0].starts) - 1, table.shape[1]
    products, squares = np.zeros((track_count, seed_count), np.float32), np.zeros(track_count)
    for kind in range(2):
        starts, tags, weights = lists[kind]
        places, values = np.empty(len(tags), np.uint32), np.empty(len(tags))
        # A loop with no branch lets the CPU wait for many of these at once.
        for edge in range(len(tags)):
            own = np.uint32(tags[edge] + kind * first_trait)
            places[edge], values[edge] = numbers[own], weights[edge] * idf[own]
        for track in range(track_count):
            start, stop = np.uint64(starts[track]), np.uint64(starts[track + 1])
            if start == stop or weights[start] <= 0:
                continue
            scale, square, end = 1 / weights[start], 0.0, start
            for at in range(start, stop):
                value = values[at] * scale
                square += value**2
                places[end], values[end] = places[at], value
                end += np.uint64(places[at] > 0)
            squares[track] += square
            for at in range(start, end):
                shared, part = np.uint32(places[at] - 1), np.float32(values[at])
                for seed in range(seed_count):
                    products[track, seed] += part * table[shared, seed]
    for feature in features:
        numbers[feature] = 0
    cosines = np.empty((seed_count, track_count), np.float32)
    for track, square in enumerate(squares):
        scale = 1 / math.sqrt(square) if square > 0 else 0.0
        for seed in range(seed_count):
            cosines[seed, track] = products[track, seed] * scale
    return cosines
