"""Last.fm scrobbles: the CSV of lastfm-to-csv, which has no header, and the API's pages as JSON."""

import re
from collections.abc import Iterator
from typing import Any

from deepcuts_core.ingest.columns.headers import match_columns
from deepcuts_core.ingest.formats import delimited_tables
from deepcuts_core.ingest.formats.delimited import Dialect, Header, delimited_frames
from deepcuts_core.ingest.formats.exports.rows import (
    JSON_SUFFIXES,
    NOW_PLAYING,
    Row,
    Rows,
    at,
    each,
    first_rows,
    has_keys,
    read_rows,
    unwrapped,
)
from deepcuts_core.ingest.formats.json_records import is_json, json_records
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.frames import as_objects
from deepcuts_core.ingest.results import Result

_COLUMNS = ("artist", "album", "title", "played_at")
# In UTC. With no header, only this spelling tells scrobbles from any other four columns.
_TIME = re.compile(r"\s*\d\d? [A-Za-z]{3} \d{4},? \d\d?:\d\d\s*")
# Scrobbles whose time was lost are dated to the first minutes of 1970.
_NO_TIME = re.compile(r"\d{1,6}|0?1 Jan 1970.*")


def _time(written: Any) -> Any:
    return None if _NO_TIME.fullmatch(str(written)) else written


def _dialect(file: File) -> Dialect | None:
    """The first row with a fourth cell must be a scrobble, and so no header."""
    for dialect, rows in first_rows(file).items():
        first = next((cells for cells in rows if "".join(cells[3:]).strip()), None)
        if first and _TIME.fullmatch(first[3]) and not "".join(first[4:]).strip():
            return dialect
    return None


def _scrobble_rows(file: File) -> Rows:
    for frame in delimited_frames(file.text, Header(_dialect(file) or Dialect(","), _COLUMNS)):
        yield from frame.faults
        cells = map(as_objects, frame.columns.values())
        for line, artist, album, title, time in zip(frame.lines.tolist(), *cells, strict=True):
            row = {"artist": artist, "album": album, "title": title, "played_at": _time(time)}
            yield line, row if time else NOW_PLAYING


def _is_headed_log(file: File) -> bool:
    """Other exporters' files are ordinary tables. This only picks them out of a folder."""
    headers = [rows[0] for rows in first_rows(file).values()] if file.context.options.listener else []
    return not is_json(file) and any(
        {"artist", "title"} <= match_columns("tracks", names, {}).keys()
        and match_columns("listens", names, {}).keys() & {"played_at", "user_id"} == {"played_at"}
        for names in headers
    )


def _name(value: Any) -> Any:
    """The API's extended form has `name` where its plain form has `#text`."""
    return value.get("#text") or value.get("name") if isinstance(value, dict) else value


def _read_pages(file: File) -> Iterator[Result]:
    are_loved = has_keys(file, "lovedtracks") or "lovedtracks" in file.source.place.name

    def scrobble(track: dict[str, Any]) -> Row:
        row = {
            "title": track.get("name"),
            "artist": _name(track.get("artist")),
            "album": _name(track.get("album")),
        }
        if are_loved:
            return row | {"saved": True, "plays": 0}
        if at(track, "@attr", "nowplaying") in ("true", True):
            return NOW_PLAYING
        if (time := at(track, "date", "uts")) is None:
            return "the scrobble has no date"
        return row | {"played_at": _time(time), "saved": track.get("loved")}

    tracks = unwrapped(json_records(file.text), "recenttracks", "lovedtracks", "track")
    return read_rows(file, "listens", each(tracks, scrobble))


def _is_pages(file: File) -> bool:
    has_scrobbles = re.search(r'"date"\s*:\s*\{[^{}]*"uts"', file.text.preview) is not None
    return has_keys(file, "recenttracks") or (has_scrobbles and has_keys(file, "artist", "name"))


SCROBBLES = Reader(
    (".csv", ".tsv", ".txt"),
    lambda file: _dialect(file) is not None,
    lambda file: read_rows(file, "listens", _scrobble_rows(file)),
)
HEADED_SCROBBLES = Reader((".csv", ".tsv"), _is_headed_log, delimited_tables.READER.read)
PAGES = Reader(JSON_SUFFIXES, _is_pages, _read_pages)
