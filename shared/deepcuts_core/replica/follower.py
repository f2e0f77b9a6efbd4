"""The life cycle of a service that answers from a replica of tag-graph's catalogue."""

from collections.abc import Callable, Collection, Mapping
from typing import Generic

import grpc

from deepcuts.channels import Connection
from deepcuts.credentials import Credentials
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.replica.cache import Cache
from deepcuts_core.replica.copies import View
from deepcuts_core.replica.replica import Replica
from deepcuts_core.replica.rescue import send_copy
from deepcuts_core.replica.source import RemoteSource

_SYNC = "deepcuts.tag_graph.v1.SyncService"
RESCUE_THREADS = {f"{_SYNC}/ReadCopy": 2}


class Follower(Generic[View]):
    def __init__(
        self,
        name: str,
        cache: Cache,
        tag_graph_address: str,
        credentials: Credentials | None,
        parts: Collection[str],
        prepare: Callable[[Catalogue, View | None], View],
        *warm_up: Callable[[View], None],
    ) -> None:
        self.tag_graph = Connection(tag_graph_address, credentials, retry=False)
        source = RemoteSource(self.tag_graph, lambda: self.replica.holding)
        self.replica: Replica[View] = Replica(name, source, cache, parts, prepare, *warm_up)

    def register(self, server: grpc.Server) -> None:
        """Adds the one method of SyncService that a follower answers. In one process, any replica will do."""
        read_copy = grpc.unary_stream_rpc_method_handler(
            lambda *_: send_copy(self.replica),
            sync_pb2.ReadCopyRequest.FromString,
            sync_pb2.ReadCopyResponse.SerializeToString,
        )
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(_SYNC, {"ReadCopy": read_copy})]
        )

    def start(self) -> None:
        self.replica.start()

    def model_versions(self) -> Mapping[str, str]:
        return {}

    def drain(self) -> None:
        self.replica.stop()

    def stop(self) -> None:
        self.tag_graph.close()
