"""The XML that iTunes and Apple's Music app export, of a library or of one playlist."""

import re
from collections.abc import Iterator
from typing import Any

from deepcuts_core.ingest.formats.exports.rows import (
    NO_TRACK,
    SPOKEN,
    VIDEO,
    Row,
    at,
    listed,
    named_playlist,
    read_rows,
)
from deepcuts_core.ingest.formats.plists import plist_records
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.results import Note, Result
from deepcuts_core.music.matching import made_id

_NOT_MUSIC = {
    **dict.fromkeys(("Podcast", "Audiobook", "iTunesU"), SPOKEN),
    **dict.fromkeys(("Movie", "TV Show", "Music Video", "Has Video"), VIDEO),
}
# A folder repeats the tracks of its playlists.
_BUILT_IN = (
    "Master",
    "Distinguished Kind",
    "Folder",
    "Music",
    "Movies",
    "TV Shows",
    "Podcasts",
    "Audiobooks",
)


def _track(track: dict[str, Any]) -> Row:
    """`Track ID` changes from one export to the next, so a track is known by its artist and title."""
    if kind := next(filter(track.get, _NOT_MUSIC), None):
        return _NOT_MUSIC[kind]
    if str(track.get("Location")).endswith((".m4b", ".aa", ".aax")):
        return SPOKEN
    artist, title = track.get("Artist") or track.get("Album Artist") or "", track.get("Name")
    if not (isinstance(artist, str) and isinstance(title, str) and title.strip()):
        return NO_TRACK
    released, year = str(track.get("Release Date", ""))[:10], str(track.get("Year", ""))
    return {
        "track_id": made_id(artist, title, str(track.get("Album", ""))),
        "title": title,
        "artist": artist,
        "album": track.get("Album"),
        "album_artist": track.get("Album Artist")
        or ("Various Artists" if track.get("Compilation") else None),
        # People correct the year of a reissue, and cannot edit its date.
        "release_date": released if released.startswith(year) else year,
        "duration_ms": track.get("Total Time"),
        # One genre, even with a comma in it.
        "genre": [genre] if (genre := track.get("Genre")) else None,
    }


def _listening(track: dict[str, Any]) -> dict[str, Any]:
    given = {
        "plays": track.get("Play Count"),
        "skips": track.get("Skip Count"),
        "saved": track.get("Loved") or track.get("Favorited"),
        "disliked": track.get("Disliked"),
    }
    given = {column: value for column, value in given.items() if value and value != "0"}
    last_played = track.get("Play Date UTC") if "plays" in given else None
    return given and {"plays": "0", "played_at": last_played} | given


def _read(file: File) -> Iterator[Result]:
    options = file.context.options
    tracks: list[tuple[int, Row]] = []
    listens: list[tuple[int, Row]] = []
    playlists = []
    ids: dict[str, str] = {}
    for line, section, key, record in plist_records(file.text):
        if section == "Tracks":
            tracks.append((line, row := _track(record)))
            if isinstance(row, dict):
                ids[key] = row["track_id"]
                if listening := _listening(record):
                    listens.append((line, {"track_id": ids[key]} | listening))
        elif section == "Playlists" and not any(map(record.get, _BUILT_IN)):
            keys = [str(at(item, "Track ID")) for item in listed(record.get("Playlist Items"))]
            playlists.append((line, named_playlist(file, str(record.get("Name") or "Untitled")), keys))
    entries: list[tuple[int, Row]] = [
        (line, names | {"track_id": ids[key]})
        for line, names, keys in playlists
        for key in keys
        if key in ids
    ]
    if listens and not options.listener and not options.table:
        yield Note(file.source.name, "its play counts and favourites need --listener NAME, and were left out")
        listens = []
    tables = {"tracks": tracks, "listens": listens, "playlists": entries}
    for table, rows in tables.items():
        if rows and options.table in (None, table):
            yield from read_rows(file, table, rows)


def _is_library(file: File) -> bool:
    head = file.text.preview
    return re.match(r"\s*<", head) is not None and "<plist" in head and "<key>Tracks</key>" in head


READER = Reader((".xml",), _is_library, _read)
