"""The time and memory of an import, and of a recommender that starts from its result."""

import redis

from benchmarks.measuring import owned_bytes, run_watched
from benchmarks.sizing import record_size
from benchmarks.stack import DEEPCUTS, Bench, importing, redis_server, serve
from deepcuts import Client


def run(bench: Bench) -> None:
    graph = [bench.data / "tracks.parquet", bench.data / "tags.parquet"]
    for label, paths in (("Tracks and tags", graph), ("Every table", [bench.data])):
        with redis_server(bench.scratch) as url, serve("tag-graph", "--redis", url) as tag_graph:
            command = [*DEEPCUTS, *importing(tag_graph.address, bench.scratch, *paths)]
            cost = run_watched(command, tag_graph.process)
            with redis.Redis.from_url(url) as connection, Client(tag_graph.address) as client:
                stored, counts = connection.info("memory")["used_memory"], client.statistics()
            with serve("recommender", "--tag-graph-address", tag_graph.address) as recommender:
                held = owned_bytes(recommender.process)
        cells = {
            "Listens": f"{counts.listens:,}",
            "Time": f"{cost.seconds:.1f} s",
            "Peak memory": f"{cost.peak_bytes / 1e9:.2f} GB",
            "In Redis": f"{stored / 1e6:.0f} MB",
            "Recommender ready": f"{recommender.seconds_to_ready:.1f} s",
            "Recommender holds": f"{held / 1e6:,.0f} MB",
        }
        bench.record("import", {"Catalogue": bench.label, "Tables": label}, cells)
        record_size(bench, f"An import of {label.lower()}", counts.tracks, cost.peak_bytes)
        if counts.listens:
            record_size(bench, "Redis, for one snapshot", counts.tracks, stored)
        else:
            record_size(bench, "The recommender, with no listens", counts.tracks, held)
