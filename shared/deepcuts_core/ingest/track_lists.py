"""Named lists of track ids, from a file in any form that a `playlists` table may take."""

from collections import defaultdict
from pathlib import Path

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.reading import read_files
from deepcuts_core.ingest.results import Batch, Rejected


def read_track_lists(
    path: Path, name_header: str | None = None, encoding: str | None = None
) -> dict[str, list[str]]:
    """In order of `position` or `rank` if there is one, or else of the file. Any bad row is an error."""
    options = ReadOptions("playlists", {"playlist_id": name_header} if name_header else {}, encoding)
    entries = defaultdict(list)
    others: dict[str, str] = {}
    with_lists = set()
    for result in read_files([path], options):
        if isinstance(result, Rejected) and len(result.lines):
            raise InvalidArgument(f"{result.source} line {result.lines[0]}: {result.reasons[0]}")
        if not isinstance(result, Batch):
            continue
        if result.table != "playlists":
            # Titles and genres may come beside the lists.
            others.setdefault(result.source, result.table)
            continue
        with_lists.add(result.source)
        for row in result.rows.to_pylist():
            position = row.get("position")
            entries[row["playlist_id"]].append((position is None, position or 0, row["track_id"]))
    for source, table in others.items():
        if source not in with_lists:
            raise InvalidArgument(f"{source} holds {table}, and not lists of track ids")
    return {
        name: [entry[2] for entry in sorted(own, key=lambda entry: entry[:2])]
        for name, own in entries.items()
    }
