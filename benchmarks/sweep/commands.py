"""The command line."""

import math
import os
import subprocess
import sys
from collections.abc import Mapping

from benchmarks.measuring import run_watched
from benchmarks.stack import DEEPCUTS, Bench
from benchmarks.sweep.cases import Call, Cases

_BARE_START = (sys.executable, "-c", "import grpc, google.protobuf.message, typer, rich.table")
_EXPORTED_LISTENERS = 3000


def quick(bench: Bench, cases: Cases, addresses: Mapping[str, str]) -> dict[str, Call]:
    def command(*words: str) -> Call:
        return lambda _: subprocess.run(
            [*DEEPCUTS, *words], check=True, capture_output=True, env={**os.environ, **addresses}
        )

    ids, ranked = cases.seeds[0], bench.scratch / "ranked.txt"
    ranked.write_text("\n".join(ids), encoding="utf-8")
    return {
        "Floor: Python, importing gRPC, Typer and Rich": lambda _: subprocess.run(_BARE_START, check=True),
        "`deepcuts --help`": command("--help"),
        "`deepcuts recommend love`": command("recommend", "love"),
        "`deepcuts recommend love --format csv`": command("recommend", "love", "--format", "csv"),
        "`deepcuts recommend love --albums`": command("recommend", "love", "--albums"),
        "`deepcuts recommend --intent next`, 10 ids": command("recommend", "--intent", "next", *ids[:10]),
        "`deepcuts recommend love --rank`, 1,000 ids": command("recommend", "love", "--rank", str(ranked)),
        "`deepcuts search love`": command("search", "love"),
        "`deepcuts status`": command("status"),
        "`deepcuts score`, 30 ids": command("score", *ids[:30]),
        "`deepcuts outcomes`": command("outcomes"),
        "`deepcuts models`": command("models"),
        "`deepcuts language predict`": command("language", "predict", "Ne me quitte pas"),
    }


def time_jobs(bench: Bench, addresses: Mapping[str, str]) -> None:
    """Each runs once."""
    client, model = bench.deployment.catalogue, str(bench.scratch / "model.zip")
    shard = f"0/{math.ceil(client.statistics().listeners / _EXPORTED_LISTENERS)}"
    jobs = {
        f"`deepcuts export-recommendations`, a shard of about {_EXPORTED_LISTENERS:,} listeners": (
            ["export-recommendations", str(bench.scratch / "mixes.parquet"), "--shard", shard]
        ),
        "`deepcuts export --from-replica`": ["export", str(bench.scratch / "rescued"), "--from-replica"],
    }
    if version := bench.deployment.ranker.replica().ranker_version:
        jobs |= {
            "`deepcuts models export`": ["models", "export", version, model, "--name", "ranker"],
            "`deepcuts models import`": ["models", "import", model],
            "`deepcuts models use`, the one in use": ["models", "use", version, "--name", "ranker"],
        }
    for name, words in jobs.items():
        cost = run_watched([*DEEPCUTS, *words], variables=addresses)
        bench.record(
            "jobs", {"What": name}, {bench.label: f"{cost.seconds:.1f} s, {cost.peak_bytes / 1e6:,.0f} MB"}
        )
