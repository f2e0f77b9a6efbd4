"""Writes the pipeline's results into responses."""

from deepcuts.recommender.v1 import recommender_pb2 as messages
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.filtering import unknown_attributes
from deepcuts_core.catalogue.track import Track, write_track
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_core.outcomes.ids import new_recommendation_id
from deepcuts_recommender.api.wire import encoded_page
from deepcuts_recommender.pipeline.algorithms import Algorithm
from deepcuts_recommender.pipeline.explain import in_words
from deepcuts_recommender.pipeline.groups import RankedAlbum, RankedArtist
from deepcuts_recommender.pipeline.recommend import Page, Request
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.reasons import Reason

TrackResponse = messages.RecommendResponse | messages.RankTracksResponse
Response = TrackResponse | messages.RecommendArtistsResponse | messages.RecommendAlbumsResponse

_UNLABELLED = ("", UNDETERMINED)


def write_summary(
    view: View, message: messages.RecommendRequest, request: Request, page: Page, response: Response
) -> None:
    """What every call says of how it was answered."""
    response.revision = view.catalogue.revision
    response.algorithm = messages.Algorithm.ValueType(page.algorithm.value)
    response.intent = messages.Intent.ValueType(page.intent.value if page.intent else 0)
    version = view.blend.model.version if view.blend and page.algorithm is Algorithm.BLEND else ""
    response.recommendation_id = new_recommendation_id(message.variant, page.algorithm.value, version)
    for at in page.seeds.unknown:
        response.unknown_seeds.append(message.seeds[at])
    if message.HasField("filter") and not isinstance(response, messages.RankTracksResponse):
        response.unknown_attributes.extend(unknown_attributes(view.catalogue, request.filter.selection))


def write_tracks(catalogue: Catalogue, page: Page, response: TrackResponse, *, include_tags: bool) -> None:
    for row in page.seeds.matched:
        write_track(catalogue.metadata(row), response.matched_tracks.add())
    if not (rows := page.rows):
        return
    response.MergeFromString(encoded_page(catalogue.joined_metadata(rows), page.scores, page.filler))
    entries = response.recommendations
    for at, predicted in catalogue.predictions.among(rows) if catalogue.predictions else ():
        if (entry := entries[at]).track.language in _UNLABELLED:
            entry.predicted_language, entry.language_confidence = predicted
    if include_tags:
        for row, entry in zip(rows, entries, strict=True):
            add = entry.track.tags.add
            for tag, weight in catalogue.graph.named_tags(row):
                add(tag=tag, weight=weight)
    if any(reasons := page.reasons):
        cited = {one.seed for own in reasons for one in own}
        seeds = {row: None if row is None else catalogue.metadata(row) for row in cited}
        for own, entry in zip(reasons, entries, strict=True):
            for reason in own:
                _write_reason(reason, seeds[reason.seed], entry.reasons.add())


def write_artist(ranked: RankedArtist, message: messages.ArtistRecommendation) -> None:
    message.score, (message.artist.name, message.artist.artist_id) = ranked.score, ranked.artist
    for track in ranked.tracks:
        write_track(track, message.tracks.add())


def write_album(ranked: RankedAlbum, message: messages.AlbumRecommendation) -> None:
    message.score, message.year, message.album.title = ranked.score, ranked.year, ranked.album.title
    if any(ranked.album.artist):
        message.album.artist.name, message.album.artist.artist_id = ranked.album.artist
    for track in ranked.tracks:
        write_track(track, message.tracks.add())


def _write_reason(reason: Reason, seed: Track | None, message: messages.Reason) -> None:
    message.contribution, message.kind = reason.contribution, messages.ReasonKind.ValueType(reason.kind)
    message.text, message.label, message.listeners = in_words(reason, seed), reason.label, reason.listeners
    if seed:
        message.seed_track_id = seed.track_id
