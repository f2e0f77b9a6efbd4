"""The first level of the stack: many simple models, each of which scores a song for every language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Mask, Singles, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.methods.default.categorical import score_categoricals
from deepcuts_language.methods.default.statistics import (
    NAME_SEED,
    OPTIONAL,
    SMOOTHING,
    TITLE_SEED,
    LanguageStatistics,
    names_of,
)
from deepcuts_language.methods.default.values import KINDS, LABEL_KINDS, NAMES, values_of
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.detector import TOP_LANGUAGES, Detections, detections
from deepcuts_language.text.lookup import letters_of
from deepcuts_language.text.scoring import CATALOGUE, JOINT, LISTED, TextScores, readings_of, score_texts
from deepcuts_language.text.tokenising import lyrics_words

# Each base score has a prior weight. Training starts from it, and is regularised towards it.
_TEXT_WEIGHTS = {"title": 1.0, "album": 0.3, "artist": 0.4, "context": 0.3, "lyrics": 1.0}
_SCORER_WEIGHTS = {"joint": 0.7, "capped": 0.3, "listed": 0.0, "detected": 0.2, "own": 0.1}
WEIGHTS = {
    **{
        f"{text} {scorer}": _TEXT_WEIGHTS[text] * _SCORER_WEIGHTS[scorer]
        for text in _TEXT_WEIGHTS
        for scorer in _SCORER_WEIGHTS
    },
    **{f"{kind} {measure}": 0.5 for kind in LABEL_KINDS for measure in ("ratio", "share")},
    **{f"has {field}": 0.3 for field in OPTIONAL},
    "prior": 0.7,
    # A model of format 1 has only the scores above.
    **{f"{kind} {measure}": 0.1 for kind in KINDS[len(LABEL_KINDS) :] for measure in ("ratio", "share")},
}
TEXTS, SCORERS = len(_TEXT_WEIGHTS), len(_SCORER_WEIGHTS)
_SCORE_COUNT, _FIRST_FIELD, _PRIOR = len(WEIGHTS), *map(list(WEIGHTS).index, (f"has {OPTIONAL[0]}", "prior"))
_RATIOS = frozen(np.array([list(WEIGHTS).index(f"{kind} ratio") for kind in KINDS]))
_SEEDS = frozen(np.array([NAME_SEED if text == "artist" else TITLE_SEED for text in _TEXT_WEIGHTS], np.int32))
# What a score is worth depends on what else is known. A song's profile says whether it has other titles by
# its artist (1), and an album or genres (2). Each profile has its own weights and calibration.
PROFILES = 4
_CONTEXT = list(_TEXT_WEIGHTS).index("context")
_CAP = 4.0


class BaseScores(NamedTuple):
    # By song, base score and language. A further, last language stands for those that only the detector
    # knows.
    scores: Singles
    # By song: how long its texts are, and how well they fit any language at all.
    text_features: Singles
    # By song and language: whether the model was trained on that language.
    trained: Mask
    # By song: one of the PROFILES.
    profiles: Ints


def texts_of(song: Song) -> list[str]:
    return [*names_of(song), song.context, lyrics_words(song.lyrics)]


def base_scores(
    statistics: LanguageStatistics, songs: Sequence[Song], hidden: Ints | None = None
) -> BaseScores:
    """For each song, `hidden` is a language to score as if it had never been trained on, or -1."""
    hidden = frozen(np.full(len(songs), -1, np.int32) if hidden is None else hidden)
    letters, size = letters_of([text for song in songs for text in texts_of(song)]), len(statistics.columns)
    text_scores = score_texts(letters, _SEEDS, hidden, statistics.word_cache)
    ratios = shares = np.empty((len(songs), 0, size), np.float32)
    if len(statistics.totals):
        values = values_of(songs, readings_of(text_scores, TEXTS, NAMES))
        ratios, shares = score_categoricals(values, hidden, statistics.lookup, statistics.totals)
    has = np.array([bool(getattr(song, field)) for song in songs for field in OPTIONAL], np.bool_)
    found = BaseScores(
        np.zeros((len(songs), _SCORE_COUNT, size + 1), np.float32),
        np.zeros((len(songs), 3 * TEXTS), np.float32),
        np.zeros((len(songs), size + 1), np.bool_),
        np.zeros(len(songs), np.int32),
    )
    detected = detections(letters, TEXTS * len(songs))
    _gather_texts(text_scores, detected, statistics.detected_places, found)
    _gather_others(ratios, shares, has, statistics.log_shares, statistics.song_counts, hidden, found)
    return found


@kernel
def _gather_texts(text_scores: TextScores, detected: Detections, places: Ints, found: BaseScores) -> None:
    scores, text_features, _, profiles = found
    size = scores.shape[2] - 1
    for text, words in enumerate(text_scores.word_counts):
        if not words:
            continue
        song, field = text // TEXTS, text % TEXTS
        own, at = scores[song], field * SCORERS
        profiles[song] += field == _CONTEXT
        text_features[song, 3 * field] = words
        for scorer in range(2):
            text_features[song, 3 * field + 1 + scorer] = text_scores.log_likelihoods[text, scorer]
        # Words of one text are far from independent.
        scale = 1 / np.sqrt(words)
        for language in range(size):
            joint = scale * text_scores.scores[text, JOINT, language]
            own[at, language], own[at + 1, language] = joint, max(joint, -_CAP)
            own[at + 2, language] = scale * text_scores.scores[text, LISTED, language]
            own[at + 4, language] = scale * text_scores.scores[text, CATALOGUE, language]
        for scorer in range(SCORERS):
            own[at + scorer, size] = 0 if scorer == 3 else -np.inf
        # Of several languages in one place, the likeliest is written last.
        for rank in range(TOP_LANGUAGES - 1, -1, -1):
            confidence = detected.confidences[text, rank]
            if confidence:
                own[at + 3, places[detected.languages[text, rank]]] = np.log1p(confidence / SMOOTHING)


@kernel
def _gather_others(
    ratios: Singles,
    shares: Singles,
    has: Mask,
    log_shares: Singles,
    song_counts: Singles,
    hidden: Ints,
    found: BaseScores,
) -> None:
    scores, _, trained, profiles = found
    size, fields = len(song_counts), len(log_shares) - 1
    for song in range(len(scores)):
        for kind in range(ratios.shape[1]):
            for language in range(size):
                scores[song, _RATIOS[kind], language] = ratios[song, kind, language]
                scores[song, _RATIOS[kind] + 1, language] = shares[song, kind, language]
        for field in range(fields):
            if has[song * fields + field]:
                profiles[song] |= 2
                for language in range(size):
                    scores[song, _FIRST_FIELD + field, language] = log_shares[field, language]
        for language in range(size):
            trained[song, language] = song_counts[language] > 0 and language != hidden[song]
            scores[song, _PRIOR, language] = log_shares[fields, language]
