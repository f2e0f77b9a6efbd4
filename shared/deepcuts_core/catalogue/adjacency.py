"""The graph of tracks and tags, in both directions. A second one holds tracks and their traits."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from deepcuts_core.catalogue.names import Names
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.tag_tracks import (
    Edges,
    TagTracks,
    first_at_least,
    in_visiting_order,
    inverse_document_frequency,
    patched,
    rows_between,
    term_frequencies,
)
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, TieKeys, frozen, numbers, runs_of, starts_of
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.splicing import all_frozen, appended, grown, spliced

Kind: TypeAlias = Literal["tag", "trait"]

# Nearly all tags have fewer tracks than this, so their IDF comes from a table.
_FEW_TRACKS = 256
_COMMON_TAGS = 2**13


class TrackTags(NamedTuple):
    """Some tracks' tags, end to end. Each track's highest weight comes first."""

    starts: Longs
    tags: Ints
    weights: Floats


class Edited(NamedTuple):
    """The edited rows in rising order, and the place of each one's latest tags among the added lists."""

    rows: Ints
    places: Ints


class TagLists(NamedTuple):
    """Every track's tags, as a kernel takes them."""

    stored: TrackTags
    added: TrackTags
    edited: Edited


@dataclass(frozen=True)
class Adjacency:
    tags: Names
    stored: TrackTags
    tag_tracks: TagTracks
    # The number of tracks of every tag. Edits can leave a tag with none.
    document_counts: Ints
    # No track has more tags than this.
    most_tags: int
    # Every list of tags that edits have brought.
    added: TrackTags
    edited: Edited

    @classmethod
    def load(cls, parts: Tables, kind: Kind) -> "Adjacency":
        names, by_track, by_tag = parts[f"{kind}s"], parts[f"track_{kind}s"], parts[f"{kind}_tracks"]
        counts = numbers(parts["tracks"][f"{kind}_count"])
        stored = TrackTags(starts_of(counts), numbers(by_track[kind]), numbers(by_track["weight"]))
        document_counts = frozen(numbers(names["document_count"]).astype(np.int32))
        tag_starts = starts_of(document_counts)
        return cls(
            Names.load(names, kind),
            stored,
            TagTracks.unedited(tag_starts, numbers(by_tag["track"]), numbers(by_tag["tf"])),
            document_counts,
            int(counts.max(initial=0)),
            TrackTags(stored.starts[:1], stored.tags[:0], stored.weights[:0]),
            Edited(stored.tags[:0], stored.tags[:0]),
        )

    @cached_property
    def lists(self) -> TagLists:
        return TagLists(self.stored, self.added, self.edited)

    def of_tracks(self, rows: Sequence[int] | Ints) -> TrackTags:
        return all_frozen(gathered(self.lists, np.array(rows, np.int32)))

    def named_tags(self, row: int) -> tuple[tuple[str, float], ...]:
        (starts, tags, weights), edited = self.stored, self.edited.rows.data
        if (at := bisect_left(edited, row)) < len(edited) and edited[at] == row:
            (starts, tags, weights), row = self.added, self.edited.places[at]
        own = slice(*starts[row : row + 2].tolist()) if row + 1 < len(starts) else slice(0)
        return tuple(zip(map(self._tag_name, tags[own].tolist()), weights[own].tolist(), strict=True))

    def named_tags_of_each(self, rows: Ints) -> list[tuple[tuple[str, float], ...]]:
        starts, tags, weights = self.of_tracks(rows)
        pairs = zip(self.tags.each(tags), weights.tolist(), strict=True)
        return runs_of(pairs, (starts[1:] - starts[:-1]).tolist())

    @cached_property
    def _tag_name(self) -> Callable[[int], str]:
        return lru_cache(_COMMON_TAGS)(self.tags.__getitem__)

    def number(self, tag: str) -> int | None:
        """The number of a tag that some track has."""
        number = self.tags.number(tag)
        return number if number is not None and self.document_count(number) else None

    def rows(self, tag: str, most: int = 2**31) -> Ints:
        """The tracks that have a tag, in visiting order."""
        number = self.tags.number(tag)
        return self.tag_tracks.rows[:0] if number is None else rows_between(self.tag_tracks, number, 0, most)

    def document_count(self, tag: int) -> int:
        return int(self.document_counts[tag])

    def idf(self, track_count: int) -> Floats:
        idf = np.empty(len(self.tags))
        write_idf(idf, self.document_counts, track_count, 1.0)
        return idf

    def edited_since(self, earlier: "Adjacency") -> Ints:
        """The rows that were added, retagged or deleted on the way from `earlier` to this graph."""
        return frozen(_edited_from(self.edited, len(earlier.added.starts) - 1))

    def tag_counts(self, row_count: int) -> Ints:
        """The number of tags on every row."""
        return _tag_counts(self.lists, row_count)

    def retagged(self, changes: Mapping[int, Sequence[tuple[str, float]]], of_tracks: TieKeys) -> "Adjacency":
        """With these rows' tags replaced. Each row's are by falling weight, and then by text."""
        rows = sorted(changes)
        edges, counts = [edge for row in rows for edge in changes[row]], [len(changes[row]) for row in rows]
        names, number = self.tags.including(tag for tag, _ in edges)
        new = TrackTags(
            np.array(list(accumulate(counts, initial=0)), np.int64),
            np.array([number[tag] for tag, _ in edges], np.int32),
            np.array([weight for _, weight in edges], np.float64),
        )
        added, edited, document_counts, leaving, arriving = _retagged(
            self.lists, self.document_counts, len(names), np.array(rows, np.int32), new
        )
        arriving = in_visiting_order(arriving, of_tracks, names.tie_keys)
        patches = patched(self.tag_tracks, *leaving, arriving, of_tracks, names.tie_keys)
        return Adjacency(
            names,
            self.stored,
            TagTracks(
                self.tag_tracks.starts, self.tag_tracks.rows, self.tag_tracks.tfs, *all_frozen(patches)
            ),
            frozen(document_counts),
            max(self.most_tags, *counts),
            all_frozen(added),
            all_frozen(edited),
        )


