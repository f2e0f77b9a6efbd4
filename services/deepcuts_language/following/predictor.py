"""Predicts the tracks that are due in the background, and has tag-graph log the answers."""

import random
import threading
import time

import structlog

from deepcuts.channels import Connection
from deepcuts.errors import DeepcutsError
from deepcuts.tag_graph.v1.sync_pb2 import StorePredictionsRequest
from deepcuts.tag_graph.v1.sync_pb2_grpc import SyncServiceStub
from deepcuts_core.catalogue.predictions import Predicted, name_checksum
from deepcuts_core.replica.replica import Replica
from deepcuts_language.following.backlog import Backlog
from deepcuts_language.methods.answers import predict_tracks
from deepcuts_language.methods.view import View

log = structlog.get_logger(service="language")

# Waits are drawn from this to twice this, so that one replica usually spares the others the work.
_POLL_SECONDS = 2.0
_RETRY_SECONDS = 5.0
_WRITE_SECONDS = 30.0
_TRACKS_PER_WRITE = 4096
_TRACKS_PER_PIECE = 128
# A batch is cut short after this long, so that a new track never waits behind a backlog.
_BATCH_SECONDS = 3.0
# It rests between pieces, which leaves the rest of a core to calls.
_CPU_SHARE = 0.25


class Predictor:
    def __init__(self, replica: Replica[View], tag_graph: Connection) -> None:
        self._replica, self._tag_graph = replica, tag_graph
        self._backlog, self._stopped = Backlog(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="predictor", daemon=True)
        # The catalogue's snapshot and log entry at which nothing was due.
        self._idle_at: tuple[str, str] | None = None
        # The revision of the last write, and until when it may still show.
        self._written = 0, 0.0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        pause, reported = _POLL_SECONDS, ""
        while not self._stopped.wait(pause * random.uniform(1, 2)):
            try:
                pause, reported = 0 if self.step() else _POLL_SECONDS, ""
            except Exception as error:
                if str(error) != reported and not self._stopped.is_set():
                    bug = None if isinstance(error, DeepcutsError) else error
                    log.error("cannot store predictions", problem=str(error), exc_info=bug)
                pause, reported = _RETRY_SECONDS, str(error)

    def step(self) -> bool:
        """Does one batch, and says whether more may be due."""
        revision, deadline = self._written
        copy, postponed = self._replica.copy, self._replica.postponed
        # It would compile its kernels ahead of those that calls are waiting for.
        if postponed and postponed.is_open:
            return False
        # Until it shows, the last batch would look due again. So would what an import that is loading holds.
        if copy is None or (copy.position.revision < revision and time.monotonic() < deadline):
            return False
        view, state = copy.view, (copy.pointer.manifest.snapshot_id, copy.position.id)
        if state == self._idle_at or view.problem or copy.catalogue.revision < copy.position.revision:
            return False
        began, began_cpu = time.monotonic(), time.thread_time()
        rows = self._backlog.due(state[0], copy.catalogue, view.model.version, _TRACKS_PER_WRITE)
        self._idle_at = None if rows else state
        request, count = StorePredictionsRequest(model=view.model.version), 0
        while count < len(rows) and (not count or time.monotonic() < began + _BATCH_SECONDS):
            _add_predictions(request, view, rows[count : count + _TRACKS_PER_PIECE])
            count += _TRACKS_PER_PIECE
            # Time spent waiting for a busy CPU counts as rest.
            rest = (time.thread_time() - began_cpu) / _CPU_SHARE - (time.monotonic() - began)
            if self._stopped.wait(rest):
                return False
        if request.tracks:
            self._store(request)
        self._backlog.done(rows[:count])
        return count < len(rows) or len(rows) == _TRACKS_PER_WRITE

    def _store(self, request: StorePredictionsRequest) -> None:
        with self._tag_graph:
            stub = SyncServiceStub(self._tag_graph.channel)
            revision = stub.StorePredictions(request, timeout=_WRITE_SECONDS).revision
        self._written = revision, time.monotonic() + _WRITE_SECONDS
        self._replica.await_edit(revision, _POLL_SECONDS)
        log.debug("predicted", tracks=len(request.tracks), revision=revision)


def _add_predictions(request: StorePredictionsRequest, view: View, rows: list[int]) -> None:
    catalogue = view.songs.catalogue
    stored = {row: catalogue.predicted(row) for row in rows}
    rows = [row for row, one in stored.items() if one is None or one.gives_way_to(request.model)]
    for row, predicted in zip(rows, predict_tracks(view, rows), strict=True):
        if _is_news(predicted, stored[row]):
            track = catalogue.metadata(row)
            request.tracks.add(
                track_id=track.track_id,
                name_checksum=name_checksum(track.title, track.artist),
                languages=[language for language, _ in predicted.ranked],
                confidences=[confidence for _, confidence in predicted.ranked],
            )


def _is_news(predicted: Predicted, stored: Predicted | None) -> bool:
    """Most edits leave a track's language as it was, and then add nothing to the log."""
    if stored is None or stored.model != predicted.model:
        return True
    before, after = (one.confident and one.confident[0] for one in (stored, predicted))
    return before != after
