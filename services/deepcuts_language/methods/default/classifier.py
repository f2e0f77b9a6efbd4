"""Turns the forest's probabilities for each candidate language into calibrated confidences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Singles, numbers
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.methods.classifier import Classification, ProbabilityModel
from deepcuts_language.methods.default.base_scores import WEIGHTS, base_scores
from deepcuts_language.methods.default.candidates import OPEN_SET_MARGIN, SHARE, Candidates, candidates
from deepcuts_language.methods.default.statistics import LanguageStatistics
from deepcuts_language.methods.inputs.song import Song

# The forest's classes. OUT_OF_DISTRIBUTION is a song in a language that the model was not trained on.
WRONG, RIGHT, OUT_OF_DISTRIBUTION = CLASSES = range(3)
_PROBABILITY_FLOOR = 0.003
# Training cannot cover every pair of languages. So a song whose texts favour an untrained language by this
# margin is out of distribution, whatever the forest says.
_UNTRAINED_MARGIN = 1.0


@dataclass(frozen=True)
class DefaultClassifier:
    statistics: LanguageStatistics
    weights: Singles
    forest: ProbabilityModel
    # Three numbers: the weight of the forest's log odds, the weight of the weighted sum's log softmax, and
    # the log odds that no candidate is right.
    calibration: Singles

    @classmethod
    def load(cls, parts: Tables, forest: ProbabilityModel) -> "DefaultClassifier":
        if parts["weights"]["signal"].to_pylist() != list(WEIGHTS):
            raise ValueError("it was trained on other signals")
        weights, calibration = numbers(parts["weights"]["weight"]), numbers(parts["calibration"]["value"])
        return cls(LanguageStatistics.load(parts), weights, forest, calibration)

    def parts(self) -> Tables:
        return self.statistics.parts() | {
            "weights": pa.table({"signal": list(WEIGHTS), "weight": self.weights}),
            "calibration": pa.table({"value": self.calibration}),
        }

    @property
    def languages(self) -> tuple[str, ...]:
        return self.statistics.trained

    def classify(self, songs: Sequence[Song]) -> Classification:
        rows = candidates(base_scores(self.statistics, songs), self.weights)
        return calibrated(
            rows, self.forest.predict_proba(rows.features), self.calibration, len(self.languages)
        )


def calibrated(
    rows: Candidates, probabilities: Singles, calibration: Singles, languages: int
) -> Classification:
    return Classification(
        *_calibrated(rows.features, rows.songs, rows.languages, probabilities, calibration, languages)
    )


@kernel
def _calibrated(
    features: Singles, songs: Ints, languages: Ints, probabilities: Singles, calibration: Singles, size: int
) -> tuple[Singles, Singles]:
    confidences, ood_scores = (
        np.zeros((songs[-1] + 1, size), np.float32),
        np.zeros(songs[-1] + 1, np.float32),
    )
    totals, best = np.full(len(confidences), np.exp(calibration[2])), np.zeros(len(confidences))
    for row, song in enumerate(songs):
        odds = (probabilities[row, RIGHT] + _PROBABILITY_FLOOR) / (
            probabilities[row, WRONG] + _PROBABILITY_FLOOR
        )
        odds = odds ** calibration[0] * features[row, SHARE] ** calibration[1]
        confidences[song, languages[row]] = odds
        totals[song] += odds
        if odds > best[song]:
            best[song] = odds
            ood_scores[song] = (
                1
                if features[row, OPEN_SET_MARGIN] < -_UNTRAINED_MARGIN
                else probabilities[row, OUT_OF_DISTRIBUTION]
            )
    for song, total in enumerate(totals):
        confidences[song] /= total
    return confidences, ood_scores
