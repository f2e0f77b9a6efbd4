"""How long an empty server with all four services takes to be ready, with and without compiled kernels."""

from benchmarks.stack import Bench, serve


def run(bench: Bench) -> None:
    cache = {"NUMBA_CACHE_DIR": str(bench.scratch / "kernels")}
    for start in ("The first after an install", "Any later one"):
        with serve("--data", str(bench.scratch / "empty"), variables=cache) as server:
            bench.record("starting", {"Start": start}, {"Ready in": f"{server.seconds_to_ready:.1f} s"})
