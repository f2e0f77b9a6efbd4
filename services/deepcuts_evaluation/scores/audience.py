"""Who has played each track, and how often, exactly as the catalogue stands after its edits."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.baskets import TrackSets, holder_counts
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.names import Names
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, frozen, numbers, starts_of
from deepcuts_core.kernels.jit import kernel


class TrackListeners(NamedTuple):
    """Each track's listeners, the most plays first, so that those above any threshold are a prefix."""

    starts: Longs
    listeners: Ints
    plays: Ints


class ListenerChange(NamedTuple):
    """What edits have done to one listener. If `hidden`, their stored counts no longer apply."""

    hidden: bool
    rows: Ints
    # The counts of those rows before and after. -1 is no count at all.
    before: Longs
    after: Longs


class EditedCounts(NamedTuple):
    """The play counts that edits have changed, by track."""

    starts: Longs
    listeners: Ints
    before: Longs
    after: Longs


@dataclass(frozen=True)
class StoredCounts:
    """A snapshot's listens. Its playlists take this form too, with one play of each track."""

    names: Names
    sets: TrackSets
    plays: Ints
    by_track: TrackListeners
    # How many counts have each value.
    histogram: Counter[int]

    @classmethod
    def of(cls, catalogue: Catalogue, kind: str) -> "StoredCounts":
        baskets = catalogue.baskets[kind]
        sets = baskets.as_sets()
        is_listens = kind == "listeners"
        plays = (
            numbers(catalogue.snapshot.parts["listen_counts"]["plays"])
            if is_listens
            else frozen(np.ones(len(sets.rows), np.int32))
        )
        starts = starts_of(holder_counts(sets.rows, len(catalogue.track_ids.stored)))
        return cls(
            baskets.names,
            sets,
            plays,
            TrackListeners(starts, *map(frozen, _by_track(sets, plays, starts))),
            _histogram(plays),
        )

    def counts_of(self, listener: int | None) -> tuple[Ints, Ints]:
        own = (
            slice(0)
            if listener is None
            else slice(self.sets.starts[listener], self.sets.starts[listener + 1])
        )
        return self.sets.rows[own], self.plays[own]

    def change(self, name: str, hidden: bool, plays: Mapping[int, int]) -> ListenerChange:
        """`plays` are the new counts, by row."""
        stored = (
            {}
            if hidden
            else dict(
                zip(*(column.tolist() for column in self.counts_of(self.names.number(name))), strict=True)
            )
        )
        before = np.array([stored.get(row, -1) for row in plays], np.int64)
        after = np.array(list(plays.values()), np.int64)
        return ListenerChange(hidden, np.array(list(plays), np.int32), before, after)


def _histogram(plays: Ints | Longs) -> Counter[int]:
    return Counter(
        dict(zip(*(column.tolist() for column in np.unique(plays, return_counts=True)), strict=True))
    )


@kernel
def _by_track(sets: TrackSets, plays: Ints, starts: Longs) -> tuple[Ints, Ints]:
    listeners, own_plays = np.empty(len(plays), np.int32), np.empty(len(plays), np.int32)
    filled = starts[:-1].copy()
    for listener in range(len(sets.starts) - 1):
        for at in range(sets.starts[listener], sets.starts[listener + 1]):
            place = filled[sets.rows[at]]
            listeners[place], own_plays[place] = listener, plays[at]
            filled[sets.rows[at]] = place + 1
    for row in range(len(starts) - 1):
        own = slice(starts[row], starts[row + 1])
        keys = (-own_plays[own].astype(np.int64) << 32) + listeners[own]
        keys.sort()
        for step, key in enumerate(keys):
            listeners[starts[row] + step], own_plays[starts[row] + step] = key & 0xFFFFFFFF, -(key >> 32)
    return listeners, own_plays


@dataclass(frozen=True)
class Audience:
    """The stored counts with edits on top. Derived values are computed when a request first needs them."""

    stored: StoredCounts
    changes: Mapping[str, ListenerChange]
    deleted_rows: frozenset[int]
    row_count: int

    @cached_property
    def _numbers(self) -> tuple[Ints, Mask]:
        """Each edited listener's number, and which numbers are hidden. New or hidden ones get a new one."""
        first = len(self.stored.names)
        numbers_, hidden = (
            np.arange(first, first + len(self.changes), dtype=np.int32),
            np.zeros(first + len(self.changes), np.bool_),
        )
        for at, (name, change) in enumerate(self.changes.items()):
            if (number := self.stored.names.number(name)) is not None:
                hidden[number] = change.hidden
                numbers_[at] = numbers_[at] if change.hidden else number
        return numbers_, frozen(hidden)

    @property
    def hidden(self) -> Mask:
        return self._numbers[1]

    @cached_property
    def edited(self) -> EditedCounts:
        changes = [
            ListenerChange(False, np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, np.int64)),
            *self.changes.values(),
        ]
        listeners = np.repeat(self._numbers[0], [len(change.rows) for change in changes[1:]])
        rows, before, after = (np.concatenate(column) for column in list(zip(*changes, strict=True))[1:])
        kept = np.flatnonzero(~np.isin(rows, list(self.deleted_rows)))
        kept = kept[np.argsort(rows[kept], kind="stable")]
        starts = starts_of(np.bincount(rows[kept], minlength=self.row_count))
        return EditedCounts(starts, frozen(listeners[kept]), frozen(before[kept]), frozen(after[kept]))

    @cached_property
    def _totals(self) -> tuple[int, Counter[int]]:
        stored, edited, hidden = self.stored, self.edited, self.hidden
        sizes = np.zeros(len(hidden), np.int64)
        sizes[: len(stored.names)] = np.diff(stored.sets.starts)
        lost = [stored.counts_of(listener)[1] for listener in np.flatnonzero(hidden).tolist()]
        for row in self.deleted_rows:
            own = (
                slice(*stored.by_track.starts[row : row + 2])
                if row + 1 < len(stored.by_track.starts)
                else slice(0)
            )
            sizes[stored.by_track.listeners[own]] -= 1
            lost.append(stored.by_track.plays[own][~hidden[stored.by_track.listeners[own]]])
        sizes[hidden] = 0
        sizes[edited.listeners] = 1
        gone = _histogram(np.concatenate([edited.before[edited.before >= 0], *lost]))
        return int(np.count_nonzero(sizes)), stored.histogram + _histogram(edited.after) - gone

    @property
    def size(self) -> int:
        """u: the listeners with at least one count."""
        return self._totals[0]

    @cached_property
    def threshold(self) -> float:
        """The mean count. If all counts are equal, every listen is a like."""
        histogram = self._totals[1]
        if len(histogram) < 2:
            return -1.0 if 0 in histogram else 0.0
        return sum(plays * count for plays, count in histogram.items()) / histogram.total()
