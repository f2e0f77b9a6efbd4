"""Takes a page from a ranker, asking for more until it is full or nothing is left."""

from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import TieKeys
from deepcuts_core.kernels.hashing import draws
from deepcuts_recommender.pipeline.diversity import Diversity
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker

# Caps and versions refuse some tracks, and chance needs some to choose from.
_SPARE_FACTOR = 4
_MOST_FETCHED = 2**16
# The spread of the logarithm of a score's random factor.
_RANDOMNESS = 0.3


class Pick(NamedTuple):
    row: int
    score: float
    # The part of the score that is chance.
    luck: float


class Cut(NamedTuple):
    picks: list[Pick]
    # The ranker had more than was needed.
    more: bool
    # What is still allowed, without all that was looked at.
    rest: Allowed


def cut(
    ranker: Ranker,
    size: int,
    allowed: Allowed,
    diversity: Diversity,
    tie_keys: TieKeys,
    random_seed: int | None,
) -> Cut:
    picks: list[Pick] = []
    count = size * (_SPARE_FACTOR if diversity.is_active or random_seed is not None else 1) + 1
    while True:
        ranked = ranker.top(count, allowed)
        for row, score, luck in _with_luck(ranked, tie_keys, random_seed):
            if len(picks) == size:
                return Cut(_best_first(picks), True, allowed)
            if diversity.admit(row):
                picks.append(Pick(row, score, luck))
        if len(ranked.rows) < count:
            return Cut(_best_first(picks), False, allowed.without(ranked.rows))
        allowed, count = allowed.without(ranked.rows, *diversity.capped_rows()), min(2 * count, _MOST_FETCHED)


def _best_first(picks: list[Pick]) -> list[Pick]:
    return sorted(picks, key=lambda pick: -pick.score)


def _with_luck(
    ranked: Ranked, tie_keys: TieKeys, random_seed: int | None
) -> Iterable[tuple[int, float, float]]:
    """The fields of picks, best first."""
    rows, scores = ranked
    if random_seed is None:
        return zip(rows.tolist(), scores.tolist(), repeat(0.0))
    varied = scores * (-np.log(draws(tie_keys[rows], random_seed))) ** -_RANDOMNESS
    order = np.argsort(-varied, kind="stable")
    return zip(*(column[order].tolist() for column in (rows, varied, varied - scores)), strict=True)
