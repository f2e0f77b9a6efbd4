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
from deepcuts_core.catalogue.albums import is_self_titled, self_titled_years
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows, artist_rows
from deepcuts_core.catalogue.snapshot import Snapshot
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.music.text import fold

# Shorter lists are not cached. A track is in only a few lists, so the cache needs no eviction.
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
    is_self_titled: bool


@dataclass(frozen=True)
class Discography:
    # In listing order, with each row's folded album.
    rows: Ints
    album_names: NDArray[np.object_]
    # What it was sorted from: the rows as the index gave them, and the edited tracks among them.
    indexed: Ints
    edited: Mapping[int, Track]
    # Each row's year if its album is named after its artist, and otherwise -1.
    self_titled: Ints

    @cached_property
    def albums(self) -> list[tuple[int, int]]:
        """Each album's first row and its number of tracks."""
        titles, years = self.album_names.tolist(), self.self_titled.tolist()
        album_year = self_titled_years(year for year in years if year >= 0)
        keys = [(title, album_year.get(year, 0)) for title, year in zip(titles, years, strict=True)]
        firsts = dict(zip(reversed(keys), self.rows[::-1].tolist(), strict=True))
        return [(firsts[key], count) for key, count in Counter(keys).items() if key[0]]


_EMPTY = Discography(
    np.empty(0, np.int32), np.empty(0, np.object_), np.empty(0, np.int32), {}, np.empty(0, np.int32)
)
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
        album, title = intern(fold(track.album)), fold(track.title)
        return _SortKey(not track.year, track.year, album, title, track.track_id, row, is_self_titled(track))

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
        np.insert(
            known.self_titled[stays], slots, [one.year if one.is_self_titled else -1 for one in arriving]
        ),
    )
