"""The time and memory of training, and the cosine and the blend over gRPC beside their peers in process."""

from collections.abc import Callable

import numpy as np
import threadpoolctl
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse

from benchmarks.cases import HEAVY_TAGS, seed_lists
from benchmarks.measuring import beside, median_milliseconds, owned_bytes, run_watched
from benchmarks.peers.cosine import ScipyCosine
from benchmarks.peers.edges import ranked_edges
from benchmarks.sizing import record_size
from benchmarks.stack import DEEPCUTS, Bench
from deepcuts_cli.connecting import await_replicas
from deepcuts_recommender.rankers.blend.sources.als import AlsSource

_REQUESTS = 201
_PAGE = 30


def run(bench: Bench) -> None:
    deployment = bench.deployment
    training = run_watched([*DEEPCUTS, "train", "--address", deployment.tag_graph.address])
    statistics = deployment.catalogue.statistics()
    await_replicas(deployment.ranker, statistics.revision)
    held = owned_bytes(deployment.recommender.process)
    record_size(bench, "The recommender, with the blend", statistics.tracks, held)
    cost = {
        "Listens": f"{statistics.listens:,}",
        "Training": f"{training.seconds:.0f} s",
        "Peak memory": f"{training.peak_bytes / 1e9:.1f} GB",
    }
    bench.record("training", {"Catalogue": bench.label}, cost)

    cosine = ScipyCosine(ranked_edges(bench.data))
    # Its time does not depend on the factors' values, so it is not trained.
    with threadpoolctl.threadpool_limits(1, "blas"):
        als = AlternatingLeastSquares(AlsSource.factors, AlsSource.regularisation, AlsSource.confidence)
    als.item_factors = np.random.default_rng(0).standard_normal(
        (len(cosine.ids), AlsSource.factors), np.float32
    )
    als.user_factors = als.item_factors[:1]

    def implicit(seeds: list[str]) -> object:
        rows = np.array([cosine.rows[seed] for seed in seeds], np.int32)
        listener = sparse.csr_matrix(
            (np.ones(len(rows), np.float32), rows, np.array([0, len(rows)], np.int32)), (1, len(cosine.ids))
        )
        return als.recommend(0, listener, N=_PAGE, recalculate_user=True)

    contenders: dict[str, Callable[[list[str]], object]] = {
        "blend": lambda seeds: deployment.ranker.recommend(seeds, algorithm="blend"),
        "implicit": implicit,
        "cosine": lambda seeds: deployment.ranker.recommend(seeds, algorithm="tag-cosine"),
        "scipy": cosine,
    }
    for kind, least_tags in ((f"{HEAVY_TAGS}+ tags", HEAVY_TAGS), ("any tagged", 1)):
        requests = seed_lists(bench.data, least_tags, 2 * _REQUESTS)
        # The peer gets whichever number of threads suits it better.
        with threadpoolctl.threadpool_limits(1):
            on_one_thread = median_milliseconds(contenders, requests[:_REQUESTS])
        on_all_threads = median_milliseconds(contenders, requests[_REQUESTS:])
        ms = min(on_one_thread, on_all_threads, key=lambda times: times["implicit"])
        cells = {
            "Blend call": f"{ms['blend']:.2f}",
            "implicit": beside(ms["implicit"], ms["blend"]),
            "Cosine call": f"{ms['cosine']:.2f}",
            "SciPy cosine": beside(ms["scipy"], ms["cosine"]),
        }
        bench.record("blend", {"Seeds": kind}, cells)
