"""ALGORITHM_EMBEDDING against an exact NumPy scan, on generated vectors of several shapes."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import threadpoolctl
from pyarrow import parquet

from benchmarks.measuring import beside, cpu_seconds, median_milliseconds, owned_bytes
from benchmarks.stack import Bench, importing, run_command, serve
from deepcuts import Client, Filter
from deepcuts_core.kernels.arrays import Longs, Singles

_LENGTH, _TOP, _QUERIES = 200, 30, 101
_YEARS = 10
# Another process's CPU time comes in ticks of 10 ms, so it takes many calls to measure.
_CPU_ROUNDS = 3

Draw = Callable[..., Singles]


def _isotropic(normal: Draw, count: int) -> Singles:
    return normal(count, _LENGTH)


def _clustered(normal: Draw, count: int) -> Singles:
    return np.resize(normal(300, _LENGTH), (count, _LENGTH)) + normal(count, _LENGTH) * np.float32(0.5)


def _low_rank(normal: Draw, count: int) -> Singles:
    return normal(count, 32) @ normal(32, _LENGTH) + normal(count, _LENGTH)


_CASES = (
    ("Isotropic", _isotropic, 1_000_000),
    ("Rank 32, with noise", _low_rank, 100_000),
    ("300 clusters", _clustered, 100_000),
)


def run(bench: Bench) -> None:
    for name, shape, count in _CASES:
        rng = np.random.default_rng(17)
        vectors = shape(lambda *size, rng=rng: rng.standard_normal(size, np.float32), count)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        figures = _measure(bench.scratch / shape.__name__, vectors, rng.choice(count, _QUERIES).tolist())
        bench.record("embeddings", {"Shape": name, "Vectors": f"{count:,}"}, figures)
        bench.publish()


def _measure(folder: Path, vectors: Singles, seeds: list[int]) -> dict[str, str]:
    ids, years = np.arange(len(vectors)).astype(str), 2000 + np.arange(len(vectors)) % _YEARS
    tracks, embeddings = folder / "tracks.parquet", folder / "embeddings.parquet"
    folder.mkdir()
    parquet.write_table(pa.table({"track_id": ids, "title": ids, "year": years}), tracks)
    lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), _LENGTH)
    parquet.write_table(pa.table({"track_id": ids, "vector": lists}), embeddings, use_dictionary=False)

    def scan(seed: int, step: int = 1) -> Longs:
        cosines = vectors[::step] @ vectors[seed]
        best = step * np.argpartition(cosines, -_TOP - 1)[-_TOP - 1 :]
        return best[best != seed] if seed in best else best[1:]

    with serve("tag-graph", "--data", str(folder / "store")) as tag_graph:
        recommender = ("recommender", "--tag-graph-address", tag_graph.address)
        run_command(*importing(tag_graph.address, folder, tracks))
        with serve(*recommender) as server:
            without = owned_bytes(server.process)
        began = time.perf_counter()
        run_command(*importing(tag_graph.address, folder, embeddings))
        seconds = time.perf_counter() - began
        with serve(*recommender) as server, Client(server.address) as client:

            def call(seed: int, filter_: Filter | None = None) -> list[int]:
                page = client.recommend(str(seed), algorithm="embedding", filter=filter_, page_size=_TOP)
                return [int(entry.track.track_id) for entry in page.recommendations]

            with threadpoolctl.threadpool_limits(1):
                times = median_milliseconds({"call": call, "scan": scan}, seeds)
                began = time.process_time()
                exact = list(map(scan, seeds))
                scan_cpu = 1000 * (time.process_time() - began) / len(seeds)
            began = time.process_time() + cpu_seconds(server.process)
            found = list(map(call, seeds * _CPU_ROUNDS))
            call_cpu = 1000 * (time.process_time() + cpu_seconds(server.process) - began) / len(found)
            recall = np.mean(list(map(np.isin, exact, found)))
            filtered = np.mean(
                [np.isin(scan(seed, _YEARS), call(seed, Filter(max_year=2000))) for seed in seeds]
            )
            memory = owned_bytes(server.process)
    return {
        "Recall": f"{recall:.1%}",
        "Recall, filtered": f"{filtered:.1%}",
        "Call": f"{times['call']:.2f}",
        "NumPy scan": beside(times["scan"], times["call"]),
        "Call, CPU": f"{call_cpu:.2f}",
        "NumPy scan, CPU": beside(scan_cpu, call_cpu),
        "Memory added": f"{(memory - without) / 1e6:.0f} MB",
        "Whole recommender": f"{memory / 1e6:.0f} MB",
        "Import": f"{seconds:.0f} s",
    }
