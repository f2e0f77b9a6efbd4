"""Scores the categorical features: the artist's identity, genres, tags, regions and listening clusters."""

from collections.abc import Sequence

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Singles
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.music.text import checksum
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.lookup import END, Letters, Lookup, find, word_end, word_key
from deepcuts_language.text.tokenising import artist_key

KINDS = ("artist", "genres", "tags", "regions", "listening")
FIRST_SEED = 16
MOST_VALUES = 20
_REGIONS = 3
# Smoothing: a language with fewer values than this stays close to the distribution of all languages.
_PRIOR_COUNT = 30.0


def top_values(values: Sequence[tuple[str, float]]) -> list[str]:
    """The MOST_VALUES with the lowest numbers. Ties go by hash, so that the alphabet does not choose."""
    if len(values) > MOST_VALUES:
        values = sorted(values, key=lambda pair: (pair[1], checksum(pair[0])))[:MOST_VALUES]
    return [value for value, _ in values]


def categorical_texts(song: Song) -> list[str]:
    """For each kind, the song's values as space-separated tokens."""
    countries = sorted(song.regions, key=lambda region: (-region[1], region[0]))[:_REGIONS]
    clusters = () if song.listening is None else song.listening.tolist()
    return [
        "_".join(artist_key(song.artist).split()),
        " ".join(["_".join(genre.split()) for genre in top_values(song.genres)]),
        " ".join(["_".join(tag.split()) for tag in song.tags[:MOST_VALUES]]),
        " ".join([f"{country}{rank}" for rank, (country, _) in enumerate(countries)]),
        " ".join([str(cell) for cell in clusters if cell >= 0]),
    ]


@kernel
def score_categoricals(
    letters: Letters, hidden: Ints, own: Lookup, totals: Singles
) -> tuple[Singles, Singles]:
    """By text and language: the log-likelihood ratio to all languages, and the mean share of each value.

    `totals` counts values by kind and language. Ratios are among the songs that have values of the kind,
    so they do not show which languages' songs tend to lack them.
    """
    (keys, languages, counts, _), starts, shift = own
    kinds, size = totals.shape
    ratios = np.zeros((len(hidden) * kinds, size), np.float32)
    shares, start = np.zeros_like(ratios), 0
    for text in range(len(ratios)):
        kind, unknown, known = text % kinds, hidden[text // kinds], 0
        while True:
            stop = word_end(letters, start)
            first, last = find(keys, starts, shift, word_key(FIRST_SEED + kind, letters, start, stop))
            uses = 0.0
            for entry in range(first, last):
                uses += counts[entry] * (languages[entry] != unknown)
            if uses:
                known += 1
                rarity = (totals[kind].sum() - totals[kind, unknown] * (unknown >= 0)) / (uses + 1)
                for entry in range(first, last):
                    ratios[text, languages[entry]] += np.log1p(counts[entry] * rarity / _PRIOR_COUNT)
                    shares[text, languages[entry]] += counts[entry] / (uses + 1)
            start = stop + 1
            if letters[stop] == END:
                break
        for language in range(size if known else 0):
            ratios[text, language] -= known * np.log1p(totals[kind, language] / _PRIOR_COUNT)
            ratios[text, language] /= np.sqrt(known)
            shares[text, language] /= known
    return ratios, shares
