"""Ranks by the cosine between a track's embedding and the weighted sum of the seeds'."""

from dataclasses import dataclass

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Singles
from deepcuts_core.vector_index.index import unit
from deepcuts_recommender.rankers.adjusted import Adjusted
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY, tilt
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker, WeightedSeeds, best_of
from deepcuts_recommender.rankers.reasons import Kind, Reason
from deepcuts_recommender.rankers.stand_ins import MOST_BORROWERS, relatives

# Dislikes together count at most this much beside the likes. At 1 they would cancel what all vectors share.
_MOST_DISLIKE = 0.5
# Scores are above 0, so cosines below this one are squeezed between it and 0, in their order.
_LEAST_PLAIN_COSINE = 0.01
# At either end of the dial, the logarithm of the ratio between the best and the least known tracks' factors.
_DIAL_SLOPE = 0.5
# A tag, or a track with no vector, stands for the mean of at most this many tracks.
_POOL = 500
_MOST_TAGS = 64


def by_embedding(corpus: Corpus, seeds: WeightedSeeds, discovery: float) -> Ranker:
    ranker = _Nearest(corpus, seeds)
    if discovery == DEFAULT_DISCOVERY:
        return ranker
    return Adjusted(ranker, _Dial(corpus, tilt(discovery - DEFAULT_DISCOVERY, _DIAL_SLOPE)), corpus.tie_keys)


class _Nearest:
    def __init__(self, corpus: Corpus, seeds: WeightedSeeds) -> None:
        self._space, self._tie_keys = corpus.vector_space, corpus.tie_keys
        tags = sorted(seeds.tags, key=lambda tag: -abs(seeds.tags[tag]))[:_MOST_TAGS]
        self._subjects: list[int | str] = [*seeds.tracks, *tags]
        self._vectors = np.vstack(
            [
                _track_vectors(corpus, seeds.tracks),
                *(_mean(corpus, corpus.tagged(tag, _POOL)) for tag in tags),
            ]
        )
        weights = np.array([*seeds.tracks.values(), *map(seeds.tags.get, tags)]) * self._vectors.any(axis=1)
        liked, disliked = weights.clip(0).sum(), -weights.clip(None, 0).sum()
        if liked and disliked:
            weights[weights < 0] *= _MOST_DISLIKE * min(liked / disliked, 1)
        total = weights @ self._vectors
        self._weights, self._query = weights / (np.linalg.norm(total) or 1), unit(total)
        self._is_mix = bool(tags or disliked or np.count_nonzero(weights) > 1)
        self._scores: dict[int, float] = {}

    def top(self, count: int, allowed: Allowed) -> Ranked:
        if not self._query.any():
            return Ranked(np.empty(0, np.int32), np.empty(0))
        rows, cosines = self._space.search(self._query, count, allowed, is_mix=self._is_mix)
        best = best_of(rows, _scores(cosines), count, allowed, self._tie_keys)
        self._scores.update(zip(best.rows.tolist(), best.scores.tolist(), strict=True))
        return best

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        """The likes' part of a score goes to the nearest of them, and so does the dislikes'."""
        cosines, is_liked = self._space.cosines(rows, self._vectors), self._weights > 0
        losses = (cosines @ self._weights.clip(None, 0)).clip(None, 0)
        likes, dislikes = (np.where(own, cosines, -2).argmax(axis=1) for own in (is_liked, self._weights < 0))
        return [
            [
                self._reason(Kind.EMBEDDING, self._scores[row] - loss, like)
                if is_liked.any()
                else Reason(Kind.EMBEDDING, self._scores[row] - loss, text="Far from the dislikes"),
                self._reason(Kind.DISLIKE, loss, dislike),
            ]
            for row, loss, like, dislike in zip(rows.tolist(), losses.tolist(), likes, dislikes, strict=True)
        ]

    def _reason(self, kind: Kind, contribution: float, place: int) -> Reason:
        subject = self._subjects[place]
        if isinstance(subject, str):
            return Reason(kind, contribution, subject)
        return Reason(kind, contribution, seed=subject)


def _scores(cosines: Singles) -> Floats:
    plain, least = cosines.astype(np.float64).clip(None, 1), _LEAST_PLAIN_COSINE
    return np.where(plain >= least, plain, least**2 / (least + np.abs(least - plain)))


def _track_vectors(corpus: Corpus, weights: dict[int, float]) -> Singles:
    """The strongest seeds that have no vector borrow one, from their album or else their artist."""
    space, rows = corpus.vector_space, np.fromiter(weights, np.int32)
    vectors, lacking = space.vectors(rows), np.flatnonzero(~space.has(rows)).tolist()
    for at in sorted(lacking, key=lambda at: -abs(weights[int(rows[at])]))[:MOST_BORROWERS]:
        groups = (group for group in relatives(corpus, int(rows[at])) if space.has(group).any())
        vectors[at] = _mean(corpus, next(groups, rows[:0])[:_POOL])
    return vectors


def _mean(corpus: Corpus, rows: Ints) -> Singles:
    return unit(corpus.vector_space.vectors(rows).sum(axis=0))


@dataclass(frozen=True)
class _Dial:
    corpus: Corpus
    by_depth: Floats

    def factors(self, rows: Ints) -> Floats:
        return self.by_depth[self.corpus.popularity.depth[rows]]

    def reason(self, row: int) -> Reason:
        return Reason(Kind.DISCOVERY, 0.0)
