"""What all calls share: the connections, the deadline and the client's own writes."""

from dataclasses import replace
from typing import Self, TypeVar

import grpc

from deepcuts.channels import Connection, service_address
from deepcuts.credentials import Credentials
from deepcuts.evaluation.v1 import evaluation_pb2_grpc
from deepcuts.language.v1 import language_pb2_grpc
from deepcuts.own_writes import OwnWrites
from deepcuts.recommender.v1 import recommender_pb2_grpc
from deepcuts.tag_graph.v1 import tag_graph_pb2_grpc

Request = TypeVar("Request")
Response = TypeVar("Response")

DEFAULT_TIMEOUT_SECONDS = 30.0


class BaseClient:
    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        credentials: Credentials | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        """Connects at the first call, not here.

        Args:
            address: `HOST:PORT`, or several with commas between them. Calls are balanced over every replica
                that it names. By default, each service is looked up in `DEEPCUTS_<SERVICE>_ADDRESS`, then in
                `DEEPCUTS_ADDRESS`, and then at 127.0.0.1:7700.
            token: The access token. It takes the place of the one in `credentials` or `DEEPCUTS_TOKEN`.
            credentials: The token and the TLS settings. By default, they come from `DEEPCUTS_TOKEN` and the
                `DEEPCUTS_TLS*` variables.
            timeout: The deadline of each call, in seconds.
        """
        self.timeout, self._writes = timeout, OwnWrites()
        credentials = credentials or Credentials.from_environment()
        self.credentials = credentials = credentials if token is None else replace(credentials, token=token)
        self.tag_graph, self.recommender, self.evaluation, self.language = (
            Connection(service_address(service, address), credentials)
            for service in ("tag-graph", "recommender", "evaluation", "language")
        )
        self._language_stub = language_pb2_grpc.LanguageServiceStub(self.language.channel)
        self._evaluation_stub = evaluation_pb2_grpc.EvaluationServiceStub(self.evaluation.channel)
        self._tag_graph_stub = tag_graph_pb2_grpc.TagGraphServiceStub(self.tag_graph.channel)
        self._recommender_stub = recommender_pb2_grpc.RecommenderServiceStub(self.recommender.channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connections. Leaving a `with` block does the same."""
        for connection in (self.tag_graph, self.recommender, self.evaluation, self.language):
            connection.close()

    def _call(
        self,
        connection: Connection,
        method: "grpc.UnaryUnaryMultiCallable[Request, Response]",
        request: Request,
    ) -> Response:
        with connection:
            return method(request, timeout=self.timeout, metadata=self._writes.metadata())
