"""How well each ranker finds held-out listeners' tracks, over gRPC, beside ALS tuned on a validation split.

A fifth of the listeners and playlists, chosen by the CRC-32 of their id, never reach the server.
"""

from functools import partial

import numpy as np
import threadpoolctl
from pyarrow import parquet

from benchmarks.mix_cases import DRAWS, draw_cases, long_enough, per_basket, score_ranker
from benchmarks.peers.tuned_als import Settings, best_settings
from benchmarks.splits import Rule
from benchmarks.stack import Bench
from benchmarks.trained import trained
from deepcuts import Filter
from deepcuts.client import AlgorithmName
from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.metrics import holdout
from deepcuts_core.metrics.ranking import CUTOFF, Estimate, estimate, long_tail

_SERVED: dict[str, tuple[AlgorithmName, float | None]] = {
    "TF-IDF traversal": ("tf-idf", None),
    "Tag cosine": ("tag-cosine", None),
    "Blend, discovery 0": ("blend", 0.0),
    "Blend, default": ("blend", None),
}


def shown(value: Estimate, digits: int) -> str:
    return f"{value.value:.{digits}f} ({value.low:.{digits}f}–{value.high:.{digits}f})"


def run(bench: Bench) -> None:
    ids = parquet.read_table(bench.data / "tracks.parquet")["track_id"].to_pylist()
    row_of = {track_id: row for row, track_id in enumerate(ids)}
    server = trained(bench, Rule.FIFTH)
    seen, held_out = server.split.baskets(ids)
    listeners = np.bincount(seen.indices, minlength=len(ids)).astype(np.int32)
    cases, tail = draw_cases(held_out, long_enough(held_out), DRAWS), long_tail(listeners)
    popular = np.argsort(-listeners, kind="stable")[: CUTOFF + holdout.SEEDS]

    def served(algorithm: AlgorithmName, discovery: float | None, seeds: Ints) -> list[int]:
        response = server.client.recommend(
            [ids[row] for row in seeds],
            algorithm=algorithm,
            discovery=discovery,
            filter=Filter(max_per_artist=0),
        )
        return [row_of[entry.track.track_id] for entry in response.recommendations]

    with threadpoolctl.threadpool_limits(1, "blas"):
        settings = best_settings(seen)
        scores = {
            "Most popular": score_ranker(
                lambda seeds: popular[~np.isin(popular, seeds)].tolist(), cases, tail
            ),
            "ALS, tuned": score_ranker(settings.train(seen).recommend, cases, tail),
            "ALS, as in the blend": score_ranker(Settings().train(seen).recommend, cases, tail),
        }
    scores |= {name: score_ranker(partial(served, *how), cases, tail) for name, how in _SERVED.items()}

    baseline = per_basket(scores["ALS, tuned"])
    for name, own in zip(scores, map(per_basket, scores.values()), strict=True):
        cells = {
            "NDCG": shown(estimate(own.ndcg), 3),
            "÷ tuned ALS": shown(estimate(own.ndcg, baseline.ndcg), 2),
            "Recall": shown(estimate(own.recall), 3),
            "Tail recall": shown(estimate(own.tail_recall), 3),
        }
        bench.record("ranking quality", {"Data": bench.label, "Ranker": name}, cells)
    bench.record("tuned ALS", {"Data": bench.label}, {"Settings": settings})
