"""RecommenderService: protobuf in, plain values to the logic, protobuf out."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import grpc

from deepcuts.channels import Connection
from deepcuts.errors import DeepcutsError, Unauthenticated, Unavailable
from deepcuts.recommender.v1 import recommender_pb2 as messages
from deepcuts.recommender.v1 import recommender_pb2_grpc
from deepcuts.tag_graph.v1 import browse_pb2, tag_graph_pb2_grpc
from deepcuts_core.replica.replica import Replica
from deepcuts_core.server import fields
from deepcuts_core.server.admission.compute_slots import ComputeSlots
from deepcuts_core.server.admission.long_requests import LongRequestLimiter
from deepcuts_core.server.consistency import named_writes
from deepcuts_core.server.metrics import Share
from deepcuts_recommender.api.page_token import write_token
from deepcuts_recommender.api.requests import as_recommend_request, check_batch, read_request
from deepcuts_recommender.api.responses import (
    write_album,
    write_artist,
    write_summary,
    write_tracks,
)
from deepcuts_recommender.pipeline.algorithms import best_algorithm
from deepcuts_recommender.pipeline.given_list import rank_tracks
from deepcuts_recommender.pipeline.groups import recommend_albums, recommend_artists
from deepcuts_recommender.pipeline.queries import is_true_match, match_query
from deepcuts_recommender.pipeline.recommend import Request, recommend
from deepcuts_recommender.pipeline.seeds import SearchQuery
from deepcuts_recommender.pipeline.shown import Shown
from deepcuts_recommender.pipeline.view import View

Context = grpc.ServicerContext

_SEARCH_SECONDS = 10.0
_REQUESTS_PER_PIECE = 8
_FILLER = Share("deepcuts_recommendations", "Tracks recommended.", "filler")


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
        check_batch(request)
        # Once for all, since waiting for each would hold up other batches.
        with suppress(DeepcutsError):
            self._replica.view(
                max([0, *(one.min_revision for one in request.requests)]), context.time_remaining()
            )
        response, shown = messages.BatchRecommendResponse(), Shown() if request.distinct else None

        def answer(piece: slice) -> None:
            for one in request.requests[piece]:
                result = response.results.add()
                try:
                    self._answer(one, context, result.response, patience=0, shown=shown)
                except DeepcutsError as error:
                    result.error.code = grpc.StatusCode[error.status].value[0]
                    result.error.message = str(error)

        self._long_requests.run(context, len(request.requests), _REQUESTS_PER_PIECE, answer)
        return response

    def RecommendArtists(
        self, request: messages.RecommendArtistsRequest, context: Context
    ) -> messages.RecommendArtistsResponse:
        response, message = messages.RecommendArtistsResponse(), as_recommend_request(request)
        view, checked = self._prepared(message, context, context.time_remaining())
        with self._compute_slots.acquire(context):
            page, artists = recommend_artists(view, checked)
        write_summary(view, message, checked, page, response)
        for artist in artists:
            write_artist(artist, response.artists.add())
        return response

    def RecommendAlbums(
        self, request: messages.RecommendAlbumsRequest, context: Context
    ) -> messages.RecommendAlbumsResponse:
        response, message = messages.RecommendAlbumsResponse(), as_recommend_request(request)
        view, checked = self._prepared(message, context, context.time_remaining())
        with self._compute_slots.acquire(context):
            page, albums = recommend_albums(view, checked)
        write_summary(view, message, checked, page, response)
        for album in albums:
            write_album(album, response.albums.add())
        return response

    def RankTracks(
        self, request: messages.RankTracksRequest, context: Context
    ) -> messages.RankTracksResponse:
        track_ids = fields.each("track_ids", request.track_ids, fields.identifier)
        message = as_recommend_request(request)
        view, checked = self._prepared(message, context, context.time_remaining())
        with self._compute_slots.acquire(context):
            page, unknown = rank_tracks(view, checked, track_ids)
        response = messages.RankTracksResponse(unknown_track_ids=unknown)
        write_summary(view, message, checked, page, response)
        write_tracks(view.catalogue, page, response, include_tags=request.include_tags)
        return response

    def GetReplica(
        self, request: messages.GetReplicaRequest, context: Context
    ) -> messages.GetReplicaResponse:
        view = self._replica.view(request.min_revision, context.time_remaining())
        return messages.GetReplicaResponse(
            revision=view.catalogue.revision,
            tracks=view.catalogue.track_count,
            embedded_tracks=view.corpus.vector_space.count,
            default_algorithm=messages.Algorithm.ValueType(best_algorithm(view).value),
            ranker_version=view.blend.model.version if view.blend else "",
        )

    def _answer(
        self,
        message: messages.RecommendRequest,
        context: Context,
        response: messages.RecommendResponse,
        patience: float,
        shown: Shown | None = None,
    ) -> None:
        view, request = self._prepared(message, context, patience)
        with self._compute_slots.acquire(context):
            page = recommend(view, replace(request, shown=shown) if shown else request)
        if shown:
            shown.add(view.catalogue, page.rows)
        write_summary(view, message, request, page, response)
        write_tracks(view.catalogue, page, response, include_tags=message.include_tags)
        response.next_page_token = write_token(page.served) if page.served else ""
        _FILLER.add(sum(page.filler), len(page.rows))

    def _prepared(
        self, message: messages.RecommendRequest, context: Context, patience: float
    ) -> tuple[View, Request]:
        """Checking, waiting and searching come first, so that the pipeline only computes."""
        request = read_request(message)
        view = self._replica.view(message.min_revision, patience)
        if not (queries := [one.text for one, _ in request.seeds if isinstance(one, SearchQuery)]):
            return view, request
        search = partial(self._search, view, message.min_revision, context)
        matches = {query: match_query(view, query, search) for query in dict.fromkeys(queries)}
        return view, replace(request, matches=matches)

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
