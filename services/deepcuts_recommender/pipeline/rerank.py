"""Fills a page from ranked candidates, with some randomness if it is asked for, and within the caps."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, islice
from operator import itemgetter
from typing import TypeAlias

import numpy as np

from deepcuts_core.kernels.arrays import Ints, TieKeys
from deepcuts_core.kernels.hashing import draws
from deepcuts_recommender.pipeline.diversity import Diversity
from deepcuts_recommender.rankers.ranker import Ranked

# Caps and versions refuse some tracks, and randomness needs some to choose from.
_SPARE_FACTOR = 4
# The spread of the logarithm of a score's random factor.
_RANDOMNESS = 0.3


# A row, its score, and the part of the score that is random. Only filler scores 0.
Pick: TypeAlias = tuple[int, float, float]


@dataclass(frozen=True)
class Reranker:
    diversity: Diversity
    tie_keys: TieKeys
    random_seed: int | None

    def candidates_needed(self, size: int) -> int:
        """One more than a page shows whether there is a next one."""
        return size * (_SPARE_FACTOR if self.diversity.is_active or self.random_seed is not None else 1) + 1

    def refused_rows(self) -> list[Ints]:
        return self.diversity.capped_rows()

    def fill(self, ranked: Iterable[Ranked], filler: Iterable[Ranked], size: int) -> tuple[list[Pick], bool]:
        """Up to `size` picks, best first, and whether candidates were left over."""
        picks, more = self._pick(ranked, size)
        if not more:
            popular, more = self._pick(filler, size - len(picks))
            picks += [(row, 0.0, 0.0) for row, _, _ in popular]
        return picks, more

    def _pick(self, batches: Iterable[Ranked], size: int) -> tuple[list[Pick], bool]:
        picks: list[Pick] = []
        for ranked in batches:
            rows, scores, noise = self.varied(ranked)
            offered = zip(rows, scores, noise, strict=True)
            admitted = compress(offered, self.diversity.admitted(rows))
            picks += islice(admitted, size - len(picks))
            if next(offered, None):
                return _best_first(picks), True
        return _best_first(picks), False

    def varied(self, ranked: Ranked) -> tuple[list[int], list[float], list[float]]:
        """The fields of picks, best first."""
        rows, scores = ranked
        if self.random_seed is None:
            return rows.tolist(), scores.tolist(), [0.0] * len(rows)
        varied = scores * (-np.log(draws(self.tie_keys[rows], self.random_seed))) ** -_RANDOMNESS
        order = np.argsort(-varied, kind="stable")
        return rows[order].tolist(), varied[order].tolist(), (varied - scores)[order].tolist()


def _best_first(picks: list[Pick]) -> list[Pick]:
    return sorted(picks, key=itemgetter(1), reverse=True)
