"""Which of the tracks that a listener has played will they play again in the next two weeks?"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.arrays import Floats, Ints, Longs
from deepcuts_core.metrics.ranking import CUTOFF, ndcg

DAYS = 14
SECONDS = DAYS * 24 * 60 * 60
COUNTS, HALVED = "Play counts", f"Play counts, halved every {DAYS} days"


class Replay(NamedTuple):
    basket: int
    # The listener's earlier plays in order. Each has the time at which its run began.
    rows: Ints
    times: Longs
    relevant: Ints
    asked_at: int


def replay_cases(runs: Runs, asked_at: int, most: int) -> list[Replay]:
    """One for each listener who plays a track again in the runs of the 14 days from that moment."""
    runs = runs.where((runs.began_at > 0) & (runs.began_at < asked_at + SECONDS))
    baskets, times = np.repeat(runs.baskets, runs.sizes), np.repeat(runs.began_at, runs.sizes)
    order, cases = np.lexsort((times, baskets)), []
    for own in np.split(order, np.flatnonzero(np.diff(baskets[order])) + 1):
        earlier, later = own[times[own] < asked_at], own[times[own] >= asked_at]
        if len(again := np.intersect1d(runs.rows[earlier], runs.rows[later])):
            cases.append(Replay(int(baskets[own[0]]), runs.rows[earlier], times[earlier], again, asked_at))
        if len(cases) == most:
            break
    return cases


def score_replays(cases: Sequence[Replay], lists: Mapping[str, Sequence[Sequence[int]]]) -> dict[str, Floats]:
    """By name, the NDCG of two ways to count plays, and then of these lists."""
    half_lives = {COUNTS: np.inf, HALVED: SECONDS}
    counted = {name: [_most_played(case, seconds) for case in cases] for name, seconds in half_lives.items()}
    return {
        name: np.array([ndcg(one, set(case.relevant.tolist())) for one, case in zip(own, cases, strict=True)])
        for name, own in {**counted, **lists}.items()
    }


def _most_played(case: Replay, half_life: float) -> list[int]:
    rows, at = np.unique(case.rows, return_inverse=True)
    counts = np.bincount(at, 0.5 ** ((case.asked_at - case.times) / half_life))
    best: list[int] = rows[np.argsort(-counts, kind="stable")[:CUTOFF]].tolist()
    return best
