"""The co-listen score of Devezas et al."""

import math

import numpy as np

from deepcuts.limits import PLAYS
from deepcuts_core.catalogue.baskets import TrackSets
from deepcuts_core.kernels.arrays import Longs, Mask
from deepcuts_core.kernels.jit import kernel
from deepcuts_evaluation.scores.audience import Audience, EditedCounts, TrackListeners

# A counter's upper bits hold the number of the current playlist, so counters need no zeroing between
# playlists. The limits on a request make sure that the count fits these lower bits, and the number the rest.
_COUNT_BITS = 14


def pair_counts(audience: Audience, playlists: TrackSets, threshold: float) -> Longs:
    """For each playlist, the sum over its pairs of tracks of the listeners who like both."""
    least_plays = math.floor(min(threshold, PLAYS)) + 1
    hidden = audience.hidden if audience.hidden.any() else audience.hidden[:0]
    return _pair_counts(
        playlists, audience.stored.by_track, audience.edited, hidden, len(audience.hidden), least_plays
    )


def co_listen_score(pairs: int, tracks: int, listeners: int) -> float:
    return pairs / (tracks * (tracks - 1) / 2 * listeners) if tracks > 1 else 0.0


@kernel
def _pair_counts(
    playlists: TrackSets,
    by_track: TrackListeners,
    edited: EditedCounts,
    hidden: Mask,
    listener_count: int,
    least_plays: int,
) -> Longs:
    """A listener who likes k of the tracks adds C(k, 2), which is 0 + 1 + … + (k - 1)."""
    pairs = np.zeros(len(playlists.starts) - 1, np.int64)
    liked = np.zeros(listener_count, np.uint32)
    for playlist in range(len(pairs)):
        floor, total = np.uint32((playlist + 1) << _COUNT_BITS), np.int64(0)
        for row in playlists.rows[playlists.starts[playlist] : playlists.starts[playlist + 1]]:
            start, stop = (
                (by_track.starts[row], by_track.starts[row + 1]) if row + 1 < len(by_track.starts) else (0, 0)
            )
            low = start
            while low < stop:
                middle = (low + stop) // 2
                low, stop = (middle + 1, stop) if by_track.plays[middle] >= least_plays else (low, middle)
            for at in range(start, stop):
                listener = np.uint32(by_track.listeners[np.uint64(at)])
                if len(hidden) == 0 or not hidden[listener]:
                    count = max(liked[listener], floor)
                    liked[listener] = count + 1
                    total += np.int64(count - floor)
            for at in range(edited.starts[row], edited.starts[row + 1]):
                if edited.before[at] < least_plays <= edited.after[at]:
                    count = max(liked[edited.listeners[at]], floor)
                    liked[edited.listeners[at]] = count + 1
                    total += np.int64(count - floor)
        pairs[playlist] = total
    return pairs
