"""Writes the pipeline's results into responses."""

from deepcuts.recommender.v1 import recommender_pb2 as messages
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.filtering import unknown_attributes
from deepcuts_core.catalogue.track import Track, write_track
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_core.outcomes.ids import new_recommendation_id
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
    predictions, cited = catalogue.predictions, {one.seed for entry in page.entries for one in entry.reasons}
    seeds = {row: catalogue.metadata(row) for row in cited if row is not None}
    for row, score, filler, reasons in page.entries:
        track, entry = catalogue.metadata(row), response.recommendations.add(score=score, filler=filler)
        write_track(
            track._replace(tags=catalogue.graph.named_tags(row)) if include_tags else track, entry.track
        )
        if track.language in _UNLABELLED and (predicted := predictions and predictions.of(row)):
            entry.predicted_language, entry.language_confidence = predicted
        for reason in reasons:
            _write_reason(reason, None if reason.seed is None else seeds[reason.seed], entry.reasons.add())
    for row in page.seeds.matched:
        write_track(catalogue.metadata(row), response.matched_tracks.add())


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
