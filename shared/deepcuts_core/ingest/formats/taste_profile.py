"""The Taste Profile counts plays of songs, and a song is one or more tracks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.decoding import Text
from deepcuts_core.ingest.formats.delimited import Dialect, Header, delimited_frames
from deepcuts_core.ingest.frames import Frame
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.results import Batch, Note, Rejected, Result
from deepcuts_core.ingest.sources import Source
from deepcuts_core.ingest.tables import read_tables

_MISMATCH = re.compile(r"\s*ERROR: <(\S+) (\S+)>")
# The song stands in the track's column until it is looked up.
_TRIPLETS = Header(Dialect("\t"), ("user_id", "track_id", "plays"))


def is_mismatch_list(head: str) -> bool:
    return _MISMATCH.match(head) is not None


def is_triplets(source: Source, head: str) -> bool:
    song = r"[^\t\n]+" if "triplets" in source.place.name else "SO[0-9A-Z]{16}"
    return re.match(rf"\s*[^\t\n]+\t{song}\t\d+\n", head) is not None


class TasteProfile:
    """Gathers songs and mismatches in any order. Triplets are read once all are known."""

    def __init__(self) -> None:
        self._pairs: list[pa.Table] = []
        self._mismatches: list[tuple[str, ...]] = []

    def noting_songs(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Passes on frames of tracks, without their song ids."""
        for frame in frames:
            cells = {header: frame.columns[index] for index, header in enumerate(frame.headers)}
            pairs = {"song": cells.pop("song_id"), "track": cells["track_id"]}
            self._pairs.append(pa.table(pairs).cast(pa.schema(dict.fromkeys(pairs, pa.string()))).drop_null())
            yield replace(frame, headers=tuple(cells), columns=dict(enumerate(cells.values())))

    def read_mismatches(self, text: Text) -> Iterator[Note]:
        before = len(self._mismatches)
        for first, lines in text.lines():
            for number, line in enumerate(lines, first):
                if match := _MISMATCH.match(line):
                    self._mismatches.append(match.groups())
                elif line.strip():
                    yield Note(text.source.name, f"line {number} names no song and track, and was ignored")
        count = len(self._mismatches) - before
        yield Note(text.source.name, f"{count:,} mismatched tracks get no listens from triplets")

    def listens(self, text: Text) -> Iterator[Result]:
        results = read_tables(text.source, delimited_frames(text, _TRIPLETS), ReadOptions("listens"))
        if not self._pairs:
            yield Note(
                text.source.name,
                "its song ids were taken as track ids, since the import has no unique_tracks.txt or "
                "track_metadata.db",
            )
            yield from results
            return
        credited = unmatched = 0
        for result in results:
            if not isinstance(result, Batch):
                yield result
                continue
            batch, rejected = self._songs.credit(result)
            credited, unmatched = credited + len(batch.lines), unmatched + len(rejected.lines)
            yield batch
            if len(rejected.lines):
                yield rejected
        # Most songs are unknown to a subset of the tracks, and that is no mistake.
        if unmatched and not credited:
            raise InvalidArgument(f"{text.source.name}: none of its songs has a track in the files given")

    @cached_property
    def _songs(self) -> "Songs":
        return Songs(pa.concat_tables(self._pairs), self._mismatches)


class Songs:
    """The tracks that each song's listens belong to."""

    def __init__(self, pairs: pa.Table, mismatches: list[tuple[str, ...]]) -> None:
        pairs = pairs.group_by(["song", "track"], use_threads=False).aggregate([])
        wrong = pa.array(map(" ".join, mismatches), pa.string())
        mismatched = pc.is_in(pc.binary_join_element_wise(pairs["song"], pairs["track"], " "), wrong)
        songs = pairs.filter(pc.invert(mismatched)).group_by("song", use_threads=False)
        songs = songs.aggregate([("track", "list")])
        self._tracks = songs["track_list"].combine_chunks()
        self._rows = {song: row for row, song in enumerate(songs["song"].to_pylist())}
        self._mismatched = pairs["song"].filter(mismatched).combine_chunks()

    def credit(self, batch: Batch) -> tuple[Batch, Rejected]:
        songs = batch.rows["track_id"].combine_chunks()
        encoded = songs.dictionary_encode()
        rows = pa.array(map(self._rows.get, encoded.dictionary.to_pylist()), pa.int32())
        tracks = self._tracks.take(rows).take(encoded.indices)
        parents = np.asarray(pc.list_parent_indices(tracks))
        listens = batch.rows.take(parents).set_column(1, "track_id", tracks.flatten())

        trackless = np.asarray(tracks.is_null())
        lost = songs.filter(trackless)
        why = pc.if_else(pc.is_in(lost, self._mismatched), "has only mismatched tracks", "has no known track")
        reasons = pc.binary_join_element_wise('song "', lost, '" ', why, "")
        return (
            replace(batch, rows=listens, lines=batch.lines[parents]),
            Rejected(batch.table, batch.source, batch.lines[trackless], reasons),
        )
