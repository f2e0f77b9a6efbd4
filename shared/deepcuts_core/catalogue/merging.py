"""Merges new rows into a canonical table. Imports, compaction and export all go through here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue import schema, vectors
from deepcuts_core.catalogue.release_dates import with_years_of_dates, without_outdated_dates
from deepcuts_core.catalogue.track import stored_type
from deepcuts_core.kernels.arrays import Longs, Mask, coded, encode, keep, numbers, with_columns
from deepcuts_core.kernels.ordering import order_by
from deepcuts_core.kernels.spilling import release_pages

Mode: TypeAlias = Literal["update", "add", "replace"]

_PARTITION_ROWS = 8_000_000
_PLACES = schema.Table(
    "places",
    (schema.EMBEDDINGS.column("track_id"), schema.Column("place", pa.int64(), required=True)),
    key=schema.EMBEDDINGS.key,
)
_REDUCERS: dict[str, np.ufunc] = {"max": np.fmax, "min": np.fmin, "sum": np.add}


@dataclass(frozen=True)
class Merge:
    table: pa.Table
    # For each distinct new row: its values after the merge, and its stored values before (nulls if none).
    after: pa.Table
    before: pa.Table
    # Which of those rows were stored already.
    matched: Mask
    # Where those rows stand in `table`, as spans.
    spans: tuple[slice, ...]

    @property
    def new_rows(self) -> pa.Table:
        """The distinct new rows with their keys, which `after` lacks."""
        return pa.concat_tables([self.table[span] for span in self.spans])

    def differs(self, column: str) -> Mask:
        before, after = self.before[column], self.after[column]
        unequal = pc.coalesce(pc.not_equal(before, after), pc.xor(pc.is_null(before), pc.is_null(after)))
        differing: Mask = numbers(unequal) & self.matched
        return differing

    def changed(self) -> Mask:
        return reduce(np.logical_or, map(self.differs, self.after.column_names), np.zeros_like(self.matched))


def merge(table: schema.Table, old: pa.Table, new: pa.Table, mode: Mode = "update") -> Merge:
    """New rows replace the old rows that share their first `table.scope` key columns.

    In "add" mode, counts add up and saves stay. In "replace" mode, nothing old survives.
    """
    if table is schema.EMBEDDINGS:
        return _merge_embeddings(old, new, mode)
    columns = [column for column in table.columns if column.name in table.key or _is_used(column, old, new)]
    old, new, dictionaries = _with_shared_codes(table, columns, old, new)
    release_pages()
    new = with_years_of_dates(new) if table is schema.TRACKS else new
    sizes = [_key_size(name, old, new, dictionaries) for name in table.key]
    # One hash partition at a time, since the working arrays take several times the memory of the rows.
    count = 1 + (len(old) + len(new)) // _PARTITION_ROWS
    partitions = [
        _merge_coded(table, old_partition, new_partition, sizes, mode)
        for old_partition, new_partition in zip(
            _partitions(table, old, count), _partitions(table, new, count), strict=True
        )
    ]
    del old, new
    merged = pa.concat_tables([partition.table for partition in partitions])
    stops = accumulate(len(partition.table) for partition in partitions)
    decoded = {name: coded(numbers(merged[name]), dictionary) for name, dictionary in dictionaries.items()}
    return Merge(
        with_columns(merged, **decoded),
        pa.concat_tables([partition.after for partition in partitions]),
        pa.concat_tables([partition.before for partition in partitions]),
        np.concatenate([partition.matched for partition in partitions]),
        tuple(
            slice(stop - len(partition.matched), stop)
            for stop, partition in zip(stops, partitions, strict=True)
        ),
    )


def _merge_embeddings(old: pa.Table, new: pa.Table, mode: Mode) -> Merge:
    """Vectors are too large to sort and to hold twice, so the rows' positions are merged in their place.

    In `after` and `before`, a number stands for each vector.
    """
    old_places, new_places = (
        pa.table({"track_id": rows["track_id"], "place": np.arange(len(rows))}) for rows in (old, new)
    )
    places = merge(_PLACES, old_places, new_places, mode)
    matched = places.matched
    new_at, old_at = numbers(places.after["place"]), numbers(places.before["place"].drop_null())
    differs = np.zeros(len(matched), np.int8)
    differs[matched] = vectors.differ(old["vector"], old_at, new["vector"], new_at[matched])
    stays, is_last = np.full(len(old), mode != "replace"), np.zeros(len(new), np.bool_)
    stays[old_at], is_last[new_at] = False, True
    codes, track_ids = encode(old["track_id"], new["track_id"])
    old, new = (
        keep(pa.table({"track_id": coded(own, track_ids), "vector": rows["vector"]}), kept)
        for rows, own, kept in zip((old, new), np.split(codes, [len(old)]), (stays, is_last), strict=True)
    )
    order = np.argsort(new_at)
    return Merge(
        pa.concat_tables([old, new]),
        pa.table({"vector": differs[order]}),
        pa.table({"vector": pa.array(np.zeros_like(differs), mask=~matched[order])}),
        matched[order],
        (slice(len(old), len(old) + len(new)),),
    )


def _partitions(table: schema.Table, rows: pa.Table, count: int) -> Iterator[pa.Table]:
    """Rows that share their first key column land in the same partition."""
    partition_of = (numbers(rows[table.key[0]]) % count).astype(np.min_scalar_type(count))
    return (keep(rows, partition_of == partition) for partition in range(count))


def _merge_coded(table: schema.Table, old: pa.Table, new: pa.Table, sizes: list[int], mode: Mode) -> Merge:
    new, new_keys = _distinct(table, new, _keys(table, new, sizes))
    old_keys = _keys(table, old, sizes)
    at, replaced = find(old_keys, new_keys)
    stored_at = np.full(len(new), -1, np.int32)
    stored_at[at[replaced]] = np.flatnonzero(replaced)
    if mode == "replace":
        replaced[:] = True
    elif table.scope < len(table.key):
        scope_size = math.prod(sizes[table.scope :])
        _, replaced = find(old_keys // scope_size, new_keys // scope_size)

    values = [column for column in table.values if column.name in new.column_names]
    matched = stored_at >= 0
    before = old.select([column.name for column in values]).take(pa.array(stored_at, mask=~matched))
    new = with_columns(new, **{c.name: _reconciled(c, before[c.name], new[c.name], mode) for c in values})
    new = without_outdated_dates(new) if table is schema.TRACKS else new
    merged = pa.concat_tables([keep(old, ~replaced), new])
    return Merge(
        merged,
        new.select(before.column_names),
        before,
        matched,
        (slice(len(merged) - len(new), len(merged)),),
    )


def _is_used(column: schema.Column, *tables: pa.Table) -> bool:
    """A column with no default is only kept once some row has a value in it."""
    return column.default is not None or any(
        column.name in table.column_names and table[column.name].null_count < len(table) for table in tables
    )


def _with_shared_codes(
    table: schema.Table, columns: list[schema.Column], old: pa.Table, new: pa.Table
) -> tuple[pa.Table, pa.Table, dict[str, pa.Array]]:
    """Both tables with the same columns, and with ids and other text keys as numbers."""
    sides: tuple[dict[str, pa.Array], dict[str, pa.Array]] = ({}, {})
    dictionaries = {}
    for column in columns:
        name, kind = column.name, stored_type(column)
        if column.type == schema.TEXT and name in (*table.key, "track_id"):
            codes, dictionaries[name] = encode(old[name], new[name])
            sides[0][name], sides[1][name] = codes[: len(old)], codes[len(old) :]
            continue
        for side, rows in zip(sides, (old, new), strict=True):
            side[name] = rows[name].cast(kind) if name in rows.column_names else pa.nulls(len(rows), kind)
    return pa.table(sides[0]), pa.table(sides[1]), dictionaries


def _key_size(name: str, old: pa.Table, new: pa.Table, dictionaries: dict[str, pa.Array]) -> int:
    if name in dictionaries:
        return max(len(dictionaries[name]), 1)
    return 1 + max(int(numbers(rows[name]).max(initial=0)) for rows in (old, new))


def _keys(table: schema.Table, rows: pa.Table, sizes: list[int]) -> Longs:
    return np.ravel_multi_index([numbers(rows[name]) for name in table.key], sizes)


def find(keys: Longs, sorted_keys: Longs) -> tuple[Longs, Mask]:
    at = np.searchsorted(sorted_keys, keys)
    found = sorted_keys.take(at, mode="clip") == keys if len(sorted_keys) else np.zeros(len(keys), np.bool_)
    return at, found


def _distinct(table: schema.Table, rows: pa.Table, keys: Longs) -> tuple[pa.Table, Longs]:
    """One row for each key, in key order."""
    order = order_by(keys)
    rows, keys = rows.take(order), keys[order]
    is_first = np.ones(len(keys), np.bool_)
    is_first[1:] = keys[1:] != keys[:-1]
    if is_first.all():
        return rows, keys
    starts = np.flatnonzero(is_first)
    combined = {
        name: rows[name].take(starts)
        if name in table.key
        else _combined(table.column(name), rows[name], starts)
        for name in rows.column_names
    }
    return pa.table(combined), keys[starts]


def _combined(column: schema.Column, values: pa.ChunkedArray, starts: Longs) -> pa.Array:
    """One value for each run of duplicates."""
    if column.keep == "last":
        given = np.where(numbers(pc.is_valid(values)), np.arange(len(values)), -1)
        last = np.maximum.reduceat(given, starts)
        return values.take(pa.array(last, mask=last < 0))
    plain = pa.int64() if column.type == schema.TIME else column.type
    floats = numbers(values.cast(plain).cast(pa.float64()).fill_null(_neutral(column)))
    reduced = _REDUCERS[column.keep].reduceat(floats, starts)
    if column.keep == "sum":
        reduced = np.minimum(reduced, column.most)
    return pa.array(reduced, from_pandas=True).cast(plain).cast(column.type)


def _neutral(column: schema.Column) -> float:
    return math.nan if column.default is None else float(column.default)


def _reconciled(column: schema.Column, before: pa.ChunkedArray, new: pa.ChunkedArray, mode: Mode) -> pa.Array:
    if column.required:
        return new
    if mode == "replace":
        before = pa.nulls(len(new), new.type)
    if mode == "add" and column.keep == "sum":
        total = numbers(before.fill_null(0)).astype(np.int64) + numbers(new.fill_null(column.default or 0))
        unset = total == 0 if column.default is None else None
        return pa.array(np.minimum(total, int(column.most)), column.type, mask=unset)
    if column.type == schema.TIME:
        return pc.max_element_wise(before.cast(pa.int64()), new.cast(pa.int64())).cast(column.type)
    if mode == "add" and column.type == pa.bool_():
        return pc.coalesce(pc.or_kleene(before, new), before, new)
    return pc.coalesce(new, before, pa.scalar(column.default, new.type)) if new.null_count else new
