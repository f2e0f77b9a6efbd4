"""The listeners and playlists that are most like the seeds, and what else they hold."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.accumulators import EVERY_ROW, Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Singles, TieKeys, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_recommender.rankers.blend.listening import LISTENERS, Listening, short_hashes
from deepcuts_recommender.rankers.blend.live_baskets import following
from deepcuts_recommender.rankers.blend.numbering import numbered
from deepcuts_recommender.rankers.blend.source import (
    LISTENING,
    Context,
    Description,
    Query,
    Retrieval,
    Search,
    Source,
)
from deepcuts_recommender.rankers.ranker import Allowed, shortlist
from deepcuts_recommender.rankers.reasons import Kind, Reason
from deepcuts_recommender.rankers.shortlist import falling_order

_ANY = Allowed.among(EVERY_ROW)
_VOTE_SCALES = np.array([1e6, 1e4, 1e4], np.float32)
# In the order in which they are worked out.
_FEATURES = (
    *("walk", "near_votes", "nearest_votes"),
    *("max_cosine", "mean_cosine", "squared_cosine", "seeds_covered", "max_share_of_seed"),
    *("max_share_of_track", "mean_log_cosine", "best_overlap", "count", "mean_size"),
)
_ALL_VOTES = 2**62
_SIEVE = 2**14


@dataclass(frozen=True)
class NeighbourSource(Source[Listening]):
    """The first four settings bound a request's work, however large the catalogue is."""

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
    # Candidates come from the nearest neighbours alone: as many as cast this many votes for each candidate.
    votes_per_candidate: int = 80
    # RP3beta's exponent, which holds back popular tracks among the random walk's candidates.
    walk_damping: float = 0.4
    # After a history, sequences say most of what neighbours would, so fewer of them vote.
    neighbours_after_history: int = 150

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
        played = 0 if query.unplayed else len(query.seeds)
        seeds, weights = frozen(query.seeds[:played]), frozen(query.weights[:played])
        self._of_seeds = listeners.take(query.seeds) * (not query.unplayed)
        starts, holders = listening.holders_of(seeds, settings.baskets_per_track)
        ranks, places = numbered(holders, len(listening.sizes))
        held, overlaps, closeness = _overlaps(starts, places, ranks, weights, self._of_seeds, listening.sizes)
        for rank in own.tolist():
            closeness[ranks == rank] = 0
        most = settings.neighbours_after_history if len(query.history) else settings.neighbours
        nearest = shortlist(ranks, closeness, most, _ANY, listening.hashes)
        ties = short_hashes(listening.hashes.take(ranks.take(nearest)))
        nearest = nearest.take(falling_order(closeness.take(nearest), ties))
        ranks, self._held = ranks.take(nearest), held.take(nearest)
        self._ballots = listening.ballots(ranks)
        self._votes, self._context = _weights(
            self._held, overlaps.take(nearest), listening.sizes.take(ranks), weights, self._of_seeds
        )

    def first_votes(self, most: int) -> tuple[Ints, Singles, Singles]:
        """The rows in about `most` votes of the nearest neighbours, by the damped walk and by nearness."""
        (starts, ballots), damping = self._ballots, self._settings.walk_damping
        starts = starts[: starts.searchsorted(most) + 1]
        rows, places = numbered(ballots[: starts[-1]], len(self._listeners))
        listeners = self._listeners.take(rows)
        return rows, *_sums(starts, places, self._votes, listeners, _powers(damping), damping)

    def votes(self, rows: Ints) -> tuple[Singles, Ints]:
        """For each row: its three votes, and for each seed the neighbours that hold both."""
        seed_count = len(self._query.seeds)
        with zeroed_totals(len(self._listeners), 2**31) as places:
            return _votes(*self._ballots, self._held, self._votes, frozen(rows), seed_count, places)

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        most = self._settings.votes_per_candidate * retrieval.count + len(retrieval.allowed.excluded)
        rows, by_walk, by_nearness = self.first_votes(_ALL_VOTES if retrieval.allowed.narrow else most)
        return [retrieval.best(rows, by_walk), retrieval.best(rows, by_nearness)]

    def describe(self, rows: Ints) -> Description:
        query, shares = self._query, self._query.shares
        votes, together = self.votes(rows)
        cosines, by_seeds = _cosines(together, self._listeners.take(rows), self._of_seeds, shares)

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

        mean_log_cosine = np.log(1 + cosines * 100) @ shares.astype(np.float32)
        values = (*np.log1p(votes * _VOTE_SCALES).T, *by_seeds, mean_log_cosine, *self._context)
        return Description(dict(zip(_FEATURES, values, strict=True)), reasons)


@cache
def _powers(damping: float) -> Singles:
    """The walk's factor by a track's listeners, for all but the best-known tracks."""
    return frozen(np.arange(1, 4097, dtype=np.float32) ** -damping)


