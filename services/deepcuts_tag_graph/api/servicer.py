"""TagGraphService: protobuf in, plain values to the logic, protobuf out."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import grpc

from deepcuts import limits
from deepcuts.errors import FailedPrecondition, NotFound
from deepcuts.tag_graph.v1 import browse_pb2 as browse
from deepcuts.tag_graph.v1 import edit_pb2 as edit
from deepcuts.tag_graph.v1 import import_pb2, model_pb2, tag_graph_pb2_grpc
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.filtering import EVERY_TRACK, unknown_attributes
from deepcuts_core.catalogue.track import Track, write_track
from deepcuts_core.server import fields
from deepcuts_core.server.filter_fields import read_selection
from deepcuts_tag_graph.api import edit_checks
from deepcuts_tag_graph.api.journal import Journal
from deepcuts_tag_graph.api.paging import Page
from deepcuts_tag_graph.search import browsing
from deepcuts_tag_graph.search.searching import search
from deepcuts_tag_graph.upkeep.models import ModelHistory

Context = grpc.ServicerContext
TrackPage = TypeVar(
    "TrackPage", browse.SearchTracksResponse, browse.ListTagTracksResponse, browse.ListArtistTracksResponse
)
RunImport = Callable[
    [Iterator[import_pb2.ImportTablesRequest], Callable[[], bool]], Iterator[import_pb2.ImportTablesResponse]
]

_SEARCH_DEPTH = 10_000


class ReadRequest(Protocol):
    min_revision: int


class TagGraphServicer(tag_graph_pb2_grpc.TagGraphServiceServicer):
    def __init__(
        self,
        models: ModelHistory,
        journal: Journal,
        run_import: RunImport,
        store_status: Callable[[], browse.StoreStatus],
    ) -> None:
        self._models, self._journal = models, journal
        self._run_import, self._store_status = run_import, store_status

    def _catalogue(self, request: ReadRequest, context: Context) -> Catalogue:
        return self._journal.catalogue(request.min_revision, context.time_remaining())

    def GetTrack(self, request: browse.GetTrackRequest, context: Context) -> browse.GetTrackResponse:
        fields.identifier("track_id", request.track_id)
        catalogue = self._catalogue(request, context)
        row = catalogue.row(request.track_id)
        if row is None:
            raise NotFound(f"no track has the id {request.track_id!r}")
        response = browse.GetTrackResponse(revision=catalogue.revision)
        write_track(catalogue.track(row), response.track)
        if catalogue.embeddings and (vector := catalogue.embeddings.vector(row)) is not None:
            response.track.embedding.extend(vector.tolist())
        return response

    def GetTag(self, request: browse.GetTagRequest, context: Context) -> browse.GetTagResponse:
        catalogue = self._catalogue(request, context)
        tag = browsing.tag_statistics(
            catalogue, browsing.find_tag(catalogue, fields.required("tag", request.tag))
        )
        return browse.GetTagResponse(tag=browse.TagStatistics(**tag._asdict()), revision=catalogue.revision)

    def SearchTracks(
        self, request: browse.SearchTracksRequest, context: Context
    ) -> browse.SearchTracksResponse:
        query = fields.required("query", request.query, limits.QUERY_LENGTH)
        selection = read_selection(request.filter) if request.HasField("filter") else EVERY_TRACK
        page = Page(request, query, selection, request.every_word, depth=_SEARCH_DEPTH)
        catalogue = self._catalogue(request, context)
        found = search(catalogue, query, page.stop, selection, every_word=request.every_word)
        rows, scores = (column[page.start :].tolist() for column in found)
        response = browse.SearchTracksResponse(
            revision=catalogue.revision,
            scores=page.cut(scores)[0],
            every_word=request.every_word,
            unknown_attributes=unknown_attributes(catalogue, selection),
        )
        return _track_page(response, page, list(map(catalogue.metadata, rows)))

    def ListTags(self, request: browse.ListTagsRequest, context: Context) -> browse.ListTagsResponse:
        page, catalogue = (
            Page(request, fields.text("prefix", request.prefix)),
            self._catalogue(request, context),
        )
        tags, token = page.cut(browsing.tags_by_use(catalogue, request.prefix, page.start, page.stop))
        messages = [browse.TagStatistics(**tag._asdict()) for tag in tags]
        return browse.ListTagsResponse(tags=messages, next_page_token=token, revision=catalogue.revision)

    def ListTagTracks(
        self, request: browse.ListTagTracksRequest, context: Context
    ) -> browse.ListTagTracksResponse:
        page, catalogue = (
            Page(request, fields.required("tag", request.tag)),
            self._catalogue(request, context),
        )
        tracks = browsing.tag_tracks(catalogue, request.tag, page.start, page.stop)
        return _track_page(browse.ListTagTracksResponse(revision=catalogue.revision), page, tracks)

    def ListArtistAlbums(
        self, request: browse.ListArtistAlbumsRequest, context: Context
    ) -> browse.ListArtistAlbumsResponse:
        artist = fields.artist("artist", request.artist)
        page, catalogue = Page(request, artist), self._catalogue(request, context)
        albums, token = page.cut(browsing.artist_albums(catalogue, artist)[page.start : page.stop])
        messages = [browse.Album(**album._asdict()) for album in albums]
        return browse.ListArtistAlbumsResponse(
            albums=messages, next_page_token=token, revision=catalogue.revision
        )

    def ListArtistTracks(
        self, request: browse.ListArtistTracksRequest, context: Context
    ) -> browse.ListArtistTracksResponse:
        artist, album = fields.artist("artist", request.artist), fields.text("album", request.album)
        page, catalogue = Page(request, artist, album), self._catalogue(request, context)
        tracks = browsing.artist_tracks(catalogue, artist, album)[page.start : page.stop]
        return _track_page(browse.ListArtistTracksResponse(revision=catalogue.revision), page, tracks)

    def GetStatistics(
        self, request: browse.GetStatisticsRequest, context: Context
    ) -> browse.GetStatisticsResponse:
        catalogue = self._catalogue(request, context)
        counts = catalogue.statistics._asdict()
        return browse.GetStatisticsResponse(revision=catalogue.revision, store=self._store_status(), **counts)

    def GetTagDistribution(
        self, request: browse.GetTagDistributionRequest, context: Context
    ) -> browse.GetTagDistributionResponse:
        catalogue = self._catalogue(request, context)
        sizes, tags = browsing.tag_distribution(catalogue)
        return browse.GetTagDistributionResponse(
            document_counts=sizes, tag_counts=tags, revision=catalogue.revision
        )

    def SampleTracks(
        self, request: browse.SampleTracksRequest, context: Context
    ) -> browse.SampleTracksResponse:
        fields.count("count", range(request.count), limits.BATCH_SIZE, least=1)
        catalogue, least_tags = (
            self._catalogue(request, context),
            int(fields.number("min_tags", request.min_tags)),
        )
        track_ids = browsing.sample(catalogue, request.count, request.random_seed, least_tags)
        return browse.SampleTracksResponse(track_ids=track_ids, revision=catalogue.revision)

    def UpsertTracks(self, request: edit.UpsertTracksRequest, context: Context) -> edit.UpsertTracksResponse:
        change = Edit(upsert_tracks=edit_checks.upsert_tracks(request))
        length = edit_checks.embedding_length(change.upsert_tracks)
        is_unsettled = length > 0 and length != _embedding_length(self._journal.catalogue())
        if is_unsettled:
            edit_checks.embedding_length(change.upsert_tracks, _embedding_length(self._journal.latest()))
        revision = self._journal.append(request, change)
        # A catalogue's first vectors can race with others, and the earlier edit sets the length.
        if is_unsettled and (won := _embedding_length(self._journal.catalogue(revision))) not in (0, length):
            raise FailedPrecondition(
                f"the tracks were written without their embeddings of {length:,} numbers, since another "
                f"write has just given the catalogue vectors of {won:,}"
            )
        return edit.UpsertTracksResponse(revision=revision)

    def SetAttributes(
        self, request: edit.SetAttributesRequest, context: Context
    ) -> edit.SetAttributesResponse:
        change = edit_checks.set_attributes(request)
        unknown = self._journal.unknown(change.track_ids)
        change.track_ids[:] = [track_id for track_id in change.track_ids if track_id not in unknown]
        revision = self._journal.append(request, Edit(set_attributes=change))
        return edit.SetAttributesResponse(revision=revision, unknown_track_ids=unknown)

    def DeleteTracks(self, request: edit.DeleteTracksRequest, context: Context) -> edit.DeleteTracksResponse:
        change = Edit(delete_tracks=edit_checks.delete_tracks(request))
        return edit.DeleteTracksResponse(revision=self._journal.append(request, change))

    def AddListens(self, request: edit.AddListensRequest, context: Context) -> edit.AddListensResponse:
        listens = edit_checks.listens(request)
        unknown = self._journal.unknown(listen.track_id for listen in listens)
        known = edit.AddListensRequest(
            listens=[listen for listen in listens if listen.track_id not in unknown]
        )
        revision = self._journal.append(request, Edit(add_listens=known, counts_events_once=True))
        return edit.AddListensResponse(revision=revision, unknown_track_ids=unknown)

    def UpsertPlaylists(
        self, request: edit.UpsertPlaylistsRequest, context: Context
    ) -> edit.UpsertPlaylistsResponse:
        playlists = edit_checks.playlists(request)
        unknown = self._journal.unknown(track_id for playlist in playlists for track_id in playlist.track_ids)
        known = edit.UpsertPlaylistsRequest()
        for playlist in playlists:
            track_ids = [track_id for track_id in playlist.track_ids if track_id not in unknown]
            title = playlist.title if playlist.HasField("title") else None
            known.playlists.add(playlist_id=playlist.playlist_id, track_ids=track_ids, title=title)
        revision = self._journal.append(request, Edit(upsert_playlists=known))
        return edit.UpsertPlaylistsResponse(revision=revision, unknown_track_ids=unknown)

    def EraseListener(
        self, request: edit.EraseListenerRequest, context: Context
    ) -> edit.EraseListenerResponse:
        change = Edit(
            erase_listener=edit.EraseListenerRequest(user_id=fields.identifier("user_id", request.user_id))
        )
        return edit.EraseListenerResponse(revision=self._journal.append(request, change))

    def ImportTables(
        self, request_iterator: Iterator[import_pb2.ImportTablesRequest], context: Context
    ) -> Iterator[import_pb2.ImportTablesResponse]:
        return self._run_import(request_iterator, context.is_active)

    def PublishModel(
        self, request_iterator: Iterator[model_pb2.PublishModelRequest], context: Context
    ) -> model_pb2.PublishModelResponse:
        return model_pb2.PublishModelResponse(
            revision=self._models.publish(request_iterator, context.is_active)
        )

    def ListModels(
        self, request: model_pb2.ListModelsRequest, context: Context
    ) -> model_pb2.ListModelsResponse:
        return model_pb2.ListModelsResponse(models=self._models.summaries())

    def UseModel(self, request: model_pb2.UseModelRequest, context: Context) -> model_pb2.UseModelResponse:
        version, name = fields.identifier("version", request.version), fields.text("name", request.name)
        return self._models.use(version, name, context.is_active)


def _embedding_length(catalogue: Catalogue) -> int:
    return catalogue.embeddings.length if catalogue.embeddings else 0


def _track_page(response: TrackPage, page: Page, tracks: list[Track]) -> TrackPage:
    on_page, response.next_page_token = page.cut(tracks)
    for track in on_page:
        write_track(track, response.tracks.add())
    return response
