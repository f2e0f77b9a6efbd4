"""Wires the tag-graph service together."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping

import grpc
import structlog

from deepcuts.errors import Unavailable
from deepcuts.tag_graph.v1 import (
    browse_pb2,
    import_pb2,
    sync_pb2,
    sync_pb2_grpc,
    tag_graph_pb2,
    tag_graph_pb2_grpc,
)
from deepcuts_core.catalogue import snapshot
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.music.codes import language_code
from deepcuts_core.replica.cache import Cache
from deepcuts_core.replica.replica import WARMING_NAME, Replica
from deepcuts_core.replica.rescue import send_copy
from deepcuts_core.server.access import Role, role_needed
from deepcuts_tag_graph.api.journal import Journal
from deepcuts_tag_graph.api.servicer import TagGraphServicer
from deepcuts_tag_graph.api.sync_servicer import SyncServicer
from deepcuts_tag_graph.importing.session import run_import
from deepcuts_tag_graph.recovery.history import History
from deepcuts_tag_graph.recovery.holders import Holders
from deepcuts_tag_graph.recovery.refilling import guarding_records
from deepcuts_tag_graph.recovery.scrubbing import Scrubber
from deepcuts_tag_graph.search import browsing
from deepcuts_tag_graph.search.searching import search
from deepcuts_tag_graph.store.contract import State, Store
from deepcuts_tag_graph.store.feed import Feed, pointer_of
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.store.outages import OwnSource
from deepcuts_tag_graph.store.watch import StoreWatch
from deepcuts_tag_graph.upkeep.models import ModelHistory
from deepcuts_tag_graph.upkeep.scheduler import Upkeep, UpkeepSettings, stored_format

log = structlog.get_logger(service="tag-graph")

PARTS = (
    snapshot.GRAPH_PARTS
    | snapshot.FACET_PARTS
    | snapshot.TRAIT_PARTS
    | snapshot.WORD_PARTS
    | snapshot.BASKET_PARTS
    | snapshot.TRACK_DETAIL_PARTS
    | snapshot.EMBEDDING_PARTS
    | {"predicted_languages"}
)
# Reflection can only describe a service whose descriptor is loaded, and the stubs do not load this one.
_SERVICE = tag_graph_pb2.DESCRIPTOR.services_by_name["TagGraphService"]
_NAME = _SERVICE.full_name
_METHODS = [f"{_NAME}/{method.name}" for method in _SERVICE.methods]
# A store that starts beside this process may need a moment.
_STORE_WAIT_SECONDS = 5.0


class TagGraphService:
    threads: Mapping[str, int] = {
        _NAME: 16,
        # Writes wait for the store and reads do not, so a hung store must not take the reads' threads.
        **{method: 16 for method in _METHODS if role_needed(method) is Role.WRITE},
        f"{_NAME}/ImportTables": 8,
        f"{_NAME}/PublishModel": 4,
        f"{_NAME}/ListModels": 4,
        # Every replica asks at once when a snapshot changes.
        "deepcuts.tag_graph.v1.SyncService": 256,
        "deepcuts.tag_graph.v1.SyncService/StorePredictions": 4,
        # Each follower holds one for as long as it lives. Threads are only made when they are needed.
        "deepcuts.tag_graph.v1.SyncService/Follow": 1024,
    }

    def __init__(self, cache: Cache, location: Location, upkeep: UpkeepSettings) -> None:
        self._location, self._store = location, location.open()
        state = _await_store(self._store)
        if not state.catalogue_id:
            # With nothing to serve and no way to be filled, it would only look healthy.
            self._store.check_writable()
        self._watch = StoreWatch(self._store)
        opened_format = stored_format(pointer_of(state))
        log.info("store opened", kind=self._store.kind, format=opened_format, safe=not self._watch.warnings)
        self._scrubber, self._draining = Scrubber(self._store), threading.Event()
        self._feed = Feed(self._store, self._check, self._scrubber.suspect)
        self.replica: Replica[Catalogue] = Replica(
            "tag-graph",
            OwnSource(self._feed, self._check),
            cache,
            PARTS,
            lambda catalogue, _: catalogue,
            _warm_up,
        )
        self._holders = Holders(lambda: self.replica.holding)
        self._history: History = History(self._store, self.replica, self._holders)
        self._upkeep = Upkeep(self._store, location, upkeep, lambda: self.replica.log)

    def register(self, server: grpc.Server) -> None:
        models = ModelHistory(self._store, self._history.admit)
        journal = Journal(self._store, self.replica, self._history)
        servicer = TagGraphServicer(models, journal, self._import, self._status)
        tag_graph_pb2_grpc.add_TagGraphServiceServicer_to_server(servicer, server)
        sync_pb2_grpc.add_SyncServiceServicer_to_server(
            SyncServicer(self._feed, journal, self._read_copy, self._holders, self._draining.is_set), server
        )

    def start(self) -> None:
        self.replica.start()
        self._upkeep.start()
        self._watch.start()
        self._history.start()
        self._scrubber.start()

    def model_versions(self) -> Mapping[str, str]:
        return {}

    def drain(self) -> None:
        # This process's own replica goes on, since calls in flight may be waiting for it.
        self._draining.set()
        self._feed.hurry()

    def stop(self) -> None:
        self.replica.stop()
        self._history.stop()
        self._scrubber.stop()
        self._watch.stop()
        self._upkeep.stop()
        self._store.close()

    def _check(self) -> int:
        return self._history.check()

    def _import(
        self, requests: Iterator[import_pb2.ImportTablesRequest], is_active: Callable[[], bool]
    ) -> Iterator[import_pb2.ImportTablesResponse]:
        def would_lose_records() -> bool:
            return self._holders.followers_hold_last_records(pointer_of(self._store.read(0, 0)[0]))

        requests = guarding_records(requests, would_lose_records)
        return run_import(requests, self._store, self._location, self.replica, self._history.admit, is_active)

    def _read_copy(self) -> Iterator[sync_pb2.ReadCopyResponse]:
        return send_copy(self.replica, self._history.recent())

    def _status(self) -> browse_pb2.StoreStatus:
        warnings = [*self._history.warnings(), *self._scrubber.warnings(), *self._watch.warnings]
        status = browse_pb2.StoreStatus(
            kind=self._store.kind, warnings=warnings, emptied=self._history.is_emptied
        )
        if followed := self.replica.log:
            status.format = stored_format(followed.pointer)
            status.snapshot_bytes = sum(part.size_bytes for part in followed.pointer.manifest.parts.values())
            status.pending_edits = sum(entry.edit.HasField("change") for entry in followed.entries)
        return status


def _await_store(store: Store) -> State:
    deadline = time.monotonic() + _STORE_WAIT_SECONDS
    while True:
        try:
            return store.read(0, 0)[0]
        except Unavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _warm_up(catalogue: Catalogue) -> None:
    # The first finds the track by a prefix, and the second by a typo.
    for query in (WARMING_NAME[:-1], f"{WARMING_NAME}s"):
        search(catalogue, query, 1)
    browsing.tag_tracks(catalogue, WARMING_NAME, 0, 1)
    browsing.tag_statistics(catalogue, browsing.find_tag(catalogue, WARMING_NAME))
    browsing.sample(catalogue, 1, 0, 0)
    _ = catalogue.statistics
    language_code("en")
