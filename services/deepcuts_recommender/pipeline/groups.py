"""Ranks artists and albums by their best few tracks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from heapq import heappop, heappush
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from deepcuts_core.catalogue.albums import VARIOUS_ARTISTS, Album, Albums
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows
from deepcuts_core.catalogue.track import Track
from deepcuts_core.music.credits import as_written
from deepcuts_core.music.text import fold
from deepcuts_recommender.pipeline.filters import DEFAULT_PER_ARTIST, Heard
from deepcuts_recommender.pipeline.identity import lead_of
from deepcuts_recommender.pipeline.recommend import Page, Request, recommend
from deepcuts_recommender.pipeline.view import View

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

_TRACKS_EACH = 3
_GROWTH = 8


class RankedArtist(NamedTuple):
    artist: ArtistKey
    score: float
    tracks: list[Track]


class RankedAlbum(NamedTuple):
    album: AlbumKey
    year: int
    score: float
    tracks: list[Track]


class _Entry(NamedTuple):
    place: int
    score: float
    track: Track


class _Group(NamedTuple, Generic[Key]):
    # Its negated score, and the place of its first track. No two groups have the same.
    order: tuple[float, int]
    key: Key
    entries: list[_Entry]

    @property
    def score(self) -> float:
        return -self.order[0]

    @property
    def tracks(self) -> list[Track]:
        return [entry.track for entry in self.entries]


def recommend_artists(view: View, request: Request) -> tuple[Page, list[RankedArtist]]:
    filter_ = replace(
        request.filter,
        exclude_seed_artists=request.filter.exclude_seed_artists or request.filter.heard is Heard.EXCLUDE,
        max_per_artist=_TRACKS_EACH,
        max_per_album=0,
    )
    return _enough(view, replace(request, filter=filter_), partial(_artists_on, view))


def recommend_albums(view: View, request: Request) -> tuple[Page, list[RankedAlbum]]:
    filter_ = replace(request.filter, max_per_artist=0, max_per_album=_TRACKS_EACH)
    albums_on = partial(_albums_on, view, request, Albums(view.catalogue))
    return _enough(view, replace(request, filter=filter_), albums_on)


def _enough(
    view: View, request: Request, groups_on: Callable[[Page], list[Result]]
) -> tuple[Page, list[Result]]:
    size, filter_ = request.page_size * _TRACKS_EACH, replace(request.filter, one_version=True)
    while True:
        page = recommend(view, replace(request, filter=filter_, page_size=size, may_be_radio=False))
        groups = groups_on(page)
        # Tracks with no artist or album take up room, so a full page may still hold too few.
        if len(groups) >= request.page_size or len(page.rows) < size or page.filler[-1]:
            return page, groups[: request.page_size]
        size *= _GROWTH


def _earned(view: View, page: Page) -> list[_Entry]:
    entries = enumerate(zip(page.rows, page.scores, page.filler, strict=True))
    return [
        _Entry(place, score, view.catalogue.metadata(row))
        for place, (row, score, is_filler) in entries
        if not is_filler
    ]


def _grouped(entries: list[_Entry], key_of: Callable[[Track], Key | None]) -> list[_Group[Key]]:
    """Best first."""
    by_key = defaultdict[Key, list[_Entry]](list)
    for entry in entries:
        if (key := key_of(entry.track)) is not None:
            by_key[key].append(entry)
    return sorted(
        _Group((-sum(one.score for one in own), own[0].place), key, own) for key, own in by_key.items()
    )


def _by_album(entries: list[_Entry], albums: Albums) -> Iterator[_Group[Album]]:
    """Best first. Telling a title's albums apart is slow, so that waits until one of them could come next."""
    waiting: list[_Group[Album]] = []
    for title in _grouped(entries, lambda track: fold(track.album) if track.album.strip() else None):
        while waiting and waiting[0].order < title.order:
            yield heappop(waiting)
        for album in _grouped(title.entries, albums.of):
            heappush(waiting, album)
    yield from sorted(waiting)


def _artists_on(view: View, page: Page) -> list[RankedArtist]:
    return [
        RankedArtist(_written_lead(view, group.tracks[0]), group.score, group.tracks)
        for group in _grouped(_earned(view, page), partial(_lead, view))
    ]


def _lead(view: View, track: Track) -> ArtistKey | None:
    lead = lead_of(view.catalogue, track)
    return ArtistKey("", lead.artist_id) if lead.artist_id else lead if lead.name else None


def _written_lead(view: View, track: Track) -> ArtistKey:
    name, artist_id = lead_of(view.catalogue, track)
    return ArtistKey(as_written(name, track.artist), artist_id)


def _albums_on(view: View, request: Request, albums: Albums, page: Page) -> list[RankedAlbum]:
    catalogue, ranked, counts = view.catalogue, list[RankedAlbum](), Counter[ArtistKey]()
    cap = DEFAULT_PER_ARTIST if request.filter.max_per_artist is None else request.filter.max_per_artist
    seeds = page.seeds.own_rows if request.filter.heard is Heard.EXCLUDE else np.empty(0, np.int32)
    seeds.sort()

    def holds_a_seed(album: Album) -> bool:
        rows = album_rows(catalogue.indexes["facets"], AlbumKey(album.title, VARIOUS_ARTISTS))
        seeded = rows[seeds.searchsorted(rows) < seeds.searchsorted(rows, "right")]
        return any(albums.of(catalogue.metadata(row)) == album for row in seeded.tolist())

    for group in _by_album(_earned(view, page), albums):
        album, tracks = group.key, group.tracks
        if not (0 < cap <= counts[album.artist] or holds_a_seed(album)):
            counts[album.artist] += album.artist != VARIOUS_ARTISTS
            year = album.year or min((track.year for track in tracks if track.year), default=0)
            ranked.append(RankedAlbum(_written_album(view, album, tracks[0]), year, group.score, tracks))
        if len(ranked) == request.page_size:
            break
    return ranked


def _written_album(view: View, album: Album, track: Track) -> AlbumKey:
    if track.album_artist.strip() and not album.artist.artist_id:
        return AlbumKey(track.album, ArtistKey(track.album_artist))
    return AlbumKey(track.album, _written_lead(view, track) if any(album.artist) else VARIOUS_ARTISTS)
