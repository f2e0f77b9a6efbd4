"""Counts what was played just before and after some items, in the runs that hold them.

An item is a track or an artist. The counts come from the live catalogue and not from the model, so new
listens count at once, and an erased listener stops counting at once.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.accumulators import Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, Singles, frozen, starts_of
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.prefetching import prefetch, prefetch_run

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
_WIDTH = 2 * REACH + 1
_SIEVE = 2**12


@cache
def count_features(names: tuple[str, ...]) -> tuple[str, ...]:
    """Each count as a logarithm, and as a share of the request's highest."""
    return (*names, *(f"relative_{name}" for name in names))


@cache
def _columns(names: tuple[str, ...]) -> tuple[Longs, Singles]:
    """Their places among the counts, and their scales as a column."""
    return np.array(list(map(COUNTS.index, names))), np.array([[_SCALES[one]] for one in names], np.float32)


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


class Sampling(NamedTuple):
    """How many of an item's latest occurrences are read."""

    # For the item that is playing: with the items next to it, and with all that are within reach.
    adjacent: int
    whole: int

    def limits(self, length: int) -> Longs:
        """By place in a history. Each step back halves the sample, down to an eighth."""
        limits = np.array([max(self.whole >> min(age, 3), 1) for age in range(length)[::-1]], np.int64)
        limits[-1:] = self.adjacent
        return frozen(limits)


class Transitions(NamedTuple):
    items: Ints
    counts: Singles
    # By column.
    highest: Singles
    # By place in the history: how many occurrences were read.
    support: Longs
    item_count: int

    @classmethod
    def around(
        cls,
        index: Occurrences,
        hidden: Mask,
        recent: Ints,
        history: Ints,
        sampling: Sampling,
        decay: float,
        item_count: int,
    ) -> "Transitions":
        """`hidden` is by basket. Each step back in the history counts `decay` times as much."""
        history, limits = frozen(history), sampling.limits(len(history))
        with zeroed_totals(item_count, 2**31) as slots:
            items, own, windows, support = _windows(
                index, hidden, recent, history, limits, sampling.whole, slots
            )
        counts, highest = _counts(windows, support, own, sampling.whole, decay, len(items))
        return cls(frozen(items), frozen(counts), highest, support, item_count)

    def column(self, name: str) -> Singles:
        return self.counts[:, COUNTS.index(name)]

    def most(self, name: str) -> float:
        return float(self.highest[COUNTS.index(name)])

    def relative_sum(self, weights: Mapping[str, float]) -> Singles:
        """By item: a weighted sum of some counts, each as a share of its highest."""
        factors = np.array([weights.get(name, 0) for name in COUNTS], np.float32)
        total: Singles = self.counts @ (factors / (self.highest + np.float32(1e-9)))
        return total

    def features(self, items: Ints, names: tuple[str, ...]) -> dict[str, NDArray[Any] | float]:
        """`count_features` for each of these items."""
        columns, scales = _columns(names)
        own, highest = self.of(items, names), self.highest.take(columns)[:, None] + np.float32(1e-9)
        return dict(zip(count_features(names), (*np.log1p(own * scales), *own / highest), strict=True))

    def of(self, items: Ints, names: tuple[str, ...] = COUNTS) -> Singles:
        """A row for each count, and a column for each item. Items may repeat or be NO_ITEM."""
        with zeroed_totals(self.item_count, 2**31) as slots:
            return _looked_up(self.items, self.counts, frozen(items), _columns(names)[0], slots)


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


