"""Recommendations as CSV or M3U."""

import io
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from deepcuts.recommender.v1.recommender_pb2 import Recommendation
from deepcuts_cli.output import plain
from deepcuts_core.music.files import is_music_file

_CONTROL = re.compile("[\x00-\x1f\x7f]")
# Players would take these paths for a comment, a home folder or a URL, or trim them.
_MISREAD = re.compile(r"[#~\s]|[^/]*:")


def write_playlist(entries: Sequence[Recommendation], format_: str, folder: Path | None = None) -> None:
    sys.stdout.buffer.write(playlist_file(entries, format_, folder))


def playlist_file(entries: Sequence[Recommendation], format_: str, folder: Path | None = None) -> bytes:
    """Without the `folder` that was scanned, an M3U file plays only if it is saved there."""
    return _csv(entries) if format_ == "csv" else _m3u(entries, folder)


def _csv(entries: Sequence[Recommendation]) -> bytes:
    import pyarrow as pa

    from deepcuts_core.reports.spreadsheets import write_csv

    names = ("track_id", "title", "artist", "album", "language")
    columns = {
        name: pa.array([getattr(entry.track, name) for entry in entries], pa.string()) for name in names
    }
    columns["predicted_language"] = pa.array([entry.predicted_language for entry in entries], pa.string())
    columns["year"] = pa.array([entry.track.year or None for entry in entries], pa.int32())
    columns["score"] = pa.array([entry.score for entry in entries], pa.float64())
    columns["filler"] = pa.array([entry.filler for entry in entries], pa.bool_())
    write_csv(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def _m3u(entries: Sequence[Recommendation], folder: Path | None) -> bytes:
    lines = ["#EXTM3U"]
    for track in (entry.track for entry in entries):
        name = " ".join(plain(" - ".join(filter(None, (track.artist, track.title)))).plain.splitlines())
        seconds = math.ceil(track.duration_ms / 1000) or -1
        lines += [f"#EXTINF:{seconds},{name}", _location(track.track_id, folder)]
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


def _location(track_id: str, folder: Path | None) -> str:
    """A scanned track's id is a path, which players take as it is. Any other id is escaped as in a URL."""
    # An id must not send a player out of the folder, or to another machine.
    if not is_music_file(track_id) or {"", ".."} & set(track_id.replace("\\", "/").split("/")):
        return quote(track_id, safe="")
    if folder:
        path = folder.absolute() / track_id
        return path.as_uri() if _CONTROL.search(str(path)) else str(path)
    if _CONTROL.search(track_id):
        return quote(track_id)
    return f"./{track_id}" if _MISREAD.match(track_id) else track_id
