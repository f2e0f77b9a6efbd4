"""Holds out whole listeners and playlists: a few tracks of each are seeds, and the rest count as relevant."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from deepcuts.errors import FailedPrecondition
from deepcuts_core.kernels.arrays import Floats, Ints, Mask
from deepcuts_core.metrics.baskets import selected
from deepcuts_core.metrics.ranking import ndcg, recall
from deepcuts_core.metrics.replays import Replay

SEEDS = 10
LEAST_TRACKS = 15
# If few baskets have that many tracks, shorter ones take part, with half of their tracks as the seeds.
_LEAST_SHORT_TRACKS = 4
_ENOUGH_LONG = 250
LEAST_BASKETS = 50


# For each case, rows with the best first.
Lists: TypeAlias = Sequence[Sequence[int]]


class Case(NamedTuple):
    basket: int
    seeds: Ints
    relevant: Ints


class Contender(NamedTuple):
    # Ranks rows from each case's seeds. It never sees the relevant tracks.
    rank: Callable[[Sequence[Ints]], Lists]
    # The blend's `discovery` setting. None for other rankers.
    discovery: float | None = None
    # A rival's settings, in words.
    settings: str = ""

    @classmethod
    def one_by_one(cls, rank: Callable[[Ints], Sequence[int]], discovery: float | None = None) -> "Contender":
        return cls(lambda seed_lists: list(map(rank, seed_lists)), discovery)

    def lists(self, cases: Sequence[Case]) -> Lists:
        return self.rank([case.seeds for case in cases])


class Lineup(NamedTuple):
    # By intent and then by name.
    contenders: dict[str, dict[str, Contender]]
    # Sentences on any that was left out or cut down.
    caveats: Sequence[str] = ()
    # By intent and then by source: the blend, trained again without that source.
    left_out: Mapping[str, Mapping[str, Contender]] = {}
    # What deepcuts gives a listener, known by their id and earlier plays, to hear again.
    replay: Callable[[str, Replay], Sequence[int]] | None = None


class Scores(NamedTuple):
    """A value for each case."""

    ndcg: Floats
    recall: Floats
    tail_recall: Floats


def eligible(baskets: sparse.csr_array) -> Ints:
    """The baskets that are long enough to hold out."""
    sizes = np.diff(baskets.indptr)
    least = LEAST_TRACKS if np.count_nonzero(sizes >= LEAST_TRACKS) >= _ENOUGH_LONG else _LEAST_SHORT_TRACKS
    return np.flatnonzero(sizes >= least).astype(np.int32)


def draw_cases(baskets: sparse.csr_array, most: int, rng: np.random.Generator) -> list[Case]:
    """Holds out a fifth of the eligible baskets, but no more than `most`."""
    candidates = rng.permutation(eligible(baskets))
    if (count := len(candidates)) < LEAST_BASKETS:
        raise FailedPrecondition(
            f"this needs at least {LEAST_BASKETS} listeners or playlists with {_LEAST_SHORT_TRACKS} or more "
            f"tracks, and the catalogue has {count}. Import a `listens` or `playlists` table. "
            "Recommending from tags works without one"
        )
    return [draw_case(baskets, basket, rng) for basket in candidates[: min(count // 5, most)].tolist()]


def draw_case(baskets: sparse.csr_array, basket: int, rng: np.random.Generator, seeds: int = SEEDS) -> Case:
    rows = rng.permutation(baskets.indices[baskets.indptr[basket] : baskets.indptr[basket + 1]]).astype(
        np.int32
    )
    count = min(seeds, len(rows) - (LEAST_TRACKS - SEEDS) if len(rows) >= LEAST_TRACKS else len(rows) // 2)
    return Case(basket, rows[:count], rows[count:])


def without(baskets: sparse.csr_array, held_out: Sequence[int] | Ints) -> sparse.csr_array:
    kept = np.ones(baskets.shape[0], np.bool_)
    kept[held_out] = False
    return selected(baskets, kept)


def score_lists(lists: Lists, cases: Sequence[Case], tail: Mask) -> Scores:
    rows = []
    for ranked, (_, _, relevant) in zip(lists, cases, strict=True):
        every, in_tail = set(relevant.tolist()), set(relevant[tail[relevant]].tolist())
        rows.append((ndcg(ranked, every), recall(ranked, every), recall(ranked, in_tail)))
    return Scores(*np.array(rows).T)
