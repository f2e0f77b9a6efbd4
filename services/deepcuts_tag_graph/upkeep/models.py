"""Stores trained models as further parts of the snapshot."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import pyarrow as pa

from deepcuts.errors import Aborted, FailedPrecondition, InvalidArgument
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts.tag_graph.v1.model_pb2 import ModelHeader, PublishModelRequest
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.snapshot import MODEL_NAMES, model_of
from deepcuts_core.server import fields
from deepcuts_tag_graph.store.contract import Store
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.upkeep.building import store_part, successor

_MOST_BYTES = 2**31 - 1
_MOST_PARTS = 32
_PART_NAME = re.compile("[a-z]{1,32}")


def _receive(requests: Iterator[PublishModelRequest]) -> tuple[ModelHeader, dict[str, bytearray]]:
    header = next(requests, PublishModelRequest()).header
    if header.name not in MODEL_NAMES:
        raise InvalidArgument(
            f"the first message must be a header whose name is one of: {', '.join(MODEL_NAMES)}"
        )
    missing = fields.number("header.size_bytes", header.size_bytes, _MOST_BYTES)
    parts: dict[str, bytearray] = defaultdict(bytearray)
    for request in requests:
        if not _PART_NAME.fullmatch(request.piece.part):
            raise InvalidArgument("piece.part must be 1 to 32 lower-case letters")
        parts[request.piece.part] += request.piece.arrow
        fields.count("piece.part", parts, _MOST_PARTS)
        if (missing := missing - len(request.piece.arrow)) < 0:
            break
    if missing or not parts:
        raise InvalidArgument("the pieces must add up to header.size_bytes, and to more than 0")
    for part, data in parts.items():
        _check_arrow(part, data)
    return header, parts


def _check_arrow(part: str, data: bytearray) -> None:
    """A part that is no Arrow stream would keep replicas from loading the snapshot."""
    try:
        from_bytes([bytes(data)]).validate()
    except (pa.ArrowException, OSError) as error:
        raise InvalidArgument(f"piece.arrow of the part {part!r} is no Arrow IPC stream: {error}") from None


def store_model(
    requests: Iterator[PublishModelRequest],
    store: Store,
    admit: Callable[[], None],
    is_active: Callable[[], bool],
) -> int:
    """Replaces the model of the same name, and returns the revision from which replicas serve it."""
    header, parts = _receive(requests)
    admit()
    with Lease(store) as lease:
        if not lease.wait_until_first(is_active):
            raise Aborted("the call was cancelled, and nothing was changed")
        expected = store.read(0, 0)[0].manifest
        previous = sync_pb2.Manifest.FromString(expected)
        if previous.generation != header.generation:
            raise FailedPrecondition("the whole catalogue was replaced during training. Train again")
        manifest = successor(
            previous, lease.id, previous.position, lambda name: model_of(name) != header.name
        )
        for part, data in parts.items():
            store_part(store, manifest, f"{header.name}.{part}", data)
        admit()
        return store.publish(lease.id, expected, manifest.SerializeToString(), b"")
