"""How well known each track is: for filler, shelves and the discovery dial."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.names import CHECKSUM_SHIFT
from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_core.kernels.arrays import Floats, Ints, TieKeys, frozen
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, best_of
from deepcuts_recommender.rankers.reasons import Kind, Reason

DEFAULT_DISCOVERY = 0.5
# Every depth, from the best-known track (0) to the least known (1). The long tail starts at 0.5.
DEPTHS = np.linspace(0, 1, 256)

# A track's tags count for less than one listener, so they decide only where listens are scarce.
_TAG_LEVELS = 16
_TAGS_PER_LEVEL = 7
# A listener of today counts as much as this many of long ago.
_TRENDING_LISTENER = 50
# At the end of the dial, a shelf is of tracks near this depth. Each track has a fixed head start or handicap
# of up to this logarithm, so that tracks leave and join one by one and not all at once.
_DEEPEST_SHELF, _SHELF_FOCUS, _SHELF_SPREAD = 0.9, 5.0, 3.0
_SHELF_SEED = 2**40 + 1
# A chart keeps so many of its first tracks, which answer most requests with no pass over the others.
_LEADERS = 2048


@dataclass(frozen=True)
class HeadStarts:
    """Each track's head start on a deep shelf. They are drawn once for as long as the track ids stay."""

    tie_keys: TieKeys

    @cached_property
    def values(self) -> Floats:
        # The rest of a key depends on which other ids share its checksum, deleted ones included.
        checksums = self.tie_keys >> np.uint64(CHECKSUM_SHIFT) << np.uint64(CHECKSUM_SHIFT)
        return frozen(_SHELF_SPREAD * (2 * draws(checksums, _SHELF_SEED) - 1))


@dataclass(frozen=True)
class Popularity:
    # By row: the listeners and playlists that have the track, and its tags. Both are 0 once it is deleted.
    listeners: Ints
    tag_counts: Ints
    # An index into DEPTHS by row: the share of all listening that goes to better-known tracks.
    depth: NDArray[np.uint8]
    # By row: the listeners who play it now, if any listen has a time.
    lately: Floats | None = None

    @classmethod
    def of(cls, listeners: Ints, tag_counts: Ints, lately: Floats | None = None) -> "Popularity":
        depth = frozen(_depths(frozen(listeners), frozen(tag_counts)))
        return cls(frozen(listeners), tag_counts, depth, lately)

    @cached_property
    def scores(self) -> Floats:
        """Listeners, far more for those who play it now, and a fraction above 0 that grows with the tags."""
        scores = self.listeners + (self.tag_counts + 1) / (self.tag_counts + 2)
        if self.lately is not None:
            # One listener makes no trend. Rounding hides the order in which edits were added up.
            scores += _TRENDING_LISTENER * (self.lately - 1).clip(0).round(6)
        return frozen(scores)


@kernel
def _depths(listeners: Ints, tag_counts: Ints) -> NDArray[np.uint8]:
    """Tracks of one level are equally well known, and a level is also its tracks' share of listening."""
    levels, highest, total = np.empty(len(listeners), np.uint32), 0, 0
    for row in range(len(levels)):
        tag_level = min((tag_counts[row] + _TAGS_PER_LEVEL - 1) // _TAGS_PER_LEVEL, _TAG_LEVELS - 1)
        level = listeners[row] * _TAG_LEVELS + tag_level
        levels[row], highest, total = level, max(highest, level), total + level
    tracks = np.zeros(highest + 1, np.int32)
    for row in range(len(levels)):
        tracks[levels[row]] += 1
    depths, mass = np.empty(len(tracks), np.uint8), 0
    for at, count in enumerate(tracks):
        if count:
            mass += at * int(count)
            depths[at] = np.rint((1 - mass / max(total, 1)) * (len(DEPTHS) - 1))
    return depths[levels]


def shelf_discovery(dial: float) -> float:
    """No track is better known than the chart's, so a shelf starts there, and its whole dial digs deeper."""
    return DEFAULT_DISCOVERY + dial * (1 - DEFAULT_DISCOVERY)


def tilt(turn: float, slope: float) -> Floats:
    """A factor for each depth, for a dial that is turned this far from where it changes nothing."""
    return np.exp(slope * 2 * turn * (DEPTHS - 0.5))


@inlined
def tilt_ceiling(growth: np.float32, depth: np.uint8) -> np.float32:
    """At least the tilt at one depth, by a series. Unlike a look-up, it compiles to vector instructions.

    `growth` is the logarithm of the last factor over the first. Up to ±4, this is at most 0.3% too high.
    """
    eighth = growth * (np.float32(depth) * np.float32(1 / 255 / 8) - np.float32(0.5 / 8))
    root = np.float32(1.00025) + eighth * (
        np.float32(1) + eighth * (np.float32(1 / 2) + eighth * np.float32(1 / 6))
    )
    square = root * root
    return (square * square) * (square * square)


class Popular:
    """Ranks by popularity alone: the chart at the default `discovery`, and ever deeper cuts past it."""

    def __init__(self, popularity: Popularity, head_starts: HeadStarts, discovery: float) -> None:
        self._tie_keys, self._popularity, self._head_starts = head_starts.tie_keys, popularity, head_starts
        self._turn = (discovery - DEFAULT_DISCOVERY) / (1 - DEFAULT_DISCOVERY)

    def top(self, count: int, allowed: Allowed) -> Ranked:
        best = best_of(*self._leaders, count, allowed, self._tie_keys)
        return best if len(best.rows) == count else self._of_all(count, allowed)

    @cached_property
    def _leaders(self) -> Ranked:
        return self._of_all(_LEADERS, Allowed.among(EVERY_ROW))

    def _of_all(self, count: int, allowed: Allowed) -> Ranked:
        if allowed.narrow:
            rows = np.flatnonzero(allowed.mask).astype(np.int32)
            return best_of(rows, self._scores(rows), count, allowed, self._tie_keys)
        rows = np.arange(len(self._tie_keys), dtype=np.int32)
        return best_of(rows, self._scores(slice(None)), count, allowed, self._tie_keys)

    def _scores(self, rows: Ints | slice) -> Floats:
        scores: Floats = self._popularity.scores[rows]
        if (turn := self._turn) > 0:
            nearness = -_SHELF_FOCUS * np.square(DEPTHS - turn * _DEEPEST_SHELF)
            deep = nearness[self._popularity.depth[rows]] + self._head_starts.values[rows]
            scores = np.exp((1 - turn) * np.log(scores) + turn * deep)
        return scores

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        pairs = zip(self._popularity.scores[rows].tolist(), self._scores(rows).tolist(), strict=True)
        return [
            [Reason(Kind.POPULARITY, plain), Reason(Kind.DISCOVERY, score - plain)] for plain, score in pairs
        ]
