"""Answers from text alone, by the lexicon and the detector, until a model is trained."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from deepcuts_core.kernels.arrays import Singles
from deepcuts_language.methods.classifier import LEAST_LISTED, Classification
from deepcuts_language.methods.default.base_scores import WEIGHTS, base_scores, texts_of
from deepcuts_language.methods.default.statistics import TITLE_SEED, LanguageStatistics
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.serbo_croatian import STANDARDS, shares
from deepcuts_language.text import lexicon
from deepcuts_language.text.char_ngrams import MOST_LETTERS
from deepcuts_language.text.detector import detect
from deepcuts_language.text.scoring import LISTED, score_alike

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
_STANDARDS = slice(len(STANDARDS))
# A word with a lower log-likelihood per letter in every list is in a script that none of them has.
_UNKNOWN_SCRIPT = -7.0
_LAST_LATIN = "\u024f"
# In later scripts, the detector takes much ordinary Arabic and Chinese for their dialects.
_LAST_CYRILLIC = "\u052f"
_DOUBT = 0.4


class TextClassifier:
    def __init__(self) -> None:
        self._statistics = LanguageStatistics.untrained(STANDARDS)
        self.languages = self._statistics.languages
        self._priors = np.array([_ENGLISH * (language == "en") for language in self.languages], np.float32)
        self._priors[_STANDARDS] = -np.log(len(STANDARDS))

    def classify(self, songs: Sequence[Song]) -> Classification:
        scores = _WEIGHTS @ base_scores(self._statistics, songs).scores[:, :, :-1] + self._priors
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        confidences = odds / odds.sum(axis=1, keepdims=True)
        for at, total in enumerate(confidences[:, _STANDARDS].sum(axis=1).tolist()):
            if total >= LEAST_LISTED:
                confidences[at, _STANDARDS] = total * shares(" ".join(filter(None, texts_of(songs[at]))))
        return Classification(confidences, np.zeros(len(songs), np.float32))

    def word_odds(self, words: list[str]) -> Singles:
        """By word and language: its odds against the best language. All 0 in a script that has no list."""
        scores, per_letter, _ = score_alike(words, TITLE_SEED, self._statistics.word_cache)
        lengths = np.array(list(map(len, words)))
        # Only a long word's first letters are scored.
        log_likelihoods = per_letter[:, LISTED] * (np.minimum(lengths, MOST_LETTERS) + 1)
        odds: Singles = (
            np.exp(scores[:, LISTED]) * (log_likelihoods > _UNKNOWN_SCRIPT * (lengths + 1))[:, None]
        )
        return odds


@cache
def text_classifier() -> TextClassifier:
    return TextClassifier()


def by_script(words: str) -> list[tuple[str, float]]:
    """A language such as Thai, which the lexicon lacks and whose letters give it away."""
    return unlisted(words, _SURE) if max(words, default="") > _LAST_LATIN else []


def unlisted(words: str, least_confidence: float) -> list[tuple[str, float]]:
    """The detector's answer, if the lexicon lacks that language."""
    return [one for one in detect(words)[:1] if one[1] >= least_confidence and lexicon.column(one[0]) < 0]


def doubted(words: str) -> list[tuple[str, float]]:
    """The detector's answers, if much of its confidence is in languages that the lexicon lacks.

    The lexicon would be sure of the nearest language that it has, as of Vietnamese for Welsh.
    """
    found = detect(words) if max(words, default="") <= _LAST_CYRILLIC else ()
    return list(found) if sum(share for code, share in found if lexicon.column(code) < 0) >= _DOUBT else []
