"""Counts what was played just before and after some items, in the runs that hold them.

An item is a track or an artist. The counts come from the live catalogue and not from the model, so new
listens count at once, and an erased listener stops counting at once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.accumulators import Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, Singles, frozen, starts_of
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.kernels.jit import inlined, kernel

# How many places before and after an item are looked at.
REACH = 10
# One bit of a word for each.
LONGEST_HISTORY = 20
NO_ITEM = -1
END_OF_RUN = -2

# The columns of `Transitions.counts`, each with the scale that brings its small values near 1.
# "Last" is the item that is playing. The others sum over the history, with a decay.
_SCALES = {
    "right_after_last": 1,
    "after_last": 1,
    "right_before_last": 1,
    "before_last": 1,
    "right_after_last_two": 1,
    "right_after": 1000,
    "after": 1000,
    "before": 1000,
    "near": 30,
    # As many places after an item as the next one will be.
    "in_step": 1000,
    # Weighted by how much of the rest of the history the run has nearby.
    "after_in_context": 100,
    "near_in_context": 30,
}
COUNTS = tuple(_SCALES)


def count_features(names: Sequence[str]) -> tuple[str, ...]:
    """Each count as a logarithm, and as a share of the request's highest."""
    return (*names, *(f"relative_{name}" for name in names))


def marked(runs: Runs, items: Ints) -> Ints:
    """`items`, which stand for `runs.rows`, with END_OF_RUN before and after each run."""
    return frozen(np.insert(items, runs.starts, END_OF_RUN))


class Occurrences(NamedTuple):
    """Where the runs have each item. The latest runs come first, and then playlists in a hashed order."""

    # Every run's items, with a mark before and after each run.
    items: Ints
    starts: Longs
    places: Ints
    baskets: Ints

    @classmethod
    def of(cls, runs: Runs, items: Ints, counts: Longs) -> "Occurrences":
        """`items` stand for `runs.rows`, and `counts` says how many occurrences of each are kept."""
        hashes = draws(np.arange(len(runs.baskets), dtype=np.uint64), 3)
        order, starts, items = (
            frozen(np.lexsort((hashes, -runs.began_at))),
            starts_of(counts),
            marked(runs, items),
        )
        places, baskets = _sampled(items, frozen(runs.starts), frozen(runs.baskets), order, starts)
        return cls(items, starts, frozen(places), frozen(baskets))


class Transitions(NamedTuple):
    items: Ints
    counts: Singles
    # By place in the history: how many occurrences were read.
    support: Longs

    @classmethod
    def around(
        cls, index: Occurrences, hidden: Mask, recent: Ints, history: Ints, decay: float, item_count: int
    ) -> "Transitions":
        """`hidden` is by basket. Each step back in the history counts `decay` times as much."""
        windows, support = _windows(index, hidden, recent, frozen(history))
        with zeroed_totals(item_count, 2**31) as slots:
            return cls(*_counts(frozen(windows), frozen(support), frozen(history), decay, slots), support)

    def column(self, name: str) -> Singles:
        return self.counts[:, COUNTS.index(name)]

    def features(self, counts: Singles, names: Sequence[str]) -> dict[str, NDArray[Any] | float]:
        """`count_features` for some rows of counts."""
        columns = list(map(COUNTS.index, names))
        own, scales = counts.T[columns], np.array([[_SCALES[name]] for name in names], np.float32)
        highest = _column_maxima(frozen(self.counts))[columns, None] + np.float32(1e-9)
        return dict(zip(count_features(names), (*np.log1p(own * scales), *own / highest), strict=True))

    def of(self, items: Ints) -> Singles:
        """A row of counts for each of these, which may repeat or be NO_ITEM."""
        with zeroed_totals(int(max(self.items.max(initial=0), items.max(initial=0))) + 1, 2**31) as slots:
            return _looked_up(frozen(self.items), frozen(self.counts), frozen(items), slots)


@kernel
def _sampled(items: Ints, run_starts: Longs, owners: Ints, order: Longs, starts: Longs) -> tuple[Ints, Ints]:
    places, baskets, filled = (
        np.empty(starts[-1], np.int32),
        np.empty(starts[-1], np.int32),
        starts[:-1].copy(),
    )
    for run in order:
        for place in range(run_starts[run] + run + 1, run_starts[run + 1] + run + 1):
            item = items[place]
            if item >= 0 and filled[item] < starts[item + 1]:
                places[filled[item]], baskets[filled[item]] = place, owners[run]
                filled[item] += 1
    return places, baskets


