"""Each pod's memory and CPU through an import, both trainings, tagging and a load test."""

from contextlib import ExitStack

import psutil
import redis

from benchmarks.measuring import cpu_seconds, run_watched
from benchmarks.stack import DEEPCUTS, FOLLOWERS, Bench, addresses, redis_server, serve
from deploy.load import K6

_RATE, _SECONDS = 25, 20


def run(bench: Bench) -> None:
    with ExitStack() as stack:
        url = stack.enter_context(redis_server(bench.scratch))
        running = {"tag-graph": stack.enter_context(serve("tag-graph", "--redis", url))}
        for name in FOLLOWERS:
            running[name] = stack.enter_context(serve(name, variables=addresses(running)))
        servers = {name: one.process for name, one in running.items()}
        with redis.Redis.from_url(url) as connection:
            servers["Redis"] = psutil.Process(connection.info()["process_id"])
        variables = addresses(running) | {"RATE": str(_RATE), "DURATION": str(_SECONDS)}

        jobs = {"import": [str(bench.data)], "train": [], "language train": [], "language tag": []}
        runs = {
            job: run_watched([*DEEPCUTS, *job.split(), *paths], *servers.values(), variables=variables)
            for job, paths in jobs.items()
        }
        before = {name: cpu_seconds(one) for name, one in servers.items()}
        load = run_watched(K6, *servers.values(), variables=variables)
        for at, (name, one) in enumerate(servers.items(), 1):
            peak = max(watched.own_peak_bytes[at] for watched in (*runs.values(), load))
            ms = 1000 * (cpu_seconds(one) - before[name]) / (_RATE * _SECONDS)
            bench.record("pods", {"Pod": name}, {"Peak MiB": f"{peak >> 20:,}", "CPU": f"{ms:.1f} ms a call"})
    for job, watched in runs.items():
        cells = {"Peak MiB": f"{watched.own_peak_bytes[0] >> 20:,}", "CPU": f"{watched.cpu_seconds:.0f} s"}
        bench.record("pods", {"Pod": job}, cells)
