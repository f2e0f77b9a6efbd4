"""Finds playlists by their titles or by their tracks, and adds up their votes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
from scipy import sparse

from deepcuts_core.catalogue.baskets import TrackSets
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.accumulators import zeroed_totals
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, distinct, encode, owners, starts_of, texts
from deepcuts_core.music.text import checksum
from deepcuts_recommender.rankers.themes.terms import grams, stems

# Of a title. The rest is a description.
_MOST_WORDS = 16
# Titles with a lower cosine than this have only some letters in common.
_LEAST_COSINE = 0.3
# A playlist votes with this power of its title's cosine.
_TITLE_POWER = 3


def _hashed_grams(own: tuple[str, ...]) -> list[int]:
    return sorted(set(map(checksum, grams(own))))


def _title_stems(title: str) -> tuple[str, ...]:
    return stems(title)[:_MOST_WORDS]


@dataclass(frozen=True)
class _Block:
    """Some playlists, numbered from 0."""

    # Each playlist's number among the distinct titles.
    title_of: Ints
    # The hashes of the titles' n-grams, in rising order, and a matrix of titles by n-grams.
    grams: Longs
    by_gram: sparse.csc_array
    # A matrix of playlists by rows, laid out both ways.
    tracks: sparse.csr_array
    holders: sparse.csc_array

    @classmethod
    def of(cls, titles: pa.Array, sets: TrackSets, row_count: int) -> "_Block":
        codes, written = encode(titles)
        numbers: dict[tuple[str, ...], int] = {}
        of_written = [numbers.setdefault(_title_stems(one), len(numbers)) for one in written.to_pylist()]
        hashes = list(map(_hashed_grams, numbers))
        known, columns = np.unique(np.fromiter(chain(*hashes), np.int64), return_inverse=True)
        by_gram = sparse.csr_array(
            (np.ones(len(columns)), columns, starts_of(np.fromiter(map(len, hashes), np.int64))),
            (len(hashes), len(known)),
        )
        tracks = sparse.csr_array(
            (np.ones(len(sets.rows), np.int8), sets.rows, sets.starts.astype(np.int32)),
            (len(codes), row_count),
        )
        title_of = np.array(of_written, np.int32)[codes]
        return cls(title_of, known, by_gram.tocsc(), tracks, tracks.tocsc())


@dataclass(frozen=True)
class TitledPlaylists:
    """The snapshot's playlists and then the edited ones. Arrays of weights go by that order."""

    catalogue: Catalogue = field(repr=False)
    # None until some playlist has a title, so that other catalogues pay nothing.
    _stored: _Block | None = None

    @classmethod
    def of(cls, catalogue: Catalogue, before: "TitledPlaylists | None") -> "TitledPlaylists":
        baskets = catalogue.baskets["playlists"]
        if before and before.catalogue.baskets["playlists"] is baskets:
            return before
        stored, titles = (
            before._stored if before else None,
            catalogue.snapshot.parts["playlists"]["playlist_title"],
        )
        if not stored and (
            any(catalogue.overlay.playlist_titles.values())
            or (not before and any(titles.unique().to_pylist()))
        ):
            stored = _Block.of(titles, baskets.as_sets(), len(catalogue.track_ids.stored))
        return cls(catalogue, stored)

    @property
    def has_titles(self) -> bool:
        return self._stored is not None

    @cached_property
    def _blocks(self) -> tuple[_Block, _Block]:
        assert self._stored is not None
        edited = self.catalogue.baskets["playlists"].edited
        lists = owners(np.fromiter(map(len, edited.values()), np.int64))
        sets = TrackSets.of(lists, np.concatenate([lists[:0], *edited.values()]), len(edited))
        titles = texts(map(self.catalogue.playlist_title, edited))
        return self._stored, _Block.of(titles, sets, len(self.catalogue.track_ids))

    @cached_property
    def sizes(self) -> Longs:
        """0 for a stored playlist that an edit has replaced."""
        baskets = self.catalogue.baskets["playlists"]
        sizes = np.concatenate([np.diff(block.tracks.indptr) for block in self._blocks]).astype(np.int64)
        sizes[[number for number in map(baskets.names.number, baskets.edited) if number is not None]] = 0
        return sizes

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.sizes))

    def holder_counts(self, rows: Ints) -> Floats:
        """For each row, the number of playlists that hold it."""
        return self._holder_counts.take(rows, mode="clip") * (rows < len(self._holder_counts))

    @cached_property
    def _holder_counts(self) -> Floats:
        stored, edited = (np.diff(block.holders.indptr) for block in self._blocks)
        rows, replaced = self.votes((self.sizes == 0).astype(np.float64))
        counts: Floats = (np.pad(stored, (0, len(edited) - len(stored))) + edited).astype(np.float64)
        counts[rows] -= replaced
        return counts

    @cached_property
    def _titles(self) -> "_Titles":
        return _Titles(self._blocks, self.sizes > 0)

    def titled_like(self, text: str) -> Floats:
        """A weight for each playlist, of at most 1."""
        return self._titles.weights(_title_stems(text))

    def overlaps(self, rows: Ints, values: Floats) -> Floats:
        """For each playlist, the sum of the values of those of the rows that it holds."""
        totals = []
        for block in self._blocks:
            known = rows < block.holders.shape[1]
            totals.append(block.holders[:, rows[known]] @ values[known])
        overlaps: Floats = np.concatenate(totals) * (self.sizes > 0)
        return overlaps

    def votes(self, weights: Floats) -> tuple[Ints, Floats]:
        """The rising rows that playlists with a weight hold, and the sum of those weights for each."""
        held = []
        with zeroed_totals(len(self.catalogue.track_ids), 2**63) as memory:
            totals, split = memory.view(np.float64), np.split(weights, [len(self._blocks[0].title_of)])
            for block, own in zip(self._blocks, split, strict=True):
                if len(voters := np.flatnonzero(own > 0)):
                    lists = block.tracks[voters]
                    np.add.at(totals, lists.indices, np.repeat(own[voters], np.diff(lists.indptr)))
                    held.append(lists.indices)
            rows = distinct(np.concatenate([np.empty(0, np.int32), *held], dtype=np.int32))
            sums, totals[rows] = totals[rows], 0
        return rows, sums


