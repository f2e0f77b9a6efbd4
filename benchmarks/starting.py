"""How long an empty server with all four services takes to be ready, and then to answer its first calls."""

import time
from collections.abc import Callable

from benchmarks.stack import Bench, serve
from deepcuts import Client, Song, Tag, Track

_PATIENCE_SECONDS = 300


def _first_calls(client: Client) -> dict[str, Callable[[], object]]:
    tracks = [Track(track_id=title, title=title, tags=[Tag(tag="folk")]) for title in ("Harbour", "Lantern")]
    return {
        "An edit": lambda: client.upsert_tracks(tracks),
        "A search": lambda: client.search("harbour"),
        "Recommend": lambda: client.recommend("Harbour"),
        "PredictLanguages": lambda: client.predict_languages(Song(title="The long way home")),
        "TF-IDF": lambda: client.recommend("Harbour", algorithm="tf-idf"),
    }


def run(bench: Bench) -> None:
    cache, data = {"NUMBA_CACHE_DIR": str(bench.scratch / "kernels")}, bench.scratch / "starting"
    for number, start in enumerate(("The first after an install", "Any later one")):
        arguments = "--data", str(data / str(number))
        with (
            serve(*arguments, variables=cache) as server,
            Client(server.address, timeout=_PATIENCE_SECONDS) as client,
        ):
            cells = {"Ready in": f"{server.seconds_to_ready:.1f} s"}
            for name, call in _first_calls(client).items():
                began = time.perf_counter()
                call()
                cells[name] = f"{time.perf_counter() - began:.1f} s"
        bench.record("starting", {"Start": start}, cells)
        if not number:
            # It now has tracks, so this start compiles whatever the first had left.
            with serve(*arguments, variables=cache):
                pass
