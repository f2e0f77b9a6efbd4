"""A copy of the catalogue that follows its source in the background."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Generic

import structlog

from deepcuts.channels import MOST_BACKOFF_SECONDS
from deepcuts.errors import DataLoss, DeepcutsError, InvalidArgument, Unavailable
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.replica.allocators import release_freed_memory
from deepcuts_core.replica.cache import TIDY_SECONDS, Cache
from deepcuts_core.replica.copies import Copy, View, same_snapshot, would_wipe
from deepcuts_core.replica.freshness import PAUSE_SECONDS, Freshness
from deepcuts_core.replica.mapped_snapshot import MappedSnapshot
from deepcuts_core.replica.postponing import PostponedWarmUps
from deepcuts_core.replica.source import Log, Source, gather, load_parts
from deepcuts_core.replica.spares import load_spares

MOST_WAIT_SECONDS = 5.0
# Edits are batched so that they take about 5% of the CPU. An edit waits 0.4 s at most.
_BATCH_DELAY_FACTOR = 20
_MOST_BATCH_DELAY_SECONDS = 0.4
_DAMAGE_RETRY_SECONDS = 5.0
_SWAP_SECONDS = 2.0


class Replica(Generic[View]):
    """Receiving, loading snapshots and applying edits each have a thread, so edits never wait for a load.

    `prepare` turns each catalogue into the view that the service reads. If only edits were applied since
    the previous view, it gets that view too. The steps of `warm_up`, the most urgent first, run on each new
    snapshot before it is served, unless `postponed` takes them.
    """

    def __init__(
        self,
        name: str,
        source: Source,
        cache: Cache,
        parts: Collection[str],
        prepare: Callable[[Catalogue, View | None], View],
        *warm_up: Callable[[View], None],
    ) -> None:
        self._logger = structlog.get_logger(service=name)
        self._source, self._parts, self._prepare, self._warm_up = source, parts, prepare, warm_up
        self._cache = cache
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._hurried = threading.Event()
        self._loaded: Copy[View] | None = None
        self._served: Copy[View] | None = None
        self._problem = ""
        self._freshness = Freshness()
        self._cannot_load = False
        self._store_away_until = 0.0
        self.name = name
        self.log: Log | None = None
        self.max_staleness: float | None = None
        self.postponed: PostponedWarmUps | None = None

    def start(self) -> None:
        for step in (self._receive, self._load, self._apply):
            threading.Thread(target=self._repeat, args=(step,), name=step.__name__, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._notify()

    @property
    def catalogue(self) -> Catalogue | None:
        """None until the first is loaded and warm."""
        return served.catalogue if (served := self._served) else None

    @property
    def latest(self) -> View | None:
        return served.view if (served := self._served) else None

    @property
    def lag_seconds(self) -> float:
        return self._freshness.lag_seconds

    @property
    def stale_seconds(self) -> float:
        """The lag, without the time spent loading and the time in which the store was away."""
        return self._freshness.stale_seconds

    @property
    def is_stale(self) -> bool:
        return self.max_staleness is not None and self.stale_seconds > self.max_staleness

    @property
    def is_store_away(self) -> bool:
        return time.monotonic() < self._store_away_until

    @property
    def copy(self) -> Copy[View] | None:
        return self._served

    @property
    def holding(self) -> sync_pb2.Holding:
        revision = served.position.revision if (served := self._served) else 0
        has_records = served is not None and served.has_records
        return sync_pb2.Holding(catalogue_id=self.catalogue_id, revision=revision, has_records=has_records)

    def view(self, min_revision: int = 0, seconds: float | None = None) -> View:
        """The view at this revision or a later one, waiting for at most `seconds` and the limit."""
        served = self._served
        if served is not None and self.is_stale:
            raise Unavailable(
                f"this replica has been cut off for {self.stale_seconds:.0f} s, which is past its limit"
            )
        if served is not None and min_revision >= 0 and self._has(served, min_revision):
            return served.view
        if min_revision < 0:
            raise InvalidArgument(f"min_revision must be 0 or more, not {min_revision}")
        # Leave time for the error to arrive before the caller's deadline.
        timeout = MOST_WAIT_SECONDS if seconds is None else min(0.9 * seconds, MOST_WAIT_SECONDS)
        self._await(lambda copy: self._has(copy, min_revision), timeout)
        served = self._served
        if served is None:
            raise Unavailable(f"the catalogue is not loaded yet{self._problem and ': '}{self._problem}")
        if not self._has(served, min_revision):
            raise Unavailable(
                f"min_revision is {min_revision}, and this replica is at {served.catalogue.revision}"
            )
        return served.view

    def _has(self, copy: Copy[View], revision: int) -> bool:
        """Revisions start again in a store that was emptied, so an earlier catalogue's do not count."""
        return not revision or (
            revision <= copy.catalogue.revision
            and self.log is not None
            and copy.pointer.catalogue_id == self.log.pointer.catalogue_id
        )

    def await_edit(self, revision: int, seconds: float) -> None:
        """Waits until an edit shows, which it does even while an earlier import is being loaded."""
        self._await(lambda copy: copy.position.revision >= revision, seconds)

    def await_import(self, catalogue_id: str, revision: int, seconds: float) -> bool:
        return self._await(
            lambda copy: copy.pointer.catalogue_id == catalogue_id and copy.catalogue.revision >= revision,
            seconds,
        )

    @property
    def catalogue_id(self) -> str:
        """Which stored catalogue this replica follows. Empty while it has no tracks to lose."""
        served, log = self._served, self.log
        return log.pointer.catalogue_id if log and served and served.catalogue.track_count else ""

    def _await(self, test: Callable[[Copy[View]], bool], seconds: float) -> bool:
        def arrived() -> bool:
            return self._served is not None and test(self._served)

        if not arrived():
            self._source.hurry()
            self._hurried.set()
            self._wait(arrived, seconds)
        return arrived()

    def _wait(self, test: Callable[[], bool], seconds: float | None = None) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped.is_set() or test(), seconds)
        return not self._stopped.is_set()

    def _notify(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopped.is_set():
            log = self.log
            try:
                step()
            except Exception as error:
                if not self._stopped.is_set():
                    self._report(str(error), None if isinstance(error, DeepcutsError) else error)
                self._back_off(
                    log, _DAMAGE_RETRY_SECONDS if isinstance(error, DataLoss) else MOST_BACKOFF_SECONDS / 2
                )

    def _back_off(self, failed: Log | None, seconds: float) -> None:
        """A new pointer may name an undamaged snapshot, so it ends the wait early."""
        self._wait(lambda: self.log is not failed, seconds)

    def _report(self, problem: str, bug: Exception | None = None) -> None:
        if problem != self._problem:
            self._logger.error("cannot follow the catalogue", problem=problem, exc_info=bug)
        self._problem = problem

    def _receive(self) -> None:
        seen = None
        with closing(self._source.follow()) as messages:
            for log in gather(self._noting_outages(messages)):
                if self._stopped.is_set():
                    return
                if would_wipe(log.pointer, self.catalogue_id):
                    self._report("the store was emptied, so this replica keeps the catalogue that it has")
                    if not log.pointer.catalogue_id:
                        self._note_store_away()
                    continue
                self._heard(log)
                if log is not self.log or log.position != seen:
                    self.log, seen = log, log.position
                    self._notify()
        self._stopped.wait(MOST_BACKOFF_SECONDS / 10)

    def _noting_outages(
        self, messages: Iterator[sync_pb2.FollowResponse]
    ) -> Iterator[sync_pb2.FollowResponse]:
        for message in messages:
            if message.store_away:
                self._note_store_away()
            yield message

    def _note_store_away(self) -> None:
        """No write can succeed while the store is down, so the replica is not getting stale."""
        self._store_away_until = time.monotonic() + PAUSE_SECONDS
        self._freshness.pause()

    def _heard(self, log: Log) -> None:
        served = self._served
        # A restored store's revisions say nothing of a copy that has another history.
        if served is None or log.after(served.position) is not None:
            self._freshness.heard(log.position.revision)
        if self._loaded and same_snapshot(self._loaded.pointer, log.pointer):
            self._problem, self._cannot_load = "", False
        elif not self._cannot_load:
            self._freshness.pause()

    def _load(self) -> None:
        def outdated() -> bool:
            return self.log is not None and not (
                self._loaded and same_snapshot(self._loaded.pointer, self.log.pointer)
            )

        if not self._wait(outdated, TIDY_SECONDS):
            return
        if self.log is None or not outdated():
            self._cache.tidy()
            release_freed_memory()
            return
        pointer, began = self.log.pointer, time.monotonic()
        mapped = MappedSnapshot(self._cache, pointer)
        # Erased listeners leave the cache here, whether or not the new snapshot can be loaded.
        mapped.evict_others(self._loaded.pointer if self._loaded else None)
        self._cache.tidy()
        try:
            loaded = self._download(pointer, mapped)
        except Exception:
            # Retries do not count as loading, or they would pause the staleness clock for ever.
            self._cannot_load = True
            raise
        catalogue = loaded.unedited
        # Most of the log is replayed here, so that the swap holds up no edits.
        self._loaded = self._advanced(loaded, self.log) or loaded
        self._problem, self._cannot_load = "", False
        self._hurried.set()
        self._notify()
        seconds = round(time.monotonic() - began, 2)
        self._logger.info(
            "snapshot loaded", tracks=catalogue.track_count, revision=catalogue.revision, seconds=seconds
        )
        # The allocators would keep the download's memory, and the last snapshot's, for themselves.
        self._wait(lambda: self._served is not None and self._served.unedited is catalogue, _SWAP_SECONDS)
        release_freed_memory()

    def _download(self, pointer: sync_pb2.Pointer, mapped: MappedSnapshot) -> Copy[View]:
        manifest = pointer.manifest
        # Spares come first. If the store loses the snapshot meanwhile, the load then fails, and the
        # old copy stays. Otherwise it would give way to a copy with no record of takedowns.
        spares = load_spares(self._source, manifest, self._parts, mapped)
        catalogue = Catalogue.load(load_parts(self._source, manifest, self._parts, mapped.part))
        catalogue = mapped.share(replace(catalogue, revision=manifest.position.revision))
        view = mapped.share(self._prepare(catalogue, None))
        edited = self._prepare(catalogue.apply([_WARM_UP_EDIT]), view)
        steps = [partial(step, edited) for step in self._warm_up]
        if not (self.postponed and self.postponed.takes(self.name, catalogue, steps)):
            for step in steps:
                step()
        return Copy(pointer, mapped, catalogue, spares, catalogue, view)

    def _advanced(self, copy: Copy[View], log: Log) -> Copy[View] | None:
        after = copy.with_log(log)
        if after is None or after.catalogue is copy.catalogue:
            return after
        # After a failover, the last view may hold edits that are lost.
        before = None if log.after(copy.position) is None else copy.view
        return replace(after, view=self._prepare(after.catalogue, before))

    def _apply(self) -> None:
        log, loaded, served, began = self.log, self._loaded, self._served, time.thread_time()
        position, clock = log and log.position, time.monotonic()
        if log and loaded:
            copy = served if served and served.unedited is loaded.unedited else loaded
            self._served = served = self._advanced(copy, log) or served
            self._freshness.serving(served.catalogue.revision if served else -1)
            self._notify()
        del served
        # Time spent waiting for a busy CPU counts towards the delay, or edits would lag most under load.
        delay = min(_BATCH_DELAY_FACTOR * (time.thread_time() - began), _MOST_BATCH_DELAY_SECONDS)
        self._hurried.wait(delay - (time.monotonic() - clock))
        self._hurried.clear()
        self._wait(
            lambda: self.log is not log or self._loaded is not loaded or position != (log and log.position)
        )


def warm_up_edit() -> sync_pb2.Edit:
    """Gets the edit kernels compiled, and gives `warm_up` a track to ask about. It is never served."""
    edit = sync_pb2.Edit()
    edit.upsert_tracks.tracks.add(track_id=WARMING_NAME, title=WARMING_NAME).tags.add(
        tag=WARMING_NAME, weight=1
    )
    return edit


WARMING_NAME = "warming"
_WARM_UP_EDIT = warm_up_edit()
