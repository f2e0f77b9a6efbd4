"""Keeps the table `outcomes`: the listens that came back with a recommendation id."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts import limits
from deepcuts_core.catalogue import schema
from deepcuts_core.kernels.arrays import (
    coded,
    encode,
    encode_sorted,
    keep,
    numbers,
    positions,
    whole,
    with_columns,
)
from deepcuts_core.kernels.ordering import order_by
from deepcuts_core.outcomes.columns import split_ids

COUNTS = ("plays", "skips", "saves")
_TEXTS = ("user_id", "track_id", "origin")


def attributed(listens: pa.Table) -> pa.Table:
    """The rows that say something about a response, with `recommendation_id` as `origin` and `serial`."""
    listens = keep(listens, np.logical_or.reduce([numbers(listens[name]) > 0 for name in COUNTS]))
    is_ours, origins, serials = split_ids(listens["recommendation_id"])
    rows = with_columns(keep(listens, is_ours), origin=origins, serial=serials)
    return rows.select([column.name for column in schema.OUTCOMES.columns])


def merge_outcomes(stored: pa.Table, sent: pa.Table, *, adding: bool) -> tuple[pa.Table, bool]:
    """All the outcomes, and whether `sent` changed them.

    An event counts once. Listens with no time add up within `sent`, and to the stored ones if `adding`.
    Otherwise the higher count holds, so that the same rows can be sent again.
    """
    if not len(sent):
        return stored, False
    is_touched = positions(stored["user_id"], encode(sent["user_id"])[1]) >= 0
    before = keep(stored, is_touched)
    after = _combined(_joined(before, _combined(sent, adding=True)), adding=adding)
    return _joined(keep(stored, ~is_touched), after), differ(before, after)


def differ(outcomes: pa.Table, others: pa.Table) -> bool:
    if len(outcomes) != len(others) or not len(outcomes):
        return len(outcomes) != len(others)
    return not _combined(outcomes, adding=False).equals(_combined(others, adding=False))


def outcomes_part(outcomes: pa.Table, track_ids: pa.Array) -> pa.Table:
    """The rows of one response lie together, so that its serial number compresses."""
    columns, texts = _columns(outcomes)
    columns["track"] = positions(outcomes["track_id"], track_ids)
    order = order_by(*(columns[name] for name in ("user_id", "origin", "serial", "played_at", "track")))
    del columns["track_id"]
    return _table({name: values[order] for name, values in columns.items()}, texts)


def _combined(rows: pa.Table, *, adding: bool) -> pa.Table:
    """One row for each event, and one for each listener, track and response with no time. They are sorted."""
    columns, texts = _columns(rows)
    # Of two ids for one event, the lower serial number holds. That is random, so it favours no variant.
    keys = ("user_id", "track_id", "played_at", "serial", "origin")
    order = order_by(*(columns[name] for name in keys))
    columns = {name: values[order] for name, values in columns.items()}
    is_event = columns["played_at"] > 0
    is_new = {name: np.diff(columns[name], prepend=-1) != 0 for name in keys}
    is_new_response = (is_new.pop("serial") | is_new.pop("origin")) & ~is_event
    firsts = np.flatnonzero(np.logical_or.reduce([is_new_response, *is_new.values()]))
    is_event = is_event[firsts]
    combined = {name: columns[name][firsts] for name in keys}
    for name in COUNTS:
        counts = np.maximum.reduceat(columns[name], firsts)
        if adding:
            counts = np.where(is_event, counts, np.add.reduceat(columns[name], firsts, dtype=np.int64))
        combined[name] = np.minimum(counts, limits.PLAYS).astype(np.int32)
    # An event that was reported both ways is a play, as it is in the totals.
    combined["skips"][is_event & (combined["plays"] > 0)] = 0
    return _table({name: combined[name] for name in columns}, texts)


def _columns(rows: pa.Table) -> tuple[dict[str, NDArray[Any]], dict[str, pa.Array]]:
    """Every column as numbers, and the values that those of the text columns stand for."""
    columns, texts = {}, {}
    for column in schema.OUTCOMES.columns:
        if column.name in _TEXTS:
            columns[column.name], texts[column.name] = encode_sorted(rows[column.name])
        else:
            columns[column.name] = numbers(whole(rows[column.name]).cast(column.type))
    return columns, texts


def _table(columns: dict[str, NDArray[Any]], texts: dict[str, pa.Array]) -> pa.Table:
    return pa.table(
        {name: coded(own, texts[name]) if name in texts else own for name, own in columns.items()}
    )


def _joined(one: pa.Table, other: pa.Table) -> pa.Table:
    if not len(one):
        return other
    texts = {name: coded(*encode(one[name], other[name])) for name in _TEXTS}
    rows = with_columns(pa.concat_tables([own.drop_columns(list(texts)) for own in (one, other)]), **texts)
    return rows.select(other.column_names)
