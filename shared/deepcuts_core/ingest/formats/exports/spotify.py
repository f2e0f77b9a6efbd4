"""The files of Spotify's "Download your data": both streaming histories, playlists and the library."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_plus

from deepcuts_core.ingest.formats.exports.rows import (
    JSON_SUFFIXES,
    NO_TRACK,
    SPOKEN,
    VIDEO,
    PassedOver,
    Row,
    Rows,
    at,
    each,
    has_keys,
    listed,
    named_playlist,
    read_rows,
)
from deepcuts_core.ingest.formats.json_records import json_records
from deepcuts_core.ingest.formats.json_values import member_values
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.results import Result

_SPOKEN_KEYS = ("episode_name", "spotify_episode_uri", "audiobook_title", "podcastName", "audiobookName")
_IN_EXTENDED = PassedOver("plays that the extended history holds too")
# A saved or hidden track need never have been played.
_MARKS: dict[str, dict[str, Any]] = {
    "tracks": {"saved": True, "plays": 0},
    "bannedTracks": {"disliked": True},
}


def _minute(time: Any) -> str:
    return str(time)[:16].replace("T", " ")


def _read_extended(file: File) -> Iterator[Result]:
    is_video = "history_video" in file.source.place.name
    minutes = set()

    def play(record: dict[str, Any]) -> Row:
        if is_video:
            return VIDEO
        if any(map(record.get, _SPOKEN_KEYS)):
            return SPOKEN
        if time := record.get("ts"):
            minutes.add(_minute(time))
        return {
            "track_id": record.get("spotify_track_uri"),
            "title": record.get("master_metadata_track_name"),
            "artist": record.get("master_metadata_album_artist_name"),
            "album": record.get("master_metadata_album_album_name"),
            "played_at": time,
            "ms_played": record.get("ms_played"),
            "skipped": record.get("skipped"),
            "reason_end": record.get("reason_end"),
        }

    yield from read_rows(file, "listens", each(json_records(file.text), play))
    if minutes:
        file.context.account.extended_spans.append((min(minutes), max(minutes)))


def _read_account_history(file: File) -> Iterator[Result]:
    """Its times have no seconds, so they would make other events than the extended history's."""

    def play(record: dict[str, Any]) -> Row:
        artist, title, time = record.get("artistName"), record.get("trackName"), record.get("endTime")
        if any(map(record.get, _SPOKEN_KEYS)):
            return SPOKEN
        if (artist, title) == ("Unknown Artist", "Unknown Track"):
            return NO_TRACK
        if any(first <= _minute(time) <= last for first, last in file.context.account.extended_spans):
            return _IN_EXTENDED
        return {"title": title, "artist": artist, "played_at": time, "ms_played": record.get("msPlayed")}

    return read_rows(file, "listens", each(json_records(file.text), play))


def _local_track(uri: Any) -> dict[str, Any]:
    """A file on the listener's device is only `spotify:local:ARTIST:ALBUM:TITLE:SECONDS`."""
    parts = re.match("spotify:local:(?P<artist>[^:]*):(?P<album>[^:]*):(?P<title>[^:]*)", str(uri))
    return {name: unquote_plus(part) for name, part in parts.groupdict().items()} if parts else {}


def _playlist_rows(file: File) -> Rows:
    for line, _, playlist in member_values(file.text, ["playlists"]):
        names = named_playlist(file, str(at(playlist, "name") or "Untitled"))
        for item in listed(at(playlist, "items")):
            track = {
                "track_id": at(item, "track", "trackUri"),
                "title": at(item, "track", "trackName"),
                "artist": at(item, "track", "artistName"),
                "album": at(item, "track", "albumName"),
            }
            is_spoken = at(item, "episode") or at(item, "audiobook")
            yield line, SPOKEN if is_spoken else names | track | _local_track(at(item, "localTrack", "uri"))


def _is_library(file: File) -> bool:
    """Its first list may be longer than the preview, and older ones have no URIs."""
    is_named = has_keys(file, "bannedTracks") or file.source.place.name.startswith("yourlibrary")
    return has_keys(file, "tracks") and is_named


def _library_rows(file: File) -> Rows:
    for line, shelf, track in member_values(file.text, _MARKS):
        names = {"title": at(track, "track"), "artist": at(track, "artist"), "album": at(track, "album")}
        yield line, {"track_id": at(track, "uri")} | names | _MARKS[shelf]


EXTENDED_HISTORY = Reader(
    JSON_SUFFIXES, lambda file: has_keys(file, "ts", "master_metadata_track_name"), _read_extended
)
ACCOUNT_HISTORY = Reader(
    JSON_SUFFIXES,
    lambda file: has_keys(file, "endTime", "msPlayed"),
    lambda file: file.read_last(_read_account_history(file)),
)
PLAYLISTS = Reader(
    JSON_SUFFIXES,
    lambda file: (
        has_keys(file, "playlists", "items")
        and (has_keys(file, "trackName") or has_keys(file, "lastModifiedDate"))
    ),
    lambda file: read_rows(file, "playlists", _playlist_rows(file)),
)
LIBRARY = Reader(JSON_SUFFIXES, _is_library, lambda file: read_rows(file, "listens", _library_rows(file)))
