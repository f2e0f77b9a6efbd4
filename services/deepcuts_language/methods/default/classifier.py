"""Turns the forest's votes on each candidate into a song's confidences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Singles, numbers
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.methods.classifier import Guesses, Votes
from deepcuts_language.methods.default.candidates import OPEN_LEAD, SHARE, Candidates, candidates
from deepcuts_language.methods.default.knowledge import Knowledge
from deepcuts_language.methods.default.signals import WEIGHTS, signals
from deepcuts_language.methods.inputs.song import Song

# The forest's classes. STRANGE is a song in a language that the knowledge lacks.
WRONG, RIGHT, STRANGE = VERDICTS = range(3)
_LEAST_VOTES = 0.003
# Training cannot rehearse every pair of languages. Texts that prefer an untrained one by this much settle it.
_BEHIND_UNTRAINED = 1.0


@dataclass(frozen=True)
class DefaultClassifier:
    knowledge: Knowledge
    weights: Singles
    forest: Votes
    # The weights of the forest's log odds and of the weighted sum's log share, and the log odds of neither.
    calibration: Singles

    @classmethod
    def load(cls, parts: Tables, forest: Votes) -> "DefaultClassifier":
        if parts["weights"]["signal"].to_pylist() != list(WEIGHTS):
            raise ValueError("it was trained on other signals")
        weights, calibration = numbers(parts["weights"]["weight"]), numbers(parts["calibration"]["value"])
        return cls(Knowledge.load(parts), weights, forest, calibration)

    def parts(self) -> Tables:
        return self.knowledge.parts() | {
            "weights": pa.table({"signal": list(WEIGHTS), "weight": self.weights}),
            "calibration": pa.table({"value": self.calibration}),
        }

    @property
    def languages(self) -> tuple[str, ...]:
        return self.knowledge.trained

    def guess(self, songs: Sequence[Song]) -> Guesses:
        rows = candidates(signals(self.knowledge, songs), self.weights)
        return confide(rows, self.forest.predict_proba(rows.features), self.calibration, len(self.languages))


def confide(rows: Candidates, votes: Singles, calibration: Singles, languages: int) -> Guesses:
    return Guesses(*_confide(rows.features, rows.songs, rows.languages, votes, calibration, languages))


@kernel
def _confide(
    features: Singles, songs: Ints, languages: Ints, votes: Singles, calibration: Singles, size: int
) -> tuple[Singles, Singles]:
    confidences, strangeness = (
        np.zeros((songs[-1] + 1, size), np.float32),
        np.zeros(songs[-1] + 1, np.float32),
    )
    totals, best = np.full(len(confidences), np.exp(calibration[2])), np.zeros(len(confidences))
    for row, song in enumerate(songs):
        odds = (votes[row, RIGHT] + _LEAST_VOTES) / (votes[row, WRONG] + _LEAST_VOTES)
        odds = odds ** calibration[0] * features[row, SHARE] ** calibration[1]
        confidences[song, languages[row]] = odds
        totals[song] += odds
        if odds > best[song]:
            best[song] = odds
            strangeness[song] = 1 if features[row, OPEN_LEAD] < -_BEHIND_UNTRAINED else votes[row, STRANGE]
    for song, total in enumerate(totals):
        confidences[song] /= total
    return confidences, strangeness
