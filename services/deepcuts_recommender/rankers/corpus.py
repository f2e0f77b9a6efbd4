"""What rankers read: a catalogue, and what is derived from it. Like the catalogue, it never changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from deepcuts_core.catalogue.baskets import TrackSets
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.listener_counts import count_listeners
from deepcuts_core.catalogue.names import Bytes
from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.catalogue.traits import GENRE
from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_core.kernels.arrays import Floats, Ints, Mask, TieKeys, frozen
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.music.text import checksum
from deepcuts_recommender.rankers.cosine.profiles import Profiles
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY, HeadStarts, Popular, Popularity
from deepcuts_recommender.rankers.trait_kinds import IS_GENRE, trait_kinds
from deepcuts_recommender.rankers.trend import Trend
from deepcuts_recommender.rankers.vector_space import VectorSpace

_CHARTS_REMEMBERED = 16


@dataclass(frozen=True)
class Corpus:
    catalogue: Catalogue
    profiles: Profiles
    popularity: Popularity
    # The rows that are not deleted, as a mask for `Allowed`.
    living: Mask
    # Deleted rows are counted here too, which is what the next corpus starts from.
    basket_counts: Ints
    trend: Trend | None
    head_starts: HeadStarts
    vector_space: VectorSpace
    trait_kinds: Bytes
    # In training, these stand in for the catalogue's listeners and playlists.
    training_baskets: TrackSets | None = None
    training_runs: Runs | None = None

    @classmethod
    def of(cls, catalogue: Catalogue, before: "Corpus | None") -> "Corpus":
        """`before` is a corpus from which edits alone lead to this catalogue. Its work is reused."""
        assert catalogue.traits is not None
        row_count, deleted = len(catalogue.track_ids), catalogue.overlay.deleted_rows
        if before and before.catalogue.graph is catalogue.graph:
            profiles, tag_counts = before.profiles, before.popularity.tag_counts
        else:
            earlier = before.profiles if before else None
            profiles = Profiles.of(
                catalogue.graph, catalogue.traits, row_count, catalogue.track_count, earlier
            )
            tag_counts = catalogue.graph.tag_counts(row_count)
        counts = count_listeners(catalogue, (before.catalogue, before.basket_counts) if before else None)
        living, listeners = (
            _without(np.fromiter(deleted, np.int32), counts) if deleted else (EVERY_ROW, counts)
        )
        trend = Trend.of(catalogue, *((before.trend, before.catalogue) if before else (None, None)))
        popularity = Popularity.of(listeners, tag_counts, trend.listeners if trend else None)
        ids = catalogue.track_ids
        head_starts = (
            before.head_starts if before and before.catalogue.track_ids is ids else HeadStarts(ids.tie_keys)
        )
        space = VectorSpace.of(catalogue, before.vector_space if before else None)
        kinds = trait_kinds(catalogue.traits.tags, before.trait_kinds if before else None)
        return cls(catalogue, profiles, popularity, frozen(living), counts, trend, head_starts, space, kinds)

    @property
    def tie_keys(self) -> TieKeys:
        return self.catalogue.track_ids.tie_keys

    def chart(self, discovery: float = DEFAULT_DISCOVERY) -> Popular:
        return self._charts(max(discovery, DEFAULT_DISCOVERY))

    @cached_property
    def _charts(self) -> Callable[[float], Popular]:
        return lru_cache(_CHARTS_REMEMBERED)(partial(Popular, self.popularity, self.head_starts))

    def most_popular(self, rows: Ints, count: int) -> list[int]:
        keys = (self.tie_keys[rows], -self.popularity.tag_counts[rows], -self.popularity.listeners[rows])
        best: list[int] = rows[np.lexsort(keys)[:count]].tolist()
        return best

    def tagged(self, name: str, most: int) -> Ints:
        """Up to so many of the tracks that carry the tag most strongly, and as many for the genre."""
        rows = self.catalogue.graph.rows(name, most), self.profiles.traits.rows(GENRE + name, most)
        return np.unique(np.concatenate(rows))

    def lead_artists(self, rows: Ints) -> Ints:
        """As numbers of traits, or -1. A track's first trait is its lead artist, unless it has none."""
        starts, numbers, _ = self.profiles.traits.of_tracks(rows)
        first, has_traits = np.full(len(rows), -1, np.int32), starts[1:] > starts[:-1]
        own = numbers[starts[:-1][has_traits]]
        first[has_traits] = np.where(self.trait_kinds[own] == IS_GENRE, -1, own)
        return frozen(first)

    def sampling_keys(self, rows: Ints, listeners: Sequence[str]) -> Floats | TieKeys:
        """Hashes of the rows' ids. They differ by listener, so that no track is passed over for everyone."""
        keys = self.tie_keys[rows]
        return draws(keys, sum(map(checksum, set(listeners)))) if listeners else keys


def _without(deleted: Ints, counts: Ints) -> tuple[Mask, Ints]:
    """Which rows are not deleted, and the counts of those alone."""
    living, kept = np.ones(len(counts), np.bool_), counts.copy()
    living[deleted], kept[deleted] = False, 0
    return living, kept
