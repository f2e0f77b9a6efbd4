"""Test cases for a mix, from the listeners and playlists that are held out."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from scipy import sparse

from benchmarks.splits import by_checksum
from deepcuts_core.kernels.arrays import Ints, Mask, encode, positions
from deepcuts_core.metrics import holdout

_OWNERS = {"listens": "user_id", "playlists": "playlist_id"}
# Each held-out basket gives this many cases, whose scores are averaged.
DRAWS = 5
_MOST_BASKETS = 2000


def split_baskets(
    data: Path, folder: Path, track_ids: pa.Array
) -> tuple[list[Path], sparse.csr_array, sparse.csr_array]:
    """The files to import, the baskets in them, and the held-out baskets."""
    paths = []
    seen: list[sparse.csr_array] = []
    held_out: list[sparse.csr_array] = []
    for path in sorted(data.glob("*.parquet")):
        if path.stem not in _OWNERS:
            paths.append(path)
            continue
        table = parquet.read_table(path)
        is_held_out = by_checksum(table[_OWNERS[path.stem]])
        paths.append(folder / path.name)
        parquet.write_table(table.filter(~is_held_out), paths[-1])
        for matrices, rows in ((seen, table.filter(~is_held_out)), (held_out, table.filter(is_held_out))):
            owners, names = encode(rows[_OWNERS[path.stem]])
            entries = (np.ones(len(rows), np.float32), (owners, positions(rows["track_id"], track_ids)))
            matrices.append(sparse.csr_array(entries, shape=(len(names), len(track_ids))).sign())
    return paths, sparse.csr_array(sparse.vstack(seen)), sparse.csr_array(sparse.vstack(held_out))


def draw_cases(baskets: sparse.csr_array, among: Ints, draws: int) -> list[holdout.Case]:
    rng = np.random.default_rng(0)
    return [
        holdout.draw_case(baskets, basket, rng)
        for basket in among[:_MOST_BASKETS].tolist()
        for _ in range(draws)
    ]


def long_enough(baskets: sparse.csr_array) -> Ints:
    return np.flatnonzero(np.diff(baskets.indptr) >= holdout.LEAST_TRACKS).astype(np.int32)


def score_ranker(
    rank: Callable[[Ints], Sequence[int]], cases: Sequence[holdout.Case], tail: Mask
) -> holdout.Scores:
    return holdout.score_lists([rank(case.seeds) for case in cases], cases, tail)


def per_basket(scores: holdout.Scores) -> holdout.Scores:
    """Intervals resample baskets, since the cases of one basket are not independent."""
    return holdout.Scores(
        *(np.ma.masked_invalid(values.reshape(-1, DRAWS)).mean(axis=1).filled(np.nan) for values in scores)
    )
