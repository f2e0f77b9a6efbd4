"""An hour of mixed calls, edits and compactions, with each service's memory."""

import random
import statistics
import time
from contextlib import ExitStack

from benchmarks.cases import seed_lists
from benchmarks.measuring import owned_bytes
from benchmarks.stack import FOLLOWERS, Bench, importing, redis_server, run_command, serve
from deepcuts import Client, Filter, Listen, Seed, Song, Track

_MINUTES, _MINUTES_A_ROW = 60, 5
_ROUNDS_PER_SECOND = 10


def _round(clients: list[Client], seeds: list[str], rng: random.Random) -> None:
    """No text repeats, so that a cache without a bound would show."""
    catalogue, recommender, evaluation, language = clients
    noise = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz ", k=20))
    page = recommender.recommend(
        seeds, explain=True, filter=Filter(exclude_tags=[f"x{noise}"])
    ).recommendations
    track_ids = [entry.track.track_id for entry in page]
    recommender.recommend([*seeds, Seed(query=f"love {noise}")], algorithm="tf-idf")
    evaluation.score_playlists([track_ids])
    language.predict_languages([*track_ids[:3], Song(title=noise, artist=noise[::-1])])
    catalogue.upsert_tracks([Track(track_id=seeds[0], album=noise)], fields="album")
    catalogue.add_listens([Listen(user_id=f"soak-{rng.randrange(100)}", track_id=seeds[1])])


def run(bench: Bench) -> None:
    lists, rng = seed_lists(bench.data, 1, 5000), random.Random(0)
    with ExitStack() as stack:
        url = stack.enter_context(redis_server(bench.scratch))
        servers = [stack.enter_context(serve("tag-graph", "--redis", url, "--compact-seconds", "100"))]
        address = servers[0].address
        run_command(*importing(address, bench.scratch, bench.data))
        servers += [stack.enter_context(serve(name, "--tag-graph-address", address)) for name in FOLLOWERS]
        clients = [stack.enter_context(Client(server.address)) for server in servers]
        for minute in range(_MINUTES_A_ROW, _MINUTES + 1, _MINUTES_A_ROW):
            end, samples = time.monotonic() + 60 * _MINUTES_A_ROW, []
            while (now := time.monotonic()) < end:
                _round(clients, rng.choice(lists), rng)
                samples.append([owned_bytes(server.process, children=False) for server in servers])
                time.sleep(max(now + 1 / _ROUNDS_PER_SECOND - time.monotonic(), 0))
            cells = {
                name: f"{statistics.median(own) / 1e6:.0f} ({max(own) / 1e6:.0f})"
                for name, *own in zip(("tag-graph", *FOLLOWERS), *samples, strict=True)
            }
            bench.record("soak", {"Ending at minute": minute}, {"Rounds": f"{len(samples):,}"} | cells)
            bench.publish()
