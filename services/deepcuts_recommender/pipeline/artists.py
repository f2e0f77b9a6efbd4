"""Ranks artists by their best few tracks."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.track import Track
from deepcuts_core.music.credits import as_written
from deepcuts_recommender.pipeline.filters import Heard
from deepcuts_recommender.pipeline.identity import identity_of
from deepcuts_recommender.pipeline.recommend import Page, Request, recommend
from deepcuts_recommender.pipeline.view import View

_TRACKS_PER_ARTIST = 3
_GROWTH = 8


class RankedArtist(NamedTuple):
    artist: ArtistKey
    score: float
    tracks: list[Track]


def recommend_artists(view: View, request: Request) -> tuple[Page, list[RankedArtist]]:
    filter_ = replace(
        request.filter,
        exclude_seed_artists=request.filter.exclude_seed_artists or request.filter.heard is Heard.EXCLUDE,
        max_per_artist=_TRACKS_PER_ARTIST,
        max_per_album=0,
        one_version=True,
    )
    size = request.page_size * _TRACKS_PER_ARTIST
    while True:
        page = recommend(view, replace(request, filter=filter_, page_size=size, may_be_radio=False))
        ranked = _artists_on(view, page)
        # Tracks with no artist take up room, so a full page may still hold too few.
        if len(ranked) >= request.page_size or len(page.entries) < size or page.entries[-1].filler:
            return page, ranked[: request.page_size]
        size *= _GROWTH


def _artists_on(view: View, page: Page) -> list[RankedArtist]:
    by_artist = defaultdict(list)
    for entry in page.entries:
        track = view.catalogue.metadata(entry.row)
        if not entry.filler and any(lead := identity_of(view.catalogue, track).lead):
            by_artist[ArtistKey("", lead.artist_id) if lead.artist_id else lead].append((track, entry.score))
    ranked = []
    for scored in by_artist.values():
        tracks = [track for track, _ in scored]
        name, artist_id = identity_of(view.catalogue, tracks[0]).lead
        artist = ArtistKey(as_written(name, tracks[0].artist), artist_id)
        ranked.append(RankedArtist(artist, sum(score for _, score in scored), tracks))
    return sorted(ranked, key=lambda artist: -artist.score)
