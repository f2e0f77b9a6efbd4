"""Adjusts the seeds of `Intent.SIMILAR`, so that they say what the music is like."""

import re

import numpy as np

from deepcuts_core.catalogue.traits import ARTIST
from deepcuts_core.kernels.arrays import Floats, Ints, Mask
from deepcuts_core.music.credits import credits
from deepcuts_recommender.rankers.corpus import Corpus

# An untagged seed with fewer listeners than this says too little by itself.
_FEW_LISTENERS = 20
_STAND_INS = 3
_ARTIST_POOL = 500
_BAND_LEADER = re.compile(r"(.+?)(?: & | and |, | with )")
# Of several seeds, one is left out if it resembles the others less than this share
# of what the most typical one does.
_LEAST_TYPICAL = 0.7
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


def typical(corpus: Corpus, rows: Ints, weights: Floats) -> Mask:
    """Which seeds are like the rest. An artist's two Christmas songs are not what the artist is like."""
    if len(rows) < _LEAST_SEEDS:
        return np.ones(len(rows), np.bool_)
    vectors = corpus.profiles.vectors(rows)
    cosines = corpus.profiles.cosines(vectors, vectors)
    np.fill_diagonal(cosines, 0)
    resemblance = cosines @ weights
    is_typical: Mask = resemblance >= _LEAST_TYPICAL * resemblance.max()
    return is_typical
