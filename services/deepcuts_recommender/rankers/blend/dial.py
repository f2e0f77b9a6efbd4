"""The discovery dial: a factor on each score that grows, smoothly, the less known a track is."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, frozen
from deepcuts_recommender.rankers.blend.source import Query
from deepcuts_recommender.rankers.popularity import DEPTHS, Popularity
from deepcuts_recommender.rankers.ranker import Intent


class _Strength(NamedTuple):
    """The first two are at the default setting, and grow in step with the dial from nothing at 0."""

    # A track in the long tail counts this many times as much.
    tail_factor: float
    # A score is divided by this power of the track's listeners, which also reorders the best-known tracks.
    damping: float
    # At 0, a score is multiplied by this power of the listeners. That fades out by the default.
    boost: float = 0.0


# Chosen on validation data.
_STRENGTHS = {
    Intent.SIMILAR: _Strength(1.0, 0.7),
    Intent.MIX: _Strength(1.65, 0.1, 0.2),
    Intent.NEXT: _Strength(1.2, 0.15),
}
_TAIL_RAMP = 0.04
# Past the default, the dial also favours the deeper end of the tail.
_DEEP_SLOPE = 2.0


@lru_cache(maxsize=64)
def _by_depth(tail_factor: float, turn: float) -> Floats:
    in_tail = np.clip((DEPTHS - 0.5) / _TAIL_RAMP + 0.5, 0, 1)
    factors: Floats = np.exp(turn * math.log(tail_factor) * in_tail + _DEEP_SLOPE * max(turn - 1, 0) * DEPTHS)
    return frozen(factors)


class Dial:
    def __init__(self, intent: Intent, discovery: float, popularity: Popularity, query: Query) -> None:
        (tail_factor, damping, boost), turn = _STRENGTHS[intent], 2 * discovery
        self.by_depth = _by_depth(tail_factor, turn)
        self._popularity, self._damping = popularity, turn * damping - max(1 - turn, 0) * boost
        # A track that is as well known as the seeds is neither raised nor lowered.
        self._level = np.log1p(popularity.listeners.take(query.seeds)) @ query.shares

    def factors(self, rows: Ints) -> Floats:
        listeners, depths = self._popularity.listeners.take(rows), self._popularity.depth.take(rows)
        obscurity = self._level - np.log1p(listeners)
        factors: Floats = self.by_depth.take(depths) * np.exp(self._damping * obscurity)
        return factors
