"""Test cases for a mix, from the listeners and playlists that are held out."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from deepcuts_core.kernels.arrays import Ints, Mask
from deepcuts_core.metrics import holdout

# Each held-out basket gives this many cases, whose scores are averaged.
DRAWS = 5
_MOST_BASKETS = 2000


def draw_cases(baskets: sparse.csr_array, among: Ints, draws: int) -> list[holdout.Case]:
    rng = np.random.default_rng(0)
    return [
        holdout.draw_case(baskets, basket, rng)
        for basket in among[:_MOST_BASKETS].tolist()
        for _ in range(draws)
    ]


def long_enough(baskets: sparse.csr_array) -> Ints:
    return np.flatnonzero(np.diff(baskets.indptr) >= holdout.LEAST_TRACKS).astype(np.int32)


def score_ranker(
    rank: Callable[[Ints], Sequence[int]], cases: Sequence[holdout.Case], tail: Mask
) -> holdout.Scores:
    return holdout.score_lists([rank(case.seeds) for case in cases], cases, tail)


def per_basket(scores: holdout.Scores) -> holdout.Scores:
    """Intervals resample baskets, since the cases of one basket are not independent."""
    return holdout.Scores(
        *(np.ma.masked_invalid(values.reshape(-1, DRAWS)).mean(axis=1).filled(np.nan) for values in scores)
    )
