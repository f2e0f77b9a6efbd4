"""What a steady stream of edits costs Recommend, and how soon a replica serves each edit."""

import itertools
import multiprocessing
import random
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

from benchmarks.cases import seed_lists
from benchmarks.stack import Bench
from deepcuts import Client, Listen

EDITS_PER_SECOND = 100
_CALLERS = 4
_QUIET_SECONDS = 10
# The edits go on until they have set off a compaction, and it has finished.
_MOST_BUSY_SECONDS = 420
# And then while the recommender switches to the new snapshot.
_SWITCH_SECONDS = 20
_LAG_EVERY = 197
_LAG_POLL_SECONDS = 0.03


def _calls_per_second(
    client: Client, requests: Sequence[Sequence[str]], is_over: Callable[[], bool]
) -> float:
    """With the catalogue's default algorithm."""
    began = time.perf_counter()

    def call_until_over(offset: int) -> int:
        for calls in itertools.count():
            if is_over():
                break
            client.recommend(requests[(offset + _CALLERS * calls) % len(requests)])
        return calls

    with ThreadPoolExecutor(_CALLERS) as callers:
        return sum(callers.map(call_until_over, range(_CALLERS))) / (time.perf_counter() - began)


def _after(seconds: float) -> Callable[[], bool]:
    deadline = time.perf_counter() + seconds
    return lambda: time.perf_counter() > deadline


def _edit(tag_graph: str, recommender: str, track_ids: list[str]) -> tuple[float, list[float], int]:
    """One edit a call: 60% retag a track, 20% add one, 10% delete one, 10% add a listen.

    Returns the edits a second, the lags, and how many edits were compacted.
    """
    rng = random.Random(0)
    with Client(tag_graph) as client, Client(recommender) as ranker, ThreadPoolExecutor(4) as watchers:
        donors = [client.get_track(track_id) for track_id in track_ids[:2000]]

        def lag(revision: int, acknowledged: float) -> float:
            # Asking with min_revision would hurry the replica.
            while ranker.replica().revision < revision:
                time.sleep(_LAG_POLL_SECONDS)
            return time.perf_counter() - acknowledged

        began, lags, earlier = time.perf_counter(), [], client.statistics().store.pending_edits
        compacted, end = 0, _MOST_BUSY_SECONDS * EDITS_PER_SECOND
        for number in itertools.count():
            if number == end:
                break
            if not compacted and number % EDITS_PER_SECOND == 0:
                compacted = max(earlier + number - client.statistics().store.pending_edits, 0)
                end = number + _SWITCH_SECONDS * EDITS_PER_SECOND if compacted else end
            time.sleep(max(0, began + number / EDITS_PER_SECOND - time.perf_counter()))
            kind, track = number % 10, rng.choice(donors)
            if kind == 8:
                revision = client.delete_tracks([f"new-{number - 1}"])
            elif kind == 9:
                revision = client.add_listens(
                    [Listen(user_id=f"user-{number % 997}", track_id=track_ids[0])]
                ).revision
            else:
                track.track_id = rng.choice(track_ids) if kind < 6 else f"new-{number}"
                revision = client.upsert_tracks([track])
            if number % _LAG_EVERY == 0:
                lags.append(watchers.submit(lag, revision, time.perf_counter()))
        return end / (time.perf_counter() - began), [lag.result() for lag in lags], compacted


def run(bench: Bench) -> None:
    deployment, requests = bench.deployment, seed_lists(bench.data, 1, 10_000)
    track_ids = sorted({seed for seeds in requests for seed in seeds})
    random.Random(0).shuffle(track_ids)
    before = _calls_per_second(deployment.ranker, requests, _after(_QUIET_SECONDS))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as editor:
        editing = editor.submit(
            _edit, deployment.tag_graph.address, deployment.recommender.address, track_ids
        )
        busy = _calls_per_second(deployment.ranker, requests, editing.done)
        rate, lags, compacted = editing.result()
    quiet = (before + _calls_per_second(deployment.ranker, requests, _after(_QUIET_SECONDS))) / 2
    cells = {
        "Edits/s": f"{rate:.0f}",
        "Calls/s, quiet": f"{quiet:.0f}",
        "Calls/s, with edits": f"{busy:.0f}",
        "Cost": f"{1 - busy / quiet:.0%}",
        "Median lag": f"{1000 * statistics.median(lags):.0f} ms",
        "Worst lag": f"{1000 * max(lags):.0f} ms",
        "Edits compacted": f"{compacted:,}",
    }
    bench.record("edits", {"Catalogue": bench.label}, cells)
