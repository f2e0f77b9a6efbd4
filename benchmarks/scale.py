"""Takes a large catalogue through an import, training, calls, edits and a compaction, on one machine."""

import random
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import redis

from benchmarks.cases import seed_lists
from benchmarks.defaults import kinds
from benchmarks.measuring import median_milliseconds
from benchmarks.process_tree import Usage, watching
from benchmarks.stack import Bench, Running, importing, redis_server, run_command, serve
from deepcuts import Client
from deepcuts_cli.connecting import await_replicas
from deepcuts_cli.demo.fiction import write_catalogue

_COMPACT_SECONDS = 30
_SECONDS_BETWEEN_EDITS = 1.0
# The edits go on for this long after the compaction, while the replicas switch to its snapshot.
_SWITCH_SECONDS = 180
_MOST_EDITING_SECONDS = 3600
_POLL_SECONDS = 0.02
_GROWTH = 10
_TIMED_CALLS = 1001


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def _record_size(bench: Bench, what: str, owned: int, mapped: int | None = None) -> None:
    cells = {"Owns": _gigabytes(owned), "Maps": "" if mapped is None else _gigabytes(mapped)}
    cells["Owns, at 100 million"] = f"{_GROWTH * owned / 1e9:.0f} GB"
    cells["Maps, at 100 million"] = "" if mapped is None else f"{_GROWTH * mapped / 1e9:.0f} GB"
    bench.record("sizing", {"Process": what}, cells)


@contextmanager
def _step(bench: Bench, name: str) -> Iterator[Usage]:
    with watching() as usage:
        yield usage
    cells = {
        "Time": f"{usage.seconds:,.0f} s",
        "CPU time": f"{usage.cpu_seconds:,.0f} s",
        "Most that one process owns": _gigabytes(usage.most_owned()),
        "The same, with mapped files": _gigabytes(usage.most_resident()),
        "Most that all own": _gigabytes(usage.most_owned_together),
    }
    bench.record("scale", {"Step": name}, cells)
    bench.publish()


def _lags(catalogue: Client, ranker: Client, track_ids: Sequence[str]) -> list[float]:
    """Adds tracks until they have been compacted. A lag ends when the new track is accepted as a seed."""
    rng, lags, end = random.Random(0), list[float](), time.monotonic() + _MOST_EDITING_SECONDS
    is_compacted = False
    while time.monotonic() < end:
        track = catalogue.get_track(rng.choice(track_ids))
        track.track_id = f"new-{len(lags)}"
        revision, acknowledged = catalogue.upsert_tracks([track]), time.perf_counter()
        # Asking with min_revision would hurry the replica.
        while ranker.replica().revision < revision:
            time.sleep(_POLL_SECONDS)
        ranker.recommend(track.track_id)
        lags.append(time.perf_counter() - acknowledged)
        if not is_compacted and catalogue.statistics().store.pending_edits < len(lags) - 1:
            is_compacted, end = True, time.monotonic() + _SWITCH_SECONDS
        time.sleep(_SECONDS_BETWEEN_EDITS)
    if not is_compacted:
        raise TimeoutError("no compaction finished")
    return lags


def _started(bench: Bench, stack: ExitStack, name: str, tag_graph: Running) -> tuple[Running, Usage]:
    with _step(bench, f"Start {name}") as usage:
        shared = {"DEEPCUTS_CACHE": str(tag_graph.cache)}
        server = stack.enter_context(serve(name, "--tag-graph-address", tag_graph.address, variables=shared))
    return server, usage


def _record_service(bench: Bench, name: str, server: Running, usage: Usage) -> None:
    mapped = sum(one.size for one in server.process.memory_maps() if one.path.endswith(".arrow"))
    _record_size(bench, name, usage.owned[server.process.pid], mapped)


def _trained_tenth(bench: Bench) -> Path:
    """A folder with the `tables` and the `store` of a catalogue that has a tenth of the tracks."""
    folder = bench.scratch / "tenth"
    write_catalogue(folder / "tables", pq.read_metadata(bench.data / "tracks.parquet").num_rows // _GROWTH)
    with serve("tag-graph", "--data", str(folder / "store")) as server:
        run_command(*importing(server.address, folder, folder / "tables"))
        run_command("train", "--address", server.address)
    return folder


def _compare_calls(bench: Bench, ranker: Client, smaller: Path) -> None:
    with (
        serve("tag-graph", "recommender", "--data", str(smaller / "store")) as server,
        Client(server.address) as other,
    ):
        of_tenth = kinds(smaller / "tables")
        for name, kind in kinds(bench.data).items():
            callers = {"tenth": of_tenth[name].caller(other), "whole": kind.caller(ranker)}
            ms = median_milliseconds(callers, range(_TIMED_CALLS))
            cells = {
                "A tenth of the tracks": f"{ms['tenth']:.2f}",
                "All": f"{ms['whole']:.2f}",
                "Ratio": f"{ms['whole'] / ms['tenth']:.1f}×",
            }
            bench.record("calls at scale", {"Call": name}, cells)
    bench.publish()


def run(bench: Bench) -> None:
    smaller = _trained_tenth(bench)
    with ExitStack() as stack:
        url = stack.enter_context(redis_server(bench.scratch))
        tag_graph = stack.enter_context(
            serve("tag-graph", "--redis", url, "--compact-seconds", str(_COMPACT_SECONDS))
        )
        catalogue = stack.enter_context(Client(tag_graph.address))
        with _step(bench, "Import") as usage:
            run_command(*importing(tag_graph.address, bench.scratch, bench.data))
            while not catalogue.statistics().tracks:
                time.sleep(1)
        _record_size(bench, "An import", usage.most_owned(but=[tag_graph.process]))
        _record_service(bench, "tag-graph", tag_graph, usage)
        with _step(bench, "Train") as usage:
            run_command("train", "--address", tag_graph.address)
        _record_size(bench, "Training", usage.most_owned(but=[tag_graph.process]))
        with redis.Redis.from_url(url) as connection:
            _record_size(bench, "Redis, for one snapshot", connection.info("memory")["used_memory"])
        for name in ("evaluation", "language"):
            with ExitStack() as own:
                _record_service(bench, name, *_started(bench, own, name, tag_graph))

        recommender, usage = _started(bench, stack, "recommender", tag_graph)
        _record_service(bench, "recommender", recommender, usage)
        ranker = stack.enter_context(Client(recommender.address))
        await_replicas(ranker, catalogue.statistics().revision)
        _compare_calls(bench, ranker, smaller)

        track_ids = [seed for seeds in seed_lists(bench.data, 1, 1000) for seed in seeds]
        with _step(bench, "Edit and compact") as usage:
            lags = _lags(catalogue, ranker, track_ids)
        _record_size(bench, "A compaction", usage.most_owned(but=[tag_graph.process, recommender.process]))
        cells = {
            "Edits": f"{len(lags):,}",
            "Median lag": f"{statistics.median(lags):.2f} s",
            "Within 1 s": f"{statistics.mean(lag <= 1 for lag in lags):.1%}",
            "Worst lag": f"{max(lags):.2f} s",
        }
        bench.record("edits at scale", {"Tracks": f"{catalogue.statistics().tracks - len(lags):,}"}, cells)
