"""Recommendations as CSV or M3U."""

import io
import sys
from collections.abc import Sequence
from urllib.parse import quote

from deepcuts.recommender.v1.recommender_pb2 import Recommendation
from deepcuts_cli.output import plain


def write_playlist(entries: Sequence[Recommendation], format_: str) -> None:
    sys.stdout.buffer.write(playlist_file(entries, format_))


def playlist_file(entries: Sequence[Recommendation], format_: str) -> bytes:
    return (_csv if format_ == "csv" else _m3u)(entries)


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


def _m3u(entries: Sequence[Recommendation]) -> bytes:
    """The catalogue knows no files, so each location is the track's id, escaped as in a URL."""
    lines = ["#EXTM3U"]
    for track in (entry.track for entry in entries):
        name = " - ".join(filter(None, (track.artist, track.title)))
        lines += [f"#EXTINF:-1,{' '.join(plain(name).plain.splitlines())}", quote(track.track_id, safe="")]
    return "".join(f"{line}\n" for line in lines).encode()
