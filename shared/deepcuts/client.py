"""A typed client for every service. It returns the messages that `protos/` documents."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, TypeVar, get_args

import grpc
from google.protobuf.field_mask_pb2 import FieldMask

from deepcuts import errors, limits
from deepcuts.channels import Connection, service_address
from deepcuts.credentials import Credentials
from deepcuts.evaluation.v1 import evaluation_pb2, evaluation_pb2_grpc
from deepcuts.language.v1 import language_pb2, language_pb2_grpc
from deepcuts.language.v1.language_pb2 import Song
from deepcuts.own_writes import OwnWrites
from deepcuts.recommender.v1 import recommender_pb2, recommender_pb2_grpc
from deepcuts.recommender.v1.filter_pb2 import Filter
from deepcuts.recommender.v1.recommender_pb2 import RecommendRequest, RecommendResponse, Seed
from deepcuts.tag_graph.v1 import browse_pb2, edit_pb2, tag_graph_pb2_grpc
from deepcuts.type.v1.track_pb2 import ArtistKey, Track

AlgorithmName = Literal["tf", "tf-idf", "tag-cosine", "blend"]
Seeds = str | Seed | Iterable[str | Seed]
Request = TypeVar("Request")
Response = TypeVar("Response")
Item = TypeVar("Item")

DEFAULT_TIMEOUT_SECONDS = 30.0


class Client:
    """Safe to share between threads. Calls raise `deepcuts.errors.DeepcutsError` or a subclass of it.

    Without an address, it looks in `DEEPCUTS_<SERVICE>_ADDRESS` and then in `DEEPCUTS_ADDRESS`.
    An address is a DNS name, or a list with commas. Calls are balanced over all of its replicas.
    Without `credentials`, it reads `DEEPCUTS_TOKEN` and the `DEEPCUTS_TLS_*` variables.
    `timeout` is the deadline of each call, in seconds. Edits return the revision that holds them.
    Every read shows the edits that this client has made, whichever replica answers.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        credentials: Credentials | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        self.timeout, self._writes = timeout, OwnWrites()
        credentials = credentials or Credentials.from_environment()
        self.credentials = credentials = credentials if token is None else replace(credentials, token=token)
        self.tag_graph, self.recommender, self.evaluation, self.language = (
            Connection(service_address(service, address), credentials)
            for service in ("tag-graph", "recommender", "evaluation", "language")
        )
        self._linguist = language_pb2_grpc.LanguageServiceStub(self.language.channel)
        self._judge = evaluation_pb2_grpc.EvaluationServiceStub(self.evaluation.channel)
        self._catalogue = tag_graph_pb2_grpc.TagGraphServiceStub(self.tag_graph.channel)
        self._ranker = recommender_pb2_grpc.RecommenderServiceStub(self.recommender.channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for connection in (self.tag_graph, self.recommender, self.evaluation, self.language):
            connection.close()

    def recommend(
        self,
        seeds: Seeds = (),
        *,
        algorithm: AlgorithmName | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        discovery: float | None = None,
        filter: Filter | None = None,
        explain: bool = False,
        page_size: int = 0,
        page_token: str = "",
        recent_track_ids: Iterable[str] = (),
        random_seed: int | None = None,
        smooth_order: bool = False,
        include_tags: bool = False,
        min_revision: int = 0,
    ) -> RecommendResponse:
        """What should play after these seeds. A plain string is a track id."""
        request = RecommendRequest(
            seeds=_seeds(seeds),
            algorithm=algorithm_value(algorithm),
            alpha=alpha,
            beta=beta,
            discovery=discovery,
            filter=filter,
            explain=explain,
            page_size=page_size,
            page_token=page_token,
            recent_track_ids=_listed(recent_track_ids, str),
            random_seed=random_seed,
            smooth_order=smooth_order,
            include_tags=include_tags,
            min_revision=min_revision,
        )
        return self._call(self.recommender, self._ranker.Recommend, request)

    def recommend_artists(
        self,
        seeds: Seeds,
        *,
        algorithm: AlgorithmName | None = None,
        discovery: float | None = None,
        filter: Filter | None = None,
        page_size: int = 0,
        min_revision: int = 0,
    ) -> recommender_pb2.RecommendArtistsResponse:
        request = recommender_pb2.RecommendArtistsRequest(
            seeds=_seeds(seeds),
            algorithm=algorithm_value(algorithm),
            discovery=discovery,
            filter=filter,
            page_size=page_size,
            min_revision=min_revision,
        )
        return self._call(self.recommender, self._ranker.RecommendArtists, request)

    def batch_recommend(
        self, requests: Iterable[RecommendRequest]
    ) -> list[RecommendResponse | errors.DeepcutsError]:
        """A response or an error for each request, in the same order."""
        batch = recommender_pb2.BatchRecommendRequest(requests=requests)
        results = self._call(self.recommender, self._ranker.BatchRecommend, batch).results
        statuses = {status.value[0]: status.name for status in grpc.StatusCode}
        return [
            errors.from_status(statuses[result.error.code], result.error.message)
            if result.HasField("error")
            else result.response
            for result in results
        ]

    def replica(self, *, min_revision: int = 0) -> recommender_pb2.GetReplicaResponse:
        """What a recommender is serving."""
        request = recommender_pb2.GetReplicaRequest(min_revision=min_revision)
        return self._call(self.recommender, self._ranker.GetReplica, request)

    def score_playlists(
        self,
        playlists: Iterable[Iterable[str]],
        *,
        play_threshold: float | None = None,
        min_revision: int = 0,
    ) -> evaluation_pb2.ScorePlaylistsResponse:
        """Takes a list of track ids for each playlist."""
        request = evaluation_pb2.ScorePlaylistsRequest(
            play_threshold=play_threshold, min_revision=min_revision
        )
        for track_ids in playlists:
            if isinstance(track_ids, str):
                raise errors.InvalidArgument("playlists must be a list of lists of track ids")
            request.playlists.add(track_ids=track_ids)
        return self._call(self.evaluation, self._judge.ScorePlaylists, request)

    def evaluation_replica(self, *, min_revision: int = 0) -> evaluation_pb2.GetReplicaResponse:
        """What an evaluation service is serving."""
        return self._call(
            self.evaluation,
            self._judge.GetReplica,
            evaluation_pb2.GetReplicaRequest(min_revision=min_revision),
        )

    def predict_languages(
        self,
        songs: str | Song | Iterable[str | Song],
        *,
        min_confidence: float | None = None,
        min_revision: int = 0,
    ) -> language_pb2.PredictLanguagesResponse:
        """A prediction for each song, in the same order. A plain string is a track id."""
        request = language_pb2.PredictLanguagesRequest(
            songs=[Song(track_id=song) if isinstance(song, str) else song for song in _listed(songs, Song)],
            min_confidence=min_confidence,
            min_revision=min_revision,
        )
        return self._call(self.language, self._linguist.PredictLanguages, request)

    def language_replica(self, *, min_revision: int = 0) -> language_pb2.GetReplicaResponse:
        """What a language service is serving."""
        request = language_pb2.GetReplicaRequest(min_revision=min_revision)
        return self._call(self.language, self._linguist.GetReplica, request)

    def get_track(self, track_id: str, *, min_revision: int = 0) -> Track:
        request = browse_pb2.GetTrackRequest(track_id=track_id, min_revision=min_revision)
        return self._ask(self._catalogue.GetTrack, request).track

    def get_tag(self, tag: str, *, min_revision: int = 0) -> browse_pb2.TagStatistics:
        return self._ask(
            self._catalogue.GetTag, browse_pb2.GetTagRequest(tag=tag, min_revision=min_revision)
        ).tag

    def statistics(self, *, min_revision: int = 0) -> browse_pb2.GetStatisticsResponse:
        return self._ask(
            self._catalogue.GetStatistics, browse_pb2.GetStatisticsRequest(min_revision=min_revision)
        )

    def tag_distribution(self) -> browse_pb2.GetTagDistributionResponse:
        return self._ask(self._catalogue.GetTagDistribution, browse_pb2.GetTagDistributionRequest())

    def sample_tracks(self, count: int, *, random_seed: int = 0, min_tags: int = 0) -> Sequence[str]:
        """The ids of tracks drawn at random."""
        request = browse_pb2.SampleTracksRequest(count=count, random_seed=random_seed, min_tags=min_tags)
        return self._ask(self._catalogue.SampleTracks, request).track_ids

    def search(self, query: str, *, page_size: int = 0, min_revision: int = 0) -> Sequence[Track]:
        """The best matches, best first."""
        request = browse_pb2.SearchTracksRequest(query=query, page_size=page_size, min_revision=min_revision)
        return self._ask(self._catalogue.SearchTracks, request).tracks

    def tags(self, prefix: str = "") -> Iterator[browse_pb2.TagStatistics]:
        """Tags with the prefix, the most used first. Like all listings, it fetches pages as you iterate."""
        for page in self._pages(self._catalogue.ListTags, browse_pb2.ListTagsRequest(prefix=prefix)):
            yield from page.tags

    def tag_tracks(self, tag: str) -> Iterator[Track]:
        for page in self._pages(self._catalogue.ListTagTracks, browse_pb2.ListTagTracksRequest(tag=tag)):
            yield from page.tracks

    def artist_albums(self, artist: str | ArtistKey) -> Iterator[browse_pb2.Album]:
        request = browse_pb2.ListArtistAlbumsRequest(artist=_artist(artist))
        for page in self._pages(self._catalogue.ListArtistAlbums, request):
            yield from page.albums

    def artist_tracks(self, artist: str | ArtistKey, *, album: str = "") -> Iterator[Track]:
        request = browse_pb2.ListArtistTracksRequest(artist=_artist(artist), album=album)
        for page in self._pages(self._catalogue.ListArtistTracks, request):
            yield from page.tracks

    def upsert_tracks(
        self, tracks: Iterable[Track], *, fields: Iterable[str] = (), request_id: str = ""
    ) -> int:
        """Creates or replaces tracks. With `fields`, only those are written."""
        mask = FieldMask(paths=_listed(fields, str))
        request = edit_pb2.UpsertTracksRequest(
            tracks=tracks, update_mask=mask, request_id=request_id or _new_id()
        )
        return self._edit(self._catalogue.UpsertTracks, request).revision

    def delete_tracks(self, track_ids: Iterable[str], *, request_id: str = "") -> int:
        request = edit_pb2.DeleteTracksRequest(
            track_ids=_listed(track_ids, str), request_id=request_id or _new_id()
        )
        return self._edit(self._catalogue.DeleteTracks, request).revision

    def add_listens(
        self, listens: Iterable[edit_pb2.Listen], *, request_id: str = ""
    ) -> edit_pb2.AddListensResponse:
        request = edit_pb2.AddListensRequest(listens=listens, request_id=request_id or _new_id())
        return self._edit(self._catalogue.AddListens, request)

    def upsert_playlists(
        self, playlists: Mapping[str, Iterable[str]], *, request_id: str = ""
    ) -> edit_pb2.UpsertPlaylistsResponse:
        """Takes track ids by playlist id. A playlist with none is removed."""
        request = edit_pb2.UpsertPlaylistsRequest(request_id=request_id or _new_id())
        for playlist_id, track_ids in playlists.items():
            request.playlists.add(playlist_id=playlist_id, track_ids=_listed(track_ids, str))
        return self._edit(self._catalogue.UpsertPlaylists, request)

    def erase_listener(self, user_id: str, *, request_id: str = "") -> int:
        request = edit_pb2.EraseListenerRequest(user_id=user_id, request_id=request_id or _new_id())
        return self._edit(self._catalogue.EraseListener, request).revision

    def _ask(self, method: "grpc.UnaryUnaryMultiCallable[Request, Response]", request: Request) -> Response:
        return self._call(self.tag_graph, method, request)

    def _edit(self, method: "grpc.UnaryUnaryMultiCallable[Request, Response]", request: Request) -> Response:
        response = self._ask(method, request)
        self._writes.add(response.revision)  # type: ignore[attr-defined]
        return response

    def _call(
        self,
        connection: Connection,
        method: "grpc.UnaryUnaryMultiCallable[Request, Response]",
        request: Request,
    ) -> Response:
        with connection:
            return method(request, timeout=self.timeout, metadata=self._writes.metadata())

    def _pages(
        self, method: "grpc.UnaryUnaryMultiCallable[Any, Response]", request: Any
    ) -> Iterator[Response]:
        # A first look is quick, and a long read soon gets full pages.
        request.page_size = 100
        while True:
            page: Any = self._ask(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_size, request.page_token = limits.PAGE_SIZE, page.next_page_token


def _listed(items: str | Item | Iterable[str | Item], kind: type[Item]) -> Iterable[str | Item]:
    """One id where a list belongs means that id, not its letters."""
    return [items] if isinstance(items, str | kind) else items  # type: ignore[return-value]


def _seeds(seeds: Seeds) -> list[Seed]:
    return [Seed(track_id=seed) if isinstance(seed, str) else seed for seed in _listed(seeds, Seed)]


def algorithm_value(name: str | None) -> recommender_pb2.Algorithm.ValueType:
    member = f"ALGORITHM_{name or 'unspecified'}".upper().replace("-", "_")
    if member not in recommender_pb2.Algorithm.DESCRIPTOR.values_by_name:
        raise errors.InvalidArgument(
            f"algorithm must be one of {', '.join(get_args(AlgorithmName))}, not {name!r}"
        )
    return recommender_pb2.Algorithm.Value(member)


def _artist(artist: str | ArtistKey) -> ArtistKey:
    return ArtistKey(name=artist) if isinstance(artist, str) else artist


def _new_id() -> str:
    return os.urandom(16).hex()
