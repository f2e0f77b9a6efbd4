"""Songs to ask about, from a file in any form that a `tracks` table may take, with or without ids."""

from collections.abc import Mapping
from pathlib import Path

from deepcuts.errors import InvalidArgument
from deepcuts.language.v1.language_pb2 import Song
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.reading import read_files
from deepcuts_core.ingest.results import Batch, Rejected
from deepcuts_core.ingest.sources import printable

# These are not read, so a fault in one stops nothing.
_UNUSED = dict.fromkeys(("artist_id", "year", "language", "tag", "distance"), "")


def read_songs(path: Path, columns: Mapping[str, str], encoding: str | None = None) -> list[tuple[str, Song]]:
    """Each row's id, or else its line, and its song. Any bad row is an error."""
    songs: dict[tuple[str, int, str], Song] = {}
    for result in read_files(
        [path], ReadOptions("tracks", {**_UNUSED, **columns}, encoding, needs_ids=False)
    ):
        if isinstance(result, Rejected) and len(result.lines):
            raise InvalidArgument(f"{result.source} line {result.lines[0]}: {result.reasons[0]}")
        if not isinstance(result, Batch):
            continue
        for line, row in zip(result.lines.tolist(), result.rows.to_pylist(), strict=True):
            song = songs.setdefault((result.source, line, row["track_id"]), Song())
            fields = {name: row.get(name) for name in ("title", "artist", "album")}
            song.MergeFrom(Song(**fields, lyrics=row.get("text"), genres=filter(None, [row.get("genre")])))
    if not songs:
        raise InvalidArgument(f"{printable(path)} lists no songs")
    return [(name, song) for (_, _, name), song in songs.items()]
