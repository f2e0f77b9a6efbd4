"""The default method's features: one row for each song and each language that it may well be in.

A row says how its language stands against the others, and never which language it is. So one small
forest serves any number of languages, and one with a handful of songs gains from all the rest.
"""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Mask, Singles
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_language.methods.default.signals import READERS, TEXTS, WEIGHTS, Signals

# Of each text's signals, these also know the languages that the catalogue lacks.
_OPEN_READERS = (0, 2, 3)
FEATURES = 5 + len(WEIGHTS) + TEXTS * (len(_OPEN_READERS) + 4)
# Two of the columns: the language's share by the weighted sum, and its texts' lead over untrained languages.
SHARE, OPEN_LEAD = 1, 3
_MOST_CANDIDATES = 4
_FAR_BEHIND = 6.0
_GREATEST_LEAD = 50.0


class Candidates(NamedTuple):
    """Rows in order of song. Every song has one at least."""

    features: Singles
    songs: Ints
    languages: Ints


@inlined
def _leads(scores: Singles, language: int, trained: Mask) -> tuple[float, float]:
    """How far a language is ahead of the best other trained one, and of the best untrained one."""
    inside = outside = scores[language] - _GREATEST_LEAD
    for other in range(len(scores)):
        if not trained[other]:
            outside = max(outside, scores[other])
        elif other != language:
            inside = max(inside, scores[other])
    return scores[language] - inside, scores[language] - outside


@kernel
def candidates(signals: Signals, weights: Singles) -> Candidates:
    """The weighted sum of the signals picks the languages."""
    count, size = 0, signals.trained.shape[1] - 1
    rows = np.zeros((len(signals.scores) * _MOST_CANDIDATES, FEATURES), np.float32)
    songs, languages = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    total, prose = np.empty(size, np.float32), np.empty(size, np.float32)
    for song, scores in enumerate(signals.scores):
        trained, total[:], prose[:] = signals.trained[song], 0, 0
        for signal in range(len(weights)):
            for language in range(size):
                total[language] += weights[signal] * scores[signal, language]
        for text in range(TEXTS):
            weight = weights[text * READERS : (text + 1) * READERS].sum()
            for language in range(size):
                prose[language] += weight * scores[text * READERS, language]
        order = np.argsort(np.where(trained[:size], -total, np.inf), kind="mergesort")
        odds = np.exp(total[order[: trained.sum()]] - total[order[0]])
        for rank, language in enumerate(order[: min(_MOST_CANDIDATES, len(odds))]):
            if total[language] < total[order[0]] - _FAR_BEHIND:
                break
            row, songs[count], languages[count] = rows[count], song, language
            row[0], row[SHARE] = _leads(total, language, trained)[0], odds[rank] / odds.sum()
            row[2], row[OPEN_LEAD] = _leads(prose, language, trained)
            row[4], at = prose[language], 5 + len(weights)
            for signal in range(len(weights)):
                row[5 + signal], outside = _leads(scores[signal], language, trained)
                if signal < TEXTS * READERS and signal % READERS in _OPEN_READERS:
                    row[at] = outside
                    at += 1
            for text in range(TEXTS):
                row[at + text] = scores[text * READERS, language]
            row[at + TEXTS :] = signals.facts[song]
            count += 1
    return Candidates(rows[:count], songs[:count], languages[:count])
