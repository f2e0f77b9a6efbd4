"""Reads a snapshot's parts, whose layout `docs/storage.md` describes and `packing.py` writes."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.catalogue import schema
from deepcuts.catalogue.arrays import LONG_TEXT, Ints, coded, numbers, owners, starts_of, whole
from deepcuts.catalogue.names import Texts
from deepcuts.catalogue.schema import Tables
from deepcuts.catalogue.track import Track, stored_type

FORMAT = 2

# A service loads the groups of parts that it needs. Every catalogue needs the first.
GRAPH_PARTS = frozenset({"tracks", "tags", "track_tags", "tag_tracks"})
FACET_PARTS = frozenset({"facets", "facets_tracks"})
TRAIT_PARTS = frozenset({"traits", "track_traits", "trait_tracks"})
WORD_PARTS = frozenset({"words", "words_tracks"})
BASKET_PARTS = frozenset({"listeners", "listens", "playlists", "playlist_tracks"})
TRACK_DETAIL_PARTS = frozenset({"genres", "attributes", "lyrics"})
TABLE_PARTS = GRAPH_PARTS | BASKET_PARTS | {"listen_counts"} | {table.name for table in schema.DETAILS}
# What imports must remember: each is a part with one text column, `key`.
RECORD_PARTS = frozenset({"deleted_tracks", "erased_listeners", "counted_sources"})

# A trained model's parts are named NAME.PART. Asking for NAME loads those that there are.
MODEL_NAMES = ("ranker", "language")

_BYTES = pa.large_binary()
# No UTF-8 text holds this byte.
_SEPARATOR = b"\xff"
_DECODED_SEPARATOR = _SEPARATOR.decode(errors="surrogateescape")


def model_of(part: str) -> str:
    """The model that a part belongs to, or "" for a part of the catalogue itself."""
    return part.rpartition(".")[0]


def joined_metadata(tracks: pa.Table) -> pa.Array:
    """Each track's columns in one piece, which is one cache miss away and not a dozen."""
    columns = [tracks[column.name].cast(LONG_TEXT).cast(_BYTES) for column in schema.TRACKS.columns]
    return pc.binary_join_element_wise(*columns, pa.scalar(_SEPARATOR, _BYTES))


class Snapshot:
    def __init__(self, parts: Tables) -> None:
        self.parts = parts
        self._metadata = Texts(parts["tracks"]["metadata"])

    def metadata(self, row: int) -> Track:
        track_id, title, artist, artist_id, album, year, language = self._metadata[row].split(
            _DECODED_SEPARATOR
        )
        return Track(track_id, title, artist, artist_id, album, int(year), language)

    def details(self, table: schema.Table, row: int) -> list[tuple]:  # type: ignore[type-arg]
        """One track's rows of a detail table, without the track. Empty if that part is not loaded."""
        part = self.parts.get(table.name)
        if part is None:
            return []
        start, stop = numbers(part["track"]).searchsorted(np.array([row, row + 1], np.int32))
        if start == stop:
            return []
        return list(
            zip(*(part[column.name][start:stop].to_pylist() for column in table.columns[1:]), strict=True)
        )

    def tables(self, names: Collection[str]) -> Tables:
        """These canonical tables. `track_id` is coded by snapshot row."""
        return {name: self._table(name) for name in names}

    def _table(self, name: str) -> pa.Table:
        parts = self.parts
        track_ids = whole(parts["tracks"]["track_id"])

        def tracks_in(part: str) -> pa.Array:
            return coded(numbers(parts[part]["track"]), track_ids)

        def each(part: str, count: str) -> Ints:
            return owners(numbers(parts[part][count]))

        if name == "tracks":
            pieces = pc.split_pattern(parts["tracks"]["metadata"], _SEPARATOR)
            columns = {
                column.name: pc.list_element(pieces, at).cast(LONG_TEXT).cast(stored_type(column))
                for at, column in enumerate(schema.TRACKS.columns)
            }
            return pa.table(columns | {"track_id": coded(np.arange(len(pieces)), track_ids)})
        if name == "tags":
            edges = parts["track_tags"]
            tags = coded(numbers(edges["tag"]), whole(parts["tags"]["tag"]))
            tracks = coded(each("tracks", "tag_count"), track_ids)
            return pa.table({"track_id": tracks, "tag": tags, "weight": edges["weight"]})
        if name == "listens":
            users = coded(each("listeners", "track_count"), whole(parts["listeners"]["user_id"]))
            return (
                parts["listen_counts"]
                .add_column(0, "track_id", tracks_in("listens"))
                .add_column(0, "user_id", users)
            )
        if name == "playlists":
            lists = each("playlists", "track_count")
            position = np.arange(len(lists)) - starts_of(numbers(parts["playlists"]["track_count"]))[lists]
            ids = coded(lists, whole(parts["playlists"]["playlist_id"]))
            return pa.table(
                {"playlist_id": ids, "track_id": tracks_in("playlist_tracks"), "position": position}
            )
        return parts[name].set_column(0, "track_id", tracks_in(name))
