"""Adjusts the seeds of `Intent.SIMILAR`, so that they say what the music is like."""

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Mask, owners
from deepcuts_core.music.credits import credits
from deepcuts_recommender.rankers.corpus import Corpus

# Of one artist's tracks, those are left out that share less than this much, beside the most typical one.
_LEAST_TYPICAL = 0.5
_LEAST_SEEDS = 4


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