@inlined
def _copy_window(items: Ints, place: int, windows: NDArray[np.int32], window: int) -> None:
    for step in (-1, 1):
        for distance in range(1, REACH + 1):
            item = items[place + step * distance]
            if item == END_OF_RUN:
                break
            windows[window, REACH + step * distance] = item


@kernel
def _windows(
    index: Occurrences, hidden: Mask, recent: Ints, history: Ints
) -> tuple[NDArray[np.int32], Longs]:
    """The items around each occurrence, for one item of the history after another."""
    items, starts, places, baskets = index
    # The playing item matters most, so more of its occurrences are read.
    limits = np.full(len(history), 250)
    limits[-2:], limits[-1:] = 500, 1500
    windows = np.full((limits.sum(), 2 * REACH + 1), NO_ITEM, np.int32)
    support, count = np.zeros(len(history), np.int64), 0
    for at, item in enumerate(history):
        if item < 0:
            continue
        first, stop = count, count + limits[at]
        for place in range(len(recent) - 1, -1, -1):
            if recent[place] == item and count < stop:
                _copy_window(recent, place, windows, count)
                count += 1
        for entry in range(starts[item], starts[item + 1]) if item + 1 < len(starts) else range(0):
            if count == stop:
                break
            if not hidden[baskets[entry]]:
                _copy_window(items, places[entry], windows, count)
                count += 1
        support[at] = count - first
    return windows[:count], support


@kernel
def _counts(
    windows: NDArray[np.int32], support: Longs, history: Ints, decay: float, slots: Totals
) -> tuple[Ints, Singles]:
    most = min(len(windows) * 2 * REACH + len(history), len(slots))
    items, counts, found = np.empty(most, np.int32), np.empty((most, len(COUNTS)), np.float32), 0
    # The history's items take the first slots, so that a slot tells whether an item is one of them.
    weights = np.zeros(len(history))
    for at, item in enumerate(history):
        if item >= 0:
            if not slots[item]:
                items[found], counts[found] = item, 0
                found += 1
                slots[item] = found
            weights[np.int64(slots[item]) - 1] = 0.85 ** (len(history) - 1 - at)
    in_history, window = found, 0
    for at in range(len(history)):
        age, own = len(history) - 1 - at, np.int64(slots[max(history[at], 0)])
        share, root = decay**age / (support[at] + 3), 1 / np.sqrt(support[at] + 3)
        for _ in range(support[at]):
            around = windows[window]
            window += 1
            # How much of the rest of the history this run has nearby.
            context, met = 0.0, 1 << own
            for item in around:
                slot = np.int64(slots[item]) if item >= 0 else 0
                if 0 < slot <= in_history and not met >> slot & 1:
                    context, met = context + weights[slot - 1], met | 1 << slot
            follows_too = age == 0 and at > 0 and around[REACH - 1] == history[at - 1]
            for place, item in enumerate(around):
                if item < 0:
                    continue
                if not slots[item]:
                    items[found], counts[found] = item, 0
                    found += 1
                    slots[item] = found
                slot, distance = np.int64(slots[item]) - 1, place - REACH
                closeness = 1 / abs(distance)
                counts[slot, 8] += 0.9**age * root
                counts[slot, 11] += 0.9**age * root * context**2
                if distance < 0:
                    counts[slot, 7] += share * closeness
                    if age == 0:
                        counts[slot, 2] += distance == -1
                        counts[slot, 3] += closeness
                    continue
                counts[slot, 5] += share * (distance == 1)
                counts[slot, 6] += share * closeness
                counts[slot, 9] += (distance == age + 1) * 0.9**age / (support[at] + 3)
                counts[slot, 10] += decay**age * root * closeness * context**2
                if age == 0:
                    counts[slot, 0] += distance == 1
                    counts[slot, 1] += closeness
                    counts[slot, 4] += follows_too and distance == 1
    for item in items[:found]:
        slots[item] = 0
    return items[:found], counts[:found]


@kernel
def _column_maxima(counts: Singles) -> Singles:
    highest = np.zeros(len(COUNTS), np.float32)
    for slot in range(len(counts)):
        for column in range(len(COUNTS)):
            highest[column] = max(highest[column], counts[slot, column])
    return highest


@kernel
def _looked_up(items: Ints, counts: Singles, wanted: Ints, slots: Totals) -> Singles:
    for slot, item in enumerate(items):
        slots[item] = slot + 1
    found = np.zeros((len(wanted), counts.shape[1]), np.float32)
    for at, item in enumerate(wanted):
        if item >= 0 and slots[item]:
            found[at] = counts[np.int64(slots[item]) - 1]
    for item in items:
        slots[item] = 0
    return found
