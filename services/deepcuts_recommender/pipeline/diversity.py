"""Keeps a page from filling up with one artist, one album or one song."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set

import numpy as np

from deepcuts_core.catalogue.albums import Album, Albums
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.arrays import Ints, Mask, distinct
from deepcuts_core.music.text import fold
from deepcuts_recommender.pipeline.identity import Identity, Song, identity_of, owner_of
from deepcuts_recommender.pipeline.view import View


class Diversity:
    """Counts what a page holds so far. A cap of 0 is no cap. `taken` songs are refused in any case."""

    def __init__(
        self, view: View, per_artist: int, per_album: int, one_version: bool, taken: Set[Song]
    ) -> None:
        self._view, self._per_artist, self._per_album, self._one_version = (
            view,
            per_artist,
            per_album,
            one_version,
        )
        self.is_active = bool(per_artist or per_album or one_version or taken)
        self._songs = set(taken)
        self._heard_versions: dict[Song, set[int]] = {}
        # Heard and barred tracks by lead artist. Their titles are taken apart only if that artist comes up.
        self._unread: dict[str, list[tuple[int, Track, bool]]] = defaultdict(list)
        # The rows of long histories that are still unread, and the artists whose rows have been read.
        self._history: Mask | None = None
        self._looked_up: set[ArtistKey] = set()
        # The page's tracks by album title. Which album each is on matters only once a title reaches the cap.
        self._by_album_title: dict[str, list[Track]] = defaultdict(list)
        self._counted_albums = defaultdict[str, Counter[Album]](Counter)
        self._albums = Albums(view.catalogue)
        # A Counter takes several times as long for each of these counts.
        self._by_id, self._by_name_alone, self._by_name = (defaultdict[str, int](int) for _ in range(3))
        # A cap has held back a track that a later page could take.
        self.held_back = False

    def heard(self, rows: Iterable[int], histories: Sequence[Ints]) -> None:
        """These may follow, but no other version of them. Histories are long, so they are read lazily."""
        if not self._one_version:
            return
        self._note(rows, barred=False)
        if histories:
            self._history = np.zeros(len(self._view.catalogue.track_ids), np.bool_)
            self._history[np.concatenate(histories)] = True

    def bar(self, rows: Iterable[int]) -> None:
        """No version of these may follow."""
        if self._one_version:
            self._note(rows, barred=True)

    def count(self, rows: Iterable[int]) -> None:
        """These use up the caps."""
        for row in rows if self._per_artist or self._per_album else ():
            self._count(row, identity_of(self._view.catalogue, self._view.catalogue.metadata(row)))

    def _note(self, rows: Iterable[int], *, barred: bool) -> None:
        for row in rows:
            track = self._view.catalogue.metadata(row)
            self._unread[owner_of(self._view.catalogue, track)].append((row, track, barred))

    def _read_heard(self, lead: ArtistKey) -> None:
        noted = self._unread.pop(lead.artist_id or lead.name, [])
        if self._history is not None and any(lead) and lead not in self._looked_up:
            self._looked_up.add(lead)
            rows = credited_rows(self._view.catalogue, lead)
            rows = distinct(rows[self._history[rows]])
            self._history[rows] = False
            noted += [(row, self._view.catalogue.metadata(row), False) for row in rows.tolist()]
        for row, track, barred in noted:
            song = identity_of(self._view.catalogue, track).song
            if barred:
                self._songs.add(song)
            else:
                self._heard_versions.setdefault(song, set()).add(row)

    def _is_another_version(self, row: int, song: Song) -> bool:
        return bool(song) and (song in self._songs or row not in self._heard_versions.get(song, (row,)))

    def admit(self, row: int) -> bool:
        """Counts the track if the page accepts it."""
        if not self.is_active:
            return True
        if track := self._accepted(row):
            if self._one_version:
                self._songs.add(track.song)
            self._count(row, track)
        return bool(track)

    def accepts(self, row: int) -> bool:
        return not self.is_active or bool(self._accepted(row))

    def _accepted(self, row: int) -> Identity | None:
        metadata = self._view.catalogue.metadata(row)
        # Most refusals are of this kind, and need no names or titles taken apart.
        if self.held_back and 0 < self._per_artist <= self._by_id.get(metadata.artist_id, 0):
            return None
        track = identity_of(self._view.catalogue, metadata)
        self._read_heard(track.lead)
        if self._is_another_version(row, track.song):
            return None
        album_is_full = self._per_album and self._is_album_full(metadata)
        if album_is_full or (self._per_artist and any(map(self._is_full, (track.lead, *track.guests)))):
            self.held_back = True
            return None
        return track

    def _is_full(self, artist: ArtistKey) -> bool:
        """Two ids of one name are two artists. A bare name may be either."""
        if artist.artist_id:
            return self._by_id[artist.artist_id] + self._by_name_alone[artist.name] >= self._per_artist
        return self._by_name[artist.name] >= self._per_artist

    def _is_album_full(self, track: Track) -> bool:
        title = fold(track.album)
        if len(self._by_album_title.get(title, ())) < self._per_album:
            return False
        return self._album_counts(title)[self._albums.of(track)] >= self._per_album

    def _album_counts(self, title: str) -> Counter[Album]:
        counts = self._counted_albums[title]
        counts.update(map(self._albums.of, self._by_album_title[title][counts.total() :]))
        return counts

    def _count(self, row: int, track: Identity) -> None:
        if self._per_album and (metadata := self._view.catalogue.metadata(row)).album.strip():
            self._by_album_title[fold(metadata.album)].append(metadata)
        for name, artist_id in (track.lead, *track.guests):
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
        index = self._view.catalogue.indexes["facets"]
        self.held_back |= bool(full or albums)
        return [credited_rows(self._view.catalogue, artist) for artist in full] + [
            album_rows(index, album) for album in albums
        ]