class _Titles:
    """TF-IDF vectors of the titles' n-grams, where each playlist is a document."""

    def __init__(self, blocks: Sequence[_Block], living: Mask) -> None:
        self._blocks = blocks
        self._living = np.split(living, [len(blocks[0].title_of)])
        counts = [
            np.bincount(block.title_of, own, block.by_gram.shape[0])
            for block, own in zip(blocks, self._living, strict=True)
        ]
        self._grams, places = np.unique(
            np.concatenate([block.grams for block in blocks]), return_inverse=True
        )
        having = np.concatenate([own @ block.by_gram for block, own in zip(blocks, counts, strict=True)])
        self._unseen = (1 + np.log1p(living.sum())) ** 2
        # The squares of the IDFs.
        self._squares = (1 + np.log1p(living.sum()) - np.log1p(np.bincount(places, having))) ** 2
        self._norms = [
            np.sqrt(block.by_gram @ self._squares[self._grams.searchsorted(block.grams)]).clip(1)
            for block in blocks
        ]

    def weights(self, title: tuple[str, ...]) -> Floats:
        hashes = np.array(_hashed_grams(title), np.int64)
        seen = self._squares[_places(self._grams, hashes)]
        norm = max(np.sqrt(seen.sum() + self._unseen * (len(hashes) - len(seen))), 1)
        weights = []
        for block, living, norms in zip(self._blocks, self._living, self._norms, strict=True):
            places = _places(block.grams, hashes)
            squares = self._squares[self._grams.searchsorted(block.grams[places])]
            cosines = block.by_gram[:, places] @ squares / (norms * norm)
            by_title = (cosines >= _LEAST_COSINE) * cosines**_TITLE_POWER
            weights.append(by_title[block.title_of] * living)
        return np.concatenate(weights)


def _places(known: Longs, wanted: Longs) -> Longs:
    """Where those of the wanted that are known stand among them."""
    places = known.searchsorted(wanted)
    found: Longs = places[known.searchsorted(wanted, "right") > places]
    return found
