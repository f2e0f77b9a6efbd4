"""The paper's traversals, in process and over gRPC, beside SciPy, DuckDB and Redis sorted sets."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks.cases import HEAVY_TAGS, seed_lists
from benchmarks.measuring import median_milliseconds
from benchmarks.peers.edges import ranked_edges
from benchmarks.peers.traversals import PAGE, DuckdbTraversal, Ranking, RedisTraversal, ScipyTraversal
from benchmarks.stack import Bench, redis_server
from deepcuts import Client
from deepcuts.client import AlgorithmName
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.snapshot import GRAPH_PARTS
from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_core.kernels.arrays import frozen
from deepcuts_core.replica.source import RemoteSource, current_log, load_catalogue
from deepcuts_recommender.rankers.ranker import Allowed
from deepcuts_recommender.rankers.traversal import Traversal

ALPHA = BETA = 0.5
_REQUESTS = 301
# DuckDB and Redis take too long for more.
_SLOW_REQUESTS = 21

Contender = Callable[[Sequence[str]], Ranking]


def _in_process(catalogue: Catalogue, algorithm: AlgorithmName, seeds: Sequence[str]) -> Ranking:
    rows = catalogue.rows(seeds)
    traversal = Traversal(catalogue, rows, idf=algorithm == "tf-idf", alpha=ALPHA, beta=BETA)
    best, visits = traversal.top(PAGE, Allowed(EVERY_ROW, frozen(np.array(sorted(rows), np.int32))))
    return [
        (catalogue.track_ids[row], int(count))
        for row, count in zip(best.tolist(), visits.tolist(), strict=True)
    ]


def _over_grpc(client: Client, algorithm: AlgorithmName, seeds: Sequence[str]) -> Ranking:
    response = client.recommend(seeds, algorithm=algorithm, alpha=ALPHA, beta=BETA, page_size=PAGE)
    return [(one.track.track_id, int(one.score)) for one in response.recommendations]


def _check_agreement(contenders: dict[str, Contender], requests: list[list[str]]) -> None:
    for seeds in requests:
        expected = contenders["SciPy"](seeds)
        for name, contender in contenders.items():
            ranking = contender(seeds)
            if name == "Redis" and [visits for _, visits in ranking] == [visits for _, visits in expected]:
                continue
            if ranking != expected:
                raise AssertionError(f"{name} disagrees with SciPy for {seeds}")


def run(bench: Bench) -> None:
    source = RemoteSource(bench.deployment.catalogue.tag_graph)
    catalogue, db = load_catalogue(source, current_log(source), GRAPH_PARTS), ranked_edges(bench.data)
    algorithms: dict[AlgorithmName, str] = {"tf": "tf", "tf-idf": "tf_idf"}
    with redis_server(bench.scratch, durable=False) as url:
        for algorithm, metric in algorithms.items():
            scipy = ScipyTraversal(db, metric, ALPHA, BETA)
            fast: dict[str, Contender] = {
                "kernel": partial(_in_process, catalogue, algorithm),
                "grpc": partial(_over_grpc, bench.deployment.ranker, algorithm),
                "SciPy": scipy,
            }
            duck = DuckdbTraversal(db, scipy, metric, ALPHA, BETA)
            for kind, least_tags in ((f"{HEAVY_TAGS}+ tags", HEAVY_TAGS), ("any tagged", 1)):
                requests = seed_lists(bench.data, least_tags, _REQUESTS)
                few = requests[:_SLOW_REQUESTS]
                slow: dict[str, Contender] = {
                    "grpc": fast["grpc"],
                    "DuckDB": duck,
                    "Redis": RedisTraversal(url, scipy, few),
                }
                ms, slow_ms = median_milliseconds(fast, requests), median_milliseconds(slow, few)
                _check_agreement(fast | slow, few[:3])
                _check_agreement(fast, few)
                cells = {
                    "Traversal": f"{ms['kernel']:.2f}",
                    "gRPC call": f"{ms['grpc']:.2f}",
                    "SciPy": f"{ms['SciPy']:.2f}",
                    "SciPy ÷ traversal": f"{ms['SciPy'] / ms['kernel']:.1f}×",
                    "SciPy ÷ call": f"{ms['SciPy'] / ms['grpc']:.1f}×",
                }
                for name in ("DuckDB", "Redis"):
                    cells[name] = f"{slow_ms[name]:.2f}"
                    cells[f"{name} ÷ call"] = f"{slow_ms[name] / slow_ms['grpc']:.1f}×"
                bench.record("traversals", {"Metric": algorithm.upper(), "Seeds": kind}, cells)
