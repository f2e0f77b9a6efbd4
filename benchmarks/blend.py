"""The time and memory of training, and the cosine and the blend over gRPC beside their peers in process."""

from collections.abc import Callable
from functools import partial

import numpy as np
import threadpoolctl
from implicit.cpu.als import AlternatingLeastSquares

from benchmarks.cases import HEAVY_TAGS, seed_lists
from benchmarks.measuring import beside, median_milliseconds, owned_bytes, run_watched
from benchmarks.peers.als import ImplicitAls
from benchmarks.peers.cosine import ScipyCosine
from benchmarks.peers.edges import ranked_edges
from benchmarks.stack import DEEPCUTS, Bench
from deepcuts_cli.connecting import await_replicas
from deepcuts_core.kernels.arrays import Ints, numbers, whole
from deepcuts_core.replica.source import RemoteSource, current_log, load_parts
from deepcuts_recommender.rankers.blend.model import MODEL_NAME
from deepcuts_recommender.rankers.blend.sources.als import AlsSource

_REQUESTS = 201
_SEEDS = {f"{HEAVY_TAGS}+ tags": HEAVY_TAGS, "any tagged": 1}
_PROBED_SHARES = (0.01, 0.05, 0.2)
_NO_REGULARISATION = 1e-6
_BLEND, _EXACT = "Blend, over gRPC", "implicit, exact"


def run(bench: Bench) -> None:
    deployment = bench.deployment
    training = run_watched([*DEEPCUTS, "train", "--address", deployment.tag_graph.address])
    statistics = deployment.catalogue.statistics()
    await_replicas(deployment.ranker, statistics.revision)
    held = owned_bytes(deployment.recommender.process)
    cost = {
        "Listens": f"{statistics.listens:,}",
        "Training": f"{training.seconds:.0f} s",
        "Peak memory": f"{training.peak_bytes / 1e9:.1f} GB",
        "Recommender holds": f"{held / 1e9:.1f} GB",
    }
    bench.record("training", {"Catalogue": bench.label}, cost)
    bench.publish()
    _time_blend(bench)
    _time_cosine(bench)


def _with_the_blends_factors(bench: Bench) -> tuple[ImplicitAls, dict[str, int]]:
    """And its item for each track id. An index needs real factors, since it lives on their structure."""
    source = RemoteSource(bench.deployment.catalogue.tag_graph)
    parts = load_parts(source, current_log(source).pointer.manifest, [MODEL_NAME])
    table, track_ids = parts[f"{MODEL_NAME}.factors"], parts[f"{MODEL_NAME}.tracks"]["track_id"]
    factors = (
        numbers(whole(table["values"]).flatten()).reshape(len(table), -1) * numbers(table["scale"])[:, None]
    )
    with threadpoolctl.threadpool_limits(1, "blas"):
        # The factors are whitened, which has already taken in the regularisation.
        model = AlternatingLeastSquares(factors.shape[1], _NO_REGULARISATION, AlsSource.confidence)
    model.item_factors, model.user_factors = factors, factors[:1]
    return ImplicitAls(model), {one: item for item, one in enumerate(track_ids[: len(table)].to_pylist())}


def _time_blend(bench: Bench) -> None:
    als, item_of = _with_the_blends_factors(bench)

    def items(seeds: list[str]) -> Ints:
        return np.array([item_of[seed] for seed in seeds if seed in item_of], np.int32)

    peers: dict[str, Callable[[list[str]], Ints]] = {
        _EXACT: lambda seeds: als.exact(items(seeds)),
        **{
            f"implicit, {share:.0%} of an index": partial(
                lambda own, seeds: als.indexed(items(seeds), own), share
            )
            for share in _PROBED_SHARES
        },
    }
    contenders: dict[str, Callable[[list[str]], object]] = {
        _BLEND: lambda seeds: bench.deployment.ranker.recommend(seeds, algorithm="blend"),
        **peers,
    }
    for kind, least_tags in _SEEDS.items():
        requests = seed_lists(bench.data, least_tags, 2 * _REQUESTS)
        with threadpoolctl.threadpool_limits(1):
            on_one_thread = median_milliseconds(contenders, requests[:_REQUESTS])
        on_all_threads = median_milliseconds(contenders, requests[_REQUESTS:])
        bench.record("blend", {"Seeds": kind, "Ranker": _BLEND}, {"Time, ms": f"{on_one_thread[_BLEND]:.2f}"})
        known = [seeds for seeds in requests[:_REQUESTS] if len(items(seeds))]
        exact = list(map(peers[_EXACT], known))
        for name, peer in peers.items():
            # Each peer gets whichever number of threads suits it better.
            ms = min(on_one_thread[name], on_all_threads[name])
            cells = {
                "Time, ms": beside(ms, on_one_thread[_BLEND]),
                "Share of the exact list": f"{np.mean(list(map(np.isin, exact, map(peer, known)))):.0%}",
            }
            bench.record("blend", {"Seeds": kind, "Ranker": name}, cells)


def _time_cosine(bench: Bench) -> None:
    contenders: dict[str, Callable[[list[str]], object]] = {
        "ours": lambda seeds: bench.deployment.ranker.recommend(seeds, algorithm="tag-cosine"),
        "SciPy": ScipyCosine(ranked_edges(bench.data)),
    }
    for kind, least_tags in _SEEDS.items():
        ms = median_milliseconds(contenders, seed_lists(bench.data, least_tags, _REQUESTS))
        cells = {"Cosine call": f"{ms['ours']:.2f}", "SciPy cosine": beside(ms["SciPy"], ms["ours"])}
        bench.record("cosine", {"Seeds": kind}, cells)
