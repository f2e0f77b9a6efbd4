"""The listeners and playlists that are most like the seeds, and what else they hold."""

import math
from dataclasses import dataclass

import numpy as np

from deepcuts_core.catalogue.baskets import TrackSets
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.accumulators import Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, Singles, TieKeys, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.top_k import beats, empty_heap, replace_worst
from deepcuts_recommender.rankers.blend.listening import LISTENERS, Ballots, Listening, voted_for
from deepcuts_recommender.rankers.blend.live_baskets import following
from deepcuts_recommender.rankers.blend.source import (
    LISTENING,
    Context,
    Description,
    Query,
    Retrieval,
    Search,
    Source,
    row_maxima,
)
from deepcuts_recommender.rankers.reasons import Kind, Reason


@dataclass(frozen=True)
class NeighbourSource(Source[Listening]):
    """The first three settings bound a request's work, however large the catalogue is."""

    name, group = "neighbours", LISTENING
    features = (
        *("walk", "near_votes", "nearest_votes"),
        *("max_cosine", "mean_cosine", "seeds_covered", "mean_log_cosine"),
        *("max_share_of_seed", "max_share_of_track", "squared_cosine"),
    )
    context_features = ("best_overlap", "count", "mean_size")

    # How many listeners and playlists vote.
    neighbours: int = 600
    # They are chosen from a sample of this many for each seed.
    baskets_per_track: int = 1500
    # Each votes for a sample of this many of its tracks.
    tracks_per_basket: int = 300
    # RP3beta's exponent, which holds back popular tracks among the random walk's candidates.
    walk_damping: float = 0.4

    def load(self, tables: Tables, context: Context) -> Listening:
        return Listening.load(context.corpus, self.baskets_per_track, self.tracks_per_basket)

    def follow(self, index: Listening, context: Context) -> Listening:
        if context.corpus.training_baskets:
            return index
        return following(index, context.corpus.catalogue, self.tracks_per_basket)

    def search(self, index: Listening, context: Context, query: Query) -> Search:
        ranks = (index.rank(context.corpus.catalogue, (LISTENERS, user_id)) for user_id in query.listeners)
        own = frozen(np.array([rank for rank in ranks if rank is not None], np.int32))
        return Neighbours(self, index, context.corpus.popularity.listeners, query, own)


class Neighbours(Search):
    """`own` are the ranks of baskets that are themselves the seed, and so no neighbours."""

    def __init__(
        self, settings: NeighbourSource, listening: Listening, listeners: Ints, query: Query, own: Ints
    ) -> None:
        self._settings, self._listeners, self._query = settings, listeners, query
        played, basket_count = 0 if query.unplayed else len(query.seeds), len(listening.hidden)
        seeds, weights = frozen(query.seeds[:played]), query.weights[:played]
        rarity = weights * np.log((2 + basket_count) / (1 + np.minimum(listeners[seeds], basket_count)))
        rarity /= rarity.sum()
        steps = weights / np.maximum(listeners[seeds], 1) / weights.sum()
        with zeroed_totals(basket_count, 2**31) as held:
            ranks, self._held, overlaps, walks, sizes = _nearest(
                listening.holders_of(seeds, settings.baskets_per_track),
                listening.hashes,
                listening.sizes,
                listening.hidden,
                own,
                rarity,
                steps,
                settings.neighbours,
                held,
            )
        self._ballots = listening.ballots(ranks)
        near = overlaps**2 / sizes
        shares = [closeness / (closeness.sum() or 1) for closeness in (near, near**2)]
        # Three columns: a random walk from the seeds, and the share of near and of very near neighbours.
        self._votes = np.stack([walks / sizes, *shares], axis=1).astype(np.float32)
        self._context = {
            "best_overlap": float(overlaps.max(initial=0)),
            "count": np.log(1 / float(np.square(shares[0]).sum() or 1)),
            "mean_size": float(shares[0] @ np.log(sizes)),
        }

    def all_votes(self) -> tuple[Ints, Singles]:
        """Every row that a neighbour holds, and its three votes."""
        most = self._settings.tracks_per_basket
        with zeroed_totals(len(self._listeners), 2**31) as places:
            return _all_votes(self._ballots, self._votes, most, places)

    def votes(self, rows: Ints) -> tuple[Singles, Ints]:
        """Each row's three votes, and for each seed the number of neighbours that hold both."""
        seed_count = len(self._query.seeds)
        with zeroed_totals(len(self._listeners), 2**31) as places:
            return _votes(self._ballots, self._held, self._votes, frozen(rows), seed_count, places)

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        rows, votes = self.all_votes()
        damping = (1 + self._listeners[rows]).astype(np.float32) ** -self._settings.walk_damping
        return [retrieval.best(rows, votes[:, 0] * damping), retrieval.best(rows, votes[:, 1])]

    def describe(self, rows: Ints) -> Description:
        query, shares, listeners = self._query, self._query.shares, self._listeners[rows]
        votes, together = self.votes(rows)
        of_seeds = self._listeners[query.seeds] * (not query.unplayed)
        cosines = together / np.sqrt((listeners[:, None] + 2.0) * (of_seeds + 2))

        def reasons(places: Longs) -> list[list[Reason]]:
            seeds = query.seeds.tolist()
            return [
                [
                    Reason(Kind.CO_LISTENING, cosine, "", seed, count)
                    for cosine, seed, count in zip(own, seeds, counts, strict=True)
                    if count
                ]
                for own, counts in zip(cosines[places].tolist(), together[places].tolist(), strict=True)
            ]

        features = {
            "walk": np.log1p(votes[:, 0] * 1e6),
            "near_votes": np.log1p(votes[:, 1] * 1e4),
            "nearest_votes": np.log1p(votes[:, 2] * 1e4),
            "max_cosine": row_maxima(cosines),
            "mean_cosine": cosines @ shares,
            "squared_cosine": np.square(cosines) @ shares,
            "seeds_covered": (together > 0) @ shares,
            "mean_log_cosine": np.log1p(cosines * 100) @ shares,
            "max_share_of_seed": row_maxima(together / (of_seeds + 3)),
            "max_share_of_track": row_maxima(together) / (listeners + 3),
        }
        return Description(features | self._context, reasons)


