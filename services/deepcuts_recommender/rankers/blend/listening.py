"""The listeners and playlists of a catalogue, sampled so that a request's work is bounded.

Both samples go by hash, so neither the order of ids nor the order of rows decides who is counted.
They come from the live catalogue, not from the model, so new listens and erasures count at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from deepcuts_core.catalogue.baskets import Baskets, TrackSets, holder_counts
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.arrays import Ints, Longs, TieKeys, frozen, starts_of
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.prefetching import prefetch, prefetch_run
from deepcuts_core.kernels.top_k import beats, empty_heap, replace_worst
from deepcuts_recommender.rankers.corpus import Corpus

KINDS = LISTENERS, PLAYLISTS = "listeners", "playlists"
# A basket's kind and its id.
Name: TypeAlias = tuple[str, str]
# In place of the number of a stored basket.
EDITED = -1
_HASH_BITS = 53


class Sets(NamedTuple):
    """Baskets are numbered with the listeners first, and then the playlists."""

    listeners: TrackSets
    playlists: TrackSets


class Keys(NamedTuple):
    """A distinct number for each listener, playlist and row. The samples go by hashes of these."""

    listeners: TieKeys
    playlists: TieKeys
    rows: TieKeys


class LiveHolders(NamedTuple):
    """The tracks that edits added to baskets, in the order of their `holder_keys`."""

    keys: Longs
    ranks: Ints


_NO_HOLDERS = LiveHolders(frozen(np.empty(0, np.int64)), frozen(np.empty(0, np.int32)))
_NO_SETS = TrackSets(frozen(np.zeros(1, np.int64)), frozen(np.empty(0, np.int32)))


@dataclass(frozen=True)
class Listening:
    """A stored basket's rank is its place in the order of their hashes. Edits add further ranks."""

    sets: Sets
    # By basket: the rows that it votes for, if it has too many to vote for all.
    samples: TrackSets
    ranks: Ints
    # These three are by rank. A basket that edits have hidden has a size of 0.
    hashes: TieKeys
    baskets: Ints
    sizes: Ints
    # By row: the lowest ranks that hold it. Every track prefers the same ones, which keeps their overlaps.
    starts: Longs
    holders: Ints
    live_holders: LiveHolders = _NO_HOLDERS
    # For each edited basket: its rank, and by rank the rows that it votes for.
    live_ranks: Mapping[Name, int] = field(default_factory=dict)
    live_votes: Mapping[int, Ints] = field(default_factory=dict)
    # The catalogue's baskets when edits were last followed.
    followed: Mapping[str, Baskets] = field(default_factory=dict)

    @classmethod
    def load(cls, corpus: Corpus, baskets_per_track: int, tracks_per_basket: int) -> "Listening":
        """Of the snapshot's baskets, or of those that training may see."""
        if own := corpus.training_baskets:
            # These baskets have no names. Hashes of their numbers give samples of the same kind.
            numbers = np.arange(len(own.starts) - 1, dtype=np.uint64)
            sets, keys = (
                Sets(own, TrackSets(own.starts[:1], own.rows[:0])),
                Keys(numbers, numbers[:0], corpus.tie_keys),
            )
        else:
            listeners, playlists = (
                corpus.catalogue.baskets["listeners"],
                corpus.catalogue.baskets["playlists"],
            )
            of_rows = corpus.tie_keys[: len(corpus.catalogue.track_ids.stored)]
            sets = Sets(listeners.as_sets(), playlists.as_sets())
            keys = Keys(listeners.names.tie_keys, playlists.names.tie_keys, of_rows)
        return cls.of(sets, keys, baskets_per_track, tracks_per_basket)

    @classmethod
    def of(cls, sets: Sets, keys: Keys, baskets_per_track: int, tracks_per_basket: int) -> "Listening":
        hashes = frozen(np.concatenate([odd_hashes(keys.listeners, 0), odd_hashes(keys.playlists, 1)]))
        baskets = frozen(np.argsort(hashes).astype(np.int32))
        ranks = np.empty_like(baskets)
        ranks[baskets] = np.arange(len(baskets))
        sizes = np.concatenate([np.diff(own.starts) for own in sets]).astype(np.int32)

        sample_starts = starts_of(np.where(sizes > tracks_per_basket, tracks_per_basket, 0))
        sampled = _samples(sets, sample_starts, hashes, odd_hashes(keys.rows, 2))
        of_listeners, of_playlists = (holder_counts(own.rows, len(keys.rows)) for own in sets)
        starts = starts_of(np.minimum(of_listeners + of_playlists, baskets_per_track))
        return cls(
            sets,
            TrackSets(sample_starts, frozen(sampled)),
            frozen(ranks),
            frozen(hashes[baskets]),
            baskets,
            frozen(sizes[baskets]),
            starts,
            frozen(_holders(sets, baskets, starts)),
        )

    def rank(self, catalogue: Catalogue, name: Name) -> int | None:
        if name in self.live_ranks:
            return self.live_ranks[name]
        kind, own_name = name
        number = catalogue.baskets[kind].names.number(own_name)
        first = 0 if kind == LISTENERS else len(self.sets.listeners.starts) - 1
        return None if number is None else int(self.ranks[first + number])

    def holders_of(self, rows: Ints, most: int) -> TrackSets:
        """For each row, the ranks in its sample of `most` stored holders, and up to as many live ones."""
        return TrackSets(*_holders_of(self.starts, self.holders, *self.live_holders, self.hashes, rows, most))

    def ballots(self, ranks: Ints) -> TrackSets:
        """The rows that each of these baskets votes for: at most `tracks_per_basket` of its own."""
        baskets, edited = self.baskets.take(ranks), _NO_SETS
        if self.live_votes:
            is_edited = baskets == EDITED
            live = [self.live_votes[rank] for rank in ranks[is_edited].tolist()]
            baskets[is_edited] = -1 - np.arange(len(live))
            starts = starts_of(np.array(list(map(len, live)), np.int64))
            edited = TrackSets(starts, frozen(np.concatenate([edited.rows, *live])))
        return TrackSets(*_ballots(baskets, *self.sets, self.samples, edited))


