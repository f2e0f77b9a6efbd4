"""What each listener has played, saved, skipped and disliked, and in what order."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts import limits
from deepcuts_core.catalogue.baskets import Baskets
from deepcuts_core.catalogue.edits import Listen
from deepcuts_core.catalogue.names import Names
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import RECENT_EVENTS, TOTAL_PARTS
from deepcuts_core.catalogue.totals import values_of
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, frozen, numbers, owners, starts_of


class Events(NamedTuple):
    """Oldest first. Times are in seconds since 1970."""

    rows: Ints
    times: Longs
    skipped: Mask

    def at(self, places: slice | Mask | Longs) -> "Events":
        return Events(frozen(self.rows[places]), frozen(self.times[places]), frozen(self.skipped[places]))


class History(NamedTuple):
    """One listener now. Rows of deleted tracks may remain. Do not change the arrays."""

    # Every track with a play, a save, a skip or a dislike, in rising order.
    rows: Ints
    plays: Ints
    skips: Ints
    saved: Mask
    disliked: Mask
    # The latest play, or 0 if none has a time.
    played_at: Longs
    # The latest few thousand.
    events: Events


class Total(NamedTuple):
    """What one listener has done with one track."""

    plays: int = 0
    skips: int = 0
    saved: bool = False
    disliked: bool = False
    played_at: int = 0
    counted_until: int = 0


class _Totals(NamedTuple):
    """A part's totals, by listener and then by row. The columns are the fields of `Total`."""

    starts: Longs
    rows: Ints
    columns: tuple[NDArray[Any], ...]

    @classmethod
    def load(cls, starts: Longs, rows: Ints, part: pa.Table) -> "_Totals":
        columns = {name: values_of(part, name) for name in Total._fields}
        if "timed_skips" in part.column_names:
            skips = columns["skips"].astype(np.int64) + values_of(part, "timed_skips")
            columns["skips"] = frozen(skips.clip(max=limits.PLAYS).astype(np.int32))
        return cls(starts, rows, tuple(columns.values()))

    def of(self, listener: int | None) -> list[NDArray[Any]]:
        own = _span(self.starts, listener)
        return [column[own] for column in (self.rows, *self.columns[:-1])]

    def total(self, listener: int, row: int) -> Total | None:
        start, stop = self.starts[listener : listener + 2].tolist()
        at = bisect_left(self.rows.data, row, start, stop)
        is_stored = at < stop and self.rows[at] == row
        return Total(*(column.item(at) for column in self.columns)) if is_stored else None


@dataclass(frozen=True)
class _Stored:
    """A snapshot's totals and recent events."""

    names: Names
    listens: _Totals
    feedback: _Totals
    events: Events
    event_starts: Longs
    event_listeners: Ints
    event_plays: Ints
    newest: int

    @classmethod
    def load(cls, parts: Tables, listeners: Baskets) -> "_Stored":
        def starts(part: pa.Table) -> Longs:
            return starts_of(np.bincount(numbers(part["listener"]), minlength=len(listeners.names)))

        feedback, events = parts["feedback"], parts["recent_events"]
        plays, played_at = numbers(events["plays"]), values_of(events, "played_at")
        times = (played_at, *(values_of(parts[name], "played_at") for name in TOTAL_PARTS))
        return cls(
            listeners.names,
            _Totals.load(listeners.starts, listeners.stored, parts["listen_counts"]),
            _Totals.load(starts(feedback), numbers(feedback["track"]), feedback),
            Events(numbers(events["track"]), played_at, frozen(plays == 0)),
            starts(events),
            numbers(events["listener"]),
            plays,
            max(int(own.max(initial=0)) for own in times),
        )

    def total(self, listener: int | None, row: int) -> Total:
        if listener is None:
            return Total()
        return self.listens.total(listener, row) or self.feedback.total(listener, row) or Total()

    def plays_at(self, listener: int | None, row: int, second: int) -> int | None:
        """The plays of a recent event, or None if there is none."""
        own, times = _span(self.event_starts, listener), self.events.times.data
        at = bisect_left(times, second, own.start, own.stop)
        while at < own.stop and times[at] == second:
            if self.events.rows[at] == row:
                return int(self.event_plays[at])
            at += 1
        return None

    def forgotten_until(self, listener: int | None) -> int:
        """The store may hold events up to this time that are not here."""
        own = _span(self.event_starts, listener)
        return int(self.events.times[own.start]) if own.stop - own.start >= RECENT_EVENTS else 0


def _span(starts: Longs, listener: int | None) -> slice:
    return slice(0, 0) if listener is None else slice(*starts[listener : listener + 2].tolist())


