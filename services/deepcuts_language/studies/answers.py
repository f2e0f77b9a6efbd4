"""A method's answers to held-out songs, and the figures that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Floats, Mask
from deepcuts_language.methods.inputs.listening import ListeningFeatures
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.model import Method, Model
from deepcuts_language.methods.predict import Prediction, predict
from deepcuts_language.training.examples import Examples
from deepcuts_language.training.fitting import fit

# What the thesis reached by keeping 69.4% of its songs.
TARGET_ACCURACY = 0.994


@dataclass(frozen=True)
class Answers:
    truth: NDArray[np.str_]
    predicted: NDArray[np.str_]
    confidence: Floats
    # Whether it answers with its default settings.
    answered: Mask
    predictions: Sequence[Prediction] = ()

    @classmethod
    def of(cls, model: Model, songs: Sequence[Song], truth: NDArray[np.str_]) -> "Answers":
        predictions = predict(model, songs)
        predicted = np.array([one.ranked[0][0] for one in predictions], np.str_)
        confidence = np.array([one.ranked[0][1] for one in predictions])
        answered = np.array([not one.abstention for one in predictions], np.bool_)
        return cls(truth, predicted, confidence, answered, predictions)

    @property
    def right(self) -> Mask:
        return np.asarray(self.predicted == self.truth)

    def curve(self) -> tuple[Floats, Floats]:
        """For each threshold that keeps another set of songs: the share kept, and their accuracy."""
        order = np.argsort(-self.confidence)
        kept = np.flatnonzero(np.diff(self.confidence[order], append=-1)) + 1
        return kept / len(order), np.cumsum(self.right[order])[kept - 1] / kept

    def dropped(self) -> float:
        """The least share of songs to drop, by a threshold, for the rest to reach the target accuracy."""
        kept, accuracy = self.curve()
        return float(1 - kept[accuracy >= TARGET_ACCURACY].max(initial=0))


@dataclass(frozen=True)
class Contender:
    """A method that is fitted to some songs, in scikit-learn and with no bound on the thesis's trees."""

    model: Model

    @classmethod
    def fit(cls, method: Method, train: Examples, listening: ListeningFeatures | None) -> "Contender":
        return cls(fit(method, train, listening, thesis_leaves=None).model)

    def answer(self, test: Examples) -> Answers:
        return Answers.of(self.model, test.with_listening(self.model.listening), test.languages)


def share(marks: Mask) -> float | None:
    return float(marks.mean()) if len(marks) else None
