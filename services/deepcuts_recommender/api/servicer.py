"""RecommenderService: protobuf in, plain values to the logic, protobuf out."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import grpc

from deepcuts import limits
from deepcuts.channels import Connection
from deepcuts.errors import DeepcutsError, InvalidArgument, Unauthenticated, Unavailable
from deepcuts.recommender.v1 import recommender_pb2 as messages
from deepcuts.recommender.v1 import recommender_pb2_grpc
from deepcuts.tag_graph.v1 import browse_pb2, tag_graph_pb2_grpc
from deepcuts_core.catalogue.track import Track, write_track
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_core.replica.replica import Replica
from deepcuts_core.server import fields
from deepcuts_core.server.admission.compute_slots import ComputeSlots
from deepcuts_core.server.admission.long_requests import LongRequestLimiter
from deepcuts_core.server.consistency import named_writes
from deepcuts_core.server.metrics import Share
from deepcuts_recommender.api.page_token import write_token
from deepcuts_recommender.api.requests import read_artists_request, read_request
from deepcuts_recommender.pipeline.algorithms import best_algorithm
from deepcuts_recommender.pipeline.artists import recommend_artists
from deepcuts_recommender.pipeline.explain import in_words
from deepcuts_recommender.pipeline.queries import is_true_match, match_query
from deepcuts_recommender.pipeline.recommend import Request, recommend
from deepcuts_recommender.pipeline.seeds import SearchQuery
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.reasons import Reason

Context = grpc.ServicerContext

_SEARCH_SECONDS = 10.0
_REQUESTS_PER_PIECE = 8
_FILLER = Share("deepcuts_recommendations", "Tracks recommended.", "filler")
_UNLABELLED = ("", UNDETERMINED)
_ALGORITHM, _INTENT = messages.Algorithm.ValueType, messages.Intent.ValueType


class RecommenderServicer(recommender_pb2_grpc.RecommenderServiceServicer):
    def __init__(self, replica: Replica[View], tag_graph: Connection) -> None:
        self._replica, self._tag_graph = replica, tag_graph
        self._long_requests, self._compute_slots = LongRequestLimiter(), ComputeSlots()
        self._catalogue_stub = tag_graph_pb2_grpc.TagGraphServiceStub(tag_graph.channel)

    def Recommend(self, request: messages.RecommendRequest, context: Context) -> messages.RecommendResponse:
        response = messages.RecommendResponse()
        self._answer(request, context, response, context.time_remaining())
        return response

    def BatchRecommend(
        self, request: messages.BatchRecommendRequest, context: Context
    ) -> messages.BatchRecommendResponse:
        fields.count("requests", request.requests, limits.BATCH_SIZE)
        wanted = sum(fields.page_size(max(one.page_size, 0)) for one in request.requests)
        if wanted > limits.BATCH_TRACKS:
            raise InvalidArgument(
                f"requests ask for {wanted:,} tracks in all, and the limit is {limits.BATCH_TRACKS:,}"
            )
        # Once for all, since waiting for each would hold up other batches.
        with suppress(DeepcutsError):
            self._replica.view(
                max([0, *(one.min_revision for one in request.requests)]), context.time_remaining()
            )
        response = messages.BatchRecommendResponse()

        def answer(piece: slice) -> None:
            for one in request.requests[piece]:
                result = response.results.add()
                try:
                    self._answer(one, context, result.response, patience=0)
                except DeepcutsError as error:
                    result.error.code = grpc.StatusCode[error.status].value[0]
                    result.error.message = str(error)

        self._long_requests.run(context, len(request.requests), _REQUESTS_PER_PIECE, answer)
        return response

    def RecommendArtists(
        self, request: messages.RecommendArtistsRequest, context: Context
    ) -> messages.RecommendArtistsResponse:
        checked = read_artists_request(request)
        view = self._replica.view(request.min_revision, context.time_remaining())
        checked = self._with_matches(view, checked, request.min_revision, context)
        with self._compute_slots.acquire(context):
            page, artists = recommend_artists(view, checked)
        response = messages.RecommendArtistsResponse(
            revision=view.catalogue.revision,
            algorithm=_ALGORITHM(page.algorithm.value),
            intent=_INTENT(page.intent.value if page.intent else 0),
            unknown_seeds=[request.seeds[at] for at in page.seeds.unknown],
        )
        for artist, score, tracks in artists:
            entry = response.artists.add(score=score)
            entry.artist.name, entry.artist.artist_id = artist
            for track in tracks:
                write_track(track, entry.tracks.add())
        return response

    def GetReplica(
        self, request: messages.GetReplicaRequest, context: Context
    ) -> messages.GetReplicaResponse:
        view = self._replica.view(request.min_revision, context.time_remaining())
        return messages.GetReplicaResponse(
            revision=view.catalogue.revision,
            tracks=view.catalogue.track_count,
            default_algorithm=_ALGORITHM(best_algorithm(view).value),
            ranker_version=view.blend.model.version if view.blend else "",
        )

    def _answer(
        self,
        message: messages.RecommendRequest,
        context: Context,
        response: messages.RecommendResponse,
        patience: float,
    ) -> None:
        request = read_request(message)
        view = self._replica.view(message.min_revision, patience)
        request = self._with_matches(view, request, message.min_revision, context)
        with self._compute_slots.acquire(context):
            page = recommend(view, request)
        catalogue, predictions = view.catalogue, view.catalogue.predictions
        response.revision, response.algorithm = catalogue.revision, _ALGORITHM(page.algorithm.value)
        response.intent = _INTENT(page.intent.value if page.intent else 0)
        response.next_page_token = write_token(page.served) if page.served else ""
        cited = {reason.seed for entry in page.entries for reason in entry.reasons}
        seeds = {row: catalogue.metadata(row) for row in cited if row is not None}
        for row, score, filler, reasons in page.entries:
            track, entry = catalogue.metadata(row), response.recommendations.add(score=score, filler=filler)
            write_track(
                track._replace(tags=catalogue.graph.named_tags(row)) if message.include_tags else track,
                entry.track,
            )
            if track.language in _UNLABELLED and (predicted := predictions and predictions.of(row)):
                entry.predicted_language, entry.language_confidence = predicted
            for reason in reasons:
                _write_reason(
                    reason, None if reason.seed is None else seeds[reason.seed], entry.reasons.add()
                )
        _FILLER.add(sum([entry.filler for entry in page.entries]), len(page.entries))
        for at in page.seeds.unknown:
            response.unknown_seeds.append(message.seeds[at])
        for row in page.seeds.matched:
            write_track(catalogue.metadata(row), response.matched_tracks.add())

    def _with_matches(self, view: View, request: Request, min_revision: int, context: Context) -> Request:
        """Searching comes first, so that the pipeline only computes."""
        queries = dict.fromkeys(one.text for one, _ in request.seeds if isinstance(one, SearchQuery))
        search = partial(self._search, view, min_revision, context)
        matches = {query: match_query(view, query, search) for query in queries}
        return replace(request, matches=matches) if matches else request

    def _search(
        self, view: View, min_revision: int, context: Context, query: str, count: int
    ) -> list[tuple[str, float]]:
        request = browse_pb2.SearchTracksRequest(
            query=query, page_size=count, min_revision=min_revision, every_word=True
        )
        try:
            with self._tag_graph:
                found = self._catalogue_stub.SearchTracks(
                    request,
                    timeout=min(context.time_remaining(), _SEARCH_SECONDS),
                    metadata=named_writes(context),
                )
        except Unauthenticated:
            raise Unavailable("this recommender cannot search, since tag-graph refuses its token") from None
        return [
            (track.track_id, score)
            for track, score in zip(found.tracks, found.scores, strict=True)
            if found.every_word or is_true_match(view, track.track_id, query)
        ]


def _write_reason(reason: Reason, seed: Track | None, message: messages.Reason) -> None:
    message.contribution, message.kind = reason.contribution, messages.ReasonKind.ValueType(reason.kind)
    message.text, message.label, message.listeners = in_words(reason, seed), reason.label, reason.listeners
    if seed:
        message.seed_track_id = seed.track_id
