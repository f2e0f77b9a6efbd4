"""The store in one SQLite file, so that a first run needs no server."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deepcuts.errors import FailedPrecondition, ResourceExhausted, Unavailable
from deepcuts_core.catalogue.snapshot import FORMAT
from deepcuts_core.replica.source import refuse_newer
from deepcuts_tag_graph.store.contract import Entry, LeaseStatus, State, Write, refusal
from deepcuts_tag_graph.store.privacy import create_privately, make_private

FILE_NAME = "catalogue.sqlite"

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS pointer (catalogue_id TEXT, manifest BLOB, import_revision INTEGER,"
    " revision INTEGER, entry_id TEXT)",
    "CREATE TABLE IF NOT EXISTS log (revision INTEGER PRIMARY KEY, id TEXT, previous_id TEXT, edit BLOB)",
    "CREATE TABLE IF NOT EXISTS requests (id TEXT PRIMARY KEY, revision INTEGER, digest TEXT, expires REAL)",
    "CREATE INDEX IF NOT EXISTS requests_by_expiry ON requests (expires)",
    "CREATE TABLE IF NOT EXISTS leases (place INTEGER PRIMARY KEY, id TEXT UNIQUE, expires REAL)",
    "CREATE TABLE IF NOT EXISTS chunks (blob TEXT, number INTEGER, chunk BLOB, PRIMARY KEY (blob, number))",
    f"PRAGMA user_version = {FORMAT}",
)
_PRAGMAS = (
    # On macOS, a plain fsync leaves writes in the drive's cache.
    "fullfsync = ON",
    "checkpoint_fullfsync = ON",
    # Deleted rows are overwritten and their space is given back, which erasure relies on.
    "auto_vacuum = FULL",
    "secure_delete = ON",
    "journal_mode = WAL",
    "synchronous = FULL",
)
_BUSY_SECONDS = 30


class SqliteStore:
    kind = "sqlite"

    def __init__(self, folder: Path) -> None:
        self._lock = threading.Lock()
        # The write-ahead log keeps copies of what was deleted, perhaps by a process that was killed.
        self._checkpoint_due = True
        path = folder / FILE_NAME
        try:
            create_privately(path)
            self._db = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            stored_format = self._format()
            refuse_newer(stored_format)
            self._warnings = make_private(path)
            for pragma in _PRAGMAS:
                self._db.execute(f"PRAGMA {pragma}")
        except (OSError, sqlite3.Error) as error:
            raise FailedPrecondition(
                f"cannot open {path}: {error}. Choose another folder with --data"
            ) from None
        if not stored_format:
            with self._transaction() as db:
                for statement in _SCHEMA:
                    db.execute(statement)

    def _format(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                yield self._db
        except sqlite3.Error as error:
            full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            raise (ResourceExhausted if full else Unavailable)(f"SQLite: {error}") from None

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._connection() as db, db:
            db.execute(f"BEGIN {kind}")
            refuse_newer(self._format())
            yield db

    def _state(self) -> State:
        row = self._db.execute("SELECT * FROM pointer").fetchone()
        return State(self._format(), *row) if row else State()

    def _save(self, state: State) -> None:
        self._db.execute("DELETE FROM pointer")
        row = (state.catalogue_id or secrets.token_hex(8), *state[2:])
        self._db.execute("INSERT INTO pointer VALUES (?, ?, ?, ?, ?)", row)

    def _add_entry(self, state: State, entry_id: str, edit: bytes) -> State:
        revision = state.revision + 1
        self._db.execute("INSERT INTO log VALUES (?, ?, ?, ?)", (revision, entry_id, state.entry_id, edit))
        return state._replace(revision=revision, entry_id=entry_id)

    def _forget_old_requests(self) -> None:
        self._db.execute("DELETE FROM requests WHERE expires < ?", (time.time(),))

    def _lease_status(self, lease: str) -> LeaseStatus:
        rows = self._db.execute("SELECT id FROM leases WHERE expires > ? ORDER BY place", (time.time(),))
        line = [held for (held,) in rows]
        return "lost" if lease not in line else "first" if line[0] == lease else "waiting"

    def warnings(self) -> list[str]:
        return self._warnings

    def check_writable(self) -> None:
        """SQLite neither evicts nor forgets."""

    def read(self, after: int, limit: int) -> tuple[State, list[Entry]]:
        with self._transaction("DEFERRED") as db:
            rows = db.execute(
                "SELECT * FROM log WHERE revision > ? ORDER BY revision LIMIT ?", (after, limit)
            )
            return self._state(), [Entry(*row) for row in rows]

    def append(self, write: Write, catalogue_id: str) -> int:
        with self._transaction() as db:
            state = self._state()
            if catalogue_id not in ("", state.catalogue_id):
                raise refusal("emptied")
            self._forget_old_requests()
            earlier = db.execute(
                "SELECT revision, digest FROM requests WHERE id = ?", (write.request_id,)
            ).fetchone()
            if earlier:
                if earlier[1] != write.digest:
                    raise refusal("reused")
                return int(earlier[0])
            if state.revision < write.floor or (write.ceiling is not None and state.revision > write.ceiling):
                raise refusal("log")
            state = state._replace(revision=max(state.revision, write.leap_to - 1))
            state = self._add_entry(state, write.entry_id, write.edit)
            self._save(state)
            request = (write.request_id, state.revision, write.digest, time.time() + write.remembered_seconds)
            db.execute("INSERT INTO requests VALUES (?, ?, ?, ?)", request)
            return state.revision

    def take_lease(self, lease: str, seconds: float) -> int:
        with self._transaction() as db:
            db.execute("DELETE FROM leases WHERE expires <= ? OR id = ?", (time.time(), lease))
            db.execute("INSERT INTO leases (id, expires) VALUES (?, ?)", (lease, time.time() + seconds))
            return self._state().revision

    def renew_lease(self, lease: str, seconds: float) -> LeaseStatus:
        with self._transaction() as db:
            status = self._lease_status(lease)
            if status != "lost":
                db.execute("UPDATE leases SET expires = ? WHERE id = ?", (time.time() + seconds, lease))
            return status

    def release_lease(self, lease: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM leases WHERE id = ?", (lease,))

    def put_chunk(self, lease: str, blob: str, number: int, chunk: bytes) -> None:
        with self._transaction() as db:
            if self._lease_status(lease) != "first":
                raise refusal("lease")
            db.execute("INSERT OR REPLACE INTO chunks VALUES (?, ?, ?)", (blob, number, chunk))

    def chunk(self, blob: str, number: int) -> bytes | None:
        with self._transaction("DEFERRED") as db:
            row = db.execute(
                "SELECT chunk FROM chunks WHERE blob = ? AND number = ?", (blob, number)
            ).fetchone()
            return bytes(row[0]) if row else None

    def publish(self, lease: str, expected: bytes, manifest: bytes, import_mark: bytes | None) -> int:
        with self._transaction():
            state = self._state()
            if state.manifest == manifest:
                return state.import_revision
            if self._lease_status(lease) != "first":
                raise refusal("lease")
            if state.manifest != expected:
                raise refusal("moved")
            if import_mark is not None:
                state = self._add_entry(state, secrets.token_hex(8), import_mark)
                state = state._replace(import_revision=state.revision)
            self._save(state._replace(manifest=manifest))
            self._db.execute(f"PRAGMA user_version = {FORMAT}")
            return state.import_revision

    def blobs(self) -> list[str]:
        with self._transaction("DEFERRED") as db:
            return [blob for (blob,) in db.execute("SELECT DISTINCT blob FROM chunks")]

    def delete_blob(self, blob: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM chunks WHERE blob = ?", (blob,))

    def trim(self, revision: int) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM log WHERE revision <= ?", (revision,))
            # An erasure's digest would otherwise stay until the next edit.
            self._forget_old_requests()
            self._checkpoint_due = True
        self.purge()

    def purge(self, *, erasure: bool = False) -> None:
        with self._connection() as db:
            if not self._checkpoint_due:
                return
            # The checkpoint would wait for outside readers, and every edit for the checkpoint.
            db.execute("PRAGMA busy_timeout = 0")
            try:
                busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
            self._checkpoint_due = bool(busy)

    def close(self) -> None:
        with self._lock:
            self._db.close()
