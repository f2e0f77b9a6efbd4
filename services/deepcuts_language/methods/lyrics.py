"""The languages of lyrics: one that two detectors agree on, or two that each fill much of the text."""

from collections.abc import Sequence
from itertools import compress
from typing import TypeAlias

import numpy as np

from deepcuts_core.kernels.arrays import Mask, Singles
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.untrained import by_script, doubted, text_classifier, unlisted
from deepcuts_language.text import lexicon
from deepcuts_language.text.detector import detect
from deepcuts_language.text.tokenising import lyrics_sample

# Languages with their confidences, the likeliest first.
Ranking: TypeAlias = list[tuple[str, float]]

_LEAST_WORDS = 8
_SURE = 0.95
# A second language with less of the lyrics than this is only a hook.
_LEAST_SHARE = 0.3
# A word fits a language that is at least this likely to have it, against the likeliest.
_LEAST_ODDS = 0.1
# For a language that has no word list, the detector decides alone.
_LEAST_DETECTED = 0.6
# A Chinese, Japanese or Korean character counts as this many letters.
_SYLLABLE_LETTERS = 3


def lyrics_languages(lyrics: Sequence[str], *, is_untrained: bool = False) -> list[Ranking]:
    """For each text: two languages with their shares of it, one with the confidence in it, or none.

    With no trained model to leave a doubtful text to, the detector's ranking answers for it.
    """
    samples, found = list(map(lyrics_sample, lyrics)), []
    for words, agreed in zip(samples, _agreed(samples), strict=True):
        is_long = words.count(" ") + 1 >= _LEAST_WORDS
        is_sure = agreed and agreed[0][1] >= _SURE and is_long
        doubts = doubted(words) if is_untrained and is_long else []
        found.append(_split(words.split()) or doubts or (agreed if is_sure else by_script(words)))
    return found


def lyrics_splits(lyrics: Sequence[str]) -> list[Ranking]:
    """For each text: two languages with their shares of it, or none."""
    return [_split(lyrics_sample(text).split()) for text in lyrics]


def _agreed(texts: list[str]) -> list[Ranking]:
    """Each text's likeliest language, if the detector picks one with the same word list."""
    classifier, found = text_classifier(), []
    confidences = classifier.classify([Song(lyrics=words) for words in texts]).confidences
    for words, own in zip(texts, confidences, strict=True):
        best = classifier.languages[own.argmax()]
        agree = [lexicon.column(code) for code, _ in detect(words)[:1]] == [lexicon.column(best)]
        # The detector often misreads Hangul without its spaces, and only Korean is written in it.
        found.append([(best, float(own.max()))] if agree or best == "ko" else [])
    return found


def _split(words: list[str]) -> Ranking:
    if len(words) < _LEAST_WORDS:
        return []
    odds = text_classifier().word_odds(words)
    is_main = _fits(odds, among=odds)
    is_second = _fits(odds, among=odds[~is_main])
    lengths = np.array([max(len(word) + 1, _SYLLABLE_LETTERS) for word in words])
    # Close languages share many words, which say less about either's part.
    share = float(np.average(~is_main, weights=np.where(is_main & is_second, lengths / 2, lengths)))
    if not _LEAST_SHARE <= share <= 1 - _LEAST_SHARE:
        return []
    own, rest, fitting = (
        " ".join(compress(words, mask)) for mask in (is_main, ~is_main, ~is_main & is_second)
    )
    main, second = _agreed([own, fitting])
    second = unlisted(rest, _LEAST_DETECTED) or second
    if not (main and second) or lexicon.column(main[0][0]) == lexicon.column(second[0][0]):
        return []
    return sorted([(main[0][0], 1 - share), (second[0][0], share)], key=lambda pair: -pair[1])


def _fits(odds: Singles, among: Singles) -> Mask:
    """Whether each word fits the language that the words `among` fit best."""
    is_fitting: Mask = odds[:, np.log(among[among.any(axis=1)]).sum(axis=0).argmax()] >= _LEAST_ODDS
    return is_fitting
