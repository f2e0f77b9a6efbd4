"""Wires the evaluation service together."""

from collections.abc import Mapping

import grpc

from deepcuts.credentials import Credentials
from deepcuts.evaluation.v1 import evaluation_pb2_grpc
from deepcuts_core.replica.cache import Cache
from deepcuts_core.replica.follower import RESCUE_THREADS, Follower
from deepcuts_core.replica.replica import WARMING_NAME
from deepcuts_evaluation.api.servicer import EvaluationServicer
from deepcuts_evaluation.scores.scoring import GroundTruth, score
from deepcuts_evaluation.scores.view import PARTS, View, prepare


class EvaluationService(Follower[View]):
    threads: Mapping[str, int] = RESCUE_THREADS | {"deepcuts.evaluation.v1.EvaluationService": 16}

    def __init__(self, cache: Cache, tag_graph_address: str, credentials: Credentials | None = None) -> None:
        super().__init__("evaluation", cache, tag_graph_address, credentials, PARTS, prepare, _warm_up)

    def register(self, server: grpc.Server) -> None:
        super().register(server)
        evaluation_pb2_grpc.add_EvaluationServiceServicer_to_server(EvaluationServicer(self.replica), server)


def _warm_up(view: View) -> None:
    score(view, GroundTruth(view.audiences["listeners"], 0.0, False), [[WARMING_NAME]])
