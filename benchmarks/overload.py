"""A recommender at its capacity and at three times that, with the load on another core."""

import asyncio
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import grpc
import psutil

from benchmarks.cases import seed_lists
from benchmarks.measuring import owned_bytes
from benchmarks.one_core import RECOMMEND, channel_to, endless, peak_rate, recommender_on_one_core
from benchmarks.stack import Bench, Running
from deepcuts import RecommendRequest, Seed

_SECONDS, _PEAK_SECONDS = 20, 10
# The machine's speed drifts, so one peak and one overload are not enough to compare.
_ROUNDS = 3
# An answer that comes later than this is not a good one.
_DEADLINE_SECONDS = 2.0
_HEALTH = "/grpc.health.v1.Health/Check"


async def _offer(
    channel: grpc.aio.Channel, requests: Iterator[bytes], rate: float, peak: float, server: psutil.Process
) -> dict[str, str]:
    """Open-loop load: calls arrive at a fixed rate, whether or not earlier ones have finished."""
    times: dict[str, list[float]] = defaultdict(list)
    recommend: Any = channel.unary_unary(RECOMMEND)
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
    requests = endless(RecommendRequest(seeds=[Seed(track_id=one) for one in seeds]) for seeds in lists)
    async with channel_to(server) as channel:
        for turn in range(1, _ROUNDS + 1):
            peak = await peak_rate(channel, requests, _PEAK_SECONDS)
            for factor in (0.5, 3) if turn == 1 else (3,):
                cells = await _offer(channel, requests, factor * peak, peak, server.process)
                bench.record("overload", {"Round": turn, "Load": f"{factor}× the peak"}, cells)


def run(bench: Bench) -> None:
    with recommender_on_one_core(bench) as server:
        asyncio.run(_measure(server, bench))
