"""Ranks artists and albums by their best few tracks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from deepcuts_core.catalogue.albums import VARIOUS_ARTISTS, Album, Albums
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_core.music.credits import as_written
from deepcuts_recommender.pipeline.filters import DEFAULT_PER_ARTIST, Heard
from deepcuts_recommender.pipeline.identity import identity_of
from deepcuts_recommender.pipeline.recommend import Page, Request, recommend
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Allowed

Key = TypeVar("Key", bound=Hashable)
Group = TypeVar("Group")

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
    view: View, request: Request, groups_on: Callable[[Page], list[Group]]
) -> tuple[Page, list[Group]]:
    size, filter_ = request.page_size * _TRACKS_EACH, replace(request.filter, one_version=True)
    while True:
        page = recommend(view, replace(request, filter=filter_, page_size=size, may_be_radio=False))
        groups = groups_on(page)
        # Tracks with no artist or album take up room, so a full page may still hold too few.
        if len(groups) >= request.page_size or len(page.rows) < size or page.filler[-1]:
            return page, groups[: request.page_size]
        size *= _GROWTH


def _grouped(
    view: View, page: Page, key_of: Callable[[Track], Key | None]
) -> list[tuple[Key, float, list[Track]]]:
    """Each key with its score and its tracks, best first."""
    tracks, scores = defaultdict[Key, list[Track]](list), defaultdict[Key, float](float)
    for row, score, is_filler in zip(page.rows, page.scores, page.filler, strict=True):
        if not is_filler and (key := key_of(track := view.catalogue.metadata(row))) is not None:
            tracks[key].append(track)
            scores[key] += score
    return [(key, scores[key], tracks[key]) for key in sorted(scores, key=lambda key: -scores[key])]


def _artists_on(view: View, page: Page) -> list[RankedArtist]:
    return [
        RankedArtist(_written_lead(view, tracks[0]), score, tracks)
        for _, score, tracks in _grouped(view, page, partial(_lead, view))
    ]


def _lead(view: View, track: Track) -> ArtistKey | None:
    lead = identity_of(view.catalogue, track).lead
    return ArtistKey("", lead.artist_id) if lead.artist_id else lead if lead.name else None


def _written_lead(view: View, track: Track) -> ArtistKey:
    name, artist_id = identity_of(view.catalogue, track).lead
    return ArtistKey(as_written(name, track.artist), artist_id)


def _albums_on(view: View, request: Request, albums: Albums, page: Page) -> list[RankedAlbum]:
    catalogue, ranked, counts = view.catalogue, list[RankedAlbum](), Counter[ArtistKey]()
    cap = DEFAULT_PER_ARTIST if request.filter.max_per_artist is None else request.filter.max_per_artist
    seeds = page.seeds.own_rows if request.filter.heard is Heard.EXCLUDE else np.empty(0, np.int32)
    unseeded = Allowed.among(EVERY_ROW).without(seeds)

    def holds_a_seed(album: Album) -> bool:
        rows = album_rows(catalogue.indexes["facets"], AlbumKey(album.title, VARIOUS_ARTISTS))
        seeded = set(rows.tolist()).difference(unseeded.of(rows).tolist())
        return any(albums.of(catalogue.metadata(row)) == album for row in seeded)

    for album, score, tracks in _grouped(
        view, page, lambda one: albums.of(one) if one.album.strip() else None
    ):
        if len(ranked) == request.page_size:
            break
        if not (0 < cap <= counts[album.artist] or holds_a_seed(album)):
            counts[album.artist] += album.artist != VARIOUS_ARTISTS
            year = album.year or min((track.year for track in tracks if track.year), default=0)
            ranked.append(RankedAlbum(_written_album(view, album, tracks[0]), year, score, tracks))
    return ranked


def _written_album(view: View, album: Album, track: Track) -> AlbumKey:
    if track.album_artist.strip() and not album.artist.artist_id:
        return AlbumKey(track.album, ArtistKey(track.album_artist))
    return AlbumKey(track.album, _written_lead(view, track) if any(album.artist) else VARIOUS_ARTISTS)
