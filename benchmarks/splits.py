"""Divides public data into what the server may see and what is held out to test it."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.arrays import Ints, Mask, encode, encode_sorted, matches, numbers, starts_of
from deepcuts_core.metrics import replays

# The playlists of these data sets are runs of listening, stored oldest first.
_OLDEST_FIRST = ("nowplaying",)
_SEEN_SHARE = 0.9


class Split(NamedTuple):
    # The tables to import.
    paths: list[Path]
    # All of the listens or playlists, and which of their rows are held out.
    table: pa.Table
    held_out: Mask
    # For a timed log: the second from which it is held out.
    time: int | None

    @property
    def is_ordered(self) -> bool:
        return self.time is not None or "position" in self.table.column_names

    def runs(self, row_of: Mapping[str, int], *, whole: bool = False) -> tuple[Runs, list[str]]:
        """The held-out runs or all of them, and their owners' ids. Play counts are one run a listener."""
        table = self.table if whole else self.table.filter(self.held_out)
        owners, names = encode(table["user_id" if "user_id" in table.column_names else "playlist_id"])
        rows: Ints = np.array([row_of[track_id] for track_id in table["track_id"].to_pylist()], np.int32)
        if self.time is not None:
            order = np.lexsort((times := _seconds(table), owners))
            return Runs.of_plays(owners[order], rows[order], times[order]), names.to_pylist()
        order = np.lexsort((numbers(table["position"]), owners) if self.is_ordered else (owners,))
        baskets, never = np.arange(len(names), dtype=np.int32), np.zeros(len(names), np.int64)
        return Runs(starts_of(np.bincount(owners)), rows[order], baskets, never), names.to_pylist()


def by_checksum(owners: pa.ChunkedArray) -> Mask:
    """A fifth of the listeners or playlists."""
    return matches(owners, lambda owner: zlib.crc32(owner.encode()) % 5 == 0)


def split(data: Path, folder: Path) -> Split:
    source = next(path for path in (data / "playlists.parquet", data / "listens.parquet") if path.exists())
    table, time = parquet.read_table(source), None
    if source.stem == "playlists" and data.name in _OLDEST_FIRST:
        places, names = encode(table["playlist_id"])
        held_out = places >= _SEEN_SHARE * len(names)
    elif source.stem == "playlists":
        places, names = encode_sorted(table["playlist_id"])
        held_out = (np.random.default_rng(0).random(len(names)) >= _SEEN_SHARE)[places]
    elif "played_at" in table.column_names and "plays" not in table.column_names:
        time = int(_seconds(table).max()) - replays.SECONDS
        held_out = _seconds(table) >= time
    else:
        held_out = by_checksum(table["user_id"])
    parquet.write_table(table.filter(~held_out), folder / source.name)
    others = [path for path in sorted(data.glob("*.parquet")) if path.stem not in ("listens", "playlists")]
    return Split([*others, folder / source.name], table, held_out, time)


def _seconds(table: pa.Table) -> np.typing.NDArray[np.int64]:
    return numbers(table["played_at"]).astype("datetime64[s]").astype(np.int64)
