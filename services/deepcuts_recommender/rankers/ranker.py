"""What every algorithm provides, and the values that pass between ranking and re-ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, Protocol

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, TieKeys, distinct, frozen
from deepcuts_recommender.rankers.reasons import Reason
from deepcuts_recommender.rankers.shortlist import Scores, best_places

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


def shortlist(rows: Ints, scores: Scores, count: int, allowed: Allowed, tie_keys: TieKeys) -> Longs:
    """The places of the best of some scored rows, in no order. The rows must be distinct."""
    return best_places(frozen(rows), frozen(scores), count, allowed.mask, allowed.excluded, tie_keys)


def best_of(rows: Ints, scores: Scores, count: int, allowed: Allowed, tie_keys: TieKeys) -> Ranked:
    """The shortlist, in order."""
    rows, scores = rows.astype(np.int32, copy=False), scores.astype(np.float64, copy=False)
    places = shortlist(rows, scores, count, allowed, tie_keys)
    rows, scores = rows.take(places), scores.take(places)
    order = np.lexsort((tie_keys.take(rows), -scores))
    return Ranked(rows.take(order), scores.take(order))
