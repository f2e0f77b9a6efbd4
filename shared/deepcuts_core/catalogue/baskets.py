"""Named collections of tracks: what each listener has played, and what each playlist holds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.names import Names
from deepcuts_core.kernels.arrays import Ints, Longs, distinct, frozen, numbers, owners, starts_of
from deepcuts_core.kernels.jit import kernel


class TrackSets(NamedTuple):
    """Sets of rows, end to end, each in rising order."""

    starts: Longs
    rows: Ints

    @classmethod
    def of(cls, sets: Ints, rows: Ints, count: int) -> "TrackSets":
        """From the set and the row of each entry, in any order and with repeats."""
        keys = distinct(sets.astype(np.int64) << 32 | rows)
        return cls(frozen(np.searchsorted(keys, np.arange(count + 1) << 32)), frozen(keys.astype(np.int32)))


@dataclass(frozen=True)
class Baskets:
    """Rows of deleted tracks stay in here until the next snapshot, so readers leave them out."""

    names: Names
    starts: Longs
    stored: Ints
    # These stand in for the stored baskets of the same names.
    edited: Mapping[str, Ints] = field(default_factory=dict)

    @classmethod
    def load(cls, named: pa.Table, id_column: str, items: pa.Table) -> "Baskets":
        return cls(
            Names.load(named, id_column), starts_of(numbers(named["track_count"])), numbers(items["track"])
        )

    def rows(self, name: str) -> Ints:
        if name in self.edited:
            return self.edited[name]
        number = self.names.number(name)
        return (
            self.stored[:0] if number is None else self.stored[self.starts[number] : self.starts[number + 1]]
        )

    def unedited(self) -> "Baskets":
        return replace(self, edited={})

    def as_sets(self) -> TrackSets:
        """The stored baskets. Listeners' are sets already, and playlists lose order and repeats."""
        if _all_rising(self.starts, self.stored):
            return TrackSets(self.starts, self.stored)
        return TrackSets.of(owners(np.diff(self.starts)), self.stored, len(self.starts) - 1)

    def replaced(self, baskets: Mapping[str, Ints]) -> "Baskets":
        return replace(self, edited={**self.edited, **baskets}) if baskets else self

    def sizes(self, deleted_rows: Collection[int]) -> Longs:
        """The number of tracks in each basket that has any, in no fixed order."""
        sizes = _sizes_without(self.starts, self.stored, np.fromiter(deleted_rows, np.int32))
        sizes[[number for number in map(self.names.number, self.edited) if number is not None]] = 0
        edited = [sum(row not in deleted_rows for row in rows.tolist()) for rows in self.edited.values()]
        sizes = np.concatenate([sizes, np.array(edited, np.int64)])
        return sizes[sizes > 0]


@kernel
def _sizes_without(starts: Longs, rows: Ints, deleted: Ints) -> Longs:
    sizes = np.empty(len(starts) - 1, np.int64)
    for basket in range(len(sizes)):
        sizes[basket] = starts[basket + 1] - starts[basket]
    if not len(deleted):
        return sizes
    # One more place stands for all the later rows.
    later = 0
    for row in deleted:
        later = max(later, row + 1)
    is_deleted = np.zeros(later + 1, np.bool_)
    for row in deleted:
        is_deleted[row] = True
    for basket in range(len(sizes)):
        lost = 0
        for at in range(starts[basket], starts[basket + 1]):
            lost += is_deleted[np.uint64(min(rows[np.uint64(at)], later))]
        sizes[basket] -= lost
    return sizes


@kernel
def _all_rising(starts: Longs, rows: Ints) -> bool:
    falls = 0
    for basket in range(len(starts) - 1):
        for at in range(starts[basket] + 1, starts[basket + 1]):
            falls += rows[np.uint64(at)] <= rows[np.uint64(at - 1)]
    return falls == 0


@kernel
def holder_counts(rows: Ints, row_count: int) -> Ints:
    """Like `np.bincount`, without its 64-bit copy of the rows."""
    counts = np.zeros(row_count, np.int32)
    for row in rows:
        counts[row] += 1
    return counts
