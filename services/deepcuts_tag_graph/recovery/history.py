"""Detects a rollback, where the store has lost writes that this process knows of, and repairs it."""

import secrets
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

import structlog

from deepcuts.errors import DeepcutsError, FailedPrecondition, ResourceExhausted, Unavailable
from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.replica.replica import Replica
from deepcuts_core.server.metrics import ROLLBACKS
from deepcuts_tag_graph.recovery.holders import Holders
from deepcuts_tag_graph.recovery.reapplying import KnownRecords, Repair, plan_repair
from deepcuts_tag_graph.store.contract import EMPTIED, LogMoved, State, Store, Write
from deepcuts_tag_graph.store.feed import Feed, pointer_of

log = structlog.get_logger(service="tag-graph")

# A repair skips this many revisions, since another tag-graph may have given out some that this one never saw.
LEAP = 10_000
# Redis's scripts count in doubles.
_MOST_REVISION = 2**45
POLL_SECONDS = 0.25
_ATTEMPTS = 10
_RETRY_SECONDS = 2.0
_WARNING_SECONDS = 24 * 3600


class History:
    """Checks the store before every write and every stream, so that none uses a rolled-back store."""

    def __init__(self, store: Store, replica: Replica[Catalogue], holders: Holders) -> None:
        self._store, self._replica, self._holders = store, replica, holders
        self._lock, self._repairing, self._stopped = threading.Lock(), threading.Lock(), threading.Event()
        # The store's latest state, and its latest state that held every write known to this process.
        self._stored = self._trusted = State()
        # The highest revision that is known to have been given out.
        self._floor = 0
        # Edits made here, until this process's replica has them.
        self._recent: list[sync_pb2.LogEntry] = []
        self._needs_repair = False
        # When the store last went backwards, and the warning about it.
        self._loss = (0.0, "")
        # Until when a repair that failed is not tried again, and why it failed.
        self._failure: tuple[float, DeepcutsError | None] = (0.0, None)

    def start(self) -> None:
        self._holders.start()
        threading.Thread(target=self._watch, name="history", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    @property
    def is_emptied(self) -> bool:
        return self._holders.hold_last_copy(pointer_of(self._stored))

    def warnings(self) -> list[str]:
        when, loss = self._loss
        return [EMPTIED] * self.is_emptied + [loss] * (time.time() - when < _WARNING_SECONDS)

    def admit(self, *, replaces_catalogue: bool = False) -> None:
        """Returns once the store may be written to. An emptied store admits only a replacement."""
        if not self._stored.catalogue_id:
            self._holders.await_followers()
        self.check(replaces_catalogue=replaces_catalogue)
        if self.is_emptied and not replaces_catalogue:
            raise FailedPrecondition(EMPTIED)

    def append(self, write: Write, edit: sync_pb2.Edit) -> int:
        if self._needs_repair or not self._trusted.catalogue_id or self.is_emptied:
            self.admit()
        for _ in range(_ATTEMPTS):
            try:
                revision = self._store.append(write._replace(floor=self._floor), self._replica.catalogue_id)
            except LogMoved:
                self.admit()
            else:
                self._remember(revision, edit)
                return revision
        raise Unavailable("the store keeps going backwards")

    def _remember(self, revision: int, edit: sync_pb2.Edit) -> None:
        with self._lock:
            self._floor = max(self._floor, revision)
            # A retry gets the revision of its first attempt, which may be long past.
            if revision > self._received():
                self._recent.append(
                    sync_pb2.LogEntry(position=sync_pb2.LogPosition(revision=revision), edit=edit)
                )

    def recent(self) -> list[sync_pb2.LogEntry]:
        with self._lock:
            return sorted(self._recent, key=lambda entry: entry.position.revision)

    def _received(self) -> int:
        return followed.position.revision if (followed := self._replica.log) else 0

    def _watch(self) -> None:
        while not self._stopped.wait(POLL_SECONDS):
            try:
                self.check()
            except Exception as error:
                # The replica reports a store that is away.
                if not isinstance(error, DeepcutsError) and not self._stopped.is_set():
                    log.error("cannot check the store's history", exc_info=error)
                    self._stopped.wait(_RETRY_SECONDS)

    def check(self, *, replaces_catalogue: bool = False) -> int:
        """Repairs the store if it went backwards. Returns the revision from which it is safe to follow."""
        if (revision := self._consistent_revision(replaces_catalogue)) is not None:
            return revision
        with self._repairing:
            until, failure = self._failure
            if failure and time.monotonic() < until:
                raise type(failure)(str(failure))
            for _ in range(_ATTEMPTS):
                if (revision := self._consistent_revision(replaces_catalogue)) is not None:
                    return revision
                try:
                    with suppress(LogMoved):
                        return self._repair()
                except DeepcutsError as error:
                    self._failure = (time.monotonic() + _RETRY_SECONDS, error)
                    raise
        raise Unavailable("the store went backwards, and other writers keep it from being repaired")

    def _consistent_revision(self, replaces_catalogue: bool) -> int | None:
        """None if the store needs repair. Local state is read first, so newer writes cannot look lost."""
        holdings = self._holders.holdings()
        with self._lock:
            trusted, floor, recent = self._trusted, self._floor, self._recent[-1:]
        state, continues = self._passes_through(trusted)
        self._stored = state
        if self.is_emptied and not replaces_catalogue:
            return 0
        held = [
            one.revision for one in holdings if replaces_catalogue or one.catalogue_id == state.catalogue_id
        ]
        floor = max([floor, *(revision for revision in held if revision < _MOST_REVISION)])
        is_consistent = continues and state.revision >= floor and all(map(self._is_stored, recent))
        with self._lock:
            if self._trusted is not trusted and not self._needs_repair:
                # Another thread has looked meanwhile, and may have repaired it.
                return state.revision if is_consistent else None
            self._floor = max(self._floor, floor, state.revision)
            self._needs_repair |= not is_consistent
            if self._needs_repair:
                return None
            self._trusted, received = state, self._received()
            self._recent = [entry for entry in self._recent if entry.position.revision > received]
        return state.revision

    def _passes_through(self, trusted: State) -> tuple[State, bool]:
        """The store's state, and whether its log continues from `trusted` or was trimmed past it."""
        state, following = self._store.read(trusted.revision, 1)
        if not trusted.catalogue_id:
            return state, True
        if state.catalogue_id != trusted.catalogue_id or state.revision < trusted.revision:
            return state, False
        if state.revision == trusted.revision:
            return state, state.entry_id == trusted.entry_id
        if following and following[0].previous_id == trusted.entry_id:
            return state, True
        return state, pointer_of(state).manifest.position.revision > trusted.revision

    def _is_stored(self, entry: sync_pb2.LogEntry) -> bool:
        revision = entry.position.revision
        state, found = self._store.read(revision - 1, 1)
        if not found or found[0].revision != revision:
            return pointer_of(state).manifest.position.revision >= revision
        stored = sync_pb2.Edit.FromString(found[0].edit)
        stored.made_at = entry.edit.made_at  # A retry has a later time than the attempt that was stored.
        return stored == entry.edit

    def _repair(self) -> int:
        floor = self._floor
        repair = plan_repair(KnownRecords.of(self._replica, self.recent()), Feed(self._store))
        went = f"the store went backwards from revision {floor} to {repair.revision}"
        try:
            self._write(repair, leap_to=max(floor, repair.revision) + LEAP)
        except (FailedPrecondition, ResourceExhausted) as error:
            self._announce(f"{went}, and cannot be repaired: {error}")
            if repair.is_urgent:
                raise
            return 0
        state = self._store.read(0, 0)[0]
        with self._lock:
            self._stored = self._trusted = state
            self._floor, self._needs_repair = max(self._floor, state.revision), False
        self._announce(
            f"{went}. Applied again: takedowns {repair.takedowns:,}, erasures {repair.erasures:,}, pinned "
            f"attributes {repair.pins:,}. Other writes in between are lost, as are takedowns, erasures and "
            "pins from before this server started"
        )
        return state.revision

    def _write(self, repair: Repair, leap_to: int) -> None:
        """Each step holds only if nothing has been written since the plan was made."""
        revision = repair.revision
        for step in repair.steps:
            entry_id = secrets.token_hex(8)
            write = Write(entry_id, step.edit.SerializeToString(), entry_id, "", leap_to=leap_to)
            ceiling = revision if step.is_conditional else None
            revision = self._store.append(write._replace(floor=revision, ceiling=ceiling), "")
            self._remember(revision, step.edit)

    def _announce(self, loss: str) -> None:
        if not (self._needs_repair and self._loss[1].endswith(loss)):
            log.error("the store lost acknowledged writes", problem=loss)
            self._loss = (time.time(), f"at {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC, {loss}")
            ROLLBACKS.set_to_current_time()
