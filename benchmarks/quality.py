"""How well each ranker finds held-out listeners' tracks, over gRPC, beside ALS tuned on a validation split.

A fifth of the listeners and playlists, chosen by the CRC-32 of their id, never reach the server.
"""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import threadpoolctl
from pyarrow import parquet
from scipy import sparse

from benchmarks.mix_cases import DRAWS, draw_cases, long_enough, per_basket, score_ranker, split_baskets
from benchmarks.stack import Bench, importing, redis_server, run_command, serve
from deepcuts import Client, Filter
from deepcuts.client import AlgorithmName
from deepcuts_core.kernels.arrays import Ints, texts
from deepcuts_core.metrics import holdout
from deepcuts_core.metrics.ranking import CUTOFF, Estimate, estimate, long_tail
from deepcuts_recommender.rankers.blend.source import TrainingData
from deepcuts_recommender.rankers.blend.sources.als import AlsSource, TrainedAls

# Factors, regularisation and confidence.
_ALS_GRID = list(product((64, 128, 256), (10.0, 30.0, 100.0), (5.0, 20.0)))
_SERVED: dict[str, tuple[AlgorithmName, float | None]] = {
    "TF-IDF traversal": ("tf-idf", None),
    "Tag cosine": ("tag-cosine", None),
    "Blend, discovery 0": ("blend", 0.0),
    "Blend, default": ("blend", None),
}


def _als(baskets: sparse.csr_array, settings: tuple[int, float, float] | tuple[()] = ()) -> TrainedAls:
    """As a peer, it gets the library's own number of iterations and steps."""
    return replace(AlsSource(*settings), iterations=15, solver_steps=3).train(TrainingData.of(baskets))


def _tuned_als(seen: sparse.csr_array) -> tuple[tuple[int, float, float], TrainedAls]:
    validation = long_enough(seen)[::5]
    rest, cases, no_tail = (
        holdout.without(seen, validation),
        draw_cases(seen, validation, 2),
        np.zeros(seen.shape[1], np.bool_),
    )
    best = max(_ALS_GRID, key=lambda one: score_ranker(_als(rest, one).recommend, cases, no_tail).ndcg.mean())
    return best, _als(seen, best)


def shown(value: Estimate, digits: int) -> str:
    return f"{value.value:.{digits}f} ({value.low:.{digits}f}–{value.high:.{digits}f})"


def run(bench: Bench) -> None:
    ids = parquet.read_table(bench.data / "tracks.parquet")["track_id"].to_pylist()
    row_of = {track_id: row for row, track_id in enumerate(ids)}
    paths, seen, held_out = split_baskets(bench.data, bench.scratch, texts(ids))
    listeners = np.bincount(seen.indices, minlength=len(ids)).astype(np.int32)
    cases, tail = draw_cases(held_out, long_enough(held_out), DRAWS), long_tail(listeners)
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
            "Most popular": score_ranker(
                lambda seeds: popular[~np.isin(popular, seeds)].tolist(), cases, tail
            ),
            "ALS, tuned": score_ranker(als.recommend, cases, tail),
            "ALS, as in the blend": score_ranker(_als(seen).recommend, cases, tail),
        }
    with (
        redis_server(bench.scratch) as url,
        serve("--redis", url) as server,
        Client(server.address) as client,
    ):
        run_command(*importing(server.address, bench.scratch, *paths))
        run_command("train", "--address", server.address)
        scores |= {
            name: score_ranker(partial(served, client, *how), cases, tail) for name, how in _SERVED.items()
        }

    baseline = per_basket(scores["ALS, tuned"])
    for name, own in zip(scores, map(per_basket, scores.values()), strict=True):
        cells = {
            "NDCG": shown(estimate(own.ndcg), 3),
            "÷ tuned ALS": shown(estimate(own.ndcg, baseline.ndcg), 2),
            "Recall": shown(estimate(own.recall), 3),
            "Tail recall": shown(estimate(own.tail_recall), 3),
        }
        bench.record("ranking quality", {"Data": bench.label, "Ranker": name}, cells)
    print(f"\n{len(cases) // DRAWS} held out. Tuned ALS has (factors, regularisation, alpha) = {settings}.")
