"""Times every call and command against a minimal baseline, on inputs that nothing was tuned to."""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from http.client import HTTPConnection
from itertools import islice

from google.protobuf.json_format import MessageToJson

from benchmarks.cases import listeners, seed_lists
from benchmarks.measuring import beside, median_milliseconds
from benchmarks.stack import DEEPCUTS, Bench, free_port, serve
from deepcuts import HEARD_ONLY, ArtistKey, Client, Filter, Listen, RecommendRequest, Seed, Song, Track
from deepcuts.recommender.v1.recommender_pb2 import RecommendResponse

_CASES = 26
_BARE_START = (sys.executable, "-c", "import grpc, google.protobuf.message, typer, rich.table")
_DEEP_PAGES = 20
Call = Callable[[int], object]


def _first(items: Iterable[object]) -> object:
    return list(islice(items, 100))


def _recommendations(
    client: Client, seeds: list[list[str]], tracks: list[Track], user_ids: list[str]
) -> dict[str, Call]:
    def token(at: int) -> str:
        found = ""
        for _ in range(_DEEP_PAGES):
            found = client.recommend(seeds[at][:10], page_size=100, page_token=found).next_page_token
        return found

    tokens = list(map(token, range(_CASES)))

    def asking(count: int = 10, **options: object) -> Call:
        return lambda at: client.recommend(seeds[at][:count], **options)  # type: ignore[arg-type]

    return {
        "Recommend, 1 seed": asking(1),
        "Recommend, 10 seeds": asking(),
        "Recommend, 500 seeds": asking(500),
        "Recommend, next": asking(intent="next"),
        "Recommend, radio after 50 tracks": lambda at: client.recommend(
            seeds[at][0], intent="next", recent_track_ids=seeds[at][1:51]
        ),
        "Recommend, a listener": lambda at: client.recommend(Seed(user_id=user_ids[at])),
        "Recommend, on repeat": lambda at: client.recommend(
            Seed(user_id=user_ids[at]), filter=Filter(heard=HEARD_ONLY)
        ),
        "Recommend, explained": asking(explain=True),
        "Recommend, smooth order": asking(smooth_order=True),
        "Recommend, a page of 1,000": asking(page_size=1000),
        "Recommend, after 2,000 tracks": lambda at: client.recommend(seeds[at][:10], page_token=tokens[at]),
        "Recommend, a filter that few pass": lambda at: client.recommend(
            seeds[at][:10], filter=Filter(languages=["sv"], min_year=1980 + at, max_year=1980 + at)
        ),
        "Recommend, a tag": lambda at: client.recommend(Seed(tag=tracks[at].tags[0].tag)),
        "Recommend, a query": lambda at: client.recommend(Seed(query=tracks[at].title or "love")),
        "Recommend, only a filter": lambda at: client.recommend(filter=Filter(min_year=1980 + at)),
        "TF-IDF, 1 seed": asking(1, algorithm="tf-idf"),
        "TF-IDF, 500 seeds": asking(500, algorithm="tf-idf"),
        "TF-IDF, α = β = 1": asking(algorithm="tf-idf", alpha=1, beta=1),
        "TF-IDF, explained": asking(algorithm="tf-idf", explain=True),
        "RecommendArtists": lambda at: client.recommend_artists(
            Seed(artist=ArtistKey(name=tracks[at].artist))
        ),
        "BatchRecommend, 20": lambda at: client.batch_recommend(
            RecommendRequest(seeds=[Seed(track_id=seed)]) for seed in seeds[at][-20:]
        ),
    }


def _catalogue(client: Client, seeds: list[list[str]], tracks: list[Track]) -> dict[str, Call]:
    return {
        "GetTrack": lambda at: client.get_track(seeds[at][1]),
        "GetTag": lambda at: client.get_tag(tracks[at].tags[-1].tag),
        "SearchTracks": lambda at: client.search(f"{tracks[at].title} {tracks[at].artist}"),
        "SearchTracks, 1,000": lambda at: client.search(tracks[at].tags[0].tag, page_size=1000),
        "ListTags": lambda at: _first(client.tags(tracks[at].tags[0].tag[: at % 3])),
        "ListTagTracks": lambda at: _first(client.tag_tracks(tracks[at].tags[0].tag)),
        "ListArtistAlbums": lambda at: _first(client.artist_albums(tracks[at].artist)),
        "ListArtistTracks": lambda at: _first(client.artist_tracks(tracks[at].artist)),
        "GetTagDistribution": lambda _: client.tag_distribution(),
        "SampleTracks": lambda at: client.sample_tracks(100, random_seed=at, min_tags=1),
        "GetStatistics": lambda _: client.statistics(),
    }


