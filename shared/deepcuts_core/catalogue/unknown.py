"""Carries the parts and columns of a later release, which this one does not know, into the next snapshot."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import empty_parts
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import EVENT_PARTS, TOTAL_PARTS, Snapshot, model_of
from deepcuts_core.kernels.arrays import (
    LONG_TEXT,
    among,
    coded,
    keep,
    numbers,
    positions,
    whole,
    with_columns,
)

# The parts that hold each table's rows in order, and the columns that identify such a row.
# The others are derived, and are built again.
_ROWS = {
    "tracks": ("tracks", ("track_id",)),
    "track_tags": ("tags", schema.TAGS.key),
    "playlist_tracks": ("playlists", (*schema.PLAYLISTS.key, "track_id")),
    **{table.name: (table.name, table.key) for table in (*schema.DETAILS, schema.OUTCOMES)},
}
# The same for parts that hold only some of a table's rows: the table, and the part with their values.
_LISTENING = {
    "listens": (schema.TOTALS, "listen_counts"),
    **{name: (schema.TOTALS, name) for name in TOTAL_PARTS},
    **{name: (schema.PLAY_EVENTS, name) for name in EVENT_PARTS},
}
_OWN_KEYS = {
    "tags": ("tag",),
    "listeners": ("user_id",),
    "playlists": ("playlist_id",),
    **{name: table.key for name, table in schema.RECORDS.items()},
}
# Known columns that an empty part lacks: optional ones, the joined metadata, and format 1's `key`.
_ALSO_KNOWN = {
    "tracks": {"metadata"},
    **{name: {column.name for column in schema.TOTALS.columns} for name in TOTAL_PARTS},
    **{name: {"key"} for name in schema.RECORDS},
}


def unknown_parts(names: Collection[str]) -> set[str]:
    return {name for name in names if name not in empty_parts() and not model_of(name)}


@dataclass(frozen=True)
class Unknown:
    """Tracks are named by id in here, since the next snapshot numbers them anew."""

    parts: Tables
    # By known part: its unknown columns, after the key of each row.
    columns: Tables

    @classmethod
    def of(cls, catalogue: Catalogue) -> "Unknown":
        """Without the rows of tracks that were deleted and listeners who were erased."""
        stored, track_ids = catalogue.snapshot.parts, catalogue.track_ids.stored.array
        parts = {name: stored[name] for name in unknown_parts(stored)}
        for name, part in parts.items():
            if "track" in part.column_names:
                parts[name] = with_columns(part, track=coded(numbers(part["track"]), track_ids))
        columns = {}
        for name in stored.keys() & {*_ROWS, *_LISTENING, *_OWN_KEYS}:
            known = {*empty_parts()[name].column_names, *_ALSO_KNOWN.get(name, ())}
            if extra := [column for column in stored[name].column_names if column not in known]:
                keys = _keys(catalogue.snapshot, name)
                columns[name] = with_columns(keys, **{column: stored[name][column] for column in extra})
        return cls(
            *(
                {name: _without_deleted(catalogue, rows) for name, rows in own.items()}
                for own in (parts, columns)
            )
        )

    def added_to(self, parts: Tables) -> Tables:
        """A row that is new has nulls in the unknown columns."""
        if not (self.parts or self.columns):
            return parts
        snapshot, track_ids = Snapshot(parts), whole(parts["tracks"]["track_id"])
        parts = parts | {name: _renumbered(part, track_ids) for name, part in self.parts.items()}
        for name, old in self.columns.items():
            keys = _keys(snapshot, name)
            found = with_columns(keys, _new=np.arange(len(keys))).join(
                with_columns(old.select(keys.column_names), _old=np.arange(len(old))), keys.column_names
            )
            rows = old.drop_columns(keys.column_names).take(found.sort_by("_new")["_old"])
            parts[name] = with_columns(parts[name], **dict(zip(rows.column_names, rows.columns, strict=True)))
        return parts


def _keys(snapshot: Snapshot, part: str) -> pa.Table:
    if part in _OWN_KEYS:
        keys = snapshot.parts[part].select(_OWN_KEYS[part])
    elif part in _LISTENING:
        listening, holder = _LISTENING[part]
        keys = snapshot.listening(listening, [holder]).select(listening.key)
    else:
        table, names = _ROWS[part]
        keys = snapshot.tables([table])[table].select(names)
    return keys.cast(
        pa.schema((f.name, LONG_TEXT if pa.types.is_dictionary(f.type) else f.type) for f in keys.schema)
    )


def _without_deleted(catalogue: Catalogue, rows: pa.Table) -> pa.Table:
    overlay = catalogue.overlay
    deleted = [catalogue.track_ids[row] for row in overlay.deleted_rows]
    for column, gone in (("track", deleted), ("track_id", deleted), ("user_id", overlay.erased_listeners)):
        if column in rows.column_names:
            rows = keep(rows, ~among(rows[column], gone))
    return rows


def _renumbered(part: pa.Table, track_ids: pa.Array) -> pa.Table:
    if "track" not in part.column_names:
        return part
    rows = positions(part["track"], track_ids)
    return keep(with_columns(part, track=rows), rows >= 0).sort_by("track")
