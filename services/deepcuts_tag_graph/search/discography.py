"""An artist's tracks in the order in which they are listed. A long list is sorted once for each snapshot."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from sys import intern
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from deepcuts.errors import NotFound
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows, artist_rows
from deepcuts_core.catalogue.snapshot import Snapshot
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.music.text import fold

# Shorter lists are not cached. A track is in four lists at most, so the cache needs no eviction.
_LEAST_CACHED = 200
# About how many tracks a binary search reads.
_READS_PER_SEARCH = 16


class _SortKey(NamedTuple):
    is_undated: bool
    year: int
    album: str
    title: str
    track_id: str
    row: int


@dataclass(frozen=True)
class Discography:
    # In listing order, with each row's folded album.
    rows: Ints
    album_names: NDArray[np.object_]
    # What it was sorted from: the rows as the index gave them, and the edited tracks among them.
    indexed: Ints
    edited: Mapping[int, Track]

    @cached_property
    def albums(self) -> list[tuple[int, int]]:
        """Each album's first row and its number of tracks."""
        names = self.album_names.tolist()
        firsts = dict(zip(reversed(names), self.rows[::-1].tolist(), strict=True))
        return [(firsts[name], count) for name, count in Counter(names).items() if name]


_EMPTY = Discography(np.empty(0, np.int32), np.empty(0, np.object_), np.empty(0, np.int32), {})
_CACHE = WeakKeyDictionary[Snapshot, dict[AlbumKey, Discography]]()


def discography(catalogue: Catalogue, artist: ArtistKey, album: str = "") -> Discography:
    facets = catalogue.indexes["facets"]
    rows = artist_rows(facets, artist)
    if not len(rows):
        raise NotFound(f"no track is by the artist {artist.artist_id or artist.name!r}")
    rows = album_rows(facets, AlbumKey(album, artist)) if album else rows
    edited_rows = rows[facets.stale[rows]].tolist() if len(facets.stale) else []
    edited = {row: catalogue.overlay.tracks[row] for row in edited_rows}
    if len(rows) < _LEAST_CACHED:
        return _updated(catalogue, _EMPTY, rows, edited)
    cache = _CACHE.setdefault(catalogue.snapshot, {})
    key = AlbumKey(fold(album), ArtistKey("" if artist.artist_id else fold(artist.name), artist.artist_id))
    found = cache.get(key, _EMPTY)
    if found.edited != edited or not np.array_equal(found.indexed, rows):
        found = cache[key] = _updated(catalogue, found, rows, edited)
    return found


def _updated(
    catalogue: Catalogue, known: Discography, rows: Ints, edited: Mapping[int, Track]
) -> Discography:
    """Tracks that are as they were in `known` keep their order, and the others are put in among them."""

    def sort_key(row: int) -> _SortKey:
        track = catalogue.metadata(row)
        return _SortKey(
            not track.year, track.year, intern(fold(track.album)), fold(track.title), track.track_id, row
        )

    changed = [row for row in {*edited, *known.edited} if edited.get(row) is not known.edited.get(row)]
    stays = np.isin(known.rows, rows) & ~np.isin(known.rows, changed)
    if (len(rows) - stays.sum()) * _READS_PER_SEARCH > len(rows):
        stays[:] = False
    staying = known.rows[stays]
    arriving = sorted(map(sort_key, rows[~np.isin(rows, staying)].tolist()))
    in_order = staying.tolist()
    slots = np.array([bisect_left(in_order, one, key=sort_key) for one in arriving], np.intp)
    return Discography(
        np.insert(staying, slots, [one.row for one in arriving]),
        np.insert(known.album_names[stays], slots, np.array([one.album for one in arriving], np.object_)),
        rows,
        edited,
    )
