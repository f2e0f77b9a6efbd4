"""The folder that a scan writes: Parquet tables that import as they are, and a list of broken files."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from deepcuts.errors import FailedPrecondition
from deepcuts_audio.analysis import Analysis
from deepcuts_core.catalogue.release_dates import year_of
from deepcuts_core.catalogue.shards import Shard
from deepcuts_core.ingest.private_files import open_private
from deepcuts_core.reports.spreadsheets import write_csv

_TEXT = pa.string()
_DETAILS = ("title", "artist", "album", "album_artist", "release_date", "isrc")
# Each table's columns after `track_id`, and the rows that a track has in it.
_TABLES: dict[str, tuple[dict[str, Any], Callable[[Analysis], Iterable[tuple[Any, ...]]]]] = {
    "tracks": (
        dict.fromkeys(_DETAILS, _TEXT) | {"year": pa.int32(), "duration_ms": pa.int32()},
        lambda track: [_track_row(track)],
    ),
    "genres": ({"genre": _TEXT}, lambda track: zip(track.details.genres)),
    "tags": ({"tag": _TEXT, "weight": pa.float64()}, lambda track: track.tags.items()),
    "embeddings": (
        {"vector": pa.list_(pa.float32())},
        lambda track: [(np.frombuffer(track.embedding, "<f4"),)] if track.embedding else [],
    ),
    "audio_languages": (
        {"language": _TEXT, "probability": pa.float64()},
        lambda track: track.languages.items(),
    ),
}
_TRACKS_PER_GROUP = 10_000


def _track_row(track: Analysis) -> tuple[Any, ...]:
    year = year_of(track.details.release_date) or None
    return *(getattr(track.details, name) for name in _DETAILS), year, track.duration_ms


@dataclass(frozen=True)
class Output:
    """Shards can share the folder, since each has files of its own."""

    folder: Path
    shard: Shard

    @property
    def journal(self) -> Path:
        return self.folder / f".scan-{self.shard.index}-{self.shard.count}.sqlite"

    @property
    def broken_list(self) -> Path:
        return self._path("broken", "csv")

    def check(self) -> None:
        """Refuses a folder in which the scan would overwrite other data, or mix with an outdated scan."""
        if self.folder.exists() and not self.folder.is_dir():
            raise FailedPrecondition(f"--out takes a folder, and {self.folder} is a file")
        for journal in self.folder.glob(".scan-*-*.sqlite"):
            if (count := journal.stem.rpartition("-")[2]) != str(self.shard.count):
                earlier = "no --shard" if count == "1" else f"--shard I/{count}"
                raise FailedPrecondition(
                    f"{self.folder} holds a scan with {earlier}. Do the same, or choose another --out"
                )
        own = [*(self._path(name, "parquet") for name in _TABLES), self.broken_list]
        if not self.journal.exists() and (taken := [path.name for path in own if path.exists()]):
            raise FailedPrecondition(
                f"{self.folder} holds {', '.join(taken)}, with no record of a scan. "
                "Remove them, or choose another --out"
            )

    def write_tables(self, analyses: Iterator[tuple[str, Analysis]]) -> dict[str, int]:
        """Returns the number of rows in each table. An empty one gets no file."""
        counts = dict.fromkeys(_TABLES, 0)
        with ExitStack() as stack:
            # All are complete before any replaces an earlier one.
            files = {name: stack.enter_context(_replacing(self._path(name, "parquet"))) for name in _TABLES}
            writers: dict[str, parquet.ParquetWriter] = {}
            while group := list(islice(analyses, _TRACKS_PER_GROUP)):
                for name, (columns, rows_of) in _TABLES.items():
                    if rows := [(track_id, *row) for track_id, track in group for row in rows_of(track)]:
                        schema = pa.schema({"track_id": _TEXT} | columns)
                        if name not in writers:
                            writers[name] = stack.enter_context(parquet.ParquetWriter(files[name], schema))
                        writers[name].write_table(
                            pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)
                        )
                        counts[name] += len(rows)
        return counts

    def write_broken(self, reasons: Mapping[str, str]) -> None:
        with _replacing(self.broken_list) as file:
            if reasons:
                write_csv(pa.table({"path": list(reasons), "reason": list(reasons.values())}), file)

    def _path(self, name: str, extension: str) -> Path:
        part = f"-{self.shard.index}-{self.shard.count}" if self.shard.count > 1 else ""
        return self.folder / f"{name}{part}.{extension}"


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """If nothing is written, the file is removed."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        with open_private(draft) as file:
            yield file
        draft.replace(path) if draft.stat().st_size else path.unlink(missing_ok=True)
    finally:
        draft.unlink(missing_ok=True)
