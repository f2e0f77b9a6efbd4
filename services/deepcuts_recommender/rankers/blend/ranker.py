"""The blend as a ranker: retrieve, describe, score. The pipeline re-ranks what it returns."""

import numpy as np

from deepcuts_core.kernels.arrays import Ints
from deepcuts_recommender.rankers.blend.attribution import attribute
from deepcuts_recommender.rankers.blend.dial import Dial
from deepcuts_recommender.rankers.blend.features import CANDIDATES_PER_SOURCE, Searches
from deepcuts_recommender.rankers.blend.model import Blend
from deepcuts_recommender.rankers.blend.queries import likes_and_dislikes
from deepcuts_recommender.rankers.blend.scoring import Scored, score
from deepcuts_recommender.rankers.blend.source import Retrieval
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY
from deepcuts_recommender.rankers.ranker import Allowed, Intent, Ranked, WeightedSeeds, best_of
from deepcuts_recommender.rankers.reasons import Reason


class BlendRanker:
    def __init__(self, blend: Blend, intent: Intent, seeds: WeightedSeeds, discovery: float) -> None:
        self._blend, self._corpus = blend, blend.sources.context.corpus
        self._intent, self._head = intent, blend.model.heads[intent]
        query, self._dislikes = likes_and_dislikes(self._corpus, intent, seeds)
        self._dial = Dial(intent, discovery, self._corpus.popularity, query)
        self._retrieval_tilt = self._dial.by_depth if discovery > DEFAULT_DISCOVERY else None
        self._searches = Searches(blend.sources, query, self._head.sources) if len(query.seeds) else None
        # What each call of `top` scored, and which of those rows it returned.
        self._scored: list[tuple[Scored, Ints]] = []

    def top(self, count: int, allowed: Allowed) -> Ranked:
        if self._searches is None:
            return Ranked(np.empty(0, np.int32), np.empty(0))
        candidates = (
            self._retrieve(self._searches, count, allowed) if allowed.listed is None else allowed.listed
        )
        described = self._searches.describe(candidates)
        scored = score(self._blend, self._intent, described, self._dial, self._dislikes)
        ranked = best_of(candidates, scored.scores, count, allowed, self._corpus.tie_keys)
        self._scored.append((scored, ranked.rows))
        return ranked

    def _retrieve(self, searches: Searches, count: int, allowed: Allowed) -> Ints:
        """Asks for more until there are `count`, since fewer would say that there are no more.

        The next track has so many ways that each need give only a part. A source may give half of its part.
        """
        least = CANDIDATES_PER_SOURCE[self._intent]
        parts = (count // 2 if self._intent is Intent.NEXT else count, count, 2 * count)
        for per_source in sorted({max(part, least) for part in parts}):
            rows = searches.retrieve(Retrieval(self._corpus, per_source, allowed, self._retrieval_tilt))
            if not per_source // 2 <= len(rows) < count:
                break
        return rows

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        by_row: dict[int, list[Reason]] = {}
        for scored, returned in self._scored:
            if len(own := rows[np.isin(rows, returned)]):
                places = np.searchsorted(scored.described.rows, own)
                by_row |= zip(
                    own.tolist(), attribute(self._blend.model, self._head, scored, places), strict=True
                )
        return [by_row[row] for row in rows.tolist()]
