"""A recommender that has one core to itself, and the most calls a second that it answers."""

import asyncio
import itertools
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import grpc
import psutil

from benchmarks.stack import Bench, Running, serve
from deepcuts import RecommendRequest

RECOMMEND = "/deepcuts.recommender.v1.RecommenderService/Recommend"
_CALLERS = (1, 2, 4, 16)


def _pin(process: psutil.Process, cores: list[int]) -> None:
    for thread in process.threads():
        with suppress(psutil.NoSuchProcess):
            psutil.Process(thread.id).cpu_affinity(cores)


@contextmanager
def recommender_on_one_core(bench: Bench) -> Iterator[Running]:
    """Meanwhile this process keeps to the other cores."""
    own, source = psutil.Process(), bench.deployment.tag_graph.address
    cores = own.cpu_affinity()
    try:
        # The server inherits the one core, and sizes itself for it.
        _pin(own, cores[:1])
        with serve("recommender", "--tag-graph-address", source) as server:
            _pin(own, cores[1:] or cores)
            yield server
    finally:
        _pin(own, cores)


def channel_to(server: Running) -> grpc.aio.Channel:
    return grpc.aio.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)])


def endless(requests: Iterable[RecommendRequest]) -> Iterator[bytes]:
    return itertools.cycle([request.SerializeToString() for request in requests])


async def peak_rate(channel: grpc.aio.Channel, requests: Iterator[bytes], seconds: float) -> float:
    """The time is divided among several numbers of callers, and the best counts."""
    call: Any = channel.unary_unary(RECOMMEND)

    async def call_until(end: float) -> int:
        count = 0
        while time.monotonic() < end:
            await call(next(requests))
            count += 1
        return count

    async def rate(callers: int) -> float:
        began = time.monotonic()
        counts = await asyncio.gather(*(call_until(began + seconds / len(_CALLERS)) for _ in range(callers)))
        return sum(counts) / (time.monotonic() - began)

    return max([await rate(callers) for callers in _CALLERS])
