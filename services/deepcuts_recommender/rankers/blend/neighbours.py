"""The listeners and playlists that are most like a set of seeds, and what else they hold."""

import math
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.baskets import TrackSets
from deepcuts_core.kernels.accumulators import Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, Singles, TieKeys, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.top_k import beats, empty_heap, replace_worst
from deepcuts_recommender.rankers.blend.listening import (
    BASKETS_PER_TRACK,
    TRACKS_PER_BASKET,
    Listening,
    Sets,
    voted_for,
)

# One bit of a 64-bit word for each.
MOST_SEEDS = 64

# With the two samples of `Listening`, this bounds a request's work, however large the catalogue is.
_NEIGHBOURS = 600


class Votes(NamedTuple):
    """What the neighbours say of some rows."""

    # Three columns: a random walk from the seeds, and the share of near and of very near neighbours.
    scores: Singles
    # A column for each seed: the neighbours that hold both it and the row.
    together: Ints


class Neighbours:
    """`own` are baskets that are themselves the seed, and so no neighbours."""

    def __init__(
        self, listening: Listening, listeners: Ints, seeds: Ints, weights: Floats, own: Ints
    ) -> None:
        self._sets, self._samples = listening.sets, listening.samples
        self._seed_count, self._row_count = len(seeds), len(listeners)
        rarity = weights * np.log(
            (2 + len(listening.hidden)) / (1 + np.minimum(listeners[seeds], len(listening.hidden)))
        )
        rarity /= rarity.sum()
        steps = weights / np.maximum(listeners[seeds], 1) / weights.sum()
        with zeroed_totals(len(listening.hidden), 2**31) as held:
            found = _nearest(
                listening.starts,
                listening.holders,
                listening.sizes,
                listening.hidden,
                listening.ranks[own],
                seeds,
                rarity,
                steps,
                held,
            )
        ranks, self._held, overlaps, walks, sizes = found
        self._baskets = listening.baskets[ranks]
        near = overlaps**2 / sizes
        shares = [closeness / (closeness.sum() or 1) for closeness in (near, near**2)]
        self._votes = np.stack([walks / sizes, *shares], axis=1).astype(np.float32)
        self.best_overlap = float(overlaps.max(initial=0))
        self.effective_count = 1 / float(np.square(shares[0]).sum() or 1)
        self.mean_log_size = float(shares[0] @ np.log(sizes))

    def candidates(self) -> tuple[Ints, Singles]:
        """Every row that a neighbour holds, and its `Votes.scores`."""
        with zeroed_totals(self._row_count, 2**31) as places:
            return _all_votes(self._sets, self._samples, self._baskets, self._votes, places)

    def votes(self, rows: Ints) -> Votes:
        with zeroed_totals(self._row_count, 2**31) as places:
            return Votes(
                *_votes(
                    self._sets,
                    self._samples,
                    self._baskets,
                    self._held,
                    self._votes,
                    frozen(rows),
                    self._seed_count,
                    places,
                )
            )


@kernel
def _nearest(
    starts: Longs,
    holders: Ints,
    basket_sizes: Ints,
    hidden: Mask,
    own: Ints,
    seeds: Ints,
    rarity: Floats,
    steps: Floats,
    held: Totals,
) -> tuple[Ints, TieKeys, Floats, Floats, Floats]:
    """The nearest baskets, and for each the seeds that it holds, their rarity, their steps, and its size.

    Baskets go by their ranks here, so a tie goes to the lower hash.
    """
    touched = np.empty(len(seeds) * BASKETS_PER_TRACK, np.int32)
    overlaps, walks = np.zeros(len(touched)), np.zeros(len(touched))
    bits = np.zeros(len(touched), np.uint64)
    count = 0
    for column, seed in enumerate(seeds):
        for at in range(starts[seed], starts[seed + 1]) if seed + 1 < len(starts) else range(0):
            basket = holders[at]
            if not held[basket]:
                touched[count] = basket
                count += 1
                held[basket] = count
            place = int(held[basket]) - 1
            overlaps[place] += rarity[column]
            walks[place] += steps[column]
            bits[place] |= np.uint64(1) << np.uint64(column)
    for basket in own:
        if held[basket]:
            overlaps[np.int64(held[basket]) - 1] = 0
    sizes = np.empty(count)
    for place in range(count):
        held[touched[place]] = 0
        sizes[place] = basket_sizes[touched[place]]

    heap = empty_heap(_NEIGHBOURS)
    for place in range(count):
        closeness, tie = overlaps[place] / math.sqrt(sizes[place]), np.uint64(touched[place])
        if (
            closeness > 0
            and beats(closeness, tie, heap.scores[0], heap.ties[0])
            and not hidden[touched[place]]
        ):
            replace_worst(heap, _NEIGHBOURS, closeness, tie, place)
    places = heap.rows[heap.rows >= 0]
    return touched[places], bits[places], overlaps[places], walks[places], sizes[places]


@kernel
def _all_votes(
    sets: Sets, samples: TrackSets, baskets: Ints, votes: Singles, places: Totals
) -> tuple[Ints, Singles]:
    rows = np.empty(len(baskets) * TRACKS_PER_BASKET, np.int32)
    scores = np.empty((len(rows), 3), np.float32)
    count = 0
    for at, basket in enumerate(baskets):
        for row in voted_for(sets, samples, basket):
            if not places[row]:
                rows[count], scores[count, 0], scores[count, 1], scores[count, 2] = row, 0, 0, 0
                count += 1
                places[row] = count
            for kind in range(3):
                scores[np.int64(places[row]) - 1, kind] += votes[at, kind]
    for row in rows[:count]:
        places[row] = 0
    return rows[:count], scores[:count]


@kernel
def _votes(
    sets: Sets,
    samples: TrackSets,
    baskets: Ints,
    held: TieKeys,
    votes: Singles,
    rows: Ints,
    seed_count: int,
    places: Totals,
) -> tuple[Singles, Ints]:
    scores, together = np.zeros((len(rows), 3), np.float32), np.zeros((len(rows), seed_count), np.int32)
    for place, row in enumerate(rows):
        places[row] = place + 1
    for at, basket in enumerate(baskets):
        for row in voted_for(sets, samples, basket):
            if places[row]:
                place = int(places[row]) - 1
                for kind in range(3):
                    scores[place, kind] += votes[at, kind]
                for column in range(seed_count):
                    together[place, column] += (held[at] >> np.uint64(column)) & np.uint64(1)
    for row in rows:
        places[row] = 0
    return scores, together
