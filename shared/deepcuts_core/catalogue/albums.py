"""Which of the tracks that share an album title are on one album."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress, repeat
from typing import NamedTuple

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows
from deepcuts_core.catalogue.joint_credits import artists_in
from deepcuts_core.catalogue.track import Track
from deepcuts_core.music.credits import credits, lead_id, main_artists
from deepcuts_core.music.text import fold
from deepcuts_core.music.title_words import GENERIC_ALBUM
from deepcuts_core.music.versions import has_plain_title, plain_title

# An artist with this many tracks under a title has an album of their own.
_OWN_ALBUM_TRACKS = 4
# The others make a compilation if they are this many, and have no more than this many tracks on average.
_COMPILATION_ARTISTS, _COMPILATION_TRACKS_EACH = 3, 2
# A title with more tracks than this belongs to many albums, and reading them would hold up a request.
_MOST_TRACKS_READ = 1000
# Reading this many takes about as long as looking up one artist's among them.
_FEW_TRACKS = 24
# A year with fewer tracks is a bonus track's or a single's. The next year needs a whole album to count.
_YEAR_TRACKS, _NEXT_YEAR_TRACKS = 2, 6

VARIOUS_ARTISTS = ArtistKey()


class Album(NamedTuple):
    title: str
    artist: ArtistKey
    # Set only for an album that is named after its artist.
    year: int = 0


def self_titled_years(years: Iterable[int]) -> dict[int, int]:
    """For the years of an artist's self-titled tracks, the year of the album that each belongs to.

    Only these are told apart by year. Under any other title, several years mean a collection or a reissue.
    """
    counts, firsts = Counter(years), list[int]()
    for year in sorted(year for year, count in counts.items() if year and count >= _YEAR_TRACKS):
        if counts[year - 1] < _YEAR_TRACKS or min(counts[year - 1], counts[year]) >= _NEXT_YEAR_TRACKS:
            firsts.append(year)
    return {year: min(firsts, key=lambda first: abs(first - year), default=0) for year in counts}


class Albums:
    """Remembers what it has read, so make one for each request."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._facets = catalogue, catalogue.indexes["facets"]
        self._compilations: dict[str, set[ArtistKey]] = {}
        self._own_albums: set[AlbumKey] = set()
        self._years: dict[AlbumKey, dict[int, int]] = {}

    def of(self, track: Track) -> Album:
        key = AlbumKey(fold(track.album), self._artist(track.artist, track.artist_id, track.album_artist))
        if is_self_titled(track):
            if key not in self._years:
                (years,) = self._catalogue.metadata_columns(self._rows(key), "year")
                self._years[key] = self_titled_years(map(int, years))
            return Album(*key, self._years[key].get(track.year, 0))
        if _may_be_compiled(track.title, track.album_artist, plain_title(key.title)) and self._is_compiled(
            key
        ):
            return Album(key.title, VARIOUS_ARTISTS)
        return Album(*key)

    def _artist(self, artist: str, artist_id: str, album_artist: str = "") -> ArtistKey:
        if album_artist.strip() and (name := self._lead(album_artist)) != self._lead(artist):
            return ArtistKey(name)
        return ArtistKey("", artist_id) if lead_id(artist, artist_id) else ArtistKey(self._lead(artist))

    def _lead(self, artist: str) -> str:
        return artists_in(self._facets, credits(artist)[0])[0]

    def _rows(self, album: AlbumKey) -> list[int]:
        rows = album_rows(self._facets, album)
        return [] if len(rows) > _MOST_TRACKS_READ else rows.tolist()

    def _is_compiled(self, album: AlbumKey) -> bool:
        title, artist = album
        if title not in self._compilations:
            if album in self._own_albums:
                return False
            is_generic = GENERIC_ALBUM.fullmatch(plain_title(title).strip("[]<>()"))
            rows = [] if is_generic else self._rows(AlbumKey(title, VARIOUS_ARTISTS))
            # Most tracks are on an album of their artist's own, which takes few rows to show.
            if (
                len(rows) > _FEW_TRACKS
                and self._counts(title, self._rows(album))[artist] >= _OWN_ALBUM_TRACKS
            ):
                self._own_albums.add(album)
                return False
            self._compilations[title] = _compiled_artists(self._counts(title, rows))
        return artist in self._compilations[title]

    def _counts(self, album_title: str, rows: list[int]) -> Counter[ArtistKey]:
        """By artist, those of a title's rows that may be on a compilation."""
        titles, album_artists, *written = self._catalogue.metadata_columns(
            rows, "title", "album_artist", "artist", "artist_id"
        )
        may_be = map(_may_be_compiled, titles, album_artists, repeat(plain_title(album_title)))
        counts = Counter[ArtistKey]()
        for (artist, artist_id), count in Counter(compress(zip(*written, strict=True), may_be)).items():
            counts[self._artist(artist, artist_id)] += count
        return counts


def is_self_titled(track: Track) -> bool:
    return (fold(track.album),) == main_artists(track.artist)[:1]


def _compiled_artists(counts: Counter[ArtistKey]) -> set[ArtistKey]:
    few = {artist: count for artist, count in counts.items() if count < _OWN_ALBUM_TRACKS}
    is_small = sum(few.values()) <= _COMPILATION_TRACKS_EACH * len(few)
    return set(few) if len(few) >= _COMPILATION_ARTISTS and is_small else set()


def _may_be_compiled(title: str, album_artist: str, plain_album: str) -> bool:
    """Many artists' singles share a title, and each is an album of its own."""
    return not album_artist.strip() and not has_plain_title(fold(title), plain_album)
