"""An inverted index from labels, such as words or artists, to the tracks that have them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts_core.catalogue.names import Names, tie_keys_of
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.tag_tracks import first_at_least
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, encode_sorted, frozen, numbers, owners, starts_of
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.ordering import order_by
from deepcuts_core.kernels.splicing import all_frozen, grown, rising_order, spliced

Strengths: TypeAlias = NDArray[np.uint8]


class Entries(NamedTuple):
    """What some tracks contribute to an index. `tracks` counts from 0 among them."""

    labels: pa.DictionaryArray
    tracks: Ints
    strengths: Strengths


def spread(sizes: Longs, codes: Ints | Longs) -> tuple[Ints, Ints]:
    """Lists of these sizes lie end to end, and each track has the list of its code. Gives item and track."""
    counts = sizes[codes]
    items = np.arange(counts.sum()) + np.repeat(starts_of(sizes)[codes] - starts_of(counts)[:-1], counts)
    return items.astype(np.int32), owners(counts)


class Postings(NamedTuple):
    rows: Ints
    strengths: Strengths


def index_parts(name: str, entries: Entries) -> Tables:
    """The two snapshot parts that `Index.load` reads."""
    codes, labels = encode_sorted(entries.labels)
    counts = np.bincount(codes, minlength=len(labels))
    order = order_by(codes)
    del codes
    return {
        name: pa.table({"label": labels, "tie_key": tie_keys_of(labels), "track_count": counts}),
        f"{name}_tracks": pa.table({"track": entries.tracks[order], "strength": entries.strengths[order]}),
    }


@dataclass(frozen=True)
class Index:
    labels: Names
    starts: Longs
    stored: Postings
    # Rows whose stored entries no longer count. Empty until the first edit.
    stale: Mask
    # Entries from edits, in order of label.
    added_labels: Ints
    added: Postings

    @classmethod
    def load(cls, parts: Tables, name: str) -> "Index":
        entries = parts[f"{name}_tracks"]
        rows, strengths = numbers(entries["track"]), numbers(entries["strength"])
        starts = starts_of(numbers(parts[name]["track_count"]))
        labels, nothing_stale = Names.load(parts[name], "label"), frozen(np.empty(0, np.bool_))
        return cls(
            labels,
            starts,
            Postings(rows, strengths),
            nothing_stale,
            rows[:0],
            Postings(rows[:0], strengths[:0]),
        )

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """For what readers work out from this index alone. An edit gives a new index, with an empty memo."""
        return {}

    def ranges(self, label: str) -> tuple[int, int, int, int]:
        """Where the label starts and stops in `stored`, stale rows included, and then in `added`."""
        number = self.labels.number(label)
        if number is None:
            return 0, 0, 0, 0
        start, stop = self.starts[number : number + 2].tolist() if number < len(self.starts) - 1 else (0, 0)
        if not len(self.added_labels):
            return start, stop, 0, 0
        added_start, added_stop = self.added_labels.searchsorted(np.array([number, number + 1], np.int32))
        return start, stop, int(added_start), int(added_stop)

    def rows(self, label: str) -> Ints:
        """The tracks that have the label, in no fixed order."""
        start, stop, added_start, added_stop = self.ranges(label)
        stored = self.stored.rows[start:stop]
        if not len(self.stale):
            return stored
        return np.concatenate([stored[~self.stale[stored]], self.added.rows[added_start:added_stop]])

    def replaced(self, rows: Sequence[int], entries: Entries, row_count: int) -> "Index":
        """With the entries of these rows replaced. `entries.tracks` points into `rows`."""
        names = entries.labels.dictionary.to_pylist()
        labels, number = self.labels.including(names)
        numbered, codes = [number[name] for name in names], entries.labels.indices.to_pylist()
        new_labels = np.array([numbered[code] for code in codes], np.int64)
        new = Postings(
            np.array([rows[track] for track in entries.tracks.tolist()], np.int32), frozen(entries.strengths)
        )
        stale, added_labels, added = _replaced(
            self.stale, self.added_labels, self.added, np.array(rows, np.int32), new_labels, new, row_count
        )
        return replace(
            self,
            labels=labels,
            stale=frozen(stale),
            added_labels=frozen(added_labels),
            added=all_frozen(added),
        )


@kernel
def _replaced(
    stale: Mask, labels: Ints, added: Postings, rows: Ints, new_labels: Longs, new: Postings, row_count: int
) -> tuple[Mask, Ints, Postings]:
    # While these rows alone are unmarked, the added entries that they had stand out.
    stale = grown(stale, row_count)
    for row in rows:
        stale[row] = False
    leaving, count = np.empty(len(added.rows), np.int64), 0
    for at, row in enumerate(added.rows):
        leaving[count] = at
        count += not stale[row]
    for row in rows:
        stale[row] = True
    leaving, order = leaving[:count], rising_order(new_labels)
    slots, strengths = np.empty(len(order), np.int64), np.empty(len(order), np.uint8)
    sorted_labels, new_rows = np.empty(len(order), np.int32), np.empty(len(order), np.int32)
    for at, entry in enumerate(order):
        slots[at], sorted_labels[at] = first_at_least(labels, new_labels[entry]), new_labels[entry]
        new_rows[at], strengths[at] = new.rows[entry], new.strengths[entry]
    return (
        stale,
        spliced(labels, leaving, slots, sorted_labels),
        Postings(
            spliced(added.rows, leaving, slots, new_rows), spliced(added.strengths, leaving, slots, strengths)
        ),
    )
