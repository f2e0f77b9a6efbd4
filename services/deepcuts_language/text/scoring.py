"""Scores texts word by word with three scorers: the lexicon, the catalogue's n-grams, and both together."""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Singles, frozen
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_language.text.char_ngrams import MOST_LETTERS, word_likelihoods
from deepcuts_language.text.lexicon import LISTS, NGRAM_SEED, UNLISTED, WORD_SEED
from deepcuts_language.text.lookup import (
    END,
    Keys,
    Letters,
    Lookup,
    bucketed,
    find,
    letters_of,
    word_end,
    word_key,
    word_keys,
)

LISTED, CATALOGUE, JOINT = range(3)
# Any word may be a name or a loanword, so one word never rules a language out by more than this.
_LOANWORD_ODDS = 2e-4
_MOST_WORDS = 64
# The scores of this many words are kept during a call, since songs share words.
_MOST_RECENT = 2048


class LanguageModels(NamedTuple):
    lexicon: Lookup
    # Character n-grams of the catalogue's labelled songs.
    catalogue: Lookup
    # Each language's list in the lexicon, or -1.
    columns: Ints


class WordCache(NamedTuple):
    """The precomputed scores of common words. It changes no result."""

    keys: Keys
    starts: Ints
    shift: int
    # What `score_words` gives.
    odds: Singles

    @classmethod
    def of(cls, words: list[str], seed: int, models: LanguageModels) -> "WordCache":
        keys = word_keys(seed, letters_of(words))[0]
        order = np.argsort(keys)
        odds = score_words(letters_of([words[at] for at in order.tolist()]), len(words), seed, models)
        return cls(frozen(keys[order]), *bucketed(keys[order]), frozen(odds))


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


@kernel
def score_words(letters: Letters, count: int, seed: int, models: LanguageModels) -> Singles:
    """By word and scorer: each language's odds against the best, and then the log of the best likelihood."""
    odds, start = np.empty((count, 3, len(models.columns) + 1), np.float32), 0
    for at in range(count):
        stop = word_end(letters, start)
        _score_word(letters[start:stop], seed, np.int64(-1), models, odds[at])  # type: ignore[arg-type]
        start = stop + 1
    return odds


@inlined
def _takes_slot(slot: Longs, letters: Letters, start: int, stop: int, seed: int, hidden: int) -> bool:
    """Puts a word in the slot. False if the same word was there already, to be scored in the same way."""
    differs = slot[1] - slot[0] != stop - start or slot[2] != seed or slot[3] != hidden
    for at in range(0 if differs else stop - start):
        differs |= letters[slot[0] + at] != letters[start + at]
    slot[0], slot[1], slot[2], slot[3] = start, stop, seed, hidden
    return bool(differs)


@kernel
def score_texts(
    letters: Letters, seeds: Ints, hidden: Ints, models: LanguageModels, word_cache: WordCache
) -> TextScores:
    """Each song has a text for each of `seeds`. The catalogue's n-grams ignore a song's `hidden` language."""
    texts, size = len(hidden) * len(seeds), len(models.columns)
    scores, log_likelihoods = np.zeros((texts, 3, size), np.float32), np.zeros((texts, 3), np.float32)
    word_counts = np.zeros(texts, np.float32)
    products, start, slots = np.empty((3, size)), 0, min(len(letters), _MOST_RECENT)
    # By slot: a word's scores, and its start, stop, seed and hidden language.
    odds, recent = np.empty((slots, 3, size + 1), np.float32), np.zeros((slots, 4), np.int64)
    for text in range(texts):
        products[:], length = 1, 0
        seed, unknown = np.int64(seeds[text % len(seeds)]), np.int64(hidden[text // len(seeds)])
        while True:
            stop = word_end(letters, start)
            if stop > start and word_counts[text] < _MOST_WORDS:
                key = word_key(seed, letters, start, stop)  # type: ignore[arg-type]
                first, last = find(word_cache.keys, word_cache.starts, word_cache.shift, key)
                is_known, slot = first < last and unknown < 0, key % slots
                if not is_known and _takes_slot(recent[slot], letters, start, stop, seed, unknown):  # type: ignore[arg-type]
                    _score_word(letters[start:stop], seed, unknown, models, odds[slot])  # type: ignore[arg-type]
                own = word_cache.odds[first] if is_known else odds[slot]
                for scorer in range(3):
                    log_likelihoods[text, scorer] += own[scorer, size]
                    for language in range(size):
                        products[scorer, language] *= own[scorer, language]
                word_counts[text] += 1
                length += min(stop - start, MOST_LETTERS) + 1
            start = stop + 1
            if letters[stop] == END:
                break
        for scorer in range(3 if length else 0):
            log_likelihoods[text, scorer] /= length
            for language in range(size):
                scores[text, scorer, language] = np.log(products[scorer, language])
    return TextScores(scores, log_likelihoods, word_counts)


@kernel
def readings_of(scores: TextScores, texts_per_song: int, count: int) -> Ints:
    """For each song's first `count` texts: the language whose word list fits best, or -1 for a blank."""
    readings = np.full((len(scores.word_counts) // texts_per_song, count), -1, np.int32)
    for song in range(len(readings)):
        for at in range(count):
            if scores.word_counts[song * texts_per_song + at]:
                readings[song, at] = scores.scores[song * texts_per_song + at, LISTED].argmax()
    return readings
