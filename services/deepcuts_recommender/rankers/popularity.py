"""How well known each track is: for filler, shelves and the discovery dial."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.arrays import Floats, Ints, frozen
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, best_of
from deepcuts_recommender.rankers.reasons import Kind, Reason

DEFAULT_DISCOVERY = 0.5
# Every depth, from the best-known track (0) to the least known (1). The long tail starts at 0.5.
DEPTHS = np.linspace(0, 1, 256)

# A track's tags count for less than one listener, so they decide only where listens are scarce.
_TAG_LEVELS = 16
_TAGS_PER_LEVEL = 7
_SHELF_SLOPE = 16.0


@dataclass(frozen=True)
class Popularity:
    # By row: the listeners and playlists that have the track, and its tags. Both are 0 once it is deleted.
    listeners: Ints
    tag_counts: Ints
    # An index into DEPTHS by row: the share of all listening that goes to better-known tracks.
    depth: NDArray[np.uint8]

    @classmethod
    def of(cls, listeners: Ints, tag_counts: Ints) -> "Popularity":
        return cls(frozen(listeners), tag_counts, frozen(_depths(frozen(listeners), frozen(tag_counts))))

    @cached_property
    def scores(self) -> Floats:
        """Listeners, plus a fraction above 0 that grows with the tags."""
        return frozen(self.listeners + (self.tag_counts + 1) / (self.tag_counts + 2))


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
    """Ranks by popularity alone."""

    def __init__(self, catalogue: Catalogue, popularity: Popularity, discovery: float) -> None:
        self._tie_keys, self._popularity = catalogue.track_ids.tie_keys, popularity
        self._scores = popularity.scores
        if discovery > DEFAULT_DISCOVERY:
            self._scores = self._scores * tilt(discovery - DEFAULT_DISCOVERY, _SHELF_SLOPE)[popularity.depth]

    def top(self, count: int, allowed: Allowed) -> Ranked:
        return best_of(
            np.arange(len(self._scores), dtype=np.int32), self._scores, count, allowed, self._tie_keys
        )

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        pairs = zip(self._popularity.scores[rows].tolist(), self._scores[rows].tolist(), strict=True)
        return [
            [Reason(Kind.POPULARITY, plain), Reason(Kind.DISCOVERY, score - plain)] for plain, score in pairs
        ]
