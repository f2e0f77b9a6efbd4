"""Adds up the scores of several rankers, each scaled so that its best track scores its weight."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from deepcuts_core.kernels.arrays import Ints, TieKeys
from deepcuts_recommender.rankers.adjusted import LEAST_CANDIDATES
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker, best_of
from deepcuts_recommender.rankers.reasons import Reason


class Mixed:
    def __init__(self, rankers: Sequence[tuple[Ranker, float]], tie_keys: TieKeys) -> None:
        self._rankers, self._tie_keys = rankers, tie_keys
        # By ranker. The first results set its scale, so that later ones can be compared with them.
        self._scales: dict[int, float] = {}
        # By row: the rankers that gave it its score.
        self._voters: dict[int, list[int]] = {}

    def top(self, count: int, allowed: Allowed) -> Ranked:
        totals, voters = defaultdict[int, float](float), defaultdict(list)
        for at, (ranker, weight) in enumerate(self._rankers):
            rows, scores = ranker.top(max(count, LEAST_CANDIDATES), allowed)
            for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
                totals[row] += score * self._scales.setdefault(at, weight / score)
                voters[row].append(at)
        rows, scores = np.fromiter(totals, np.int32), np.fromiter(totals.values(), np.float64)
        best = best_of(rows, scores, count, allowed, self._tie_keys)
        self._voters |= {row: voters[row] for row in best.rows.tolist()}
        return best

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        by_row: dict[int, list[Reason]] = {row: [] for row in rows.tolist()}
        for at, (ranker, _) in enumerate(self._rankers):
            if own := [row for row in by_row if at in self._voters[row]]:
                for row, reasons in zip(own, ranker.reasons(np.array(own, np.int32)), strict=True):
                    by_row[row] += [one.worth(one.contribution * self._scales[at]) for one in reasons]
        return [by_row[row] for row in rows.tolist()]
