"""Sends a trained model to tag-graph, which stores it with the catalogue."""

from collections.abc import Iterator
from datetime import UTC, datetime

from deepcuts.channels import Connection
from deepcuts.tag_graph.v1.model_pb2 import ModelHeader, ModelPiece, PublishModelRequest
from deepcuts.tag_graph.v1.tag_graph_pb2_grpc import TagGraphServiceStub
from deepcuts_core.catalogue.ipc import cut, to_bytes
from deepcuts_core.catalogue.schema import Tables

_PIECE_BYTES = 2**21


def new_model_version() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def publish_model(tag_graph: Connection, name: str, parts: Tables, generation: str) -> int:
    """Returns the revision that holds the model. `generation` is that of the manifest it was trained on."""
    encoded = {part: to_bytes(table, "zstd") for part, table in parts.items()}

    def requests() -> Iterator[PublishModelRequest]:
        size = sum(map(len, encoded.values()))
        yield PublishModelRequest(header=ModelHeader(name=name, generation=generation, size_bytes=size))
        for part, data in encoded.items():
            for piece in cut(data, _PIECE_BYTES):
                yield PublishModelRequest(piece=ModelPiece(part=part, arrow=piece))

    with tag_graph:
        return TagGraphServiceStub(tag_graph.channel).PublishModel(requests()).revision
