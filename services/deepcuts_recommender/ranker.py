"""What every algorithm provides, and the values that pass between scoring and cutting."""

from typing import NamedTuple, Protocol

import numpy as np

from deepcuts.catalogue.arrays import Floats, Ints, Mask, Precedence, distinct, frozen
from deepcuts.catalogue.tag_tracks import first_at_least
from deepcuts.kernel import kernel
from deepcuts.podium import beats, empty_podium, ranked, replace_worst
from deepcuts.tally import allows
from deepcuts_recommender.reasons import Reason


class Allowed(NamedTuple):
    """The rows that may be returned: those in the mask, unless it is empty, and not those excluded."""

    mask: Mask
    # In rising order.
    excluded: Ints
    # So few rows pass the mask that a ranker must not take short cuts.
    narrow: bool = False

    def without(self, *rows: Ints) -> "Allowed":
        return self._replace(excluded=frozen(distinct(np.concatenate([self.excluded, *rows]))))


class Ranked(NamedTuple):
    """Best first."""

    rows: Ints
    scores: Floats


class Ranker(Protocol):
    """One request's scoring. Its seeds and settings are fixed when it is made."""

    def top(self, count: int, allowed: Allowed) -> Ranked:
        """The best rows with a score above 0. Fewer than `count` means that there are no more."""

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        """For each row, reasons that add up to its score."""


def best_of(
    rows: Ints, scores: np.typing.NDArray[np.floating], count: int, allowed: Allowed, precedence: Precedence
) -> Ranked:
    """The best of some scored rows, which must be distinct."""
    rows, plain = frozen(rows.astype(np.int32, copy=False)), frozen(scores.astype(np.float64, copy=False))
    return Ranked(*_best_of(rows, plain, count, allowed.mask, allowed.excluded, precedence))


@kernel
def _best_of(
    rows: Ints, scores: Floats, count: int, mask: Mask, excluded: Ints, precedence: Precedence
) -> tuple[Ints, Floats]:
    podium = empty_podium(count)
    least, ties, _ = podium
    for at, score in enumerate(scores):
        row = rows[at]
        if (
            score > 0
            and score >= least[0]
            and allows(mask, row)
            and beats(score, precedence[row], least[0], ties[0])
        ):
            place = first_at_least(excluded, row)
            if place == len(excluded) or excluded[place] != row:
                replace_worst(podium, count, score, precedence[row], row)
    return ranked(podium)
