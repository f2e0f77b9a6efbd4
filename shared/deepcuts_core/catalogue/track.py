"""One track as a plain value, and its forms in protobuf and in tables."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from deepcuts.type.v1 import track_pb2
from deepcuts_core.catalogue import schema, vectors
from deepcuts_core.kernels.arrays import LONG_TEXT, with_columns


class Track(NamedTuple):
    track_id: str
    title: str = ""
    artist: str = ""
    artist_id: str = ""
    album: str = ""
    year: int = 0
    language: str = ""
    release_date: str = ""
    album_artist: str = ""
    duration_ms: int = 0
    isrc: str = ""
    # Highest weight first, and then by text.
    tags: tuple[tuple[str, float], ...] = ()
    # The next two are in text order.
    genres: tuple[tuple[str, float], ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()
    lyrics: str = ""

    def metadata(self) -> "Track":
        return Track(*self[: len(schema.TRACKS.columns)])  # type: ignore[arg-type]


# What an upsert can write. The embedding is no part of the value, since few services hold embeddings.
FIELDS = (*Track._fields, "embedding")
# A Track value holds all of the track's rows in these tables.
TRACK_TABLES = (schema.TRACKS, schema.TAGS, schema.GENRES, schema.ATTRIBUTES, schema.LYRICS)


def read_track(message: track_pb2.Track) -> Track:
    """The value of a message that is already checked and normalised."""
    return Track(
        message.track_id,
        message.title,
        message.artist,
        message.artist_id,
        message.album,
        message.year,
        message.language,
        message.release_date,
        message.album_artist,
        message.duration_ms,
        message.isrc,
        tuple([(tag.tag, tag.weight) for tag in message.tags]),
        tuple([(genre.genre, genre.distance) for genre in message.genres]),
        tuple([(attribute.name, attribute.value) for attribute in message.attributes]),
        message.lyrics,
    )


def write_track(track: Track, message: track_pb2.Track) -> None:
    message.track_id = track.track_id
    message.title = track.title
    message.artist = track.artist
    message.artist_id = track.artist_id
    message.album = track.album
    message.year = track.year
    message.language = track.language
    # Most catalogues lack these, and setting a field takes longer than testing it.
    if track.release_date or track.album_artist or track.duration_ms or track.isrc:
        message.release_date = track.release_date
        message.album_artist = track.album_artist
        message.duration_ms = track.duration_ms
        message.isrc = track.isrc
    for tag, weight in track.tags:
        message.tags.add(tag=tag, weight=weight)
    for genre, distance in track.genres:
        message.genres.add(genre=genre, distance=distance)
    for name, value in track.attributes:
        message.attributes.add(name=name, value=value)
    if track.lyrics:
        message.lyrics = track.lyrics


def table_of(table: schema.Table, rows: Sequence[Sequence[object]]) -> pa.Table:
    """A canonical table from rows that hold its leading columns in order. The others get their defaults."""
    return pa.table(
        {
            column.name: _stored(column, [row[at] if at < len(row) else column.default for row in rows])
            for at, column in enumerate(table.columns)
        }
    )


def _stored(column: schema.Column, values: list[object]) -> pa.Array:
    if column.type == schema.VECTOR:
        return vectors.packed(pa.array(values, column.type))
    return pa.array(values, stored_type(column))


def with_defaults(rows: pa.Table, columns: Iterable[schema.Column]) -> pa.Table:
    """A stored part lacks the columns that were added to its table after it was built."""
    missing = [column for column in columns if column.name not in rows.column_names]
    filled = {c.name: pa.repeat(pa.scalar(c.default, stored_type(c)), len(rows)) for c in missing}
    return with_columns(rows, **filled) if filled else rows


def stored_type(column: schema.Column) -> pa.DataType:
    if column.type == schema.VECTOR:
        return vectors.PACKED
    return LONG_TEXT if column.type == schema.TEXT else column.type


def tables_of(tracks: Sequence[Track]) -> schema.Tables:
    rows: tuple[Sequence[Sequence[object]], ...] = (
        tracks,
        [(track.track_id, *tag) for track in tracks for tag in track.tags],
        [(track.track_id, *genre) for track in tracks for genre in track.genres],
        [(track.track_id, *attribute) for track in tracks for attribute in track.attributes],
        [(track.track_id, track.lyrics) for track in tracks if track.lyrics],
    )
    return {table.name: table_of(table, its_rows) for table, its_rows in zip(TRACK_TABLES, rows, strict=True)}
