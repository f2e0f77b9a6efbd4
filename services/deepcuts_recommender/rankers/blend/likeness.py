"""Adjusts the seeds of `Intent.SIMILAR`, so that they say what the music is like."""

import re

import numpy as np

from deepcuts_core.catalogue.traits import ARTIST
from deepcuts_core.kernels.arrays import Ints, Mask, owners
from deepcuts_core.music.credits import credits
from deepcuts_recommender.rankers.corpus import Corpus

# An untagged seed with fewer listeners than this says too little by itself.
_FEW_LISTENERS = 20
_STAND_INS = 3
_ARTIST_POOL = 500
_BAND_LEADER = re.compile(r"(.+?)(?: & | and |, | with )")
# Of one artist's tracks, those are left out that share less than this much, beside the most typical one.
_LEAST_TYPICAL = 0.5
_LEAST_SEEDS = 4


def with_stand_ins(corpus: Corpus, weights: dict[int, float]) -> dict[int, float]:
    """A lone seed that has no tags and few listeners is joined by its artist's best-known tagged tracks."""
    liked = [row for row, weight in weights.items() if weight > 0]
    popularity = corpus.popularity
    if (
        len(liked) != 1
        or popularity.tag_counts[row := liked[0]]
        or popularity.listeners[row] >= _FEW_LISTENERS
    ):
        return weights
    lead = credits(corpus.catalogue.metadata(row).artist)[0]
    for name in (lead, *(leader.groups() if (leader := _BAND_LEADER.match(lead)) else ())):
        rows = corpus.profiles.traits.rows(ARTIST + name, _ARTIST_POOL)
        if tagged := corpus.most_popular(rows[popularity.tag_counts[rows] > 0], _STAND_INS):
            return dict.fromkeys(tagged, weights[row] / max(int(popularity.listeners[row]), 1)) | weights
    return weights


def typical(corpus: Corpus, rows: Ints) -> Mask:
    """Which of one artist's tracks share tags with the rest. A stray Christmas song does not."""
    if (
        len(rows) < _LEAST_SEEDS
        or len({credits(corpus.catalogue.metadata(row).artist)[0] for row in rows.tolist()}) > 1
    ):
        return np.ones(len(rows), np.bool_)
    starts, tags, _ = corpus.catalogue.graph.of_tracks(rows)
    _, which, counts = np.unique(tags, return_inverse=True, return_counts=True)
    shared = np.bincount(owners(np.diff(starts)), (counts[which] - 1) * corpus.profiles.idf[tags], len(rows))
    is_typical: Mask = shared >= _LEAST_TYPICAL * shared.max()
    return is_typical