@kernel
def write_idf(idf: Floats, document_counts: Ints, track_count: int, scale: float) -> None:
    """A tag with no tracks counts as having one."""
    tracks, table = max(track_count, 1), np.empty(_FEW_TRACKS)
    for count in range(_FEW_TRACKS):
        table[count] = inverse_document_frequency(tracks, max(count, 1))
    for tag, count in enumerate(document_counts):
        idf[tag] = scale * (
            table[count] if count < _FEW_TRACKS else inverse_document_frequency(tracks, count)
        )


@inlined
def _place(edited: Edited, row: int) -> int:
    """The row itself if it is not edited, and otherwise the complement of its place among the added lists."""
    at = first_at_least(edited.rows, row)
    return ~edited.places[at] if at < len(edited.rows) and edited.rows[at] == row else row


@kernel
def gathered(lists: TagLists, rows: Ints) -> TrackTags:
    """A row past the end has no tags."""
    stored, added, edited = lists
    places = np.empty(len(rows), np.int64)
    firsts, starts = np.zeros(len(rows), np.int64), np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        places[at] = _place(edited, row)
        place, count = places[at], 0
        if place < 0:
            firsts[at], count = added.starts[~place], added.starts[~place + 1] - added.starts[~place]
        elif place + 1 < len(stored.starts):
            firsts[at], count = stored.starts[place], stored.starts[place + 1] - stored.starts[place]
        starts[at + 1] = starts[at] + count
    tags, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float64)
    for at, place in enumerate(places):
        source = added if place < 0 else stored
        for step in range(starts[at + 1] - starts[at]):
            # Unsigned indexes let this copy use vector instructions.
            to, origin = np.uint64(starts[at] + step), np.uint64(firsts[at] + step)
            tags[to], weights[to] = source.tags[origin], source.weights[origin]
    return TrackTags(starts, tags, weights)


@kernel
def _edited_from(edited: Edited, first_place: int) -> Ints:
    return edited.rows[edited.places >= first_place]


@kernel
def _tag_counts(lists: TagLists, row_count: int) -> Ints:
    stored, added, edited = lists
    counts = np.zeros(row_count, np.int32)
    for row in range(len(stored.starts) - 1):
        counts[row] = stored.starts[row + 1] - stored.starts[row]
    for at, place in enumerate(edited.places):
        counts[edited.rows[at]] = added.starts[place + 1] - added.starts[place]
    return counts


@kernel
def _edges(rows: Ints, own: TrackTags) -> Edges:
    owners = np.empty(len(own.tags), np.int32)
    for at, row in enumerate(rows):
        owners[own.starts[at] : own.starts[at + 1]] = row
    return Edges(owners, own.tags, term_frequencies(own.starts, own.weights))


@kernel
def _retagged(
    lists: TagLists, document_counts: Ints, tag_count: int, rows: Ints, new: TrackTags
) -> tuple[TrackTags, Edited, Ints, tuple[Edges, Edges], Edges]:
    """For rising rows. The edges that leave are those of the snapshot, and then those of earlier edits."""
    _, added, edited = lists
    slots, places = np.empty(len(rows), np.int64), np.empty(len(rows), np.int32)
    # The rows that are edited for the first time, and the others with their slots.
    fresh, again, repeats = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32), 0
    old_slots, stops = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    for at, row in enumerate(rows):
        slots[at] = slot = first_at_least(edited.rows, row)
        places[at], stops[at] = len(added.starts) - 1 + at, added.starts[-1] + new.starts[at + 1]
        if slot < len(edited.rows) and edited.rows[slot] == row:
            again[repeats], old_slots[repeats] = row, slot
            repeats += 1
        else:
            fresh[at - repeats] = row
    fresh, again, old_slots = fresh[: len(rows) - repeats], again[:repeats], old_slots[:repeats]
    leaving = _edges(fresh, gathered(lists, fresh)), _edges(again, gathered(lists, again))
    counts = grown(document_counts, tag_count)
    for tags, change in ((leaving[0].tags, -1), (leaving[1].tags, -1), (new.tags, 1)):
        for tag in tags:
            counts[tag] += change
    return (
        TrackTags(
            appended(added.starts, stops),
            appended(added.tags, new.tags),
            appended(added.weights, new.weights),
        ),
        Edited(
            spliced(edited.rows, old_slots, slots, rows),
            spliced(edited.places, old_slots, slots, places),
        ),
        counts,
        leaving,
        _edges(rows, new),
    )
