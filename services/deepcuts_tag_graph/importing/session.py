"""One import, from its first message to the moved pointer."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import structlog

from deepcuts.errors import Aborted, InvalidArgument
from deepcuts.tag_graph.v1.import_pb2 import ImportTablesRequest, ImportTablesResponse
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.replica.replica import Replica
from deepcuts_core.replica.source import current_log
from deepcuts_tag_graph.importing.job import import_job
from deepcuts_tag_graph.store.contract import Store
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.upkeep.building import Built
from deepcuts_tag_graph.upkeep.child import Child

log = structlog.get_logger(service="tag-graph")

_LOAD_SECONDS = 120
# Without input for STALL_SECONDS, an import lets other builds go first. After GIVE_UP_SECONDS it ends.
STALL_SECONDS = 20.0
GIVE_UP_SECONDS = 900.0


def run_import(
    requests: Iterator[ImportTablesRequest],
    store: Store,
    location: Location,
    replica: Replica[Catalogue],
    admit: Callable[..., None],
    is_active: Callable[[], bool],
) -> Iterator[ImportTablesResponse]:
    first = next(requests, ImportTablesRequest())
    if not first.HasField("options"):
        raise InvalidArgument("the first message of an import must be `options`")
    options = first.options.SerializeToString()
    # A dry run with --replace-all needs no admission, and must not give up what the replicas hold.
    if not (first.options.dry_run and first.options.replace_all):
        admit(replaces_catalogue=first.options.replace_all)
    with ExitStack() as queue_place:
        lease = queue_place.enter_context(Lease(store))
        began_at = lease.revision
        with Child(import_job, location, began_at, options) as child:
            yield ImportTablesResponse(stage="Reading")
            inbox = _Inbox(requests)
            if not inbox.forward(child, STALL_SECONDS):
                queue_place.close()
                log.warning(
                    "an import's input has stalled, so other builds may go first", seconds=STALL_SECONDS
                )
                yield ImportTablesResponse(stage="Waiting for input that has stalled")
                if not inbox.forward(child, GIVE_UP_SECONDS):
                    raise Aborted(f"no input came for {GIVE_UP_SECONDS:.0f} s, and nothing was changed")
                lease = queue_place.enter_context(Lease(store))
            if not lease.is_first():
                yield ImportTablesResponse(stage="Waiting for an earlier import or compaction")
                if not lease.wait_until_first(is_active):
                    return
            if current_log(Feed(store)).pointer.manifest.position.revision > began_at:
                raise Aborted(
                    "the catalogue was rebuilt while this import's input stalled, so it might undo later "
                    "edits. Nothing was changed. Run it again"
                )
            child.send(lease.id)
            built, outcome = None, []
            for result in child.results(is_active):
                if isinstance(result, Built):
                    built = result
                elif (response := ImportTablesResponse.FromString(result)).HasField("stage"):
                    yield response
                else:
                    # Sent later, since a caller who is slow to read them would block the queue.
                    outcome.append(response)
        summary = outcome[-1].summary
        summary.applied = built is not None
        if built:
            admit(replaces_catalogue=first.options.replace_all)
        summary.revision = store.publish(lease.id, built.expected, built.manifest, b"") if built else began_at
    if summary.applied:
        log.info("imported", revision=summary.revision, tables=[table.table for table in summary.tables])
        yield ImportTablesResponse(stage="Loading")
        replica.await_import(store.read(0, 0)[0].catalogue_id, summary.revision, _LOAD_SECONDS)
    yield from outcome


class _Inbox:
    """Reads requests on threads of their own, since gRPC's iterator has no timeout."""

    def __init__(self, requests: Iterator[ImportTablesRequest]) -> None:
        self._requests, self._is_reading = requests, False
        self._arrived = queue.SimpleQueue[ImportTablesRequest | Exception | None]()

    def forward(self, child: Child, timeout: float) -> bool:
        """Hands batches to the child until `commit`. False if no message came for `timeout` seconds."""
        while True:
            if not self._is_reading:
                self._is_reading = True
                threading.Thread(target=self._read, name="import", daemon=True).start()
            try:
                request = self._arrived.get(timeout=timeout)
            except queue.Empty:
                return False
            self._is_reading = False
            if isinstance(request, Exception):
                raise request
            if request is None:
                raise Aborted("the import ended without `commit`, and nothing was changed")
            if request.HasField("commit"):
                return True
            if not request.HasField("batch"):
                raise InvalidArgument(
                    "after `options`, each message of an import must be `batch` or `commit`"
                )
            child.send(request.batch.SerializeToString())

    def _read(self) -> None:
        try:
            self._arrived.put(next(self._requests, None))
        except Exception as error:
            self._arrived.put(error)
