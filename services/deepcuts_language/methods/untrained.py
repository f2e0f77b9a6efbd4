"""Answers from text alone, by the lexicon and the detector, until a model is trained."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from deepcuts_language.methods.classifier import Classification
from deepcuts_language.methods.default.base_scores import WEIGHTS, base_scores
from deepcuts_language.methods.default.statistics import LanguageStatistics
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text import lexicon
from deepcuts_language.text.detector import detect

_TEXTS = {"title": 1.0, "album": 0.3, "artist": 0.3, "context": 0.4, "lyrics": 2.0}
_SCORERS = {"joint": 0.6, "detected": 0.3}
_WEIGHTS = np.array(
    [
        _TEXTS.get(text, 0) * _SCORERS.get(scorer, 0)
        for text, _, scorer in (n.partition(" ") for n in WEIGHTS)
    ],
    np.float32,
)
# The log odds of English against each other language, before a word is read.
_ENGLISH = 2.5
_SURE = 0.9
_LAST_LATIN = "\u024f"


class TextClassifier:
    languages: tuple[str, ...] = lexicon.LANGUAGES

    def __init__(self) -> None:
        self._statistics = LanguageStatistics.fit((), [], np.empty(0, np.int32))
        self._priors = np.array([_ENGLISH * (language == "en") for language in self.languages], np.float32)

    def classify(self, songs: Sequence[Song]) -> Classification:
        scores = _WEIGHTS @ base_scores(self._statistics, songs).scores[:, :, :-1] + self._priors
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return Classification(odds / odds.sum(axis=1, keepdims=True), np.zeros(len(songs), np.float32))


@cache
def text_classifier() -> TextClassifier:
    return TextClassifier()


def by_script(words: str) -> tuple[str, float] | None:
    """A language such as Thai, which the lexicon lacks and whose letters give it away."""
    if max(words, default="") <= _LAST_LATIN:
        return None
    return next((one for one in detect(words) if one[1] >= _SURE and lexicon.column(one[0]) < 0), None)
