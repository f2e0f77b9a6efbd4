"""The default method's features: one row for each song and each language that it may well be in.

A row holds its language's margins over the others, and never which language it is. So one small forest
serves any number of languages, and a language with few songs benefits from all the rest.
"""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Mask, Singles
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_language.methods.default.base_scores import SCORERS, TEXTS, BaseScores

# Of the scorers of a text, these also cover languages that are not in the training data.
_OPEN_SET_SCORERS = (0, 2, 3)
# Beside these, there is a feature for each base score.
_FEATURES = 5 + TEXTS * (len(_OPEN_SET_SCORERS) + 4)
# Two feature columns: the softmax of the weighted sum, and the text scores' margin over untrained languages.
SHARE, OPEN_SET_MARGIN = 1, 3
_MOST_CANDIDATES = 4
_MAX_SCORE_GAP = 6.0
_MAX_MARGIN = 50.0


class Candidates(NamedTuple):
    """Rows in order of song. Every song has one at least."""

    features: Singles
    songs: Ints
    languages: Ints
    profiles: Ints


@inlined
def _margins(scores: Singles, language: int, trained: Mask) -> tuple[float, float]:
    """How far a language is ahead of the best other trained one, and of the best untrained one."""
    inside = outside = scores[language] - _MAX_MARGIN
    for other in range(len(scores)):
        if not trained[other]:
            outside = max(outside, scores[other])
        elif other != language:
            inside = max(inside, scores[other])
    return scores[language] - inside, scores[language] - outside


@kernel
def candidates(base: BaseScores, by_profile: Singles) -> Candidates:
    """The weighted sum of the base scores picks each song's candidate languages."""
    count, size = 0, base.trained.shape[1] - 1
    rows = np.zeros((len(base.scores) * _MOST_CANDIDATES, _FEATURES + by_profile.shape[1]), np.float32)
    songs, languages = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    total, text_total = np.empty(size, np.float32), np.empty(size, np.float32)
    for song, scores in enumerate(base.scores):
        trained, total[:], text_total[:] = base.trained[song], 0, 0
        weights = by_profile[base.profiles[song]]
        for base_score in range(len(weights)):
            for language in range(size):
                total[language] += weights[base_score] * scores[base_score, language]
        for text in range(TEXTS):
            weight = weights[text * SCORERS : (text + 1) * SCORERS].sum()
            for language in range(size):
                text_total[language] += weight * scores[text * SCORERS, language]
        order = np.argsort(np.where(trained[:size], -total, np.inf), kind="mergesort")
        odds = np.exp(total[order[: trained.sum()]] - total[order[0]])
        for rank, language in enumerate(order[: min(_MOST_CANDIDATES, len(odds))]):
            if total[language] < total[order[0]] - _MAX_SCORE_GAP:
                break
            row, songs[count], languages[count] = rows[count], song, language
            row[0], row[SHARE] = _margins(total, language, trained)[0], odds[rank] / odds.sum()
            row[2], row[OPEN_SET_MARGIN] = _margins(text_total, language, trained)
            row[4], at = text_total[language], 5 + len(weights)
            for base_score in range(len(weights)):
                row[5 + base_score], outside = _margins(scores[base_score], language, trained)
                if base_score < TEXTS * SCORERS and base_score % SCORERS in _OPEN_SET_SCORERS:
                    row[at] = outside
                    at += 1
            for text in range(TEXTS):
                row[at + text] = scores[text * SCORERS, language]
            row[at + TEXTS :] = base.text_features[song]
            count += 1
    return Candidates(rows[:count], songs[:count], languages[:count], base.profiles[songs[:count]])
