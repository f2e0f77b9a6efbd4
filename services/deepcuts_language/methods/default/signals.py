"""Every piece of evidence about a song, each as a score for every language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Mask, Singles, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.methods.default import labels
from deepcuts_language.methods.default.knowledge import NAME_SEED, OPTIONAL, TITLE_SEED, Knowledge
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.detector import detect
from deepcuts_language.text.lookup import letters_of
from deepcuts_language.text.reading import JOINT, LISTED, OWN, Reading, read
from deepcuts_language.text.tokenising import artist_words, lyrics_words, title_words

# Each signal has a weight that training starts from, and that too few songs cannot move far.
_TEXT_WEIGHTS = {"title": 1.0, "album": 0.3, "artist": 0.4, "context": 0.3, "lyrics": 1.0}
_READER_WEIGHTS = {"joint": 0.7, "capped": 0.3, "listed": 0.0, "detected": 0.2, "own": 0.1}
WEIGHTS = {
    **{
        f"{text} {reader}": _TEXT_WEIGHTS[text] * _READER_WEIGHTS[reader]
        for text in _TEXT_WEIGHTS
        for reader in _READER_WEIGHTS
    },
    **{f"{kind} {measure}": 0.5 for kind in labels.KINDS for measure in ("ratio", "share")},
    **{f"has {field}": 0.3 for field in OPTIONAL},
    "prior": 0.7,
}
TEXTS, READERS = len(_TEXT_WEIGHTS), len(_READER_WEIGHTS)
_SIGNALS, _KINDS = len(WEIGHTS), len(labels.KINDS)
_SEEDS = frozen(np.array([NAME_SEED if text == "artist" else TITLE_SEED for text in _TEXT_WEIGHTS], np.int32))
_CAP = 4.0
_DOUBT = 0.03


class Signals(NamedTuple):
    # By song, signal and language. A further, last language stands for those that only the detector knows.
    scores: Singles
    # By song: how long its texts are, and how well they fit any language at all.
    facts: Singles
    # By song and language.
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


def signals(knowledge: Knowledge, songs: Sequence[Song], hidden: Ints | None = None) -> Signals:
    """`hidden` names a language for each song, or -1, that the knowledge is taken never to have seen."""
    hidden = frozen(np.full(len(songs), -1, np.int32) if hidden is None else hidden)
    texts = [text for song in songs for text in texts_of(song)]
    places = knowledge.places
    detected = np.zeros((len(texts), len(places) + 1), np.float32)
    for at, text in enumerate(texts):
        for language, confidence in reversed(detect(text)):
            detected[at, places.get(language, -1)] = confidence
    reading = read(letters_of(texts), _SEEDS, hidden, knowledge.readers, knowledge.memo)
    label_letters = letters_of([text for song in songs for text in labels.label_texts(song)])
    ratios, shares = labels.weigh(label_letters, hidden, knowledge.lookup, knowledge.totals)
    has = np.array([bool(getattr(song, field)) for song in songs for field in OPTIONAL], np.bool_)
    return _gather(reading, detected, ratios, shares, has, knowledge.having, knowledge.sizes, hidden)


@kernel
def _gather(
    reading: Reading,
    detected: Singles,
    ratios: Singles,
    shares: Singles,
    has: Mask,
    having: Singles,
    sizes: Singles,
    hidden: Ints,
) -> Signals:
    size = len(sizes)
    scores = np.zeros((len(hidden), _SIGNALS, size + 1), np.float32)
    facts, trained = (
        np.zeros((len(hidden), 3 * TEXTS), np.float32),
        np.zeros((len(hidden), size + 1), np.bool_),
    )
    priors = np.log((sizes + 1) / (sizes.sum() + 1))
    presence = np.log(_DOUBT + (having + 1) / (sizes + 2))
    for song, own in enumerate(scores):
        for field in range(TEXTS):
            text, at = song * TEXTS + field, field * READERS
            words = reading.word_counts[text]
            if not words:
                continue
            facts[song, 3 * field] = words
            facts[song, 3 * field + 1], facts[song, 3 * field + 2] = reading.fits[text, :2]
            # Words of one text are far from independent.
            scale = 1 / np.sqrt(words)
            for language in range(size):
                joint = scale * reading.scores[text, JOINT, language]
                own[at, language], own[at + 1, language] = joint, max(joint, -_CAP)
                own[at + 2, language] = scale * reading.scores[text, LISTED, language]
                own[at + 4, language] = scale * reading.scores[text, OWN, language]
            own[at : at + READERS, size] = -np.inf
            for language in range(size + 1):
                confidence = detected[text, language]
                own[at + 3, language] = np.log1p(confidence / _DOUBT) if confidence else 0
        at = TEXTS * READERS
        for language in range(size):
            trained[song, language] = sizes[language] > 0 and language != hidden[song]
            for kind in range(_KINDS):
                own[at + 2 * kind, language] = ratios[song * _KINDS + kind, language]
                own[at + 2 * kind + 1, language] = shares[song * _KINDS + kind, language]
            for field in range(len(having)):
                if has[song * len(having) + field]:
                    own[at + 2 * _KINDS + field, language] = presence[field, language]
            own[-1, language] = priors[language]
    return Signals(scores, facts, trained)
