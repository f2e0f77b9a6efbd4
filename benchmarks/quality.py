"""How well each ranker finds held-out listeners' tracks, over gRPC, beside ALS tuned on a validation split.

A fifth of the listeners and playlists, chosen by the CRC-32 of their id, never reach the server.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import threadpoolctl
from pyarrow import parquet
from scipy import sparse

from benchmarks.splits import by_checksum
from benchmarks.stack import Bench, importing, redis_server, run_command, serve
from deepcuts import Client, Filter
from deepcuts.client import AlgorithmName
from deepcuts_core.kernels.arrays import Ints, Mask, encode, positions, texts
from deepcuts_core.metrics import holdout
from deepcuts_core.metrics.ranking import CUTOFF, Estimate, estimate, long_tail
from deepcuts_recommender.rankers.blend.source import TrainingData
from deepcuts_recommender.rankers.blend.sources.als import AlsSource, TrainedAls

_OWNERS = {"listens": "user_id", "playlists": "playlist_id"}
# Each held-out basket gives this many cases, whose scores are averaged.
_DRAWS = 5
_MOST_BASKETS = 2000
# Factors, regularisation and confidence.
_ALS_GRID = list(product((64, 128, 256), (10.0, 30.0, 100.0), (5.0, 20.0)))
_SERVED: dict[str, tuple[AlgorithmName, float | None]] = {
    "TF-IDF traversal": ("tf-idf", None),
    "Tag cosine": ("tag-cosine", None),
    "Blend, discovery 0": ("blend", 0.0),
    "Blend, default": ("blend", None),
}


def _split(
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


def _cases(baskets: sparse.csr_array, among: Ints, draws: int) -> list[holdout.Case]:
    rng = np.random.default_rng(0)
    return [
        holdout.draw_case(baskets, basket, rng)
        for basket in among[:_MOST_BASKETS].tolist()
        for _ in range(draws)
    ]


def _long_enough(baskets: sparse.csr_array) -> Ints:
    return np.flatnonzero(np.diff(baskets.indptr) >= holdout.LEAST_TRACKS).astype(np.int32)


def _score(
    rank: Callable[[Ints], Sequence[int]], cases: Sequence[holdout.Case], tail: Mask
) -> holdout.Scores:
    return holdout.score_lists([rank(case.seeds) for case in cases], cases, tail)


def _als(baskets: sparse.csr_array, settings: tuple[int, float, float] | tuple[()] = ()) -> TrainedAls:
    """As a peer, it gets the library's own number of iterations and steps."""
    return replace(AlsSource(*settings), iterations=15, solver_steps=3).train(TrainingData.of(baskets))


def _tuned_als(seen: sparse.csr_array) -> tuple[tuple[int, float, float], TrainedAls]:
    validation = _long_enough(seen)[::5]
    rest, cases, no_tail = (
        holdout.without(seen, validation),
        _cases(seen, validation, 2),
        np.zeros(seen.shape[1], np.bool_),
    )
    best = max(_ALS_GRID, key=lambda one: _score(_als(rest, one).recommend, cases, no_tail).ndcg.mean())
    return best, _als(seen, best)


def _per_basket(scores: holdout.Scores) -> holdout.Scores:
    """Intervals resample baskets, since the cases of one basket are not independent."""
    return holdout.Scores(
        *(np.ma.masked_invalid(values.reshape(-1, _DRAWS)).mean(axis=1).filled(np.nan) for values in scores)
    )


def shown(value: Estimate, digits: int) -> str:
    return f"{value.value:.{digits}f} ({value.low:.{digits}f}–{value.high:.{digits}f})"


def run(bench: Bench) -> None:
    ids = parquet.read_table(bench.data / "tracks.parquet")["track_id"].to_pylist()
    row_of = {track_id: row for row, track_id in enumerate(ids)}
    paths, seen, held_out = _split(bench.data, bench.scratch, texts(ids))
    listeners = np.bincount(seen.indices, minlength=len(ids)).astype(np.int32)
    cases, tail = _cases(held_out, _long_enough(held_out), _DRAWS), long_tail(listeners)
    popular = np.argsort(-listeners, kind="stable")[: CUTOFF + holdout.SEEDS]

    def served(client: Client, algorithm: AlgorithmName, discovery: float | None, seeds: Ints) -> list[int]:
        response = client.recommend(
            [ids[row] for row in seeds],
            algorithm=algorithm,
            discovery=discovery,
            filter=Filter(max_per_artist=0),
        )
        return [row_of[entry.track.track_id] for entry in response.recommendations]

    with threadpoolctl.threadpool_limits(1, "blas"):
        settings, als = _tuned_als(seen)
        scores = {
            "Most popular": _score(lambda seeds: popular[~np.isin(popular, seeds)].tolist(), cases, tail),
            "ALS, tuned": _score(als.recommend, cases, tail),
            "ALS, as in the blend": _score(_als(seen).recommend, cases, tail),
        }
    with (
        redis_server(bench.scratch) as url,
        serve("--redis", url) as server,
        Client(server.address) as client,
    ):
        run_command(*importing(server.address, bench.scratch, *paths))
        run_command("train", "--address", server.address)
        scores |= {name: _score(partial(served, client, *how), cases, tail) for name, how in _SERVED.items()}

    baseline = _per_basket(scores["ALS, tuned"])
    for name, own in zip(scores, map(_per_basket, scores.values()), strict=True):
        cells = {
            "NDCG": shown(estimate(own.ndcg), 3),
            "÷ tuned ALS": shown(estimate(own.ndcg, baseline.ndcg), 2),
            "Recall": shown(estimate(own.recall), 3),
            "Tail recall": shown(estimate(own.tail_recall), 3),
        }
        bench.record("ranking quality", {"Data": bench.label, "Ranker": name}, cells)
    print(f"\n{len(cases) // _DRAWS} held out. Tuned ALS has (factors, regularisation, alpha) = {settings}.")