class _Edited(NamedTuple):
    """What live listens have made of one listener."""

    # Their number in the snapshot, unless they are new or were erased.
    listener: int | None
    # By row. These stand in for the stored totals.
    totals: dict[int, Total]
    # The plays of each event that the snapshot lacks, by time and row.
    added: dict[tuple[int, int], int]
    # The same for stored events that were sent again with more plays.
    raised: dict[tuple[int, int], int]

    def with_listens(self, listens: Iterable[Listen], stored: _Stored) -> "_Edited":
        after = _Edited(self.listener, dict(self.totals), dict(self.added), dict(self.raised))
        for listen in listens:
            total = after.totals.get(listen.row) or stored.total(self.listener, listen.row)
            plays, skips = (
                after._note_event(listen, total, stored)
                if listen.is_event
                else (listen.plays, listen.skipped)
            )
            after.totals[listen.row] = Total(
                min(total.plays + (listen.plays if listen.is_count else plays), limits.PLAYS),
                min(total.skips + skips, limits.PLAYS),
                total.saved or listen.saved,
                total.disliked if listen.disliked is None else listen.disliked,
                total.played_at if listen.skipped else max(total.played_at, listen.played_at),
                max(total.counted_until, listen.played_at * listen.is_count),
            )
        return after

    def _note_event(self, listen: Listen, total: Total, stored: _Stored) -> tuple[int, int]:
        """Returns the plays and the skips that it adds."""
        key, had = (
            (listen.played_at, listen.row),
            stored.plays_at(self.listener, listen.row, listen.played_at),
        )
        if had is None and listen.played_at <= stored.forgotten_until(self.listener):
            # It may repeat an older event. If so it must not count, so it waits for the next snapshot.
            earlier = stored.total(self.listener, listen.row)
            if earlier.plays or (listen.skipped and earlier.skips):
                return 0, 0
        noted = self.added if had is None else self.raised
        had = noted.get(key, had)
        if had is not None and listen.plays <= had:
            return 0, 0
        noted[key] = listen.plays
        gained = listen.plays - (had or 0) if listen.played_at > total.counted_until else 0
        return gained, listen.skipped - (had == 0)

    def events(self) -> Events:
        keys = sorted(self.added)
        return Events(
            np.array([row for _, row in keys], np.int32),
            np.array([second for second, _ in keys], np.int64),
            np.array([not self.added[key] for key in keys], np.bool_),
        )


@dataclass(frozen=True)
class Histories:
    _stored: _Stored
    # The catalogue's newest listen in seconds since 1970, or 0 if none has a time.
    newest: int
    # The events that the snapshot lacks. A listener whose events did not change keeps the same object.
    live_events: Mapping[str, Events] = field(default_factory=dict)
    _edited: Mapping[str, _Edited] = field(default_factory=dict)
    # Their numbers in the snapshot.
    _erased: frozenset[int] = frozenset()

    @classmethod
    def load(cls, parts: Tables, listeners: Baskets) -> "Histories":
        stored = _Stored.load(parts, listeners)
        return cls(stored, stored.newest)

    def of(self, user_id: str) -> History:
        """An unknown listener has empty arrays."""
        stored, edited = self._stored, self._edited.get(user_id)
        listener = edited.listener if edited else stored.names.number(user_id)
        columns, feedback = stored.listens.of(listener), stored.feedback.of(listener)
        if len(feedback[0]):
            columns = _overlaid(columns, feedback)
        if edited and edited.totals:
            columns = _overlaid(
                columns, [list(edited.totals), *zip(*edited.totals.values(), strict=True)][:-1]
            )
        rows, plays, skips, saved, disliked, played_at = map(np.ascontiguousarray, columns)
        return History(rows, plays, skips, saved, disliked, played_at, self._events(user_id, listener))

    def _events(self, user_id: str, listener: int | None) -> Events:
        own, edited = _span(self._stored.event_starts, listener), self._edited.get(user_id)
        events = self._stored.events.at(own)
        for second, row in edited.raised if edited else ():
            events = events._replace(
                skipped=events.skipped & ((events.times != second) | (events.rows != row))
            )
        if (live := self.live_events.get(user_id)) is None:
            return events
        events = Events._make(np.concatenate([events[at], live[at]]) for at in range(len(live)))
        return events.at(np.argsort(events.times, kind="stable")[-RECENT_EVENTS:])

    def edited_totals(self, user_id: str) -> Mapping[int, Total]:
        """By row, for the tracks of this listener's live listens."""
        return self._edited[user_id].totals

    def stored_events(self) -> tuple[Ints, Events]:
        """Recent stored events by listener and time, with each one's listener, but for erased ones."""
        listeners, events = self._stored.event_listeners, self._stored.events
        if not self._erased:
            return listeners, events
        kept = ~np.isin(listeners, list(self._erased))
        return frozen(listeners[kept]), events.at(kept)

    def stored_last_played(self) -> tuple[Ints, Longs, Ints]:
        """The row, latest time and plays of the snapshot's listens that have a time, but for erased ones."""
        starts, rows, (plays, _, _, _, times, _) = self._stored.listens
        kept = times > 0
        if self._erased:
            kept &= ~np.isin(owners(np.diff(starts)), list(self._erased))
        return frozen(rows[kept]), frozen(times[kept]), frozen(plays[kept])

    def with_listens(self, listens: Mapping[str, Sequence[Listen]], erased: Collection[str]) -> "Histories":
        """The listens of an erased listener are those that came after the erasure."""
        if not listens:
            return self
        names, edited, live = self._stored.names, dict(self._edited), dict(self.live_events)
        for user_id in erased:
            edited[user_id] = _Edited(None, {}, {}, {})
            live.pop(user_id, None)
        for user_id, own in listens.items():
            before = edited.get(user_id) or _Edited(names.number(user_id), {}, {}, {})
            after = edited[user_id] = before.with_listens(own, self._stored)
            if after.added != before.added:
                live[user_id] = after.events()
        newest = max((listen.played_at for own in listens.values() for listen in own), default=0)
        hidden = self._erased | {number for number in map(names.number, erased) if number is not None}
        return replace(
            self, newest=max(self.newest, newest), live_events=live, _edited=edited, _erased=hidden
        )


def _overlaid(below: list[NDArray[Any]], above: Sequence[Any]) -> list[NDArray[Any]]:
    """Two sets of columns as one, in order of their first. Where both have a row, the one above holds."""
    joined = [
        np.concatenate([np.asarray(own, low.dtype), low]) for own, low in zip(above, below, strict=True)
    ]
    order = np.argsort(joined[0], kind="stable")
    order = order[np.diff(joined[0][order], prepend=-1) != 0]
    return [column[order] for column in joined]
