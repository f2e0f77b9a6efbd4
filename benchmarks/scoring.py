"""Scoring 280 playlists over gRPC beside SciPy and DuckDB in process, and the whole experiment."""

import time

from benchmarks.cases import seed_lists
from benchmarks.findings import experiment
from benchmarks.measuring import beside, median_milliseconds, owned_bytes
from benchmarks.peers.co_listen import CoListenPeers, Playlists
from benchmarks.stack import Bench, serve
from deepcuts import Client
from deepcuts.client import AlgorithmName
from deepcuts_evaluation.experiment.paper import SETTINGS

_RUNS = 11
_INPUTS = 20
_METRICS: tuple[AlgorithmName, ...] = ("tf", "tf-idf")


def run(bench: Bench) -> None:
    deployment, inputs = bench.deployment, seed_lists(bench.data, 1, _RUNS * _INPUTS)
    cases = [
        [
            [
                entry.track.track_id
                for entry in deployment.ranker.recommend(
                    seeds, algorithm=metric, alpha=alpha, beta=beta
                ).recommendations
            ]
            for seeds in inputs[start::_RUNS]
            for metric in _METRICS
            for alpha, beta in SETTINGS
        ]
        for start in range(_RUNS)
    ]
    peers = CoListenPeers(bench.data)
    with (
        serve("evaluation", "--tag-graph-address", deployment.tag_graph.address) as server,
        Client(server.address) as client,
    ):

        def ours(playlists: Playlists) -> list[int]:
            return [score.pair_count for score in client.score_playlists(playlists).scores]

        if not ours(cases[0]) == peers.scipy(cases[0]) == peers.duckdb(cases[0]):
            raise AssertionError("the pair counts disagree")
        ms = median_milliseconds({"ours": ours, "SciPy": peers.scipy, "DuckDB": peers.duckdb}, cases)
        began = time.perf_counter()
        experiment(bench, server, _INPUTS)
        seconds, held = time.perf_counter() - began, owned_bytes(server.process)
    cells = {
        "`ScorePlaylists`": f"{ms['ours']:.2f}",
        **{name: beside(ms[name], ms["ours"]) for name in ("SciPy", "DuckDB")},
        "Whole experiment": f"{seconds:.1f} s",
        "Service ready": f"{server.seconds_to_ready:.1f} s",
        "Service holds": f"{held / 1e9:.1f} GB",
    }
    bench.record("scoring", {"Catalogue": bench.label}, cells)
