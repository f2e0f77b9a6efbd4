"""The time and memory of an import, and of a recommender that starts from its result.

It comes before any benchmark that calls or changes the deployment.
"""

import redis

from benchmarks.measuring import owned_bytes
from benchmarks.stack import Bench, Deployment, deployed


def _record(bench: Bench, label: str, deployment: Deployment) -> None:
    with redis.Redis.from_url(deployment.redis_url) as connection:
        stored, counts = connection.info("memory")["used_memory"], deployment.catalogue.statistics()
    cost, held = deployment.import_cost, owned_bytes(deployment.recommender.process)
    cells = {
        "Listens": f"{counts.listens:,}",
        "Time": f"{cost.seconds:.1f} s",
        "Peak memory": f"{cost.peak_bytes / 1e9:.2f} GB",
        "In Redis": f"{stored / 1e6:.0f} MB",
        "Recommender ready": f"{deployment.recommender.seconds_to_ready:.1f} s",
        "Recommender holds": f"{held / 1e6:,.0f} MB",
    }
    bench.record("import", {"Catalogue": bench.label, "Tables": label}, cells)


def run(bench: Bench) -> None:
    with deployed(bench.scratch, bench.data / "tracks.parquet", bench.data / "tags.parquet") as graph:
        _record(bench, "Tracks and tags", graph)
    _record(bench, "Every table", bench.deployment)
