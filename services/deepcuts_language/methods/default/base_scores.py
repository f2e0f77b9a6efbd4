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
    TITLE_SEED,
    LanguageStatistics,
    names_of,
)
from deepcuts_language.methods.default.values import KINDS, LABEL_KINDS, NAMES, values_of
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.detector import detect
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
_SMOOTHING = 0.03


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
    texts = [text for song in songs for text in texts_of(song)]
    places = statistics.places
    detected = np.zeros((len(texts), len(places) + 1), np.float32)
    for at, text in enumerate(texts):
        for language, confidence in reversed(detect(text)):
            detected[at, places.get(language, -1)] = confidence
    text_scores = score_texts(letters_of(texts), _SEEDS, hidden, statistics.models, statistics.word_cache)
    ratios = shares = np.empty((len(songs), 0, len(places)), np.float32)
    if len(statistics.totals):
        values = values_of(songs, readings_of(text_scores, TEXTS, NAMES))
        ratios, shares = score_categoricals(values, hidden, statistics.lookup, statistics.totals)
    has = np.array([bool(getattr(song, field)) for song in songs for field in OPTIONAL], np.bool_)
    return _gather(
        text_scores, detected, ratios, shares, has, statistics.field_counts, statistics.song_counts, hidden
    )


@kernel
def _gather(
    text_scores: TextScores,
    detected: Singles,
    ratios: Singles,
    shares: Singles,
    has: Mask,
    field_counts: Singles,
    song_counts: Singles,
    hidden: Ints,
) -> BaseScores:
    size = len(song_counts)
    scores = np.zeros((len(hidden), _SCORE_COUNT, size + 1), np.float32)
    text_features, trained = (
        np.zeros((len(hidden), 3 * TEXTS), np.float32),
        np.zeros((len(hidden), size + 1), np.bool_),
    )
    priors = np.log((song_counts + 1) / (song_counts.sum() + 1))
    presence = np.log(_SMOOTHING + (field_counts + 1) / (song_counts + 2))
    profiles = np.empty(len(hidden), np.int32)
    for song, own in enumerate(scores):
        has_field = has[song * len(field_counts) : (song + 1) * len(field_counts)].any()
        profiles[song] = (text_scores.word_counts[song * TEXTS + _CONTEXT] > 0) + 2 * has_field
        for field in range(TEXTS):
            text, at = song * TEXTS + field, field * SCORERS
            words = text_scores.word_counts[text]
            if not words:
                continue
            text_features[song, 3 * field] = words
            text_features[song, 3 * field + 1], text_features[song, 3 * field + 2] = (
                text_scores.log_likelihoods[text, :2]
            )
            # Words of one text are far from independent.
            scale = 1 / np.sqrt(words)
            for language in range(size):
                joint = scale * text_scores.scores[text, JOINT, language]
                own[at, language], own[at + 1, language] = joint, max(joint, -_CAP)
                own[at + 2, language] = scale * text_scores.scores[text, LISTED, language]
                own[at + 4, language] = scale * text_scores.scores[text, CATALOGUE, language]
            own[at : at + SCORERS, size] = -np.inf
            for language in range(size + 1):
                confidence = detected[text, language]
                own[at + 3, language] = np.log1p(confidence / _SMOOTHING) if confidence else 0
        for kind in range(ratios.shape[1]):
            for language in range(size):
                own[_RATIOS[kind], language] = ratios[song, kind, language]
                own[_RATIOS[kind] + 1, language] = shares[song, kind, language]
        for language in range(size):
            trained[song, language] = song_counts[language] > 0 and language != hidden[song]
            for field in range(len(field_counts)):
                if has[song * len(field_counts) + field]:
                    own[_FIRST_FIELD + field, language] = presence[field, language]
            own[_PRIOR, language] = priors[language]
    return BaseScores(scores, text_features, trained, profiles)
