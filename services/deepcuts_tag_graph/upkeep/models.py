"""Keeps the last trained models. The one in use is further parts of the snapshot."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter

import pyarrow as pa

from deepcuts.errors import Aborted, FailedPrecondition, InvalidArgument
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts.tag_graph.v1.model_pb2 import ModelHeader, ModelSummary, PublishModelRequest, UseModelResponse
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.snapshot import MODEL_NAMES, model_of
from deepcuts_core.replica.stored_models import described, find_model, kept_models, read_part, summary
from deepcuts_core.server import fields
from deepcuts_tag_graph.store.contract import State, Store
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.upkeep.building import store_part, successor

# Of each name, with the one in use.
KEPT = 3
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


class ModelHistory:
    """`admit` returns once the store may be written to. `is_active` says whether a caller still waits."""

    def __init__(self, store: Store, admit: Callable[[], None]) -> None:
        self._store, self._feed, self._admit = store, Feed(store), admit

    def summaries(self) -> list[ModelSummary]:
        manifest = sync_pb2.Manifest.FromString(self._store.read(0, 0)[0].manifest)
        newest_first = sorted(kept_models(self._feed, manifest), key=attrgetter("version"), reverse=True)
        return [summary(model, manifest) for model in sorted(newest_first, key=attrgetter("name"))]

    def publish(self, requests: Iterator[PublishModelRequest], is_active: Callable[[], bool]) -> int:
        """Stores a model and puts it in use. Returns the revision from which replicas serve it."""
        header, parts = _receive(requests)
        with self._turn(is_active) as (lease, state, previous):
            if previous.generation != header.generation:
                raise FailedPrecondition("the whole catalogue was replaced during training. Train again")
            written = sync_pb2.Manifest(snapshot_id=lease)
            for part, data in parts.items():
                store_part(self._store, written, f"{header.name}.{part}", data)
            return self._switch(lease, state, previous, described(self._feed, header.name, written))

    def use(self, version: str, name: str, is_active: Callable[[], bool]) -> UseModelResponse:
        with self._turn(is_active) as (lease, state, previous):
            model = find_model(kept_models(self._feed, previous), version, name)
            for part in model.parts:
                read_part(self._feed, model, part)
            response = UseModelResponse(revision=state.import_revision, model=summary(model, previous))
            if not response.model.in_use:
                response.revision, response.model.in_use = self._switch(lease, state, previous, model), True
            return response

    @contextmanager
    def _turn(self, is_active: Callable[[], bool]) -> Iterator[tuple[str, State, sync_pb2.Manifest]]:
        """Waits for the builds ahead. Gives the lease, and what the store holds by then."""
        self._admit()
        with Lease(self._store) as lease:
            if not lease.wait_until_first(is_active):
                raise Aborted("the call was cancelled, and nothing was changed")
            state = self._store.read(0, 0)[0]
            yield lease.id, state, sync_pb2.Manifest.FromString(state.manifest)

    def _switch(
        self, lease: str, state: State, previous: sync_pb2.Manifest, model: sync_pb2.StoredModel
    ) -> int:
        """The least recently used model goes, so a retraining never drops the one that it replaces."""
        kept = kept_models(self._feed, previous)
        idle = [one for one in kept if one.name == model.name and one.version != model.version]
        manifest = successor(previous, lease, previous.position, lambda part: model_of(part) != model.name)
        del manifest.models[:]
        manifest.models.extend([*(one for one in kept if one.name != model.name), *idle[1 - KEPT :], model])
        # An export may be reading a model that is dropped.
        manifest.retired[-1].blobs.extend(
            part.blob for one in idle[: 1 - KEPT] for part in one.parts.values()
        )
        for name, part in model.parts.items():
            manifest.parts[name].CopyFrom(part)
        self._admit()
        return self._store.publish(lease, state.manifest, manifest.SerializeToString(), b"")
