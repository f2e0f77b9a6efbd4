"""The listeners and playlists of a catalogue, sampled so that a request's work is bounded.

Both samples go by hash, so neither the order of ids nor the order of rows decides who is counted.
They come from the live catalogue, not from the model, so an erased listener stops counting at once.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.baskets import TrackSets, holder_counts
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, TieKeys, frozen, starts_of
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.top_k import beats, empty_heap, replace_worst
from deepcuts_recommender.rankers.corpus import Corpus


class Sets(NamedTuple):
    """Baskets are numbered with the listeners first, and then the playlists."""

    listeners: TrackSets
    playlists: TrackSets


class Keys(NamedTuple):
    """A distinct number for each listener, playlist and row. The samples go by hashes of these."""

    listeners: TieKeys
    playlists: TieKeys
    rows: TieKeys


@dataclass(frozen=True)
class Listening:
    """A basket's rank is its place in the order of their hashes."""

    sets: Sets
    # By basket: the rows that it votes for, if it has too many to vote for all.
    samples: TrackSets
    ranks: Ints
    # These three are by rank.
    baskets: Ints
    sizes: Ints
    hidden: Mask
    # By row: the lowest ranks that hold it. Every track prefers the same ones, which keeps their overlaps.
    starts: Longs
    holders: Ints
    # How many erased listeners and replaced playlists are behind `hidden`. Edits only ever add to those.
    hidden_names: int = 0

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
        hashes = frozen(np.concatenate([_odd_hashes(keys.listeners, 0), _odd_hashes(keys.playlists, 1)]))
        baskets = frozen(np.argsort(hashes).astype(np.int32))
        ranks = np.empty_like(baskets)
        ranks[baskets] = np.arange(len(baskets))
        sizes = np.concatenate([np.diff(own.starts) for own in sets]).astype(np.int32)

        sample_starts = starts_of(np.where(sizes > tracks_per_basket, tracks_per_basket, 0))
        sampled = _samples(sets, sample_starts, hashes, _odd_hashes(keys.rows, 2))
        of_listeners, of_playlists = (holder_counts(own.rows, len(keys.rows)) for own in sets)
        starts = starts_of(np.minimum(of_listeners + of_playlists, baskets_per_track))
        return cls(
            sets,
            TrackSets(sample_starts, frozen(sampled)),
            frozen(ranks),
            baskets,
            frozen(sizes[baskets]),
            frozen(np.zeros(len(baskets), np.bool_)),
            starts,
            frozen(_holders(sets, baskets, starts)),
        )

    def following(self, catalogue: Catalogue) -> "Listening":
        """Without erased listeners and replaced playlists. New listens count from the next snapshot."""
        hidden_names = len(catalogue.overlay.erased_listeners) + len(catalogue.overlay.playlists)
        if hidden_names == self.hidden_names:
            return self
        listeners, playlists = catalogue.baskets["listeners"].names, catalogue.baskets["playlists"].names
        hidden = np.zeros_like(self.hidden)
        for names, first, gone in (
            (listeners, 0, catalogue.overlay.erased_listeners),
            (playlists, len(listeners), catalogue.overlay.playlists),
        ):
            baskets = [first + number for number in map(names.number, gone) if number is not None]
            hidden[self.ranks[baskets]] = True
        return replace(self, hidden=frozen(hidden), hidden_names=hidden_names)


def _odd_hashes(keys: TieKeys, seed: int) -> TieKeys:
    # A draw is an odd multiple of 2**-53.
    return frozen((draws(keys, seed) * 2**53).astype(np.uint64))


@inlined
def _tracks(sets: Sets, basket: int) -> Ints:
    listeners, playlists = sets
    playlist = basket - (len(listeners.starts) - 1)
    if playlist < 0:
        return listeners.rows[listeners.starts[basket] : listeners.starts[basket + 1]]
    return playlists.rows[playlists.starts[playlist] : playlists.starts[playlist + 1]]


@inlined
def voted_for(sets: Sets, samples: TrackSets, basket: int) -> Ints:
    """At most `tracks_per_basket` of the basket's rows."""
    start, stop = samples.starts[basket], samples.starts[basket + 1]
    return samples.rows[start:stop] if stop > start else _tracks(sets, basket)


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
