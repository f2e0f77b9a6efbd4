"""Ranks by the cosine between a track's profile and the weighted sum of the seeds'."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Singles, TieKeys, frozen, owners
from deepcuts_recommender.rankers.cosine.norms import MOST_EXCESS
from deepcuts_recommender.rankers.cosine.products import Ceilings, Query, dot_products, edge_count
from deepcuts_recommender.rankers.cosine.profiles import PERSONAL_SHARE, Profiles, Vectors
from deepcuts_recommender.rankers.popularity import Popularity, tilt
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, best_of
from deepcuts_recommender.rankers.reasons import Kind, Reason

# The plain cosine favours obscure tracks with one broad tag, so the default leans a little the other way.
PLAIN_DISCOVERY = 0.625
# By setting of the dial: the logarithm of the least known track's factor over the best-known one's.
# A list changes fastest near the plain cosine, so the steps are shortest there.
_GROWTHS = {0: -3.75, 0.15: -2.3, 0.3: -1.45, 0.5: -0.75, PLAIN_DISCOVERY: 0, 0.75: 0.25, 0.875: 0.8, 1: 2.25}
# With fewer edges than one for this many rows, following them all beats a pass over the rows.
_ROWS_PER_EDGE = 16
# Ceilings are a little high, so this many times as many rows as were asked for are scored.
_SPARE_FACTOR = 1.25


class Cosine:
    """`seed_rows` names the seed behind each vector, where it is a track."""

    def __init__(
        self,
        profiles: Profiles,
        popularity: Popularity,
        tie_keys: TieKeys,
        seeds: Vectors,
        weights: Floats,
        seed_rows: Sequence[int | None],
        discovery: float = PLAIN_DISCOVERY,
    ) -> None:
        self._profiles, self._depth, self._tie_keys = profiles, popularity.depth, tie_keys
        self._factors = _factors(discovery)
        self._seed_rows, self._owners = seed_rows, owners(np.diff(seeds.starts))
        self._entries = seeds.values * weights[self._owners]
        self._features, self._feature_of = np.unique(seeds.features, return_inverse=True)
        values = np.bincount(self._feature_of, self._entries, len(self._features))
        # Feature numbers depend on the order of edits. Adding up in tie-key order rounds the same way always.
        self._order = np.argsort(profiles.tie_keys(self._features), kind="stable")
        self._values = values / (np.sqrt(np.square(values[self._order]).sum()) or 1)
        # Only a tag seed brings a personal tag, and then it counts in full.
        self._values[profiles.personal[self._features]] /= PERSONAL_SHARE
        self._ceilings: Ceilings | None = None

    def top(self, count: int, allowed: Allowed) -> Ranked:
        if allowed.listed is not None:
            return self._best_of(allowed.listed, count, allowed)
        if self._ceilings is None:
            query, row_count = self._query(self._order), len(self._tie_keys)
            if edge_count(self._profiles, query) * _ROWS_PER_EDGE <= row_count:
                return self._top_by_edges(query, count, allowed)
            self._ceilings = Ceilings(self._profiles, query, self._factors, self._depth)
        rows, ceiling = self._ceilings.highest(int(_SPARE_FACTOR * count) + 1, allowed)
        best = self._best_of(rows, count, allowed)
        least = _least(best, count)
        # Some row that was not scored could still make it.
        if ceiling and ceiling >= least:
            rows = self._ceilings.between(least, ceiling, allowed)
            scores = np.concatenate([best.scores, self._scores(rows)])
            return best_of(np.concatenate([best.rows, rows]), scores, count, allowed, self._tie_keys)
        return best

    def _top_by_edges(self, query: Query, count: int, allowed: Allowed) -> Ranked:
        rows, products = dot_products(self._profiles, query, len(self._tie_keys))
        factors = self._factors[self._depth[rows]]
        ceilings = products * self._profiles.rough_inverse_norms[rows] * factors
        least = _least(best_of(rows, ceilings, count, allowed, self._tie_keys), count)
        near = np.flatnonzero(ceilings >= least / MOST_EXCESS)
        near = near[allowed.mask[rows[near]]] if len(allowed.mask) else near
        scores = products[near] * self._profiles.inverse_norms(rows[near]) * factors[near]
        return best_of(rows[near], scores, count, allowed, self._tie_keys)

    def _query(self, places: Longs) -> Query:
        features = self._features[places]
        return Query(features, self._values[places] * self._profiles.idf[features] / 100)

    def _best_of(self, rows: Ints, count: int, allowed: Allowed) -> Ranked:
        return best_of(rows, self._scores(rows), count, allowed, self._tie_keys)

    def _scores(self, rows: Ints) -> Singles:
        cosines = self._profiles.cosines_with(rows, self._features, self._values)
        return cosines * self._factors[self._depth[rows]]

    def shared(self, rows: Ints) -> list[list[Reason]]:
        """Each feature's part of each row's cosine."""
        starts, features, values = self._profiles.vectors(rows)
        places = np.searchsorted(self._features, features)
        entries = np.flatnonzero(np.append(self._features, -1)[places] == features)
        parts = values[entries] * self._values[places[entries]]
        # For each feature, the seeds that add the most to it and that take the most away.
        by_size = np.lexsort((self._entries, self._feature_of))
        bounds = np.searchsorted(self._feature_of[by_size], np.arange(len(self._features) + 1))
        seeds = self._owners[
            by_size[np.where(parts > 0, bounds[places[entries] + 1] - 1, bounds[places[entries]])]
        ]
        reasons: list[list[Reason]] = [[] for _ in rows]
        columns = (owners(np.diff(starts))[entries], features[entries], parts, seeds)
        described = {feature: self._profiles.describe(feature) for feature in set(features[entries].tolist())}
        for at, feature, part, seed in zip(*(column.tolist() for column in columns), strict=True):
            kind, label = described[feature]
            reasons[at].append(Reason(kind if part > 0 else Kind.DISLIKE, part, label, self._seed_rows[seed]))
        return reasons

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        reasons = self.shared(rows)
        for own, factor in zip(reasons, self._factors[self._depth[rows]].tolist(), strict=True):
            own.append(Reason(Kind.DISCOVERY, (factor - 1) * sum(reason.contribution for reason in own)))
        return reasons


@lru_cache(64)
def _factors(discovery: float) -> Singles:
    growth = np.interp(discovery, list(_GROWTHS), list(_GROWTHS.values()))
    return frozen(tilt(float(growth) / 2, 1).astype(np.float32))


def _least(best: Ranked, count: int) -> float:
    """The score that it takes to be among the best."""
    return float(best.scores[-1]) if len(best.rows) == count else 0.0
