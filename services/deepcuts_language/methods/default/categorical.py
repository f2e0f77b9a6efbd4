"""Counts how often each categorical value occurs with each language, and scores songs by those counts."""

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Singles
from deepcuts_core.kernels.jit import kernel
from deepcuts_language.methods.default.values import KINDS, Values
from deepcuts_language.text.lookup import Entries, Lookup, find

_KINDS, _ARTIST = len(KINDS), KINDS.index("artist")
# Smoothing: a language with fewer values than this stays close to the distribution of all languages.
_PRIOR_COUNT = 30.0


def count_values(values: Values, artists: Ints, language: int) -> tuple[Entries, Singles]:
    """The counts of one language's values, and their total for each kind.

    An artist's songs are much alike, so n of them with a value count as the square root of n.
    """
    songs, kinds = np.divmod(np.repeat(np.arange(len(values.starts) - 1), np.diff(values.starts)), _KINDS)
    pairs, firsts, uses = np.unique(
        values.keys.astype(np.int64) << 31 | artists[songs], return_index=True, return_counts=True
    )
    kinds = kinds[firsts]
    weights = np.where(kinds == _ARTIST, uses, np.sqrt(uses))
    keys, places = np.unique((pairs >> 31).astype(np.uint32), return_inverse=True)
    counts = np.bincount(places, weights, len(keys)).astype(np.float32)
    entries = Entries(keys, np.full(len(keys), language, np.uint16), counts, np.ones_like(counts))
    return entries, np.bincount(kinds, weights, _KINDS).astype(np.float32)


@kernel
def score_categoricals(values: Values, hidden: Ints, own: Lookup, totals: Singles) -> tuple[Singles, Singles]:
    """By song, kind and language: the log-likelihood ratio to all languages, and each value's mean share.

    `totals` counts values by kind and language. Ratios are among the songs that have values of the kind,
    so they do not show which languages' songs tend to lack them.
    """
    (keys, languages, counts, _), starts, shift = own
    kinds, size = totals.shape
    ratios = np.zeros((len(hidden), kinds, size), np.float32)
    shares = np.zeros_like(ratios)
    for kind in range(kinds):
        total, sizes = totals[kind].sum(), np.log1p(totals[kind] / np.float32(_PRIOR_COUNT))
        for song, unknown in enumerate(hidden):
            ratio, share, known, at = ratios[song, kind], shares[song, kind], 0, song * _KINDS + kind
            for key in values.keys[values.starts[at] : values.starts[at + 1]]:
                first, last = find(keys, starts, shift, np.int64(key))  # type: ignore[arg-type]
                uses = 0.0
                for entry in range(first, last):
                    uses += counts[entry] * (languages[entry] != unknown)
                if uses:
                    known += 1
                    part = np.float32(1 / (uses + 1))
                    others = total - totals[kind, unknown] * (unknown >= 0)
                    rarity = np.float32(others * part / _PRIOR_COUNT)
                    for entry in range(first, last):
                        ratio[languages[entry]] += np.log(np.float32(1) + counts[entry] * rarity)
                        share[languages[entry]] += counts[entry] * part
            if known:
                count, scale = np.float32(known), np.float32(1 / np.sqrt(known))
                for language in range(size):
                    ratio[language] = (ratio[language] - count * sizes[language]) * scale
                    share[language] /= count
    return ratios, shares
