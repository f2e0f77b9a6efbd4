"""Character n-gram models with Witten-Bell smoothing: the likelihood of a word in each language.

Each language's model stands alone, so training can hide one and get exactly a model that never saw it.
"""

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Floats, Ints
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.ordering import numbered
from deepcuts_language.text.lookup import END, SPACE, Entries, Keys, Letters, Lookup, extended, find, word_end

ORDER = 4
# Longer words are cut, which keeps their probabilities within a float's range.
MOST_LETTERS = 24
# The scripts from U+3000 on have thousands of characters.
_UNSEEN_LETTER, _UNSEEN_CHARACTER, _FIRST_CHARACTER = 1e-3, 1e-6, 0x3000
# How much probability mass is reserved for shorter n-grams.
_SMOOTHING = 2.0


@kernel
def _ngrams(seed: int, letters: Letters) -> tuple[Keys, Keys, Ints]:
    """Every n-gram's key, that of its history, and its text. A word has a space at either end."""
    keys = np.empty(ORDER * len(letters), np.uint32)
    histories, texts = np.empty_like(keys), np.empty(len(keys), np.int32)
    before = np.empty(ORDER + 1, np.int64)
    start = count = text = 0
    while start < len(letters):
        stop = word_end(letters, start)
        before[0], before[1] = seed, extended(seed, SPACE)
        for at in range(start, stop + (stop > start)):
            for length in range(min(at - start + 2, ORDER), 0, -1):
                before[length] = extended(before[length - 1], letters[at] if at < stop else SPACE)
                keys[count], histories[count], texts[count] = before[length], before[length - 1], text
                count += 1
        text += letters[stop] == END
        start = stop + 1
    return keys[:count], histories[:count], texts[:count]


def ngram_entries(seed: int, letters: Letters, weights: NDArray[np.float64], language: int) -> Entries:
    """An n-gram's value is its discounted probability. Its backoff weight applies when it is a history."""
    keys, histories, texts = _ngrams(seed, letters)
    distinct, places = numbered(np.append(keys, np.uint32(seed)))
    counts = np.bincount(places[:-1], weights[texts], len(distinct))
    history = np.full(len(distinct), seed, np.uint32)
    history[places[:-1]] = histories
    parents = distinct.searchsorted(history)
    left = _SMOOTHING * np.bincount(parents, np.minimum(counts, 1), len(distinct))
    totals = np.bincount(parents, counts, len(distinct)) + left
    values = np.divide(counts, totals[parents], out=np.zeros(len(left)), where=counts > 0)
    backoffs = np.divide(left, totals, out=np.ones(len(left)), where=totals > 0)
    languages = np.full(len(distinct), language, np.uint16)
    return Entries(distinct, languages, values.astype(np.float32), backoffs.astype(np.float32))


@kernel
def word_likelihoods(lookup: Lookup, seed: int, word: Letters, size: int) -> Floats:
    """The word's likelihood in each of `size` languages."""
    (keys, languages, values, backoffs), starts, shift = lookup
    likelihoods, next_letter = np.ones(size), np.empty(size)
    before = np.empty((ORDER + 1, 3), np.int64)
    # Each history's key, and where its entries start and stop.
    before[0, 0], before[1, 0] = seed, extended(seed, SPACE)
    for length in range(2):
        before[length, 1], before[length, 2] = find(keys, starts, shift, before[length, 0])
    known = 2
    for at in range(len(word) + 1):
        letter = word[at] if at < len(word) else SPACE
        next_letter[:] = _UNSEEN_LETTER if letter < _FIRST_CHARACTER else _UNSEEN_CHARACTER
        key, start, stop = before[0, 0], before[0, 1], before[0, 2]
        for length in range(1, known + 1):
            for entry in range(start, stop):
                next_letter[languages[entry]] *= backoffs[entry]
            longer = extended(key, letter)
            key, start, stop = before[length, 0], before[length, 1], before[length, 2]
            first, last = find(keys, starts, shift, longer)
            for entry in range(first, last):
                next_letter[languages[entry]] += values[entry]
            before[length, 0], before[length, 1], before[length, 2] = longer, first, last
        known = min(known + 1, ORDER)
        for language in range(len(likelihoods)):
            likelihoods[language] *= next_letter[language]
    return likelihoods
