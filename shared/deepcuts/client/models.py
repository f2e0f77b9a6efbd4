"""The calls of tag-graph that list trained models and switch between them."""

from deepcuts.client.base import BaseClient
from deepcuts.tag_graph.v1 import model_pb2


class ModelCalls(BaseClient):
    async def models(self) -> list[model_pb2.ModelSummary]:
        """The kept models, by name and then the newest first. Each has `name`, `version` and `in_use`."""
        request = model_pb2.ListModelsRequest()
        return list((await self._call(self.tag_graph, self._tag_graph_stub.ListModels, request)).models)

    async def use_model(self, version: str, *, name: str = "") -> int:
        """Rolls back or forward to a kept model, and returns the revision from which it is served.

        Recommenders in other processes need a moment to load it. To wait, send that as `min_revision`.

        Args:
            version: As `models` gives it. Stored language predictions stay until `deepcuts language tag`.
            name: "ranker" or "language". It is needed only if a model of each name has this version.
        """
        request = model_pb2.UseModelRequest(version=version, name=name)
        return (await self._edit(self._tag_graph_stub.UseModel, request)).revision
