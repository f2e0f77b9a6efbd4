"""Which of the tracks that share an album title are on one album."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows
from deepcuts_core.catalogue.joint_credits import artists_in
from deepcuts_core.catalogue.track import Track
from deepcuts_core.music.credits import credits, lead_id, main_artists
from deepcuts_core.music.text import fold
from deepcuts_core.music.title_words import GENERIC_ALBUM
from deepcuts_core.music.versions import plain_title

# An artist with this many tracks under a title has an album of their own.
_OWN_ALBUM_TRACKS = 4
# The others make a compilation if they are this many, and have no more than this many tracks on average.
_COMPILATION_ARTISTS, _COMPILATION_TRACKS_EACH = 3, 2
# A title with more tracks than this belongs to many albums, and reading them would hold up a request.
_MOST_TRACKS_READ = 1000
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
        self._years: dict[AlbumKey, dict[int, int]] = {}

    def of(self, track: Track) -> Album:
        title, artist = fold(track.album), self._artist(track)
        if is_self_titled(track):
            if (key := AlbumKey(title, artist)) not in self._years:
                self._years[key] = self_titled_years(one.year for one in self._tracks(key))
            return Album(title, artist, self._years[key].get(track.year, 0))
        if _may_be_compiled(track):
            if title not in self._compilations:
                self._compilations[title] = self._compiled_artists(title)
            if artist in self._compilations[title]:
                return Album(title, VARIOUS_ARTISTS)
        return Album(title, artist)

    def _artist(self, track: Track) -> ArtistKey:
        lead = self._lead(track.artist)
        if track.album_artist.strip() and (name := self._lead(track.album_artist)) != lead:
            return ArtistKey(name)
        artist_id = lead_id(track.artist, track.artist_id)
        return ArtistKey("", artist_id) if artist_id else ArtistKey(lead)

    def _lead(self, artist: str) -> str:
        return artists_in(self._facets, credits(artist)[0])[0]

    def _tracks(self, album: AlbumKey) -> list[Track]:
        rows = album_rows(self._facets, album)
        return [] if len(rows) > _MOST_TRACKS_READ else list(map(self._catalogue.metadata, rows.tolist()))

    def _compiled_artists(self, title: str) -> set[ArtistKey]:
        if GENERIC_ALBUM.fullmatch(plain_title(title).strip("[]<>()")):
            return set()
        tracks = filter(_may_be_compiled, self._tracks(AlbumKey(title, ArtistKey())))
        few = {
            one: count
            for one, count in Counter(map(self._artist, tracks)).items()
            if count < _OWN_ALBUM_TRACKS
        }
        is_compilation = len(few) >= _COMPILATION_ARTISTS and sum(
            few.values()
        ) <= _COMPILATION_TRACKS_EACH * len(few)
        return set(few) if is_compilation else set()


def is_self_titled(track: Track) -> bool:
    return (fold(track.album),) == main_artists(track.artist)[:1]


def _may_be_compiled(track: Track) -> bool:
    """Many artists' singles share a title, and each is an album of its own."""
    return not track.album_artist.strip() and plain_title(fold(track.title)) != plain_title(fold(track.album))
