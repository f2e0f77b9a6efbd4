"""Keeps a page from filling up with one artist, one album or one song."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from itertools import chain, repeat

from deepcuts_core.catalogue.albums import Album, Albums
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.music.text import fold
from deepcuts_recommender.pipeline.identity import Heading, Song, artists_on, heading_of, headings
from deepcuts_recommender.pipeline.one_version import OneVersion
from deepcuts_recommender.pipeline.view import View

# Tracks are read this many at a time.
_PIECE = 40


class Diversity:
    """Counts what a page holds so far. A cap of 0 is no cap. `taken` songs are refused in any case."""

    def __init__(
        self, view: View, per_artist: int, per_album: int, one_version: bool, taken: Set[Song]
    ) -> None:
        self._catalogue, self._one_version = view.catalogue, one_version
        self._per_artist, self._per_album = per_artist, per_album
        self.is_active = bool(per_artist or per_album or one_version or taken)
        self._versions = OneVersion(self._catalogue, taken)
        # The page's tracks by album title. Which album each is on matters only once a title reaches the cap.
        self._by_album_title: dict[str, list[Track]] = defaultdict(list)
        self._counted_albums: dict[str, Counter[Album]] = defaultdict(Counter)
        self._albums = Albums(self._catalogue)
        # A Counter takes several times as long for each of these counts.
        self._by_id: dict[str, int] = defaultdict(int)
        self._by_name: dict[str, int] = defaultdict(int)
        self._by_name_alone: dict[str, int] = defaultdict(int)
        # A cap has held back a track that a later page could take.
        self.held_back = False

    def heard(self, rows: Iterable[int], histories: Sequence[Ints]) -> None:
        """These may follow, but no other version of them."""
        if self._one_version:
            self._versions.note(rows, barred=False)
            self._versions.note_histories(histories)

    def bar(self, rows: Iterable[int]) -> None:
        """No version of these may follow."""
        if self._one_version:
            self._versions.note(rows, barred=True)

    def count(self, rows: Collection[int]) -> None:
        """These use up the caps."""
        if rows and (self._per_artist or self._per_album):
            for row, title, artist, artist_id, _ in headings(self._catalogue, list(rows)):
                self._count(row, artists_on(self._catalogue, title, artist, artist_id))

    def admitted(self, rows: Sequence[int]) -> Iterator[bool]:
        """Whether the page accepts each row. It counts an accepted one when its turn comes."""
        if not self.is_active:
            return repeat(True, len(rows))
        pieces = (headings(self._catalogue, rows[at : at + _PIECE]) for at in range(0, len(rows), _PIECE))
        return map(self._admit, chain.from_iterable(pieces))

    def admit(self, row: int) -> bool:
        return not self.is_active or self._admit(heading_of(self._catalogue, row))

    def accepts(self, row: int) -> bool:
        return not self.is_active or bool(self._accepted(heading_of(self._catalogue, row)))

    def _admit(self, heading: Heading) -> bool:
        if not (artists := self._accepted(heading)):
            return False
        if self._one_version:
            self._versions.add(heading, artists[0])
        self._count(heading[0], artists)
        return True

    def _accepted(self, heading: Heading) -> tuple[ArtistKey, ...]:
        """The track's artists, or none if it is refused."""
        row, title, artist, artist_id, _ = heading
        # Most refusals are of this kind, and need no names or titles taken apart.
        if self.held_back and 0 < self._per_artist <= self._by_id.get(artist_id, 0):
            return ()
        artists = artists_on(self._catalogue, title, artist, artist_id)
        is_capped = self.has_a_full_artist(artists)
        if (is_capped and self.held_back) or self._versions.refuses(heading, artists[0]):
            return ()
        if is_capped or (self._per_album and self._is_album_full(self._catalogue.metadata(row))):
            self.held_back = True
            return ()
        return artists

    def has_a_full_artist(self, artists: tuple[ArtistKey, ...]) -> bool:
        """Two ids of one name are two artists. A bare name may be either."""
        for name, artist_id in artists:
            count = self._by_id[artist_id] + self._by_name_alone[name] if artist_id else self._by_name[name]
            if 0 < self._per_artist <= count:
                return True
        return False

    def _is_album_full(self, track: Track) -> bool:
        title = fold(track.album)
        if len(self._by_album_title.get(title, ())) < self._per_album:
            return False
        return self._album_counts(title)[self._albums.of(track)] >= self._per_album

    def _album_counts(self, title: str) -> Counter[Album]:
        counts = self._counted_albums[title]
        counts.update(map(self._albums.of, self._by_album_title[title][counts.total() :]))
        return counts

    def _count(self, row: int, artists: tuple[ArtistKey, ...]) -> None:
        if self._per_album and (metadata := self._catalogue.metadata(row)).album.strip():
            self._by_album_title[fold(metadata.album)].append(metadata)
        for name, artist_id in artists:
            if artist_id:
                self._by_id[artist_id] += 1
            if name:
                self._by_name[name] += 1
                self._by_name_alone[name] += not artist_id

    def capped_rows(self) -> list[Ints]:
        """Rows that are sure to be refused, so that a ranker need not offer them one by one."""
        full = [
            ArtistKey("", artist_id)
            for artist_id, count in self._by_id.items()
            if 0 < self._per_artist <= count
        ]
        full += [
            ArtistKey(name) for name, count in self._by_name_alone.items() if 0 < self._per_artist <= count
        ]
        albums = [
            AlbumKey(title, album.artist)
            for title, tracks in self._by_album_title.items()
            if len(tracks) >= self._per_album
            for album, count in self._album_counts(title).items()
            if count >= self._per_album and album.artist.artist_id and not album.year
        ]
        index = self._catalogue.indexes["facets"]
        self.held_back |= bool(full or albums)
        return [credited_rows(self._catalogue, artist) for artist in full] + [
            album_rows(index, album) for album in albums
        ]
