"""Whether Redis's memory stays flat through imports and edits. It makes its own small catalogues."""

import time

import redis

from benchmarks.stack import Bench, importing, redis_server, run_command, serve
from deepcuts import Client, Tag, Track
from deepcuts_cli.demo.fiction import write_catalogue

_IMPORTS = 20
_TRACKS = 20_000
_CALLS_PER_IMPORT, _TRACKS_PER_CALL = 100, 50
_SETTLE_SECONDS = 60


def _settled_megabytes(url: str, client: Client) -> float:
    """Once every edit is compacted, and the log and the old snapshots are collected."""
    with redis.Redis.from_url(url) as connection:
        for _ in range(_SETTLE_SECONDS):
            time.sleep(1)
            if not client.statistics().store.pending_edits and not connection.exists("{deepcuts}:log"):
                return int(connection.info("memory")["used_memory"]) / 1e6
    raise TimeoutError("the store was never collected")


def run(bench: Bench) -> None:
    folders = [bench.scratch / f"churn-{seed}" for seed in (0, 1)]
    for seed, folder in enumerate(folders):
        write_catalogue(folder, _TRACKS, seed, tables=("tracks", "tags"))
    prompt = ("--compact-seconds", "2", "--grace-seconds", "1")
    with (
        redis_server(bench.scratch) as url,
        serve("tag-graph", "--redis", url, *prompt) as server,
        Client(server.address) as client,
    ):
        for number in range(1, _IMPORTS + 1):
            run_command(*importing(server.address, bench.scratch, folders[number % 2]), "--replace-all")
            for call in range(_CALLS_PER_IMPORT):
                tags = [Tag(tag=f"import {number}"), Tag(tag=f"call {call}")]
                client.upsert_tracks(
                    Track(track_id=f"new-{call}-{at}", tags=tags) for at in range(_TRACKS_PER_CALL)
                )
            if number in (2, _IMPORTS // 2, _IMPORTS):
                edits = number * _CALLS_PER_IMPORT * _TRACKS_PER_CALL
                cells = {
                    "Tracks edited": f"{edits:,}",
                    "In Redis": f"{_settled_megabytes(url, client):.1f} MB",
                }
                bench.record("churn", {"Imports": number}, cells)
