"""The first level of the stack: many simple models, each of which scores a song for every language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Mask, Singles, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.methods.default import categorical
from deepcuts_language.methods.default.statistics import NAME_SEED, OPTIONAL, TITLE_SEED, LanguageStatistics
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.detector import detect
from deepcuts_language.text.lookup import letters_of
from deepcuts_language.text.scoring import CATALOGUE, JOINT, LISTED, TextScores, score_texts
from deepcuts_language.text.tokenising import artist_words, lyrics_words, title_words

# Each base score has a prior weight. Training starts from it, and is regularised towards it.
_TEXT_WEIGHTS = {"title": 1.0, "album": 0.3, "artist": 0.4, "context": 0.3, "lyrics": 1.0}
_SCORER_WEIGHTS = {"joint": 0.7, "capped": 0.3, "listed": 0.0, "detected": 0.2, "own": 0.1}
WEIGHTS = {
    **{
        f"{text} {scorer}": _TEXT_WEIGHTS[text] * _SCORER_WEIGHTS[scorer]
        for text in _TEXT_WEIGHTS
        for scorer in _SCORER_WEIGHTS
    },
    **{f"{kind} {measure}": 0.5 for kind in categorical.KINDS for measure in ("ratio", "share")},
    **{f"has {field}": 0.3 for field in OPTIONAL},
    "prior": 0.7,
}
TEXTS, SCORERS = len(_TEXT_WEIGHTS), len(_SCORER_WEIGHTS)
_SCORE_COUNT, _KINDS = len(WEIGHTS), len(categorical.KINDS)
_SEEDS = frozen(np.array([NAME_SEED if text == "artist" else TITLE_SEED for text in _TEXT_WEIGHTS], np.int32))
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


def texts_of(song: Song) -> list[str]:
    title, album = title_words(song.title), title_words(song.album)
    # A single is named after its song, and says nothing more.
    return [
        title,
        album * (album != title),
        artist_words(song.artist),
        song.context,
        lyrics_words(song.lyrics),
    ]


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
    categorical_letters = letters_of([text for song in songs for text in categorical.categorical_texts(song)])
    ratios, shares = categorical.score_categoricals(
        categorical_letters, hidden, statistics.lookup, statistics.totals
    )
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
    for song, own in enumerate(scores):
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
        at = TEXTS * SCORERS
        for language in range(size):
            trained[song, language] = song_counts[language] > 0 and language != hidden[song]
            for kind in range(_KINDS):
                own[at + 2 * kind, language] = ratios[song * _KINDS + kind, language]
                own[at + 2 * kind + 1, language] = shares[song * _KINDS + kind, language]
            for field in range(len(field_counts)):
                if has[song * len(field_counts) + field]:
                    own[at + 2 * _KINDS + field, language] = presence[field, language]
            own[-1, language] = priors[language]
    return BaseScores(scores, text_features, trained)
