"""Answers from text alone, by the lexicon and the detector, until a model is trained."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from deepcuts_language.methods.classifier import Guesses
from deepcuts_language.methods.default.knowledge import Knowledge
from deepcuts_language.methods.default.signals import WEIGHTS, signals
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text import lexicon
from deepcuts_language.text.detector import detect

_TEXTS = {"title": 1.0, "album": 0.3, "artist": 0.3, "context": 0.4, "lyrics": 2.0}
_READERS = {"joint": 0.6, "detected": 0.3}
_WEIGHTS = np.array(
    [
        _TEXTS.get(text, 0) * _READERS.get(reader, 0)
        for text, _, reader in (n.partition(" ") for n in WEIGHTS)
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
        self._knowledge = Knowledge.learn((), [], np.empty(0, np.int32))
        self._priors = np.array([_ENGLISH * (language == "en") for language in self.languages], np.float32)

    def guess(self, songs: Sequence[Song]) -> Guesses:
        scores = _WEIGHTS @ signals(self._knowledge, songs).scores[:, :, :-1] + self._priors
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return Guesses(odds / odds.sum(axis=1, keepdims=True), np.zeros(len(songs), np.float32))


@cache
def text_classifier() -> TextClassifier:
    return TextClassifier()


def by_script(words: str) -> tuple[str, float] | None:
    """A language such as Thai, which the lexicon lacks and whose letters give it away."""
    if max(words, default="") <= _LAST_LATIN:
        return None
    return next((one for one in detect(words) if one[1] >= _SURE and lexicon.column(one[0]) < 0), None)
