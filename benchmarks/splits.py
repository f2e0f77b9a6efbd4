"""Divides public data into what the server may see and what is held out to test it."""

import zlib
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from scipy import sparse

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.arrays import (
    Ints,
    Mask,
    encode,
    encode_sorted,
    matches,
    numbers,
    positions,
    starts_of,
    texts,
)
from deepcuts_core.metrics import replays

# The playlists of these data sets are runs of listening, stored oldest first.
_OLDEST_FIRST = ("nowplaying",)
_SEEN_SHARE = 0.9


class Rule(Enum):
    """What is held out."""

    # Of the listeners or playlists, by the CRC-32 of their id.
    FIFTH = auto()
    RANDOM_TENTH = auto()
    LATEST_TENTH = auto()
    LAST_DAYS = auto()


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

    def baskets(self, track_ids: Sequence[str]) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Those that are seen and those that are held out, with a column for each of these tracks."""

        def matrix(rows: pa.Table) -> sparse.csr_array:
            owners, names = encode(_owners(rows))
            entries = np.ones(len(rows), np.float32), (owners, positions(rows["track_id"], texts(track_ids)))
            return sparse.csr_array(entries, shape=(len(names), len(track_ids))).sign()

        return matrix(self.table.filter(~self.held_out)), matrix(self.table.filter(self.held_out))

    def runs(self, row_of: Mapping[str, int], *, whole: bool = False) -> tuple[Runs, list[str]]:
        """The held-out runs or all of them, and their owners' ids. Play counts are one run a listener."""
        table = self.table if whole else self.table.filter(self.held_out)
        owners, names = encode(_owners(table))
        rows: Ints = np.array([row_of[track_id] for track_id in table["track_id"].to_pylist()], np.int32)
        if self.time is not None:
            order = np.lexsort((times := _seconds(table), owners))
            return Runs.of_plays(owners[order], rows[order], times[order]), names.to_pylist()
        order = np.lexsort((numbers(table["position"]), owners) if self.is_ordered else (owners,))
        baskets, never = np.arange(len(names), dtype=np.int32), np.zeros(len(names), np.int64)
        return Runs(starts_of(np.bincount(owners)), rows[order], baskets, never), names.to_pylist()


def _source(data: Path) -> Path:
    return next(path for path in (data / "playlists.parquet", data / "listens.parquet") if path.exists())


def own_rule(data: Path) -> Rule:
    source = _source(data)
    if source.stem == "playlists":
        return Rule.LATEST_TENTH if data.name in _OLDEST_FIRST else Rule.RANDOM_TENTH
    columns = parquet.read_schema(source).names
    return Rule.LAST_DAYS if "played_at" in columns and "plays" not in columns else Rule.FIFTH


def split(data: Path, rule: Rule, folder: Path) -> Split:
    source = _source(data)
    table, time = parquet.read_table(source), None
    if rule is Rule.LATEST_TENTH:
        places, names = encode(_owners(table))
        held_out = places >= _SEEN_SHARE * len(names)
    elif rule is Rule.RANDOM_TENTH:
        places, names = encode_sorted(_owners(table))
        held_out = (np.random.default_rng(0).random(len(names)) >= _SEEN_SHARE)[places]
    elif rule is Rule.LAST_DAYS:
        time = int(_seconds(table).max()) - replays.SECONDS
        held_out = _seconds(table) >= time
    else:
        held_out = matches(_owners(table), lambda owner: zlib.crc32(owner.encode()) % 5 == 0)
    parquet.write_table(table.filter(~held_out), folder / source.name)
    others = [path for path in sorted(data.glob("*.parquet")) if path.stem not in ("listens", "playlists")]
    return Split([*others, folder / source.name], table, held_out, time)


def _owners(table: pa.Table) -> pa.ChunkedArray:
    return table["user_id" if "user_id" in table.column_names else "playlist_id"]


def _seconds(table: pa.Table) -> np.typing.NDArray[np.int64]:
    return numbers(table["played_at"]).astype("datetime64[s]").astype(np.int64)
