"""Reads a snapshot's parts, whose layout `docs/storage.md` describes and `packing.py` writes."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.errors import DataLoss
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.details import Details
from deepcuts_core.catalogue.names import DECODED_SEPARATOR, SEPARATOR, Texts
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.track import Track, stored_type, with_defaults
from deepcuts_core.kernels.arrays import (
    LONG_TEXT,
    Ints,
    coded,
    numbers,
    owners,
    starts_of,
    whole,
    with_columns,
)

FORMAT = 2
# Raise it when traits, facets or words are derived differently. Tag-graph then rebuilds older snapshots.
INDEX_VERSION = 2

# A service loads the groups of parts that it needs. Every catalogue needs the first.
GRAPH_PARTS = frozenset({"tracks", "tags", "track_tags", "tag_tracks"})
FACET_PARTS = frozenset({"facets", "facets_tracks"})
TRAIT_PARTS = frozenset({"traits", "track_traits", "trait_tracks"})
WORD_PARTS = frozenset({"words", "words_tracks"})
BASKET_PARTS = frozenset({"listeners", "listens", "feedback", "playlists", "playlist_tracks"})
# With the baskets, these give `Catalogue.histories`.
HISTORY_PARTS = frozenset({"listen_counts", "recent_events"})
TRACK_DETAIL_PARTS = frozenset({"genres", "attributes", "lyrics"})
# Enough for `Catalogue.embeddings` to follow edits, in a service that holds an index and not the vectors.
EMBEDDED_TRACK_PARTS = frozenset({"embedded_tracks"})
EMBEDDING_PARTS = EMBEDDED_TRACK_PARTS | {"embeddings"}
TABLE_PARTS = (
    GRAPH_PARTS
    | BASKET_PARTS
    | HISTORY_PARTS
    | EMBEDDING_PARTS
    | {"older_events", "outcomes"}
    | {table.name for table in schema.DETAILS}
)
RECORD_PARTS = frozenset(schema.RECORDS)

# The parts that hold the rows of these two tables, one after the other.
TOTAL_PARTS = ("listen_counts", "feedback")
EVENT_PARTS = ("recent_events", "older_events")
# How many of each listener's events are recent.
RECENT_EVENTS = 4096

# A trained model's parts are named NAME.PART. Asking for NAME loads those that there are.
MODEL_NAMES = ("ranker", "language")

# A part, its column of counts, and the part whose number of rows must equal their sum.
_COUNTED_BY = (
    ("tracks", "tag_count", "track_tags"),
    ("tracks", "trait_count", "track_traits"),
    *((f"{kind}s", "document_count", f"track_{kind}s") for kind in ("tag", "trait")),
    *((f"{kind}s", "document_count", f"{kind}_tracks") for kind in ("tag", "trait")),
    *((index, "track_count", f"{index}_tracks") for index in ("facets", "words")),
    ("listeners", "track_count", "listens"),
    ("listeners", "track_count", "listen_counts"),
    ("playlists", "track_count", "playlist_tracks"),
)
_DETAILS = {table.name: table for table in schema.DETAILS}
_BYTES = pa.large_binary()
_YEAR, _DURATION = map(Track._fields.index, ("year", "duration_ms"))


def model_of(part: str) -> str:
    """The model that a part belongs to, or "" for a part of the catalogue itself."""
    return part.rpartition(".")[0]


def _split_metadata(tracks: pa.Table) -> pa.Table:
    """The joined values as columns again."""
    names = tracks.schema.metadata[b"metadata"].decode().split()
    pieces = pc.split_pattern(tracks["metadata"], SEPARATOR)
    columns = {
        name: pc.list_element(pieces, at).cast(LONG_TEXT).cast(stored_type(schema.TRACKS.column(name)))
        for at, name in enumerate(names)
        if name != "track_id"
    }
    return with_columns(tracks.drop_columns("metadata"), **columns)


def _joined_metadata(tracks: pa.Table) -> pa.Table:
    """Joins each track's values into one string, so that reading a track costs one cache miss."""
    names = [column.name for column in schema.TRACKS.columns]
    about = {b"metadata": " ".join(names).encode()}
    if tracks.schema.metadata == about:
        return tracks
    tracks = _split_metadata(tracks) if "metadata" in tracks.column_names else tracks
    tracks = with_defaults(tracks, schema.TRACKS.columns)
    pieces = [tracks[name].cast(LONG_TEXT).cast(_BYTES) for name in names]
    separator = pa.scalar(SEPARATOR, _BYTES)
    joined = pc.binary_join_element_wise(*pieces, separator, memory_pool=pa.system_memory_pool())
    return with_columns(tracks.drop_columns(names[1:]), metadata=joined).replace_schema_metadata(about)


def _with_counted_until(totals: pa.Table) -> pa.Table:
    """A part without this column was built from counts alone, or in format 1, which kept no events."""
    if "played_at" not in totals.column_names or "counted_until" in totals.column_names:
        return totals
    if (pc.max(totals["played_at"].cast(pa.int64())).as_py() or 0) > (latest := schema.latest_time()):
        # Format 1 took times in the far future. They would cover every new event, and fail a restore.
        is_ahead = pc.greater(totals["played_at"].cast(pa.int64()), latest)
        totals = with_columns(totals, played_at=pc.if_else(is_ahead, None, totals["played_at"]))
    return with_columns(totals, counted_until=totals["played_at"].cast(pa.int64()))


