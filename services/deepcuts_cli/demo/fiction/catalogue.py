"""Writes a fictional catalogue as a folder of canonical tables."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from deepcuts.errors import InvalidArgument
from deepcuts_cli.demo.fiction import details, history, listening
from deepcuts_cli.demo.fiction.embeddings import embeddings
from deepcuts_cli.demo.fiction.tags import tags
from deepcuts_cli.demo.fiction.tracks import tracks
from deepcuts_cli.demo.fiction.world import World, invent_world
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.music.text import checksum

NOTICE = {"deepcuts.fictional": "Generated data. Every artist, song and listener in it is invented."}
ROWS_PER_GROUP = 2**20

# Each yields its table in one piece or more.
GENERATORS: dict[str, Callable[[World, np.random.Generator], Iterator[pa.Table]]] = {
    "tracks": tracks,
    "tags": tags,
    "listens": listening.listens,
    "playlists": listening.playlists,
    "genres": details.genres,
    "attributes": details.attributes,
    "regions": details.regions,
    "lyrics": details.lyrics,
    "play_events": history.play_events,
    "embeddings": embeddings,
}
ALL_TABLES = tuple(GENERATORS)
# Benchmarks and sizing guides describe a catalogue of counts with no vectors, so these come on request.
_USUAL_TABLES = GENERATORS.keys() - {"play_events", "embeddings"}


def write_catalogue(
    folder: Path, tracks: int, seed: int = 0, tables: Collection[str] | None = None
) -> dict[str, int]:
    """Writes `<table>.parquet` for each of `tables`, or for the usual ones, and returns their row counts.

    A table depends only on `tracks` and `seed`, and not on which others are written.
    """
    names = _USUAL_TABLES if tables is None else tables
    _check(tracks, seed, names)
    folder.mkdir(parents=True, exist_ok=True)
    world = invent_world(tracks, np.random.default_rng(seed))
    return {
        name: _write(folder, name, generate(world, np.random.default_rng([seed, checksum(name)])))
        for name, generate in GENERATORS.items()
        if name in names
    }


def _check(tracks: int, seed: int, tables: Collection[str]) -> None:
    if tracks < 1:
        raise InvalidArgument(f"tracks must be 1 or more, not {tracks}")
    if seed < 0:
        raise InvalidArgument(f"seed must be 0 or more, not {seed}")
    for name in tables:
        if name not in GENERATORS:
            raise InvalidArgument(
                f'there is no fictional table "{name}": choose from {", ".join(GENERATORS)}'
            )


def _write(folder: Path, name: str, pieces: Iterator[pa.Table]) -> int:
    first = next(pieces)
    table = TABLES["listens" if name == "play_events" else name]
    schema = pa.schema([(column, table.column(column).type) for column in first.column_names], NOTICE)
    rows = 0
    with pq.ParquetWriter(folder / f"{name}.parquet", schema, compression="zstd") as writer:
        for piece in chain([first], pieces):
            # Casting spells out every tag, which takes less memory a group at a time.
            for batch in piece.to_batches(ROWS_PER_GROUP):
                writer.write_batch(batch.cast(schema))
            rows += len(piece)
    return rows
