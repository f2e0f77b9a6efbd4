"""Times every call and command against a minimal baseline, on inputs that nothing was tuned to."""

from benchmarks.measuring import beside, median_milliseconds
from benchmarks.stack import Bench, addresses, serve
from benchmarks.sweep import commands, editing, reading, recommending
from benchmarks.sweep.cases import CASES, Call, Cases
from deepcuts import Client

_COMMAND_CASES = 6


def _time(bench: Bench, table: str, calls: dict[str, Call], cases: int, floor: float | None = None) -> float:
    """Returns the baseline, which by default is the first call's time."""
    times = median_milliseconds(calls, range(cases))
    floor = floor or next(iter(times.values()))
    for name, ms in times.items():
        bench.record(table, {"What": name}, {bench.label: beside(ms, floor)})
    return floor


def run(bench: Bench) -> None:
    deployment, cases = bench.deployment, Cases.of(bench)
    catalogue, ranker = deployment.catalogue, deployment.ranker
    # Tagging in the background would take CPU from the calls.
    followers = ("evaluation", "language", "--no-auto-tag")
    with (
        serve(*followers, "--tag-graph-address", deployment.tag_graph.address) as others,
        Client(others.address) as client,
    ):
        servers = {"tag-graph": deployment.tag_graph, "recommender": deployment.recommender}
        variables = addresses(servers | dict.fromkeys(("evaluation", "language"), others))
        reads = {
            "Floor: GetReplica": lambda _: ranker.replica(),
            **recommending.calls(ranker, cases),
            **reading.browsing(catalogue, cases),
            **reading.scoring_and_languages(client, cases),
        }
        floor = _time(bench, "calls", reads, CASES)
        _time(bench, "calls", editing.outcomes(catalogue, ranker, client, cases), CASES, floor)
        _time(bench, "commands", commands.quick(bench, cases, variables), _COMMAND_CASES)
        _time(bench, "calls", editing.calls(catalogue, cases), CASES, floor)
        catalogue.upsert_playlists({"sweep": []})
        commands.time_jobs(bench, variables)
