"""What every algorithm provides, and the values that pass between ranking and re-ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, Protocol

import numpy as np

from deepcuts_core.catalogue.tag_tracks import first_at_least
from deepcuts_core.kernels.accumulators import allows
from deepcuts_core.kernels.arrays import Floats, Ints, Mask, TieKeys, distinct, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.top_k import beats, empty_heap, ranked, replace_worst
from deepcuts_recommender.rankers.reasons import Reason

_NO_ROWS = frozen(np.empty(0, np.int32))


# Under `Intent.NEXT`, each step back in the history counts this many times as much.
HISTORY_DECAY = 0.7


class Intent(Enum):
    """The values are those of the protobuf enum."""

    SIMILAR = 1
    MIX = 2
    NEXT = 3


def recency_weights(history: Sequence[int]) -> dict[int, float]:
    """By row, for plays in order. The last play counts 1."""
    weights: dict[int, float] = {}
    for age, row in enumerate(reversed(history)):
        weights[row] = weights.get(row, 0) + HISTORY_DECAY**age
    return weights


@dataclass
class WeightedSeeds:
    """Rows and tags with their weights. A negative weight is a dislike."""

    tracks: dict[int, float] = field(default_factory=dict)
    tags: dict[str, float] = field(default_factory=dict)
    # The listeners whose tracks are among `tracks`.
    listeners: list[str] = field(default_factory=list)
    # Under `Intent.NEXT`: the rows that were played and not skipped, in order. The last one is playing.
    history: list[int] = field(default_factory=list)


class Allowed(NamedTuple):
    """The rows that may be returned: those in the mask, unless it is empty, and not those excluded."""

    mask: Mask
    # In rising order.
    excluded: Ints
    # So few rows pass the mask that a ranker must not take short cuts.
    narrow: bool = False
    # The mask's rows in rising order, if the caller listed them. They are all scored, with no search.
    listed: Ints | None = None

    @classmethod
    def among(cls, mask: Mask, *, narrow: bool = False) -> "Allowed":
        return cls(mask, _NO_ROWS, narrow)

    def of(self, rows: Ints) -> Ints:
        """Those of the rows that are allowed."""
        rows = rows[self.mask[rows]] if len(self.mask) else rows
        is_allowed: Mask = self.excluded.searchsorted(rows) == self.excluded.searchsorted(rows, "right")
        return rows[is_allowed]

    def without(self, *rows: Ints) -> "Allowed":
        excluded = frozen(distinct(np.concatenate([self.excluded, *rows])))
        return Allowed(self.mask, excluded, self.narrow, self.listed)


class Ranked(NamedTuple):
    """Best first."""

    rows: Ints
    scores: Floats


class Ranker(Protocol):
    """One request's scoring. Its seeds and settings are fixed when it is made."""

    def top(self, count: int, allowed: Allowed) -> Ranked:
        """The best rows with a score above 0. Fewer than `count` means that there are no more."""

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        """For each row that `top` has returned, reasons that add up to its score."""


def best_of(
    rows: Ints, scores: np.typing.NDArray[np.floating], count: int, allowed: Allowed, tie_keys: TieKeys
) -> Ranked:
    """The best of some scored rows, which must be distinct."""
    rows, plain = frozen(rows.astype(np.int32, copy=False)), frozen(scores.astype(np.float64, copy=False))
    return Ranked(*_best_of(rows, plain, count, allowed.mask, allowed.excluded, tie_keys))


@kernel
def _best_of(
    rows: Ints, scores: Floats, count: int, mask: Mask, excluded: Ints, tie_keys: TieKeys
) -> tuple[Ints, Floats]:
    heap = empty_heap(count)
    least, ties, _ = heap
    for at, score in enumerate(scores):
        row = rows[at]
        if (
            score > 0
            and score >= least[0]
            and allows(mask, row)
            and beats(score, tie_keys[row], least[0], ties[0])
        ):
            place = first_at_least(excluded, row)
            if place == len(excluded) or excluded[place] != row:
                replace_worst(heap, count, score, tie_keys[row], row)
    return ranked(heap)
