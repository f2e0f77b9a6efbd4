"""Ranking metrics. Each example runs as a test."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Mask

CUTOFF = 30
NEXT_CUTOFF = 20
# How far down a list people look when they ask for more like a track.
FIRST_SCREEN = 10
_RESAMPLES = 1000


def ndcg(ranked: Sequence[int], relevant: Collection[int], cutoff: int = CUTOFF) -> float:
    """The sum of 1 / log2(rank + 1) over the relevant tracks, divided by the most that it could be.

    >>> round(ndcg([7, 1, 2], {1, 9}), 3)  # (1 / log2(3)) / (1 + 1 / log2(3))
    0.387
    """
    gain = sum(1 / math.log2(rank + 2) for rank, row in enumerate(ranked[:cutoff]) if row in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(cutoff, len(relevant))))


def recall(ranked: Sequence[int], relevant: Collection[int], cutoff: int = CUTOFF) -> float:
    """The share of the relevant tracks that were found. It is NaN if none is relevant.

    >>> recall([7, 1, 2], {1, 9})
    0.5
    """
    return sum(row in relevant for row in ranked[:cutoff]) / len(relevant) if relevant else math.nan


def reciprocal_rank(ranked: Sequence[int], relevant: Collection[int], cutoff: int = NEXT_CUTOFF) -> float:
    """1 / the rank of the first relevant track, or 0. Its mean is the MRR, and above 0 it is a hit.

    >>> reciprocal_rank([7, 1, 2], {1}), reciprocal_rank([7, 1, 2], {2}, cutoff=2)
    (0.5, 0.0)
    """
    return next((1 / rank for rank, row in enumerate(ranked[:cutoff], 1) if row in relevant), 0.0)


def top_share(lists: Iterable[Sequence[int]], tracks: int = 20, cutoff: int = FIRST_SCREEN) -> float:
    """The share of the lists' first places that the most recommended tracks take.

    >>> top_share([[1, 2, 9], [3, 1, 9]], tracks=1, cutoff=2)
    0.5
    """
    counts = Counter(row for ranked in lists for row in ranked[:cutoff])
    return sum(count for _, count in counts.most_common(tracks)) / counts.total() if counts else math.nan


def long_tail(listeners: Ints) -> Mask:
    """Every track outside the most-listened ones that together hold half of the listens, ties included.

    >>> long_tail(np.array([1, 5, 3, 3])).tolist()
    [True, False, False, False]
    """
    tracks = np.bincount(listeners)
    up_to = np.cumsum(tracks * np.arange(len(tracks)))
    tail: Mask = (2 * up_to <= listeners.sum())[listeners]
    return tail


def self_information(listeners: Ints, baskets: int) -> Floats:
    """Each track's novelty in bits: -log2((its listeners + 1) / (all listeners + 1)).

    >>> self_information(np.array([1, 7]), 7).tolist()
    [2.0, 0.0]
    """
    return np.log2((baskets + 1) / (listeners + 1))


def coverage(lists: Iterable[Sequence[int]], track_count: int) -> float:
    """The share of all tracks that are in any of the lists.

    >>> coverage([[1, 2], [2, 3]], 6)
    0.5
    """
    return len(set().union(*lists)) / track_count


class Estimate(NamedTuple):
    """A value with its 95% bootstrap interval."""

    value: float
    low: float
    high: float


def estimate(values: Floats, baseline: Floats | None = None, groups: Ints | None = None) -> Estimate:
    """The mean over the cases that are not NaN, or its ratio to a baseline's mean over the same cases.

    Cases of one group, such as a listener's, are not independent, so they are resampled together.

    >>> estimate(np.array([2.0, 4.0, np.nan]), np.array([1.0, 2.0, np.nan]))
    Estimate(value=2.0, low=2.0, high=2.0)
    >>> estimate(np.array([0.0, 2.0, 1.0]), groups=np.array([7, 7, 9]))
    Estimate(value=1.0, low=1.0, high=1.0)
    """
    baseline = np.ones_like(values) if baseline is None else baseline
    counted = ~np.isnan(values + baseline)
    values, baseline = values[counted], baseline[counted]
    if not baseline.sum():
        return Estimate(math.nan, math.nan, math.nan)
    if groups is not None:
        numbers = np.unique(groups[counted], return_inverse=True)[1]
        values, baseline = (np.bincount(numbers, own).astype(np.float64) for own in (values, baseline))
    draws = np.random.default_rng(0).integers(len(values), size=(_RESAMPLES, len(values)))
    ratios = values[draws].sum(axis=1) / np.maximum(baseline[draws].sum(axis=1), np.finfo(np.float32).tiny)
    low, high = np.quantile(ratios, [0.025, 0.975]).tolist()
    return Estimate(float(values.sum() / baseline.sum()), low, high)