@kernel
def _overlaps(
    starts: Longs, places: Ints, ranks: Ints, weights: Floats, of_seeds: Ints, sizes: Ints
) -> tuple[TieKeys, Floats, Singles]:
    """For each basket: the seeds that it holds, their share of the seeds' rarity, and its closeness.

    `places` has each seed's holders, as places in `ranks`. `of_seeds` has their numbers of listeners.
    """
    held, overlaps = np.zeros(len(ranks), np.uint64), np.zeros(len(ranks))
    rarity, total = np.empty(len(weights)), 0.0
    for column, weight in enumerate(weights):
        rarity[column] = weight * math.log((2 + len(sizes)) / (1 + min(of_seeds[column], len(sizes))))
        total += rarity[column]
    for column in range(len(rarity)):
        bit, own = np.uint64(1) << np.uint64(column), rarity[column] / total
        for place in places[starts[column] : starts[column + 1]]:
            held[np.uint32(place)] |= bit
            overlaps[np.uint32(place)] += own
    closeness = np.empty(len(ranks), np.float32)
    for at, rank in enumerate(ranks):
        closeness[at] = sizes[np.uint32(rank)]
    for at in range(len(ranks)):
        # Unlike `/`, this does not check for 0, and so it can use vector instructions.
        closeness[at] = np.divide(overlaps[at], math.sqrt(closeness[at])) if closeness[at] else 0
    return held, overlaps, closeness


@kernel
def _weights(
    held: TieKeys, overlaps: Floats, sizes: Ints, weights: Floats, of_seeds: Ints
) -> tuple[Singles, tuple[float, float, float]]:
    """Each neighbour's three votes, and the features that describe the neighbours as a whole.

    The votes are a random walk from the seeds, and shares that favour near and very near neighbours.
    """
    votes = np.empty((3, len(held)), np.float32)
    weight = total = squares = best = mean_size = 0.0
    for own in weights:
        weight += own
    for at, overlap in enumerate(overlaps):
        near = overlap**2 / sizes[at]
        total, squares, best = total + near, squares + near**2, max(best, overlap)
    for at, bits in enumerate(held):
        walk, near = 0.0, overlaps[at] ** 2 / sizes[at]
        while bits:
            seed = trailing_zeros(bits)
            walk += weights[seed] / max(of_seeds[seed], 1)
            bits &= bits - np.uint64(1)
        votes[0, at], votes[1, at], votes[2, at] = walk / weight / sizes[at], near / total, near**2 / squares
        mean_size += near / total * math.log(sizes[at])
    return votes, (best, math.log(total**2 / squares) if squares else 0.0, mean_size)


@kernel
def _sums(
    starts: Longs, places: Ints, votes: Singles, listeners: Ints, powers: Singles, damping: float
) -> tuple[Singles, Singles]:
    """`places` has what each neighbour votes for, as places in `listeners`."""
    walks, nears = np.zeros(len(listeners), np.float32), np.zeros(len(listeners), np.float32)
    for at in range(len(starts) - 1):
        walk, near = votes[0, at], votes[1, at]
        for place in places[starts[at] : starts[at + 1]]:
            walks[np.uint32(place)] += walk
            nears[np.uint32(place)] += near
    for at, count in enumerate(listeners):
        walks[at] *= powers[np.uint32(count)] if count < len(powers) else np.float32((1 + count) ** -damping)
    return walks, nears


@kernel
def _votes(
    starts: Longs, ballots: Ints, held: TieKeys, votes: Singles, rows: Ints, seed_count: int, places: Totals
) -> tuple[Singles, Ints]:
    scores, together = np.zeros((len(rows), 3), np.float32), np.zeros((len(rows), seed_count), np.int32)
    # By the low bits of a row: whether it may be one of `rows`. Unlike `places`, it stays in the cache.
    sieve, sifted = np.zeros(_SIEVE, np.uint8), np.empty(len(ballots) + 1, np.uint32)
    for place, row in enumerate(rows):
        places[row], sieve[row & (_SIEVE - 1)] = place + 1, 1
    for at, seeds in enumerate(held):
        count = 0
        for row in ballots[starts[at] : starts[at + 1]]:
            sifted[np.uint32(count)] = row
            count += sieve[np.uint32(row & (_SIEVE - 1))]
        for row in sifted[:count]:
            if places[row]:
                hit, bits = np.uint32(places[row] - 1), seeds
                for kind in range(3):
                    scores[hit, kind] += votes[kind, at]
                while bits:
                    together[hit, trailing_zeros(bits)] += 1
                    bits &= bits - np.uint64(1)
    for row in rows:
        places[row] = 0
    return scores, together


@kernel
def _cosines(together: Ints, listeners: Ints, of_seeds: Ints, shares: Floats) -> tuple[Singles, Singles]:
    """Each track's cosine with each seed, and a row for each of six features that sum up the seeds."""
    cosines, features = np.empty(together.shape, np.float32), np.empty((6, len(listeners)), np.float32)
    inverses, inverse_roots = np.empty(len(shares)), np.empty(len(shares))
    for seed, count in enumerate(of_seeds):
        inverses[seed], inverse_roots[seed] = 1 / (count + 3), 1 / math.sqrt(count + 2)
    for at, count in enumerate(listeners):
        highest = mean = squared = covered = of_seed = most = 0.0
        inverse_root = 1 / math.sqrt(count + 2)
        for seed in range(len(shares)):
            both, share = float(together[at, seed]), shares[seed]
            cosines[at, seed] = cosine = both * inverse_root * inverse_roots[seed]
            mean, squared = mean + share * cosine, squared + share * cosine**2
            highest, covered = max(highest, cosine), covered + share * min(both, 1.0)
            of_seed, most = max(of_seed, both * inverses[seed]), max(most, both)
        for feature, value in enumerate((highest, mean, squared, covered, of_seed, most / (count + 3))):
            features[feature, at] = value
    return cosines, features