@kernel
def _nearest(
    holders: TrackSets,
    hashes: TieKeys,
    basket_sizes: Ints,
    hidden: Mask,
    own: Ints,
    rarity: Floats,
    steps: Floats,
    most: int,
    held: Totals,
) -> tuple[Ints, TieKeys, Floats, Floats, Floats]:
    """The nearest baskets, and for each the seeds that it holds, their rarity, their steps, and its size.

    Baskets go by their ranks here, and `holders` has those of each seed. A tie goes to the lower hash.
    """
    touched = np.empty(len(holders.rows), np.int32)
    overlaps, walks = np.zeros(len(touched)), np.zeros(len(touched))
    bits = np.zeros(len(touched), np.uint64)
    count = 0
    for column in range(len(rarity)):
        for basket in holders.rows[holders.starts[column] : holders.starts[column + 1]]:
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

    heap = empty_heap(most)
    for place in range(count):
        closeness, tie = overlaps[place] / math.sqrt(sizes[place]), hashes[touched[place]]
        if (
            closeness > 0
            and beats(closeness, tie, heap.scores[0], heap.ties[0])
            and not hidden[touched[place]]
        ):
            replace_worst(heap, most, closeness, tie, place)
    places = heap.rows[heap.rows >= 0]
    return touched[places], bits[places], overlaps[places], walks[places], sizes[places]


@kernel
def _all_votes(ballots: Ballots, votes: Singles, most: int, places: Totals) -> tuple[Ints, Singles]:
    rows = np.empty(len(ballots.baskets) * most, np.int32)
    scores = np.empty((len(rows), 3), np.float32)
    count = 0
    for at, basket in enumerate(ballots.baskets):
        for row in voted_for(ballots, basket):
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
    ballots: Ballots,
    held: TieKeys,
    votes: Singles,
    rows: Ints,
    seed_count: int,
    places: Totals,
) -> tuple[Singles, Ints]:
    scores, together = np.zeros((len(rows), 3), np.float32), np.zeros((len(rows), seed_count), np.int32)
    for place, row in enumerate(rows):
        places[row] = place + 1
    for at, basket in enumerate(ballots.baskets):
        for row in voted_for(ballots, basket):
            if places[row]:
                place = int(places[row]) - 1
                for kind in range(3):
                    scores[place, kind] += votes[at, kind]
                for column in range(seed_count):
                    together[place, column] += (held[at] >> np.uint64(column)) & np.uint64(1)
    for row in rows:
        places[row] = 0
    return scores, together
