"""A number for each track of a snapshot, which changes when what the model reads about it does."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.snapshot import Snapshot
from deepcuts_core.kernels.arrays import Longs, encode, numbers, starts_of

_ROWS_PER_PIECE = 8192


def fingerprints(snapshot: Snapshot) -> Longs:
    """They hold no row numbers, so those of two snapshots compare."""
    parts = snapshot.parts
    found = _checksums(parts["tracks"]["metadata"]) << 24
    tags = _checksums(parts["tags"]["tag"])[numbers(parts["track_tags"]["tag"])]
    counts = numbers(parts["tracks"]["tag_count"])
    found[counts > 0] += np.add.reduceat(tags, starts_of(counts)[:-1][counts > 0])
    genres, audio, lyrics = parts["genres"], parts["audio_languages"], parts["lyrics"]
    percent = np.rint(100 * numbers(audio["probability"])).astype(np.int64)
    for part, values in (
        (genres, _repeated_checksums(genres["genre"])),
        (audio, _repeated_checksums(audio["language"]) * percent),
        (lyrics, numbers(pc.binary_length(lyrics["text"].cast(pa.large_string())))),
    ):
        np.add.at(found, numbers(part["track"]), values)
    return found


def _checksums(column: pa.ChunkedArray | pa.Array) -> Longs:
    pieces = (column[start : start + _ROWS_PER_PIECE] for start in range(0, len(column), _ROWS_PER_PIECE))
    values = (value for piece in pieces for value in piece.cast(pa.large_binary()).to_pylist())
    return np.fromiter(map(zlib.crc32, values), np.int64, len(column))


def _repeated_checksums(column: pa.ChunkedArray) -> Longs:
    codes, values = encode(column)
    return _checksums(values)[codes]
