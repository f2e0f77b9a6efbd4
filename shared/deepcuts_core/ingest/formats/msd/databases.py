"""The SQLite files: `track_metadata.db`, `lastfm_tags.db` and `mxm_dataset.db`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.frames import Frame, frame_of_rows

_FRAME_ROWS = 50_000


@dataclass(frozen=True)
class Database:
    table: str
    # The SQLite table by which it is recognised.
    mark: str
    # Selects a row number, then the columns.
    query: str


_DATABASES = (
    Database(
        "tracks",
        "songs",
        'SELECT rowid, track_id, title, artist_name AS artist, artist_id, "release" AS album, year, song_id '
        "FROM songs ORDER BY rowid",
    ),
    Database(
        "tags",
        "tid_tag",
        # Outer joins, so that a row that points nowhere is rejected and not lost.
        "SELECT tid_tag.rowid, tids.tid AS track_id, tags.tag AS tag, val AS weight FROM tid_tag "
        "LEFT JOIN tids ON tids.rowid = tid_tag.tid LEFT JOIN tags ON tags.rowid = tid_tag.tag "
        "ORDER BY tid_tag.rowid",
    ),
    Database(
        "lyrics",
        "lyrics",
        # hex(zeroblob(n)) is "00" n times, which is how SQLite repeats text.
        "SELECT min(rowid), track_id, "
        "rtrim(group_concat(replace(hex(zeroblob(count)), '00', word || ' '), '')) AS text "
        "FROM lyrics GROUP BY track_id ORDER BY 1",
    ),
)


def recognise_database(path: Path, name: str) -> Database | None:
    with _connected(path, name) as connection:
        tables = {table for (table,) in connection.execute("SELECT name FROM sqlite_master")}
    return next((database for database in _DATABASES if database.mark in tables), None)


def database_frames(path: Path, name: str, database: Database) -> Iterator[Frame]:
    with _connected(path, name) as connection:
        cursor = connection.execute(database.query)
        headers = tuple(column[0] for column in cursor.description[1:])
        while True:
            rows = cursor.fetchmany(_FRAME_ROWS)
            yield frame_of_rows(headers, [row[1:] for row in rows], [row[0] for row in rows])
            if len(rows) < _FRAME_ROWS:
                return


@contextmanager
def _connected(path: Path, name: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise InvalidArgument(f"{name} cannot be read as a Million Song Dataset database: {error}") from None
