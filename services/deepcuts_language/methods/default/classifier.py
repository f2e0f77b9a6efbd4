"""Turns the forest's probabilities for each candidate language into calibrated confidences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Singles, frozen, numbers
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.methods.classifier import Classification, ProbabilityModel
from deepcuts_language.methods.default.base_scores import PROFILES, WEIGHTS, base_scores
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
    # By profile and base score.
    weights: Singles
    forest: ProbabilityModel
    # For each profile: the weight of the forest's log odds, the weight of the weighted sum's log softmax,
    # the log odds that no candidate is right, and a factor for the out-of-distribution score. A model of
    # format 1 has no factor.
    calibration: Singles

    @classmethod
    def load(cls, parts: Tables, forest: ProbabilityModel) -> "DefaultClassifier":
        signals = list(WEIGHTS)
        if parts["weights"]["signal"].to_pylist() not in (signals, signals[: signals.index("prior") + 1]):
            raise ValueError("it was trained on other signals")
        weights, calibration = (
            _by_profile(parts["weights"], "weight"),
            _by_profile(parts["calibration"], "value"),
        )
        return cls(LanguageStatistics.load(parts), weights, forest, calibration)

    def parts(self) -> Tables:
        return self.statistics.parts() | {
            "weights": pa.table(
                {"signal": list(WEIGHTS)[: self.weights.shape[1]], **_columns(self.weights, "weight")}
            ),
            "calibration": pa.table(_columns(self.calibration, "value")),
        }

    @property
    def languages(self) -> tuple[str, ...]:
        return self.statistics.trained

    def classify(self, songs: Sequence[Song]) -> Classification:
        rows = candidates(base_scores(self.statistics, songs), self.weights)
        return calibrated(
            rows, self.forest.predict_proba(rows.features), self.calibration, len(self.languages)
        )


def _columns(by_profile: Singles, name: str) -> dict[str, Singles]:
    return {f"{name} {profile}": values for profile, values in enumerate(by_profile)}


def _by_profile(table: pa.Table, name: str) -> Singles:
    # A model of format 1 has one column for all profiles.
    names = [name if name in table.column_names else f"{name} {profile}" for profile in range(PROFILES)]
    return frozen(np.array([numbers(table[column]) for column in names]))


def calibrated(
    rows: Candidates, probabilities: Singles, calibration: Singles, languages: int
) -> Classification:
    return Classification(*_calibrated(rows, probabilities, calibration, languages))


@kernel
def _calibrated(
    rows: Candidates, probabilities: Singles, by_profile: Singles, size: int
) -> tuple[Singles, Singles]:
    features, songs, languages, profiles = rows
    confidences, ood_scores = (
        np.zeros((songs[-1] + 1, size), np.float32),
        np.zeros(songs[-1] + 1, np.float32),
    )
    totals, best = np.zeros(len(confidences)), np.zeros(len(confidences))
    for row, song in enumerate(songs):
        calibration = by_profile[profiles[row]]
        if not totals[song]:
            totals[song] = np.exp(calibration[2])
        odds = (probabilities[row, RIGHT] + _PROBABILITY_FLOOR) / (
            probabilities[row, WRONG] + _PROBABILITY_FLOOR
        )
        odds = odds ** calibration[0] * features[row, SHARE] ** calibration[1]
        confidences[song, languages[row]] = odds
        totals[song] += odds
        if odds > best[song]:
            best[song] = odds
            scale = calibration[3] if len(calibration) > 3 else 1
            ood_scores[song] = (
                1
                if features[row, OPEN_SET_MARGIN] < -_UNTRAINED_MARGIN
                else min(scale * probabilities[row, OUT_OF_DISTRIBUTION], 1)
            )
    for song, total in enumerate(totals):
        confidences[song] /= total
    return confidences, ood_scores
