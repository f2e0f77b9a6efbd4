"""The memory of one `deepcuts serve` with all four services, and the models that the store has by then."""

from benchmarks.cases import listeners, seed_lists
from benchmarks.measuring import owned_bytes
from benchmarks.stack import Bench
from deepcuts import Client, Seed, Song

_ROUNDS = 200


def run(bench: Bench) -> None:
    server, _ = bench.whole_server
    when_ready = owned_bytes(server.process)
    with Client(server.address) as client:
        for seeds, user_id in zip(
            seed_lists(bench.data, 1, _ROUNDS), listeners(bench.data, _ROUNDS), strict=False
        ):
            title = client.get_track(seeds[0]).title or "love"
            client.search(title)
            client.recommend(seeds, explain=True)
            client.recommend(seeds, intent="next")
            client.recommend(seeds, algorithm="tf-idf")
            client.recommend(Seed(user_id=user_id))
            client.score_playlists([seeds])
            client.predict_languages([*seeds, Song(title=title)])
        models = sorted(model.name for model in client.models() if model.in_use)
    mapped = sum(path.stat().st_size for path in server.cache.rglob("*") if path.is_file())
    cells = {
        "Models": ", ".join(models) or "none",
        "Ready in": f"{server.seconds_to_ready:.0f} s",
        "Owns when ready": f"{when_ready / 1e6:,.0f} MB",
        "Owns after calls": f"{owned_bytes(server.process) / 1e6:,.0f} MB",
        "Mapped files": f"{mapped / 1e6:,.0f} MB",
    }
    bench.record("whole server", {"Catalogue": bench.label}, cells)
