"""Another ranker's best tracks, with each score multiplied by a factor."""

from typing import Protocol

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, TieKeys
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker, best_of
from deepcuts_recommender.rankers.reasons import Reason

# However short the page is, this many tracks have the chance to be raised onto it.
LEAST_CANDIDATES = 150


class Adjustment(Protocol):
    def factors(self, rows: Ints) -> Floats:
        """Each is above 0."""

    def reason(self, row: int) -> Reason | None:
        """What the gain or loss is put down to. With none, it is spread over the ranker's own reasons."""


class Adjusted:
    def __init__(
        self, ranker: Ranker, adjustment: Adjustment, tie_keys: TieKeys, candidates: int = LEAST_CANDIDATES
    ) -> None:
        self._ranker, self._adjustment, self._tie_keys = ranker, adjustment, tie_keys
        self._candidates = candidates

    def top(self, count: int, allowed: Allowed) -> Ranked:
        rows, scores = self._ranker.top(max(count, self._candidates), allowed)
        return best_of(rows, scores * self._adjustment.factors(rows), count, allowed, self._tie_keys)

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        factors = self._adjustment.factors(rows.astype(np.int32)).tolist()
        return list(map(self._with_factor, rows.tolist(), self._ranker.reasons(rows), factors))

    def _with_factor(self, row: int, reasons: list[Reason], factor: float) -> list[Reason]:
        if own := self._adjustment.reason(row):
            return [*reasons, own.worth((factor - 1) * sum(reason.contribution for reason in reasons))]
        return [reason.worth(factor * reason.contribution) for reason in reasons]
