"""The usual `Recommend` calls, in empty calls and in calls a second on a core."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import listeners, seed_lists
from benchmarks.measuring import median_milliseconds
from benchmarks.one_core import channel_to, endless, peak_rate, recommender_on_one_core
from benchmarks.stack import Bench, Running
from deepcuts import Client, RecommendRequest, Seed
from deepcuts.client import AlgorithmName, IntentName, algorithm_value, intent_value
from deepcuts.recommender.v1.recommender_pb2 import Algorithm

_TIMED, _CASES = 401, 5000
_PEAK_SECONDS = 6
_EMPTY = "An empty call"


class Kind(NamedTuple):
    seeds: Sequence[Sequence[Seed]]
    intent: IntentName | None = None
    algorithm: AlgorithmName | None = None

    def caller(self, client: Client) -> Callable[[int], object]:
        return lambda at: client.recommend(
            self.seeds[at % len(self.seeds)], intent=self.intent, algorithm=self.algorithm
        )


def kinds(data: Path) -> dict[str, Kind]:
    """Each has its own seeds, so none finds the caches filled by another."""
    lists = [[Seed(track_id=one) for one in seeds] for seeds in seed_lists(data, 1, 4 * _CASES)]
    return {
        "Similar, 1 seed": Kind([seeds[:1] for seeds in lists[0::4]]),
        "Mix, 10 seeds": Kind(lists[1::4]),
        "Next, 10 seeds": Kind(lists[2::4], "next"),
        "A listener": Kind([[Seed(user_id=user_id)] for user_id in listeners(data, _CASES)]),
        "Tag cosine, 10 seeds": Kind(lists[3::4], algorithm="tag-cosine"),
    }


async def _rate(server: Running, kind: Kind) -> float:
    requests = endless(
        RecommendRequest(
            seeds=seeds, intent=intent_value(kind.intent), algorithm=algorithm_value(kind.algorithm)
        )
        for seeds in kind.seeds
    )
    async with channel_to(server) as channel:
        return await peak_rate(channel, requests, _PEAK_SECONDS)


def run(bench: Bench) -> None:
    client, asked = bench.deployment.ranker, kinds(bench.data)
    callers = {name: kind.caller(client) for name, kind in asked.items()}
    ms = median_milliseconds({_EMPTY: lambda _: client.replica(), **callers}, range(_TIMED))
    for name, own in ms.items():
        bench.record(
            "default calls",
            {"Call": name},
            {"Time, ms": f"{own:.2f}", "Empty calls": f"{own / ms[_EMPTY]:.1f}"},
        )
    with recommender_on_one_core(bench) as server:
        for name, kind in asked.items():
            response = client.recommend(kind.seeds[0], intent=kind.intent, algorithm=kind.algorithm)
            cells = {
                "Calls a second on a core": f"{asyncio.run(_rate(server, kind)):,.0f}",
                "Answered by": Algorithm.Name(response.algorithm)
                .removeprefix("ALGORITHM_")
                .lower()
                .replace("_", " "),
            }
            bench.record("default calls", {"Call": name}, cells)
