"""Each file's analysis, saved as soon as it is made, so that the next scan does only what is left."""

import fcntl
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from deepcuts.errors import FailedPrecondition
from deepcuts_audio.analysis import Analysis
from deepcuts_audio.file_tags import Details

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    track_id TEXT PRIMARY KEY, stamp TEXT, recipe TEXT, analysis TEXT, embedding BLOB
);
CREATE TABLE IF NOT EXISTS folder (path BLOB);
"""


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def versions(self) -> dict[str, tuple[str, str]]:
        """The stamp that each file had, and the recipe by which it was analysed."""
        rows = self._database.execute("SELECT track_id, stamp, recipe FROM files")
        return {track_id: (stamp, recipe) for track_id, stamp, recipe in rows}

    def without_languages(self, recipe: str) -> set[str]:
        """The files that have none by this recipe."""
        query = "SELECT track_id FROM files WHERE json_extract(analysis, '$.languages_recipe') IS NOT ?"
        return {track_id for (track_id,) in self._database.execute(query, [recipe])}

    def analyses(self) -> Iterator[tuple[str, Analysis]]:
        query = "SELECT track_id, analysis, embedding FROM files ORDER BY track_id"
        for track_id, text, embedding in self._database.execute(query):
            fields = json.loads(text)
            yield track_id, Analysis(details=Details(**fields.pop("details")), embedding=embedding, **fields)

    def save(self, track_id: str, stamp: str, recipe: str, analysis: Analysis) -> None:
        fields = analysis._asdict() | {"details": analysis.details._asdict()}
        embedding = fields.pop("embedding")
        with self._database:
            self._database.execute(
                "REPLACE INTO files VALUES (?, ?, ?, ?, ?)",
                (track_id, stamp, recipe, json.dumps(fields), embedding),
            )

    def forget(self, track_ids: Iterable[str]) -> None:
        with self._database:
            self._database.executemany("DELETE FROM files WHERE track_id = ?", zip(track_ids))

    @property
    def folder(self) -> Path | None:
        """The one that was scanned last."""
        row = self._database.execute("SELECT path FROM folder").fetchone()
        return Path(os.fsdecode(row[0])) if row else None

    @folder.setter
    def folder(self, path: Path) -> None:
        with self._database:
            self._database.execute("REPLACE INTO folder (rowid, path) VALUES (1, ?)", [os.fsencode(path)])


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """Only one scan at a time may hold it."""
    with open(path.with_suffix(".lock"), "wb", opener=partial(os.open, mode=0o600)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FailedPrecondition(f"another scan is writing to {path.parent}") from None
        path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(path)) as database:
                database.executescript(_SCHEMA)
                yield Journal(database)
        except sqlite3.OperationalError as error:
            raise FailedPrecondition(f"{path} cannot be used: {error}") from error
        except sqlite3.DatabaseError as error:
            raise FailedPrecondition(f"{path} is damaged. Delete it, to scan every file again") from error
