"""The slices of Spotify's Million Playlist Dataset, and its challenge set."""

from deepcuts_core.ingest.formats.exports.rows import JSON_SUFFIXES, Rows, at, has_keys, listed, read_rows
from deepcuts_core.ingest.formats.json_values import member_values
from deepcuts_core.ingest.formats.reader import File, Reader

_TRACK_KEYS = {
    "track_id": "track_uri",
    "position": "pos",
    "title": "track_name",
    "artist": "artist_name",
    "artist_id": "artist_uri",
    "album": "album_name",
    "duration_ms": "duration_ms",
}


def _rows(file: File) -> Rows:
    for line, _, playlist in member_values(file.text, ["playlists"]):
        names = {"playlist_id": at(playlist, "pid"), "playlist_title": at(playlist, "name")}
        for track in listed(at(playlist, "tracks")):
            if isinstance(track, dict):
                yield line, names | {column: track.get(key) for column, key in _TRACK_KEYS.items()}
            else:
                yield line, "a track is not a JSON object"


READER = Reader(
    JSON_SUFFIXES,
    lambda file: has_keys(file, "playlists", "pid", "tracks"),
    lambda file: read_rows(file, "playlists", _rows(file)),
)
