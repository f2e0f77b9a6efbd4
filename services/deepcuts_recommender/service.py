"""Wires the recommender service together."""

from collections.abc import Mapping

import grpc
import threadpoolctl

from deepcuts.credentials import Credentials
from deepcuts.recommender.v1 import recommender_pb2_grpc
from deepcuts_core.replica.cache import Cache
from deepcuts_core.replica.follower import RESCUE_THREADS, Follower
from deepcuts_recommender.api.servicer import RecommenderServicer
from deepcuts_recommender.pipeline.view import PARTS, View
from deepcuts_recommender.precompiling import Precompiler
from deepcuts_recommender.rankers.blend.model import MODEL_NAME


class RecommenderService(Follower[View]):
    threads: Mapping[str, int] = RESCUE_THREADS | {
        "deepcuts.recommender.v1.RecommenderService": 16,
        "deepcuts.recommender.v1.RecommenderService/BatchRecommend": 16,
    }

    def __init__(self, cache: Cache, tag_graph_address: str, credentials: Credentials | None = None) -> None:
        # Requests run side by side already, and BLAS threads would only spin against them.
        threadpoolctl.threadpool_limits(1, "blas")
        parts = PARTS | {MODEL_NAME, "predicted_languages"}
        self._precompiler = own = Precompiler()
        steps = own.prepare, own.warm_up_default, own.warm_up
        super().__init__("recommender", cache, tag_graph_address, credentials, parts, *steps)

    def start(self) -> None:
        self._precompiler.start()
        super().start()

    def drain(self) -> None:
        super().drain()
        self._precompiler.stop()

    def model_versions(self) -> Mapping[str, str]:
        view = self.replica.latest
        return {MODEL_NAME: view.blend.model.version} if view and view.blend else {}

    def register(self, server: grpc.Server) -> None:
        super().register(server)
        servicer = RecommenderServicer(self.replica, self.tag_graph)
        recommender_pb2_grpc.add_RecommenderServiceServicer_to_server(servicer, server)
