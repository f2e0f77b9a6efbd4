"""Works out what sent listens do to the stored totals and play events."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts import limits
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.merging import Merge, Mode, find, merge
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import (
    Ints,
    Longs,
    Mask,
    coded,
    encode,
    keep,
    numbers,
    positions,
    with_columns,
)
from deepcuts_core.kernels.ordering import order_by

LISTENING = frozenset({schema.TOTALS.name, schema.PLAY_EVENTS.name})


def values_of(rows: pa.Table, name: str) -> NDArray[Any]:
    """A column of totals, with times in seconds. A null is 0 or false, and so is a missing column."""
    kind = schema.TOTALS.column(name).type
    kind = pa.int64() if kind == schema.TIME else kind
    zero = pa.scalar(0).cast(kind)
    if name not in rows.column_names or rows[name].null_count == len(rows):
        return np.broadcast_to(np.zeros(1, kind.to_pandas_dtype()), len(rows))
    column = rows[name].cast(kind)
    return numbers(column.fill_null(zero) if column.null_count else column)


def is_listening(totals: pa.Table) -> Mask:
    """Which pairs were played or saved, and are not disliked."""
    heard = (values_of(totals, "plays") > 0) | values_of(totals, "saved")
    listening: Mask = heard & ~values_of(totals, "disliked")
    return listening


def counted_until_of(events: pa.Table, totals: pa.Table) -> Longs:
    """For each event, its pair's `counted_until`."""
    pairs = _Pairs(events)
    found, known = pairs.among(totals)
    by_event: Longs = pairs.most(known, values_of(totals, "counted_until")[found])[pairs.of_sent]
    return by_event


def merge_listens(tables: Tables, sent: pa.Table, mode: Mode) -> Merge:
    """Updates `listens` and `play_events` in `tables`.

    `sent` has columns of the totals, and two that say what a row is: `is_event`, or `is_count` if its
    `plays` are a total. An event with no plays is a skip.
    """
    if mode == "replace":
        tables["play_events"] = tables["play_events"][:0]
    if not _are_plain_counts(sent, len(tables["play_events"]), mode):
        stored = tables["listens"][:0] if mode == "replace" else tables["listens"]
        sent, tables["play_events"] = _settled(stored, tables["play_events"], sent, adding=mode == "add")
        mode = "update" if mode == "add" else mode
    elif "played_at" in sent.column_names:
        sent = with_columns(sent, counted_until=_or_null(_counted_until(sent)))
    # Taken out, so that the merge can free it.
    merged = merge(schema.TOTALS, tables.pop("listens"), sent, mode)
    tables["listens"] = merged.table
    return merged


def _are_plain_counts(sent: pa.Table, stored_events: int, mode: Mode) -> bool:
    """Whether the rows need nothing but the merge that every table gets, which is quicker."""
    is_timed, has_feedback = (
        any(name in sent.column_names and sent[name].null_count < len(sent) for name in names)
        for names in (["played_at"], ["skips", "disliked"])
    )
    meets_events = is_timed and (stored_events or mode == "add" or numbers(sent["is_event"]).any())
    has_bare_saves = "saved" in sent.column_names and (values_of(sent, "plays") == 0).any()
    return not (has_feedback or has_bare_saves or meets_events)


def _counted_until(sent: pa.Table) -> Longs:
    return np.where(numbers(sent["is_count"]), values_of(sent, "played_at").clip(0), 0)


def _or_null(values: NDArray[Any], given: Mask | None = None) -> pa.Array:
    return pa.array(values, mask=values == 0 if given is None else (values == 0) & ~given)


class _Pairs:
    """Numbers the pairs of a listener and a track that were sent."""

    def __init__(self, sent: pa.Table) -> None:
        (users, self._user_ids), (tracks, self._track_ids) = encode(sent["user_id"]), encode(sent["track_id"])
        order = order_by(users, tracks)
        keys = users[order].astype(np.int64) << 32 | tracks[order]
        is_first = np.diff(keys, prepend=-1) != 0
        self._keys = keys[is_first]
        self.of_sent = np.empty(len(sent), np.int32)
        self.of_sent[order] = np.cumsum(is_first, dtype=np.int32) - 1

    def among(self, rows: pa.Table) -> tuple[Mask, Ints]:
        """Which of the rows are about one of the pairs, and the numbers of those."""
        users = positions(rows["user_id"], self._user_ids)
        found: Mask = users >= 0
        tracks = positions(rows["track_id"].filter(found), self._track_ids)
        at, is_sent = find(users[found].astype(np.int64) << 32 | tracks, self._keys)
        found[found] = is_sent
        return found, at[is_sent].astype(np.int32)

    def ids(self, pairs: Ints | slice) -> dict[str, pa.Array]:
        keys = self._keys[pairs]
        return {
            "user_id": coded(keys >> 32, self._user_ids),
            "track_id": coded(keys & 0xFFFFFFFF, self._track_ids),
        }

    def sum(self, pairs: Ints, values: NDArray[Any]) -> Longs:
        return np.bincount(pairs, values, len(self._keys)).astype(np.int64)

    def most(self, pairs: Ints, values: NDArray[Any]) -> NDArray[Any]:
        most = np.zeros(len(self._keys), values.dtype)
        np.maximum.at(most, pairs, values)
        return most