def laid_out(name: str, part: pa.Table) -> pa.Table:
    """The part as readers want it. One that is laid out already stays as it is."""
    if name == "tracks":
        return _joined_metadata(part)
    if name == "playlists":
        return with_defaults(part, [schema.Column("playlist_title")])
    if name in TOTAL_PARTS:
        return _with_counted_until(part)
    return with_defaults(part, _DETAILS[name].columns[1:]) if name in _DETAILS else part


def _check_sizes(parts: Tables) -> None:
    """An unlisted part reads as empty. That is damage if another part counts rows in it."""
    for owner, count, name in _COUNTED_BY:
        if owner in parts and name in parts and numbers(parts[owner][count]).sum() != len(parts[name]):
            raise damage(name)
    if parts.keys() >= EMBEDDING_PARTS and len(parts["embeddings"]) != len(parts["embedded_tracks"]):
        raise damage("embeddings")


def damage(part: str) -> DataLoss:
    return DataLoss(
        f"part {part!r} of the stored snapshot is damaged. Restore the store from a backup, "
        "or import everything again with --replace-all"
    )


class Snapshot:
    def __init__(self, parts: Tables) -> None:
        _check_sizes(parts)
        self.parts = {name: laid_out(name, part) for name, part in parts.items()}
        self._metadata = Texts(self.parts["tracks"]["metadata"])

    def metadata(self, row: int) -> Track:
        values: list[Any] = self._metadata[row].split(DECODED_SEPARATOR)
        values[_YEAR], values[_DURATION] = int(values[_YEAR]), int(values[_DURATION])
        return Track(*values)

    def joined_metadata(self, rows: Sequence[int]) -> bytes:
        return self._metadata.joined(rows)

    def details(self, table: schema.Table, row: int) -> list[tuple]:  # type: ignore[type-arg]
        """One track's rows of a detail table, without the track. Empty if that part is not loaded."""
        details = self._details.get(table.name)
        return details.of(row) if details else []

    def details_of_each(self, table: schema.Table, rows: Ints) -> list[tuple[Any, ...]]:
        """`details` for many tracks at once."""
        details = self._details.get(table.name)
        return details.of_each(rows) if details else [()] * len(rows)

    @cached_property
    def _details(self) -> dict[str, Details]:
        tables = [one for one in schema.DETAILS if one is not schema.EMBEDDINGS and self.parts.get(one.name)]
        return {table.name: Details(table, self.parts[table.name]) for table in tables}

    def tables(self, names: Collection[str]) -> Tables:
        """These canonical tables. `track_id` is coded by snapshot row."""
        return {name: self._table(name) for name in names}

    def listening(self, table: schema.Table, names: Sequence[str]) -> pa.Table:
        """The totals or the events that these parts hold."""
        parts, known, pieces = self.parts, [column.name for column in table.columns], []
        for name in names:
            piece = parts[name].select(
                [c for c in parts[name].column_names if c in ("listener", "track", *known)]
            )
            if name == "listen_counts":
                listeners = owners(numbers(parts["listeners"]["track_count"]))
                piece = with_columns(piece, listener=listeners, track=parts["listens"]["track"])
            pieces.append(piece)
        rows = pa.concat_tables(
            [piece for piece in pieces if len(piece)] or pieces, promote_options="default"
        )
        return pa.table(
            {
                "user_id": coded(numbers(rows["listener"]), whole(parts["listeners"]["user_id"])),
                "track_id": coded(numbers(rows["track"]), whole(parts["tracks"]["track_id"])),
                **{name: rows[name] for name in known if name in rows.column_names},
            }
        )

    def _table(self, name: str) -> pa.Table:
        parts = self.parts
        track_ids = whole(parts["tracks"]["track_id"])

        def tracks_in(part: str) -> pa.Array:
            return coded(numbers(parts[part]["track"]), track_ids)

        def each(part: str, count: str) -> Ints:
            return owners(numbers(parts[part][count]))

        if name == "tracks":
            tracks = _split_metadata(parts["tracks"]).select([c.name for c in schema.TRACKS.columns])
            return with_columns(tracks, track_id=coded(np.arange(len(tracks)), track_ids))
        if name == "tags":
            edges = parts["track_tags"]
            tags = coded(numbers(edges["tag"]), whole(parts["tags"]["tag"]))
            tracks = coded(each("tracks", "tag_count"), track_ids)
            return pa.table({"track_id": tracks, "tag": tags, "weight": edges["weight"]})
        if name in ("listens", "play_events"):
            own = TOTAL_PARTS if name == "listens" else EVENT_PARTS
            return self.listening(schema.STORED[name], [part for part in own if part in parts])
        if name == "outcomes":
            outcomes = with_columns(parts[name], track_id=tracks_in(name))
            return outcomes.select([column.name for column in schema.OUTCOMES.columns])
        if name == "playlists":
            lists = each("playlists", "track_count")
            position = np.arange(len(lists)) - starts_of(numbers(parts["playlists"]["track_count"]))[lists]
            ids = coded(lists, whole(parts["playlists"]["playlist_id"]))
            rows = {"playlist_id": ids, "track_id": tracks_in("playlist_tracks"), "position": position}
            titles = whole(parts["playlists"]["playlist_title"])
            is_titled = pc.any(pc.not_equal(titles, "")).as_py()
            return pa.table(rows | ({"playlist_title": coded(lists, titles)} if is_titled else {}))
        details = {column.name: parts[name][column.name] for column in schema.TABLES[name].columns[1:]}
        return pa.table({"track_id": tracks_in(name), **details})
