"""What the image's kernels cost, beside those compiled for this very CPU."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

from benchmarks.defaults import kinds
from benchmarks.measuring import median_milliseconds
from benchmarks.stack import Bench, serve
from deepcuts import Client

_CPU_LEVEL = Path(__file__).parents[1] / "deploy/image/cpu-level"
_CASES = 301
_NATIVE = "This CPU"


def run(bench: Bench) -> None:
    level = subprocess.run(_CPU_LEVEL, check=True, capture_output=True, text=True).stdout.strip()
    # As `deploy/image/build-kernels` sets them.
    targets: dict[str, dict[str, str]] = {_NATIVE: {}}
    targets |= {
        f"`{name}`": {
            "NUMBA_CPU_NAME": name,
            "NUMBA_CPU_FEATURES": "",
            "NUMBA_CACHE_DIR": str(bench.scratch / f"kernels-{name}"),
        }
        for name in (level, "generic")
    }
    asked, source = kinds(bench.data), bench.deployment.tag_graph.address
    asked["TF-IDF, 10 seeds"] = asked["Mix, 10 seeds"]._replace(algorithm="tf-idf")
    with ExitStack() as stack:
        clients = {}
        for target, variables in targets.items():
            server = stack.enter_context(
                serve("recommender", "--tag-graph-address", source, variables=variables)
            )
            clients[target] = stack.enter_context(Client(server.address))
        for name, kind in asked.items():
            ms = median_milliseconds(
                {target: kind.caller(one) for target, one in clients.items()}, range(_CASES)
            )
            native = ms.pop(_NATIVE)
            cells = {target: f"{own:.2f} ({own / native:.2f}×)" for target, own in ms.items()}
            bench.record("kernel targets", {"Call": name}, {_NATIVE: f"{native:.2f}"} | cells)
