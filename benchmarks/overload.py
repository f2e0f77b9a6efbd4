"""A recommender at its capacity and at three times that, with the load on another core."""

import asyncio
import itertools
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import grpc
import psutil

from benchmarks.cases import seed_lists
from benchmarks.measuring import owned_bytes
from benchmarks.stack import Bench, Running, serve
from deepcuts import RecommendRequest, Seed

_SECONDS = 20
# The machine's speed drifts, so one peak and one overload are not enough to compare.
_ROUNDS = 3
# An answer that comes later than this is not a good one.
_DEADLINE_SECONDS = 2.0
_CALLERS = (1, 2, 4, 16)
_RECOMMEND = "/deepcuts.recommender.v1.RecommenderService/Recommend"
_HEALTH = "/grpc.health.v1.Health/Check"


async def _peak_rate(call: Any, requests: Iterator[bytes]) -> float:
    async def answers(seconds: float) -> int:
        count, end = 0, time.monotonic() + seconds
        while time.monotonic() < end:
            await call(next(requests))
            count += 1
        return count

    seconds = _SECONDS / len(_CALLERS)
    return max([sum(await asyncio.gather(*(answers(seconds) for _ in range(n)))) for n in _CALLERS]) / seconds


async def _offer(
    channel: grpc.aio.Channel, requests: Iterator[bytes], rate: float, peak: float, server: psutil.Process
) -> dict[str, str]:
    """Open-loop load: calls arrive at a fixed rate, whether or not earlier ones have finished."""
    times: dict[str, list[float]] = defaultdict(list)
    recommend: Any = channel.unary_unary(_RECOMMEND)
    health: Any = channel.unary_unary(_HEALTH)
    memory = 0

    async def timed(name: str, call: Any, request: bytes) -> None:
        began = time.monotonic()
        try:
            await call(request, timeout=_DEADLINE_SECONDS)
        except grpc.aio.AioRpcError as error:
            name = error.code().name
        times[name].append(1000 * (time.monotonic() - began))

    began = time.monotonic()
    async with asyncio.TaskGroup() as group:
        for number in range(int(rate * _SECONDS)):
            await asyncio.sleep(max(began + number / rate - time.monotonic(), 0))
            group.create_task(timed("OK", recommend, next(requests)))
            if number % max(int(rate / 5), 1) == 0:
                group.create_task(timed("health", health, b""))
                memory = max(memory, owned_bytes(server, children=False))
    seconds = time.monotonic() - began
    good, shed, probes = (times.pop(name, []) for name in ("OK", "RESOURCE_EXHAUSTED", "health"))
    return {
        "Peak/s": f"{peak:.0f}",
        "Offered/s": f"{rate:.0f}",
        "Good/s": f"{len(good) / seconds:.0f} ({len(good) / seconds / peak:.0%})",
        "A good answer": f"{statistics.median(good):.0f} ms",
        "Refused": f"{len(shed):,}, in {statistics.median(shed):.1f} ms" if shed else "0",
        "Other failures": str(sum(map(len, times.values()))),
        "Slowest health check": f"{max(probes):.0f} ms",
        "Memory": f"{memory / 1e6:,.0f} MB",
    }


async def _measure(server: Running, bench: Bench) -> None:
    lists = seed_lists(bench.data, 1, 5000)
    requests = itertools.cycle(
        [RecommendRequest(seeds=[Seed(track_id=one) for one in seeds]).SerializeToString() for seeds in lists]
    )
    async with grpc.aio.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        for turn in range(1, _ROUNDS + 1):
            peak = await _peak_rate(channel.unary_unary(_RECOMMEND), requests)
            for factor in (0.5, 3) if turn == 1 else (3,):
                cells = await _offer(channel, requests, factor * peak, peak, server.process)
                bench.record("overload", {"Round": turn, "Load": f"{factor}× the peak"}, cells)


def _pin(process: psutil.Process, cores: list[int]) -> None:
    for thread in process.threads():
        with suppress(psutil.NoSuchProcess):
            psutil.Process(thread.id).cpu_affinity(cores)


def run(bench: Bench) -> None:
    own, source = psutil.Process(), bench.deployment.tag_graph.address
    cores = own.cpu_affinity()
    try:
        # The server inherits the one core, and sizes itself for it.
        _pin(own, cores[:1])
        with serve("recommender", "--tag-graph-address", source) as server:
            _pin(own, cores[1:] or cores)
            asyncio.run(_measure(server, bench))
    finally:
        _pin(own, cores)
