"""SyncService: the store's feed, over gRPC."""

from collections.abc import Callable, Iterator

import grpc

from deepcuts.tag_graph.v1 import sync_pb2, sync_pb2_grpc
from deepcuts_core.server import fields
from deepcuts_tag_graph.api import edit_checks
from deepcuts_tag_graph.api.journal import Journal
from deepcuts_tag_graph.recovery.holders import Holders
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.outages import reporting_outages


class SyncServicer(sync_pb2_grpc.SyncServiceServicer):
    def __init__(
        self,
        feed: Feed,
        journal: Journal,
        read_copy: Callable[[], Iterator[sync_pb2.ReadCopyResponse]],
        holders: Holders,
        draining: Callable[[], bool],
    ) -> None:
        self._feed, self._read_copy, self._holders, self._draining = feed, read_copy, holders, draining
        self._journal = journal

    def Follow(
        self, request: sync_pb2.FollowRequest, context: grpc.ServicerContext
    ) -> Iterator[sync_pb2.FollowResponse]:
        return self._for_replica(request.holding) if request.HasField("holding") else self._for_job()

    def _for_replica(self, holding: sync_pb2.Holding) -> Iterator[sync_pb2.FollowResponse]:
        fields.text("holding.catalogue_id", holding.catalogue_id)
        self._holders.hear(holding)
        for message in reporting_outages(self._feed.follow(self._draining)):
            self._holders.hear(holding)
            yield message

    def _for_job(self) -> Iterator[sync_pb2.FollowResponse]:
        for message in self._feed.follow(self._draining):
            if message.HasField("pointer") and not message.pointer.catalogue_id:
                # An export must be able to tell a new store from an emptied one.
                self._holders.await_followers()
            yield message

    def ReadCopy(
        self, request: sync_pb2.ReadCopyRequest, context: grpc.ServicerContext
    ) -> Iterator[sync_pb2.ReadCopyResponse]:
        return self._read_copy()

    def StorePredictions(
        self, request: sync_pb2.StorePredictionsRequest, context: grpc.ServicerContext
    ) -> sync_pb2.StorePredictionsResponse:
        edit = sync_pb2.Edit(store_predictions=edit_checks.predictions(request))
        return sync_pb2.StorePredictionsResponse(revision=self._journal.write(edit))

    def ReadPart(
        self, request: sync_pb2.ReadPartRequest, context: grpc.ServicerContext
    ) -> Iterator[sync_pb2.ReadPartResponse]:
        fields.identifier("part.blob", request.part.blob)
        return (sync_pb2.ReadPartResponse(chunk=chunk) for chunk in self._feed.chunks(request.part))
