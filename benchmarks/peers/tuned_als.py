"""The `implicit` library's ALS, with the settings that do best on a validation split."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from benchmarks.mix_cases import draw_cases, long_enough, score_ranker
from deepcuts_core.metrics import holdout
from deepcuts_recommender.rankers.blend.source import TrainingData
from deepcuts_recommender.rankers.blend.sources.als import AlsSource, TrainedAls

_FACTORS = (64, 128, 256)
_LADDERS = {
    "regularisation": (1.0, 3.0, 10.0, 30.0, 100.0, 300.0),
    "confidence": (2.0, 5.0, 20.0, 80.0, 320.0),
}
_MOST_VALIDATION_BASKETS = 1000


class Settings(NamedTuple):
    factors: int = AlsSource.factors
    regularisation: float = AlsSource.regularisation
    confidence: float = AlsSource.confidence

    def __str__(self) -> str:
        return ", ".join(f"{name} {value:g}" for name, value in self._asdict().items())

    def train(self, baskets: sparse.csr_array) -> TrainedAls:
        """As a peer, it gets the library's own number of iterations and steps, and all tracks and listens."""
        whole = {"most_tracks": baskets.shape[1], "most_listens": baskets.nnz}
        source = AlsSource(**self._asdict(), **whole, iterations=15, solver_steps=3)
        return source.train(TrainingData.of(baskets))

    def neighbours(self) -> list["Settings"]:
        values = self._asdict()
        return [
            Settings._make((values | {name: value}).values())
            for name, ladder in _LADDERS.items()
            for at, value in enumerate(ladder)
            if abs(at - ladder.index(values[name])) == 1
        ]


def best_settings(seen: sparse.csr_array) -> Settings:
    """For each number of factors it climbs to the best NDCG, from where the last climb ended."""
    validation = long_enough(seen)[::5][:_MOST_VALIDATION_BASKETS]
    rest, cases = holdout.without(seen, validation), draw_cases(seen, validation, 2)
    no_tail = np.zeros(seen.shape[1], np.bool_)

    @cache
    def ndcg(settings: Settings) -> float:
        return float(score_ranker(settings.train(rest).recommend, cases, no_tail).ndcg.mean())

    best, peaks = Settings(regularisation=30.0, confidence=20.0), []
    for factors in _FACTORS:
        best = best._replace(factors=factors)
        while better := next((one for one in best.neighbours() if ndcg(one) > ndcg(best)), None):
            best = better
        peaks.append(best)
        # More factors take longer, and are no use once they have stopped helping.
        if max(peaks, key=ndcg) != best:
            break
    return max(peaks, key=ndcg)