def _edits(client: Client, seeds: list[list[str]], tracks: list[Track]) -> dict[str, Call]:
    """They touch only what they make."""
    rng = random.Random(0)

    def new(at: int, count: int) -> list[Track]:
        return [
            Track(track_id=f"sweep-{at}-{n}", title="New", tags=rng.choice(tracks).tags) for n in range(count)
        ]

    return {
        "UpsertTracks, 1": lambda at: client.upsert_tracks(new(at, 1)),
        "AddListens, 100": lambda at: client.add_listens(
            Listen(user_id=f"sweep-{at}", track_id=one) for one in seeds[at][:100]
        ),
        "UpsertPlaylists, 1": lambda at: client.upsert_playlists({"sweep": seeds[at][:30]}),
        "EraseListener": lambda at: client.erase_listener(f"sweep-{at}"),
        "UpsertTracks, 100": lambda at: client.upsert_tracks(new(at, 100)),
        "DeleteTracks, 100": lambda at: client.delete_tracks(f"sweep-{at}-{n}" for n in range(100)),
    }


def _commands(seeds: list[list[str]], addresses: dict[str, str]) -> dict[str, Call]:
    def command(service: str, *words: str) -> Call:
        line = [*DEEPCUTS, *words, *(("--address", addresses[service]) if service else ())]
        return lambda _: subprocess.run(line, check=True, capture_output=True)

    return {
        "Floor: Python, importing gRPC, Typer and Rich": lambda _: subprocess.run(_BARE_START, check=True),
        "`deepcuts --help`": command("", "--help"),
        "`deepcuts recommend love`": command("recommender", "recommend", "love"),
        "`deepcuts recommend love --format csv`": command(
            "recommender", "recommend", "love", "--format", "csv"
        ),
        "`deepcuts search love`": command("tag-graph", "search", "love"),
        "`deepcuts status`": command("tag-graph", "status"),
        "`deepcuts score`, 30 ids": command("evaluation", "score", *seeds[0][:30]),
        "`deepcuts language predict`": command("language", "language", "predict", "Ne me quitte pas"),
    }


def _transports(
    client: Client, connection: HTTPConnection, seeds: list[list[str]], size: int
) -> dict[str, Call]:
    def request(at: int) -> RecommendRequest:
        return RecommendRequest(seeds=[Seed(track_id=seeds[at][0])], page_size=size)

    def post(body: bytes, codec: str) -> bytes:
        path = "/deepcuts.recommender.v1.RecommenderService/Recommend"
        connection.request("POST", path, body, {"Content-Type": f"application/{codec}"})
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(response.read())
        return response.read()

    # Whichever came first would fill the caches for the others.
    for at in range(_CASES):
        client.recommend(seeds[at][0], page_size=size)
    return {
        f"A page of {size:,}, gRPC": lambda at: client.recommend(seeds[at][0], page_size=size),
        f"A page of {size:,}, HTTP and protobuf": lambda at: RecommendResponse.FromString(
            post(request(at).SerializeToString(), "proto")
        ),
        f"A page of {size:,}, HTTP and JSON": lambda at: json.loads(
            post(MessageToJson(request(at)).encode(), "json")
        ),
    }


def time_http(bench: Bench, seeds: list[list[str]]) -> None:
    address, source = f"127.0.0.1:{free_port()}", bench.deployment.tag_graph.address
    with (
        serve("recommender", "--tag-graph-address", source, "--http-listen", address) as recommender,
        Client(recommender.address) as client,
        closing(HTTPConnection(address)) as connection,
    ):
        for size in (10, 1000):
            _time(bench, "http", _transports(client, connection, seeds, size))


def _time(bench: Bench, table: str, *groups: dict[str, Call], cases: int = _CASES) -> None:
    """The first call is the baseline."""
    times = {name: ms for group in groups for name, ms in median_milliseconds(group, range(cases)).items()}
    floor = next(iter(times.values()))
    for name, ms in times.items():
        bench.record(table, {"What": name}, {bench.label: beside(ms, floor)})


def run(bench: Bench) -> None:
    deployment, seeds = bench.deployment, seed_lists(bench.data, 1, _CASES, 500)
    catalogue, ranker, source = deployment.catalogue, deployment.ranker, deployment.tag_graph.address
    tracks = [catalogue.get_track(own[0]) for own in seeds]
    time_http(bench, seeds)
    with (
        serve("evaluation", "language", "--tag-graph-address", source) as others,
        Client(others.address) as client,
    ):
        reads = {
            "Floor: GetReplica": lambda _: ranker.replica(),
            **_recommendations(ranker, seeds, tracks, listeners(bench.data, _CASES)),
            **_catalogue(catalogue, seeds, tracks),
            "ScorePlaylists, 1 of 30": lambda at: client.score_playlists([seeds[at][:30]]),
            "ScorePlaylists, 1 of 500": lambda at: client.score_playlists([seeds[at]]),
            "PredictLanguages, 1 inline": lambda at: client.predict_languages(Song(title=tracks[at].title)),
            "PredictLanguages, 500 ids": lambda at: client.predict_languages(seeds[at]),
        }
        addresses = {"tag-graph": source, "recommender": deployment.recommender.address}
        addresses |= dict.fromkeys(("evaluation", "language"), others.address)
        _time(bench, "commands", _commands(seeds, addresses), cases=11)
        _time(bench, "calls", reads, _edits(catalogue, seeds, tracks))
        catalogue.upsert_playlists({"sweep": []})
