"""The client for asyncio."""

from typing import Any, Self

from deepcuts.async_channels import AsyncConnection
from deepcuts.channels import Endpoint
from deepcuts.client.browsing import BrowsingCalls
from deepcuts.client.editing import EditingCalls
from deepcuts.client.languages import LanguageCalls
from deepcuts.client.models import ModelCalls
from deepcuts.client.recommending import RecommenderCalls
from deepcuts.client.scoring import EvaluationCalls


class AsyncClient(RecommenderCalls, EvaluationCalls, LanguageCalls, BrowsingCalls, EditingCalls, ModelCalls):
    """`Client` for asyncio. It is safe to share between the tasks of one event loop.

    A call that fails raises `deepcuts.errors.DeepcutsError` or a subclass of it.
    Every read shows the edits that this client has made, whichever replica answers.
    Cancelling a task cancels its call, though an edit may still be applied.
    """

    tag_graph: AsyncConnection
    recommender: AsyncConnection
    evaluation: AsyncConnection
    language: AsyncConnection

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Closes the connections. Leaving an `async with` block does the same."""
        for connection in (self.tag_graph, self.recommender, self.evaluation, self.language):
            await connection.close()

    def _connect(self, address: str) -> Endpoint:
        return AsyncConnection(address, self.credentials)

    async def _call(self, connection: Endpoint, method: Any, request: Any) -> Any:
        with connection:
            return await method(request, timeout=self.timeout, metadata=self._writes.metadata())
