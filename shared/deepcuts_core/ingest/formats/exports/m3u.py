"""An M3U file as a playlist, which is named after the file."""

import re
from urllib.parse import unquote

from deepcuts_core.ingest.formats.exports.rows import Rows, named_playlist, read_rows
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.formats.song_paths import is_track_id, song_names
from deepcuts_core.ingest.formats.text_lines import m3u_entries

_SUFFIXES = (".m3u", ".m3u8")


def _rows(file: File) -> Rows:
    playlist = named_playlist(file, file.stem)
    if title := re.search("(?mi)^#PLAYLIST:(.+)", file.text.preview):
        playlist["playlist_title"] = title[1].strip()
    for line, location, label in m3u_entries(file.text):
        track = song_names(location, label)._asdict()
        if not label and is_track_id(location):
            track = {"track_id": unquote(location)}
        yield line, playlist | track


READER = Reader(
    _SUFFIXES,
    lambda file: file.source.place.suffix in _SUFFIXES or file.text.preview.lstrip().startswith("#EXTM3U"),
    lambda file: read_rows(file, "playlists", _rows(file)),
)
