"""Scores texts word by word with three scorers: the lexicon, the catalogue's n-grams, and both together."""

import threading
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Singles, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.text.char_ngrams import MOST_LETTERS, word_likelihoods
from deepcuts_language.text.lexicon import LISTS, NGRAM_SEED, UNLISTED, WORD_SEED
from deepcuts_language.text.lookup import (
    END,
    Letters,
    Lookup,
    find,
    letters_of,
    wide_key,
    word_end,
    word_key,
)

LISTED, CATALOGUE, JOINT = range(3)
# Any word may be a name or a loanword, so one word never rules a language out by more than this.
_LOANWORD_ODDS = 2e-4
_MOST_WORDS = 64
_CACHED_WORDS = 2**16


class LanguageModels(NamedTuple):
    lexicon: Lookup
    # Character n-grams of the catalogue's labelled songs.
    catalogue: Lookup
    # Each language's list in the lexicon, or -1.
    columns: Ints


class WordCache:
    """The scores of recent words by one set of models, since songs share words. It changes no result."""

    def __init__(self, models: LanguageModels, slots: int = _CACHED_WORDS) -> None:
        self.models, self.lock = models, threading.Lock()
        # By slot: the key of a word with its seed and hidden language, or 0.
        self.keys = np.zeros(slots, np.int64)
        # By slot and scorer: each language's odds against the best, and then the best's log-likelihood.
        self.odds = np.zeros((slots, 3, len(models.columns) + 1), np.float32)

    def add(self, words: list[str], seed: int) -> None:
        """Of words that share a slot, the first stays."""
        texts = [" ".join(words[at : at + _MOST_WORDS][::-1]) for at in range(0, len(words), _MOST_WORDS)]
        score_alike(texts[::-1], seed, self)


class TextScores(NamedTuple):
    # By text, scorer and language: the log of the odds against the best language for each word.
    scores: Singles
    # By text and scorer: the log-likelihood per letter, in the best language for each word.
    log_likelihoods: Singles
    word_counts: Singles


@kernel
def _score_word(word: Letters, seed: int, hidden: int, models: LanguageModels, odds: Singles) -> None:
    (keys, languages, frequencies, _), starts, shift = models.lexicon
    # As literals, these numbers would have the kernel compiled a second time.
    listed = word_likelihoods(models.lexicon, np.int64(NGRAM_SEED), word[:MOST_LETTERS], np.int64(LISTS))  # type: ignore[arg-type]
    for column in range(LISTS):
        listed[column] *= UNLISTED
    first, last = find(keys, starts, shift, word_key(WORD_SEED, word, 0, len(word)))
    for entry in range(first, last):
        listed[languages[entry]] += frequencies[entry]
    own = word_likelihoods(models.catalogue, seed, word[:MOST_LETTERS], len(models.columns))
    if hidden >= 0:
        own[hidden] = 0
    _against_best(own, odds[CATALOGUE])
    by_language = np.empty(len(own))
    for language, column in enumerate(models.columns):
        by_language[language] = listed[column] if column >= 0 else 0
        own[language] += by_language[language]
    _against_best(by_language, odds[LISTED])
    _against_best(own, odds[JOINT])


@kernel
def _against_best(likelihoods: Floats, odds: Singles) -> None:
    best = 1e-300
    for likelihood in likelihoods:
        best = max(best, likelihood)
    for language, likelihood in enumerate(likelihoods):
        odds[language] = likelihood / best + _LOANWORD_ODDS
    odds[-1] = np.log(best)


def score_texts(letters: Letters, seeds: Ints, hidden: Ints, cache: WordCache) -> TextScores:
    """Each song has a text for each of `seeds`. The catalogue's n-grams ignore a song's `hidden` language."""
    texts = len(hidden) * len(seeds)
    found = TextScores(
        np.zeros((texts, 3, len(cache.models.columns)), np.float32),
        np.zeros((texts, 3), np.float32),
        np.zeros(texts, np.float32),
    )
    with cache.lock:
        _score_texts(letters, seeds, hidden, cache.models, cache.keys, cache.odds, *found)
    return found


def score_alike(texts: list[str], seed: int, cache: WordCache) -> TextScores:
    """For texts of one kind, with no language hidden."""
    seeds, hidden = frozen(np.array([seed], np.int32)), frozen(np.full(len(texts), -1, np.int32))
    return score_texts(letters_of(texts), seeds, hidden, cache)


@kernel
def _score_texts(
    letters: Letters,
    seeds: Ints,
    hidden: Ints,
    models: LanguageModels,
    keys: Longs,
    odds: Singles,
    scores: Singles,
    log_likelihoods: Singles,
    word_counts: Singles,
) -> None:
    size, start = len(models.columns), 0
    products = np.empty(3 * size)
    for text in range(len(scores)):
        for at in range(len(products)):
            products[at] = 1
        length, seed, unknown = 0, np.int64(seeds[text % len(seeds)]), np.int64(hidden[text // len(seeds)])
        while True:
            stop = word_end(letters, start)
            if stop > start and word_counts[text] < _MOST_WORDS:
                key = wide_key((unknown + 1) << 16 | seed, letters, start, stop)  # type: ignore[arg-type]
                slot = np.uint64(key) % np.uint64(len(keys))
                if keys[slot] != key:
                    _score_word(letters[start:stop], seed, unknown, models, odds[slot])  # type: ignore[arg-type]
                    keys[slot] = key
                for scorer in range(3):
                    log_likelihoods[text, scorer] += odds[slot, scorer, size]
                    for language in range(size):
                        # Unsigned indexes let this loop use vector instructions.
                        products[np.uint64(scorer * size + language)] *= odds[
                            slot, scorer, np.uint64(language)
                        ]
                word_counts[text] += 1
                length += min(stop - start, MOST_LETTERS) + 1
            start = stop + 1
            if letters[stop] == END:
                break
        for scorer in range(3 if length else 0):
            log_likelihoods[text, scorer] /= length
            for language in range(size):
                scores[text, scorer, language] = np.log(products[scorer * size + language])


@kernel
def readings_of(scores: TextScores, texts_per_song: int, count: int) -> Ints:
    """For each song's first `count` texts: the language whose word list fits best, or -1 for a blank."""
    readings = np.full((len(scores.word_counts) // texts_per_song, count), -1, np.int32)
    for song in range(len(readings)):
        for at in range(count):
            if scores.word_counts[song * texts_per_song + at]:
                readings[song, at] = scores.scores[song * texts_per_song + at, LISTED].argmax()
    return readings
