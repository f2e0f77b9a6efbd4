"""Keeps a page from filling up with one artist, one album or one song."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from itertools import repeat

from deepcuts_core.catalogue.albums import Album, Albums
from deepcuts_core.catalogue.facets import AlbumKey, album_rows
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.music.text import fold
from deepcuts_recommender.pipeline.credits import BLANK, Credit, Credited, Credits
from deepcuts_recommender.pipeline.identity import Song
from deepcuts_recommender.pipeline.one_version import OneVersion


class Diversity:
    """Counts what a page holds so far. A cap of 0 is no cap. `taken` songs are refused in any case."""

    def __init__(
        self, credits: Credits, per_artist: int, per_album: int, one_version: bool, taken: Set[Song]
    ) -> None:
        self.credits, self._catalogue, self._one_version = credits, credits.catalogue, one_version
        self._per_artist, self._per_album = per_artist, per_album
        self.is_active = bool(per_artist or per_album or one_version or taken)
        self._versions = OneVersion(credits, taken)
        # The page's tracks by album title. Which album each is on matters only once a title reaches the cap.
        self._by_album_title: dict[str, list[Track]] = defaultdict(list)
        self._counted_albums: dict[str, Counter[Album]] = defaultdict(Counter)
        self._albums = Albums(self._catalogue)
        # The page's tracks by the number of an id or a name, and those where no id goes with the name.
        self._counts: dict[int, int] = {}
        self._bare_counts: dict[int, int] = {}
        self._full_ids: list[int] = []
        # A cap has held back a track that a later page could take.
        self.held_back = False

    def note(self, barred: Collection[int], heard: Collection[int], histories: Sequence[Ints]) -> None:
        """No version of a barred track may follow. The others may, but no other version of them."""
        if self._one_version:
            self._versions.note(barred, heard, histories)

    def count(self, rows: Collection[int]) -> None:
        """These use up the caps."""
        if rows and (self._per_artist or self._per_album):
            for row, credit, _ in self.credits.of(list(rows)):
                self._count(row, credit)

    def admitted(self, rows: Sequence[int]) -> Iterator[bool]:
        """Whether the page accepts each row. It counts an accepted one when its turn comes."""
        return map(self.admit, self.credits.of(rows)) if self.is_active else repeat(True, len(rows))

    def accepts(self, track: Credited) -> bool:
        return self.admit(track, False)

    def admit(self, track: Credited, is_joining: bool = True) -> bool:
        row, credit, initial = track
        is_capped = self.has_a_full_artist(credit)
        if is_capped and self.held_back:
            return False
        if self._per_album and not is_capped:
            is_capped = self._is_album_full(self._catalogue.metadata(row))
        bars_song = is_joining and self._one_version and not is_capped
        if self._versions.refuses(row, credit[1] if credit[0] == BLANK else credit[0], initial, bars_song):
            return False
        if is_capped:
            self.held_back = True
        elif is_joining:
            self._count(row, credit)
        return not is_capped

    def has_a_full_artist(self, credit: Credit) -> bool:
        """Two ids of one name are two artists. A bare name may be either."""
        (artist_id, name, guests), counts = credit, self._counts
        if artist_id == BLANK:
            most = counts.get(name, 0)
        else:
            most = counts.get(artist_id, 0) + self._bare_counts.get(name, 0)
        for guest in guests:
            most = max(most, counts.get(guest, 0))
        return 0 < self._per_artist <= most

    def _is_album_full(self, track: Track) -> bool:
        title = fold(track.album)
        if len(self._by_album_title.get(title, ())) < self._per_album:
            return False
        return self._album_counts(title)[self._albums.of(track)] >= self._per_album

    def _album_counts(self, title: str) -> Counter[Album]:
        counts = self._counted_albums[title]
        counts.update(map(self._albums.of, self._by_album_title[title][counts.total() :]))
        return counts

    def _count(self, row: int, credit: Credit) -> None:
        if self._per_album and (metadata := self._catalogue.metadata(row)).album.strip():
            self._by_album_title[fold(metadata.album)].append(metadata)
        (artist_id, name, bare), counts = credit, self._counts
        if artist_id != BLANK:
            counts[artist_id] = count = counts.get(artist_id, 0) + 1
            if count == self._per_artist:
                self._full_ids.append(artist_id)
            if name != BLANK:
                counts[name] = counts.get(name, 0) + 1
        elif name != BLANK:
            bare += (name,)
        for one in bare:
            counts[one] = counts.get(one, 0) + 1
            self._bare_counts[one] = self._bare_counts.get(one, 0) + 1

    def capped_rows(self) -> list[Ints]:
        """Rows that are sure to be refused, so that a ranker need not offer them one by one."""
        names = [name for name, count in self._bare_counts.items() if 0 < self._per_artist <= count]
        full = list(map(self.credits.artist, self._full_ids + names))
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