def holder_keys(rows: Ints, hashes: TieKeys) -> Longs:
    return rows.astype(np.int64) << 32 | short_hashes(hashes)


def short_hashes(hashes: TieKeys) -> Longs:
    """Their highest 32 bits."""
    return hashes.view(np.int64) >> _HASH_BITS - 32


def sample_of(rows: Ints, basket_hash: np.uint64, row_keys: TieKeys, size: int) -> Ints:
    """One basket's part of `_samples`."""
    if len(rows) <= size:
        return rows
    return rows[np.argpartition(basket_hash * odd_hashes(frozen(row_keys[rows]), 2), size)[:size]]


def odd_hashes(keys: TieKeys, seed: int) -> TieKeys:
    # A draw is an odd multiple of 2**-53.
    hashes: TieKeys = (draws(keys, seed) * 2**_HASH_BITS).astype(np.uint64)
    return frozen(hashes)


@inlined
def _tracks(sets: Sets, basket: int) -> Ints:
    listeners, playlists = sets
    playlist = basket - (len(listeners.starts) - 1)
    if playlist < 0:
        return listeners.rows[listeners.starts[basket] : listeners.starts[basket + 1]]
    return playlists.rows[playlists.starts[playlist] : playlists.starts[playlist + 1]]


@kernel
def _ballots(
    baskets: Ints, listeners: TrackSets, playlists: TrackSets, samples: TrackSets, edited: TrackSets
) -> tuple[Longs, Ints]:
    """The baskets -1, -2 and so on are those in `edited`."""
    homes, listener_count = (listeners, playlists, samples, edited), len(listeners.starts) - 1
    home_of, firsts = np.empty(len(baskets), np.int64), np.empty(len(baskets), np.int64)
    starts = np.zeros(len(baskets) + 1, np.int64)
    for basket in baskets:
        prefetch(samples.starts, basket)
        prefetch(listeners.starts, basket)
    for at, basket in enumerate(baskets):
        if basket < 0:
            home_of[at], first, stop = 3, edited.starts[-1 - basket], edited.starts[-basket]
        elif samples.starts[basket + 1] > samples.starts[basket]:
            home_of[at], first, stop = 2, samples.starts[basket], samples.starts[basket + 1]
        elif basket >= listener_count:
            playlist = basket - listener_count
            home_of[at], first, stop = 1, playlists.starts[playlist], playlists.starts[playlist + 1]
        else:
            home_of[at], first, stop = 0, listeners.starts[basket], listeners.starts[basket + 1]
        firsts[at], starts[at + 1] = first, starts[at] + stop - first
    rows = np.empty(starts[-1], np.int32)
    for home in range(len(homes)):
        own = homes[home].rows
        for at in range(len(baskets)):
            if home_of[at] == home:
                prefetch_run(own, firsts[at], firsts[at] + starts[at + 1] - starts[at])
        for at in range(len(baskets)):
            if home_of[at] == home:
                to, origin = np.uint64(starts[at]), np.uint64(firsts[at])
                for step in range(np.uint64(starts[at + 1] - starts[at])):
                    rows[to + step] = own[origin + step]
    return starts, rows


@kernel
def _samples(sets: Sets, starts: Longs, basket_hashes: TieKeys, row_hashes: TieKeys) -> Ints:
    """Multiplicative hashing gives each basket its own order of the rows, of which it keeps the first."""
    sampled = np.empty(starts[-1], np.int32)
    for basket, multiplier in enumerate(basket_hashes):
        size = starts[basket + 1] - starts[basket]
        if not size:
            continue
        heap = empty_heap(size)
        for row in _tracks(sets, basket):
            key = multiplier * row_hashes[row]
            if beats(0.0, key, heap.scores[0], heap.ties[0]):
                replace_worst(heap, size, 0.0, key, row)
        for place, row in enumerate(heap.rows):
            sampled[starts[basket] + place] = row
    return sampled


@kernel
def _holders(sets: Sets, baskets: Ints, starts: Longs) -> Ints:
    holders, filled = np.empty(starts[-1], np.int32), starts[:-1].copy()
    for rank, basket in enumerate(baskets):
        for row in _tracks(sets, basket):
            if filled[row] < starts[row + 1]:
                holders[filled[row]] = rank
                filled[row] += 1
    return holders


@kernel
def _holders_of(
    starts: Longs, holders: Ints, live_keys: Longs, live_ranks: Ints, hashes: TieKeys, rows: Ints, most: int
) -> tuple[Longs, Ints]:
    ends, found = np.zeros(len(rows) + 1, np.int64), np.empty(2 * most * len(rows), np.int32)
    for row in rows:
        prefetch(starts, row)
    for at, row in enumerate(rows):
        stored = holders[starts[row] : starts[row + 1]] if row + 1 < len(starts) else holders[:0]
        count = ends[at]
        for rank in stored:
            found[count] = rank
            count += 1
        first = int(np.searchsorted(live_keys, np.int64(row) << 32))
        for place in range(first, min(first + most, len(live_keys))):
            rank = live_ranks[place]
            # Where only a sample of the stored holders counts, the same share of the live ones does.
            if live_keys[place] >> 32 != row or (len(stored) == most and hashes[rank] > hashes[stored[-1]]):
                break
            found[count] = rank
            count += 1
        ends[at + 1] = count
    return ends, found[: ends[-1]]