class _Events(NamedTuple):
    """Every event of the pairs that were sent, once. Of two reports of an event, the higher `plays` holds."""

    pairs: Ints
    times: Longs
    plays: Ints
    # The plays that were not stored before.
    gains: Ints
    is_sent: Mask

    @classmethod
    def of(cls, stored: pa.Table, stored_pairs: Ints, sent: pa.Table, sent_pairs: Ints) -> "_Events":
        pairs = np.concatenate([stored_pairs, sent_pairs])
        times, plays = (
            np.concatenate([values_of(stored, name), values_of(sent, name)])
            for name in ("played_at", "plays")
        )
        order = order_by(pairs, times)
        pairs, times, plays, is_sent = pairs[order], times[order], plays[order], order >= len(stored)
        del order
        is_first = np.ones(len(pairs), np.bool_)
        is_first[1:] = (pairs[1:] != pairs[:-1]) | (times[1:] != times[:-1])
        firsts = np.flatnonzero(is_first)
        most = np.maximum.reduceat(plays, firsts)
        # The order is stable, so a stored event comes before its repeats.
        gains = most - plays[firsts] * ~is_sent[firsts]
        return cls(pairs[firsts], times[firsts], most, gains, np.logical_or.reduceat(is_sent, firsts))


def _settled(totals: pa.Table, stored: pa.Table, sent: pa.Table, adding: bool) -> tuple[pa.Table, pa.Table]:
    """The new totals of the pairs that were sent, and all events."""
    pairs, is_event = _Pairs(sent), numbers(sent["is_event"])
    is_touched, touched = pairs.among(stored)
    timed = keep(sent.select(list({"plays", "played_at"} & set(sent.column_names))), is_event)
    events = _Events.of(keep(stored, is_touched), touched, timed, pairs.of_sent[is_event])
    found, known = pairs.among(totals)
    totals = keep(totals, found)
    before = {c.name: pairs.most(known, values_of(totals, c.name)) for c in schema.TOTALS.values}

    plays, counted_until = _plays(pairs, events, sent, before, adding)
    skips = pairs.sum(pairs.of_sent, values_of(sent, "skips"))
    counts = {
        "skips": before["skips"] + skips if adding else np.maximum(before["skips"], skips),
        "timed_plays": pairs.sum(events.pairs, events.plays),
        "timed_skips": pairs.sum(events.pairs, events.plays == 0),
    }
    saved, is_save_given = _flag(pairs, sent, "saved")
    disliked, is_dislike_given = _flag(pairs, sent, "disliked")
    is_play = ~is_event | (values_of(sent, "plays") > 0)
    after = {
        **pairs.ids(slice(None)),
        "plays": _capped(plays),
        **{name: _or_null(_capped(own), before[name] > 0) for name, own in counts.items()},
        "saved": _or_null(saved | (before["saved"] & (adding | ~is_save_given)), is_save_given),
        "disliked": _or_null(disliked, is_dislike_given & before["disliked"]),
        "played_at": _or_null(pairs.most(pairs.of_sent, values_of(sent, "played_at") * is_play)),
        "counted_until": _or_null(counted_until, before["counted_until"] > 0),
    }
    times = pa.array(events.times, schema.TIME)
    merged = pa.table({**pairs.ids(events.pairs), "played_at": times, "plays": events.plays})
    return pa.table(after), _joined(keep(stored, ~is_touched), merged)


def _plays(
    pairs: _Pairs, events: _Events, sent: pa.Table, before: dict[str, NDArray[Any]], adding: bool
) -> tuple[Longs, Longs]:
    """Each pair's count, and the time up to which an event is taken as counted in it."""

    def summed(plays: Ints, since: Longs) -> Longs:
        return pairs.sum(events.pairs, plays * (events.times > since[events.pairs]))

    is_event = numbers(sent["is_event"])
    given = pairs.sum(pairs.of_sent, values_of(sent, "plays") * ~is_event)
    dated = pairs.most(pairs.of_sent, _counted_until(sent))
    # An export's totals reach to the latest play. Its events say how far the count behind them reached.
    is_restored = _flag(pairs, sent, "counted_until")[1]
    reach = np.where(is_restored, pairs.most(pairs.of_sent, values_of(sent, "counted_until")), dated)
    if adding:
        gained = summed(events.gains, np.maximum(before["counted_until"], dated))
        return before["plays"] + given + gained, np.maximum(before["counted_until"], reach * (dated > 0))
    raised = before["plays"] + summed(events.gains, before["counted_until"])
    # Rows of a timed log that lack their time stand only for the plays that are no events.
    uncounted = np.maximum(given + pairs.sum(events.pairs, events.plays), raised) if is_event.any() else given
    plays = np.select(
        [dated > 0, pairs.most(pairs.of_sent, numbers(sent["is_count"])), given > 0],
        [
            given + summed(events.plays, dated),
            given + pairs.sum(events.pairs, events.plays * events.is_sent),
            uncounted,
        ],
        raised,
    )
    return plays, np.where(dated > 0, reach, before["counted_until"])


def _flag(pairs: _Pairs, sent: pa.Table, name: str) -> tuple[Mask, Mask]:
    """By pair: whether any row sets this column, and whether any has a value in it."""
    given = numbers(sent[name].is_valid()) if name in sent.column_names else np.zeros(len(sent), np.bool_)
    own = pairs.of_sent[given]
    return pairs.most(own, values_of(sent, name)[given] != 0), pairs.most(own, given[given])


def _capped(counts: Longs) -> Ints:
    return np.minimum(counts, limits.PLAYS).astype(np.int32)


def _joined(one: pa.Table, other: pa.Table) -> pa.Table:
    if not len(one):
        return other
    ids = {name: coded(*encode(one[name], other[name])) for name in ("user_id", "track_id")}
    return with_columns(pa.concat_tables([rows.drop_columns(list(ids)) for rows in (one, other)]), **ids)
