"""The inputs that the sweep's calls share. A call takes the number of a case."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.cases import listeners, seed_lists
from benchmarks.stack import Bench
from deepcuts import Track

CASES = 26
Call = Callable[[int], object]


class Cases(NamedTuple):
    # 1,000 track ids for each case.
    seeds: list[list[str]]
    # The first of those, in full.
    tracks: list[Track]
    user_ids: list[str]

    @classmethod
    def of(cls, bench: Bench) -> "Cases":
        seeds = seed_lists(bench.data, 1, CASES, 1000)
        tracks = [bench.deployment.catalogue.get_track(own[0]) for own in seeds]
        return cls(seeds, tracks, listeners(bench.data, CASES))
