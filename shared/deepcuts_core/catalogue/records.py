"""What outlasts imports: takedowns, erasures, counted files, pinned attributes and new arrivals."""

import hashlib
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.pins import Pin, Pins
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.track import table_of, with_defaults
from deepcuts_core.kernels.arrays import Longs, encode

NEVER = -1


class Takedown(NamedTuple):
    changed_at: int
    # False once the track has been upserted again. The row stays, so that an older export cannot undo that.
    deleted: bool
    # Rows without ids know the track only by these.
    artist: str = ""
    title: str = ""
    album: str = ""


def microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


def _unsalted(user_id: str) -> str:
    return hashlib.sha256(user_id.encode()).hexdigest()


def _salted(salt: str, unsalted: str) -> str:
    """Format 1 kept the unsalted digest, so a salted one must be derived from that."""
    return hashlib.sha256(f"{salt}{unsalted}".encode()).hexdigest()


@dataclass
class Records:
    """Times are in microseconds since 1970."""

    # For new erasures. It is the catalogue's id.
    salt: str = ""
    takedowns: dict[str, Takedown] = field(default_factory=dict)
    # The time of each erasure, by salt and then by digest. A restored export brings its own salt.
    erasures: dict[str, dict[str, int]] = field(default_factory=dict)
    # By the digest of a file's rows: the tracks whose rows were rejected, and can still be counted.
    counted_sources: dict[str, frozenset[str]] = field(default_factory=dict)
    pins: Pins = field(default_factory=Pins)
    # By id, when the tracks that count as new arrivals were created.
    arrivals: dict[str, int] = field(default_factory=dict)

    @classmethod
    def load(cls, parts: Tables, salt: str) -> "Records":
        records = cls(salt)
        records.merge({name: _upgraded(name, parts[name], salt) for name in schema.RECORDS if name in parts})
        return records

    def merge(self, tables: Tables) -> None:
        """Adds the rows of record tables. Of two rows about the same thing, the later one holds."""

        def rows(table: schema.Table) -> Iterable[tuple[Any, ...]]:
            given = with_defaults(tables.get(table.name) or table_of(table, []), table.columns)
            return zip(*(given[column.name].to_pylist() for column in table.columns), strict=True)

        for track_id, changed_at, deleted, *names in rows(schema.DELETED_TRACKS):
            takedown = Takedown(changed_at, deleted, *(name or "" for name in names))
            self.takedowns[track_id] = max(self.takedowns.get(track_id, takedown), takedown)
        for salt, digest, erased_at in rows(schema.ERASED_LISTENERS):
            times = self.erasures.setdefault(salt, {})
            times[digest] = max(times.get(digest, NEVER), erased_at)
        uncounted: dict[str, set[str]] = {}
        for digest, track_id in rows(schema.COUNTED_SOURCES):
            uncounted.setdefault(digest, set()).update([track_id] if track_id else [])
        for digest, track_ids in uncounted.items():
            self.counted_sources[digest] = frozenset(track_ids & self.counted_sources.get(digest, track_ids))
        for track_id, name, changed_at, value, allowed in rows(schema.PINNED_ATTRIBUTES):
            self.pins.merge(track_id, name, Pin(changed_at, value or "", allowed))
        for track_id, arrived_at in rows(schema.ARRIVAL_TIMES):
            self.arrivals[track_id] = max(self.arrivals.get(track_id, NEVER), arrived_at)

    def tables(self) -> Tables:
        rows: tuple[list[tuple[Any, ...]], ...] = (
            [(track_id, *takedown) for track_id, takedown in self.takedowns.items()],
            [(salt, *erasure) for salt, times in self.erasures.items() for erasure in times.items()],
            [(digest, track) for digest, tracks in self.counted_sources.items() for track in tracks or [""]],
            list(self.pins.rows()),
            list(self.arrivals.items()),
        )
        return {
            table.name: table_of(table, sorted(own))
            for table, own in zip(schema.RECORDS.values(), rows, strict=True)
        }

    @property
    def deleted_tracks(self) -> set[str]:
        return {track_id for track_id, takedown in self.takedowns.items() if takedown.deleted}

    def note_takedown(self, track_id: str, takedown: Takedown) -> None:
        """The new time is always after the recorded one, even if the clock went backwards."""
        earlier = self.takedowns.get(track_id)
        least = earlier.changed_at + 1 if earlier else 0
        # A track that was gone already has no name to give.
        named = earlier if earlier and takedown.deleted and not takedown.title else takedown
        self.takedowns[track_id] = named._replace(
            changed_at=max(takedown.changed_at, least), deleted=takedown.deleted
        )

    def note_erasure(self, user_id: str, erased_at: int) -> None:
        latest = max(erased_at, self.erased_at(user_id) + 1)
        self.erasures.setdefault(self.salt, {})[_salted(self.salt, _unsalted(user_id))] = latest

    def erased_at(self, user_id: str) -> int:
        """The time of the listener's last erasure, or NEVER."""
        unsalted = _unsalted(user_id)
        found = (times.get(_salted(salt, unsalted), NEVER) for salt, times in self.erasures.items())
        return max(found, default=NEVER)

    def erasure_times(self, user_ids: pa.ChunkedArray | pa.Array) -> Longs:
        """`erased_at` for each row of a column."""
        codes, distinct = encode(user_ids)
        return np.fromiter(map(self.erased_at, distinct.to_pylist()), np.int64, len(distinct))[codes]


def _upgraded(name: str, part: pa.Table, salt: str) -> pa.Table:
    """Format 1 has one column, `key`, and no times. Its records count as made now."""
    if "key" not in part.column_names:
        return part
    keys, now = part["key"].to_pylist(), microseconds(time.time())
    rows: Mapping[str, Iterable[tuple[object, ...]]] = {
        "deleted_tracks": ((key, now, True) for key in keys),
        "erased_listeners": ((salt, _salted(salt, key), now) for key in keys),
        "counted_sources": ((key, "") for key in keys),
    }
    return table_of(schema.RECORDS[name], list(rows[name]))
