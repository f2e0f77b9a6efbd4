"""Scores texts word by word, by the lexicon, by a catalogue's own spelling, and by both together."""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Singles, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.text.lexicon import LANGUAGES, SPELLING_SEED, UNLISTED, WORD_SEED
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
from deepcuts_language.text.spelling import MOST_LETTERS, spell

LISTED, OWN, JOINT = range(3)
_LISTS = len(LANGUAGES)
# Any word may be a name or a loan, so one word never rules a language out by more than this.
_LOAN = 2e-4
_MOST_WORDS = 64


class Readers(NamedTuple):
    lexicon: Lookup
    own: Lookup
    # Each language's list in the lexicon, or -1.
    columns: Ints


class Memo(NamedTuple):
    """Common words, read ahead of time. It changes no result."""

    keys: Keys
    starts: Ints
    shift: int
    # By word and reader: each language's odds, and then the log of the best likelihood.
    odds: Singles

    @classmethod
    def of(cls, words: list[str], seed: int, readers: Readers) -> "Memo":
        keys = word_keys(seed, letters_of(words))[0]
        order = np.argsort(keys)
        odds = _read_words(letters_of([words[at] for at in order.tolist()]), len(words), seed, readers)
        return cls(frozen(keys[order]), *bucketed(keys[order]), frozen(odds))


class Reading(NamedTuple):
    # By text, reader and language: the log of the odds against the best language for each word.
    scores: Singles
    # By text and reader: the log-likelihood per letter, in the best language for each word.
    fits: Singles
    word_counts: Singles


@kernel
def _read_word(word: Letters, seed: int, hidden: int, readers: Readers, odds: Singles) -> None:
    (keys, languages, frequencies, _), starts, shift = readers.lexicon
    # The last place stays 0, for the languages that have no list.
    listed = np.zeros(_LISTS + 1)
    listed[:-1] = UNLISTED * spell(readers.lexicon, SPELLING_SEED, word[:MOST_LETTERS], _LISTS)
    first, last = find(keys, starts, shift, word_key(WORD_SEED, word, 0, len(word)))
    for entry in range(first, last):
        listed[languages[entry]] += frequencies[entry]
    own = spell(readers.own, seed, word[:MOST_LETTERS], len(readers.columns))
    if hidden >= 0:
        own[hidden] = 0
    listed = listed[readers.columns]
    _against_best(listed, odds[LISTED])
    _against_best(own, odds[OWN])
    _against_best(listed + own, odds[JOINT])


@kernel
def _against_best(likelihoods: Floats, odds: Singles) -> None:
    best = 1e-300
    for likelihood in likelihoods:
        best = max(best, likelihood)
    for language, likelihood in enumerate(likelihoods):
        odds[language] = likelihood / best + _LOAN
    odds[-1] = np.log(best)


@kernel
def _read_words(letters: Letters, count: int, seed: int, readers: Readers) -> Singles:
    odds, start = np.empty((count, 3, len(readers.columns) + 1), np.float32), 0
    for at in range(count):
        stop = word_end(letters, start)
        _read_word(letters[start:stop], seed, np.int64(-1), readers, odds[at])  # type: ignore[arg-type]
        start = stop + 1
    return odds


@kernel
def read(letters: Letters, seeds: Ints, hidden: Ints, readers: Readers, memo: Memo) -> Reading:
    """Each song has a text for each of `seeds`. `own` is taken not to know a song's `hidden` language."""
    texts, size = len(hidden) * len(seeds), len(readers.columns)
    scores, fits = np.zeros((texts, 3, size), np.float32), np.zeros((texts, 3), np.float32)
    word_counts = np.zeros(texts, np.float32)
    products, odds, start = np.empty((3, size)), np.empty((3, size + 1), np.float32), 0
    for text in range(texts):
        products[:], length = 1, 0
        seed, unknown = np.int64(seeds[text % len(seeds)]), np.int64(hidden[text // len(seeds)])
        while True:
            stop = word_end(letters, start)
            if stop > start and word_counts[text] < _MOST_WORDS:
                first, last = find(memo.keys, memo.starts, memo.shift, word_key(seed, letters, start, stop))  # type: ignore[arg-type]
                is_known = first < last and unknown < 0
                if not is_known:
                    _read_word(letters[start:stop], seed, unknown, readers, odds)  # type: ignore[arg-type]
                own = memo.odds[first] if is_known else odds
                for reader in range(3):
                    fits[text, reader] += own[reader, size]
                    for language in range(size):
                        products[reader, language] *= own[reader, language]
                word_counts[text] += 1
                length += min(stop - start, MOST_LETTERS) + 1
            start = stop + 1
            if letters[stop] == END:
                break
        for reader in range(3 if length else 0):
            fits[text, reader] /= length
            for language in range(size):
                scores[text, reader, language] = np.log(products[reader, language])
    return Reading(scores, fits, word_counts)
