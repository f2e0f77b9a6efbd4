"""What the calls of both clients share: the connections, the deadline and the client's own writes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import grpc

from deepcuts.channels import Endpoint, service_address
from deepcuts.client.listing import Item, Listing
from deepcuts.credentials import Credentials
from deepcuts.evaluation.v1 import evaluation_pb2_grpc
from deepcuts.language.v1 import language_pb2_grpc
from deepcuts.own_writes import OwnWrites
from deepcuts.recommender.v1 import recommender_pb2_grpc
from deepcuts.tag_graph.v1 import tag_graph_pb2_grpc

Request = TypeVar("Request")
Response = TypeVar("Response")

DEFAULT_TIMEOUT_SECONDS = 30.0


class BaseClient(ABC):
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
            self._connect(service_address(service, address))
            for service in ("tag-graph", "recommender", "evaluation", "language")
        )
        self._language_stub = language_pb2_grpc.LanguageServiceStub(self.language.channel)
        self._evaluation_stub = evaluation_pb2_grpc.EvaluationServiceStub(self.evaluation.channel)
        self._tag_graph_stub = tag_graph_pb2_grpc.TagGraphServiceStub(self.tag_graph.channel)
        self._recommender_stub = recommender_pb2_grpc.RecommenderServiceStub(self.recommender.channel)

    @abstractmethod
    def _connect(self, address: str) -> Endpoint: ...

    @abstractmethod
    async def _call(
        self,
        connection: Endpoint,
        method: "grpc.UnaryUnaryMultiCallable[Request, Response]",
        request: Request,
    ) -> Response: ...

    async def _edit(
        self, method: "grpc.UnaryUnaryMultiCallable[Request, Response]", request: Request
    ) -> Response:
        response = await self._call(self.tag_graph, method, request)
        self._writes.add(response.revision)  # type: ignore[attr-defined]
        return response

    def _listing(
        self,
        method: "grpc.UnaryUnaryMultiCallable[Request, Response]",
        request: Request,
        items: Callable[[Response], Sequence[Item]],
    ) -> Listing[Item]:
        return Listing(partial(self._call, self.tag_graph, method), request, items)