@kernel
def _windows(
    index: Occurrences, hidden: Mask, recent: Ints, history: Ints, limits: Longs, whole: int, slots: Totals
) -> tuple[Ints, Ints, Ints, Longs]:
    """The items that were met, the history, the windows end to end, and how many each of its items has.

    The history and the windows are given as slots: 0 for no item, or else 1 + its place among those met.
    The history's items take the first slots, so that a slot tells whether an item is one of them.
    """
    stored, starts, places, baskets = index
    own, support, found, count = np.zeros(len(history), np.int32), np.zeros(len(history), np.int64), 0, 0
    items = np.empty(limits.sum() * _WIDTH + len(history), np.int32)
    # By the low bits of an item: whether it may be in the history. Unlike `slots`, it stays in the cache.
    sieve = np.zeros(_SIEVE, np.bool_)
    for at, item in enumerate(history):
        if item >= 0:
            sieve[item & (_SIEVE - 1)] = True
            prefetch(starts, item)
            if not slots[item]:
                items[found] = item
                found += 1
                slots[item] = found
            own[at] = slots[item]
    live, live_count = np.empty(len(recent), np.int32), 0
    for place in range(len(recent) - 1, -1, -1):
        if sieve[np.uint32(recent[place] & (_SIEVE - 1))] and recent[place] >= 0 and slots[recent[place]]:
            live[live_count] = place
            live_count += 1
    # Each window's place in the stored runs, or the complement of its place in the recent ones.
    middles = np.empty(limits.sum(), np.int32)
    for at, item in enumerate(history):
        if item < 0:
            continue
        first, stop = count, count + limits[at]
        for place in live[:live_count]:
            if recent[place] == item and count < stop:
                middles[count] = ~place
                count += 1
        for entry in range(starts[item], starts[item + 1]) if item + 1 < len(starts) else range(0):
            if count == stop:
                break
            middles[count] = places[entry]
            count += not hidden[baskets[entry]]
        support[at] = count - first
    for middle in middles[:count]:
        prefetch_run(stored, middle - REACH, middle + REACH + 1)
    windows, window = np.zeros(count * _WIDTH, np.int32), 0
    for read in support:
        for number in range(read):
            middle, reach = middles[window], REACH if number < whole else 1
            for step in (-1, 1):
                for distance in range(step, step * (reach + 1), step):
                    item = stored[middle + distance] if middle >= 0 else recent[~middle + distance]
                    if item == END_OF_RUN:
                        break
                    windows[np.uint64(window * _WIDTH + REACH + distance)] = item + 1
                    prefetch(slots, item)
            window += 1
    for place in range(count * _WIDTH):
        if windows[place]:
            # With no branch on whether the item is new, the CPU waits for many slots at once.
            item = np.uint32(windows[place] - 1)
            slot = np.int64(slots[item])
            items[found] = item
            found += slot == 0
            slot += found * (slot == 0)
            slots[item], windows[place] = slot, slot
    for place in range(found):
        slots[items[place]] = 0
    return items[:found], own, windows, support


@kernel
def _counts(
    windows: Ints, support: Longs, history: Ints, whole: int, decay: float, item_count: int
) -> tuple[Singles, Singles]:
    """A row for each item, and each column's highest. The history and the windows are slots."""
    counts, recency = np.zeros((item_count + 1, len(COUNTS)), np.float32), np.zeros(len(history) + 1)
    in_history, start = 0, 0
    for at, slot in enumerate(history):
        recency[slot], in_history = 0.85 ** (len(history) - 1 - at), max(in_history, slot)
    for at in range(len(history)):
        age, total = len(history) - 1 - at, support[at] + 3
        share, in_step = decay**age / total, 0.9**age / total
        near, after = 0.9**age / np.sqrt(total), decay**age / np.sqrt(total)
        # The whole windows stand for those of which only the middle was read.
        stands_for = max(support[at] / whole, 1.0)
        for window in range(support[at]):
            reach = REACH if window < whole else 1
            middle = start + REACH
            start += _WIDTH
            # How much of the rest of the history this run has nearby.
            context, met = 0.0, 1 | 1 << history[at]
            for place in range(middle - REACH, middle + REACH + 1 if window < whole else 0):
                slot = windows[np.uint64(place)]
                if slot <= in_history and not met >> slot & 1:
                    context, met = context + recency[slot], met | 1 << slot
            in_context = context**2 * stands_for
            for distance in range(1, reach + 1):
                before, later = np.uint32(windows[middle - distance]), np.uint32(windows[middle + distance])
                weight = 1.0 if distance == 1 else stands_for
                closeness = weight / distance
                counts[before, 7] += share * closeness
                counts[before, 8] += near * weight
                counts[later, 6] += share * closeness
                counts[later, 8] += near * weight
                if distance == age + 1:
                    counts[later, 9] += in_step * weight
                if context:
                    counts[before, 11] += near * in_context
                    counts[later, 11] += near * in_context
                    counts[later, 10] += after * in_context / distance
                if age == 0:
                    counts[before, 3] += closeness
                    counts[later, 1] += closeness
            before, later = np.uint32(windows[middle - 1]), np.uint32(windows[middle + 1])
            counts[later, 5] += share
            if age == 0:
                counts[before, 2] += 1
                counts[later, 0] += 1
                counts[later, 4] += at > 0 and before == history[at - 1]
    highest = np.zeros(len(COUNTS), np.float32)
    for row in range(1, len(counts)):
        for column in range(len(COUNTS)):
            highest[column] = max(highest[column], counts[row, column])
    return counts[1:], highest


@kernel
def _looked_up(items: Ints, counts: Singles, wanted: Ints, columns: Longs, slots: Totals) -> Singles:
    for slot, item in enumerate(items):
        slots[np.uint32(item)] = slot + 1
    for item in wanted:
        prefetch(slots, item)
    found = np.zeros((len(columns), len(wanted)), np.float32)
    for at, item in enumerate(wanted):
        if item >= 0 and slots[item]:
            for place, column in enumerate(columns):
                found[place, at] = counts[np.int64(slots[item]) - 1, column]
    for item in items:
        slots[np.uint32(item)] = 0
    return found
