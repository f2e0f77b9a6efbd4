"""The listeners and playlists that are most like the seeds, and what else they hold."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.accumulators import EVERY_ROW, Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, Singles, TieKeys, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_recommender.rankers.blend.listening import LISTENERS, Listening
from deepcuts_recommender.rankers.blend.live_baskets import following
from deepcuts_recommender.rankers.blend.numbering import numbered
from deepcuts_recommender.rankers.blend.shortlist import shortlist
from deepcuts_recommender.rankers.blend.source import (
    LISTENING,
    Context,
    Description,
    Query,
    Retrieval,
    Search,
    Source,
)
from deepcuts_recommender.rankers.ranker import Allowed
from deepcuts_recommender.rankers.reasons import Kind, Reason

_ANY = Allowed.among(EVERY_ROW)
_VOTE_SCALES = np.array([[1e6], [1e4], [1e4]], np.float32)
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
        played, basket_count = 0 if query.unplayed else len(query.seeds), len(listening.hidden)
        seeds, weights = frozen(query.seeds[:played]), query.weights[:played]
        of_seeds = listeners[seeds]
        rarity = weights * np.log((2 + basket_count) / (1 + np.minimum(of_seeds, basket_count)))
        rarity /= rarity.sum()
        steps = weights / np.maximum(of_seeds, 1) / weights.sum()
        starts, holders = listening.holders_of(seeds, settings.baskets_per_track)
        ranks, places = numbered(holders, basket_count)
        held, overlaps, closeness = _overlaps(
            starts, places, ranks, rarity, listening.sizes, listening.hidden
        )
        for rank in own.tolist():
            closeness[ranks == rank] = 0
        most = settings.neighbours_after_history if len(query.history) else settings.neighbours
        nearest = shortlist(ranks, closeness, most, _ANY, listening.hashes)
        nearest = nearest[np.lexsort((listening.hashes[ranks[nearest]], -closeness[nearest]))]
        ranks, overlaps = ranks[nearest], overlaps[nearest]
        self._held, self._ballots = held[nearest], listening.ballots(ranks)
        self._votes, self._context = _weights(self._held, overlaps, listening.sizes[ranks], steps)

    def first_votes(self, most: int) -> tuple[Ints, Singles, Singles]:
        """The rows in about `most` votes of the nearest neighbours, by the damped walk and by nearness."""
        (starts, ballots), damping = self._ballots, self._settings.walk_damping
        starts = starts[: starts.searchsorted(most) + 1]
        rows, places = numbered(ballots[: starts[-1]], len(self._listeners))
        listeners = self._listeners.take(rows)
        return rows, *_sums(starts, places, self._votes, listeners, _powers(damping), damping)

    def votes(self, rows: Ints) -> tuple[Singles, Ints]:
        """A column for each row: its three votes, and for each seed the neighbours that hold both."""
        seed_count = len(self._query.seeds)
        with zeroed_totals(len(self._listeners), 2**31) as places:
            return _votes(*self._ballots, self._held, self._votes, frozen(rows), seed_count, places)

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        most = self._settings.votes_per_candidate * retrieval.count + len(retrieval.allowed.excluded)
        rows, by_walk, by_nearness = self.first_votes(_ALL_VOTES if retrieval.allowed.narrow else most)
        return [retrieval.best(rows, by_walk), retrieval.best(rows, by_nearness)]

    def describe(self, rows: Ints) -> Description:
        query, shares = self._query, self._query.shares.astype(np.float32)
        votes, together = self.votes(rows)
        listeners, both = self._listeners[rows].astype(np.float32), together.astype(np.float32)
        of_seeds = (self._listeners[query.seeds] * (not query.unplayed)).astype(np.float32)[:, None]
        cosines = both * (listeners + 2) ** -0.5 * (of_seeds + 2) ** -0.5

        def reasons(places: Longs) -> list[list[Reason]]:
            seeds = query.seeds.tolist()
            return [
                [
                    Reason(Kind.CO_LISTENING, cosine, "", seed, count)
                    for cosine, seed, count in zip(own, seeds, counts, strict=True)
                    if count
                ]
                for own, counts in zip(cosines.T[places].tolist(), together.T[places].tolist(), strict=True)
            ]

        walk, near, nearest = np.log1p(votes * _VOTE_SCALES)
        features = {
            "walk": walk,
            "near_votes": near,
            "nearest_votes": nearest,
            "max_cosine": cosines.max(axis=0),
            "mean_cosine": shares @ cosines,
            "squared_cosine": shares @ np.square(cosines),
            "seeds_covered": shares @ np.sign(both),
            "mean_log_cosine": shares @ np.log(1 + cosines * 100),
            "max_share_of_seed": (both / (of_seeds + 3)).max(axis=0),
            "max_share_of_track": both.max(axis=0) / (listeners + 3),
        }
        return Description(features | self._context, reasons)


def _weights(held: TieKeys, overlaps: Floats, sizes: Ints, steps: Floats) -> tuple[Singles, dict[str, float]]:
    """Each neighbour's three votes, and the features that describe the neighbours as a whole.

    The votes are a random walk from the seeds, and shares that favour near and very near neighbours.
    """
    holds = np.unpackbits(held.view(np.uint8).reshape(-1, 8), 1, len(steps), "little")
    near = overlaps**2 / sizes
    near /= near.sum() or 1
    concentration = float(near @ near) or 1
    votes = np.array([holds @ steps / sizes, near, near**2 / concentration], np.float32)
    return votes, {
        "best_overlap": float(overlaps.max(initial=0)),
        "count": -math.log(concentration),
        "mean_size": float(near @ np.log(sizes)),
    }


@cache
def _powers(damping: float) -> Singles:
    """The walk's factor by a track's listeners, for all but the best-known tracks."""
    return frozen(np.arange(1, 4097, dtype=np.float32) ** -damping)


@kernel
def _overlaps(
    starts: Longs, places: Ints, ranks: Ints, rarity: Floats, sizes: Ints, hidden: Mask
) -> tuple[TieKeys, Floats, Singles]:
    """For each basket: the seeds that it holds, their rarity, and its closeness.

    `places` has each seed's holders, as places in `ranks`.
    """
    held, overlaps = np.zeros(len(ranks), np.uint64), np.zeros(len(ranks))
    for column in range(len(rarity)):
        bit, own = np.uint64(1) << np.uint64(column), rarity[column]
        for place in places[starts[column] : starts[column + 1]]:
            held[np.uint32(place)] |= bit
            overlaps[np.uint32(place)] += own
    closeness = np.empty(len(ranks), np.float32)
    for at, rank in enumerate(ranks):
        closeness[at] = 0 if hidden[np.uint32(rank)] else sizes[np.uint32(rank)]
    for at, size in enumerate(closeness):
        closeness[at] = overlaps[at] / math.sqrt(size) if size else 0
    return held, overlaps, closeness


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
    scores, together = np.zeros((3, len(rows)), np.float32), np.zeros((seed_count, len(rows)), np.int32)
    # By the low bits of a row: whether it may be one of `rows`. Unlike `places`, it stays in the cache.
    sieve, sifted = np.zeros(_SIEVE, np.uint8), np.empty(len(ballots) + 1, np.uint32)
    for place, row in enumerate(rows):
        places[row], sieve[row & (_SIEVE - 1)] = place + 1, 1
    for at in range(len(held)):
        count, hits = 0, 0
        for row in ballots[starts[at] : starts[at + 1]]:
            sifted[np.uint32(count)] = row
            count += sieve[np.uint32(row & (_SIEVE - 1))]
        for row in sifted[:count]:
            sifted[np.uint32(hits)] = places[row] - 1
            hits += places[row] > 0
        for hit in sifted[:hits]:
            for kind in range(3):
                scores[kind, hit] += votes[kind, at]
        for column in range(seed_count):
            if held[at] >> np.uint64(column) & np.uint64(1):
                for hit in sifted[:hits]:
                    together[column, hit] += 1
    for row in rows:
        places[row] = 0
    return scores, together
