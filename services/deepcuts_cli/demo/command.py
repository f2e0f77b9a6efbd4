"""`deepcuts demo`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, get_args

from deepcuts import Client, Filter, Track
from deepcuts.client import AlgorithmName
from deepcuts_cli.commands import language
from deepcuts_cli.commands.evaluation import print_scores
from deepcuts_cli.commands.recommend import print_recommendations
from deepcuts_cli.commands.train import print_validation, train_with_progress
from deepcuts_cli.commands.transfer import import_with_progress, print_summary
from deepcuts_cli.options import option
from deepcuts_cli.output import errors, say
from deepcuts_cli.playground.command import DEFAULT_PORT, NoBrowser, Port, serve_until_stopped

_SHOWN = 8
# A tenth of the usual, to keep the demo short.
_EXAMPLES = 1200


def demo(
    tracks: Annotated[int, option("--tracks", "The size of the catalogue.", min=1000, max=10**6)] = 5000,
    serve: Annotated[bool, option("--serve", "Open the playground on it, and keep running.")] = False,
    port: Port = DEFAULT_PORT,
    # Votes on invented songs must not mix with real ones.
    votes: Annotated[Path, option("--demo-votes", "Where its blind votes are kept.", metavar="FILE")] = Path(
        "deepcuts-data/demo-votes.jsonl"
    ),
    no_browser: NoBrowser = False,
) -> None:
    """Build a fictional catalogue, run every service on it, print results and exit."""
    from deepcuts_cli.demo.fiction import ALL_TABLES, write_catalogue

    say(f"A fictional catalogue of {tracks:,} tracks. Every artist, song and listener is invented.", "bold")
    with tempfile.TemporaryDirectory() as scratch, _running(Path(scratch)) as client:
        write_catalogue(Path(scratch, "tables"), tracks, tables=ALL_TABLES)
        print_summary(import_with_progress(client, [Path(scratch, "tables")]).summary)
        if serve:
            _play(client, port, votes, no_browser)
        else:
            _tour(client)
    say("")
    say("Next, on your own data: `deepcuts serve`, and in another terminal `deepcuts import FOLDER`.", "bold")


@contextmanager
def _running(folder: Path) -> Iterator[Client]:
    from deepcuts_core.replica.cache import Cache
    from deepcuts_core.server.logs import configure_logs
    from deepcuts_core.server.server import Server
    from deepcuts_evaluation.service import EvaluationService
    from deepcuts_language.service import LanguageService
    from deepcuts_recommender.service import RecommenderService
    from deepcuts_tag_graph.service import TagGraphService
    from deepcuts_tag_graph.store.location import Location
    from deepcuts_tag_graph.upkeep.scheduler import UpkeepSettings

    configure_logs("error")
    server, cache = Server("127.0.0.1:0"), Cache(folder / "cache")
    upstream = server.inner_address, server.inner_credentials
    server.start(
        [
            TagGraphService(cache, Location(folder / "store"), UpkeepSettings()),
            RecommenderService(cache, *upstream),
            EvaluationService(cache, *upstream),
            # The demo tags its catalogue itself, and every run should show the same.
            LanguageService(cache, *upstream, auto_tag=False),
        ]
    )
    try:
        with errors.status("Starting the services. The first run compiles their kernels."):
            server.warm.wait()
        with Client(server.address, credentials=server.inner_credentials) as client:
            yield client
    finally:
        server.stop(drain_seconds=1)
        cache.close()


def _play(client: Client, port: int, votes: Path, no_browser: bool) -> None:
    from deepcuts_cli.playground.server import PageServer

    # A port that is taken should fail before the training does its work.
    with PageServer(client, port, votes, fictional=True) as server:
        train_with_progress(client, examples=_EXAMPLES)
        language.train_with_progress(client)
        language.tag_with_progress(client)
        address = client.recommender.address
        say(f"The gRPC API is at {address}. Try `deepcuts recommend --tag rock --address {address}`.")
        serve_until_stopped(server, no_browser)


def _heading(text: str) -> None:
    say("")
    say(text, "bold")


def _tour(client: Client) -> None:
    hit = client.recommend(filter=Filter(tags=["rock"], languages=["en"])).recommendations[0].track
    seeds = [hit.track_id]
    _heading(f'After "{hit.title}" by {hit.artist}, by the paper\'s TF-IDF traversal')
    print_recommendations(client.recommend(seeds, algorithm="tf-idf", page_size=_SHOWN))

    _heading("Training the blend on the listens and playlists")
    print_validation(train_with_progress(client, examples=_EXAMPLES))
    _heading("The same, by the blend")
    response = client.recommend(seeds, algorithm="blend", explain=True, page_size=_SHOWN)
    print_recommendations(response)

    tags = client.get_track(hit.track_id).tags
    client.upsert_tracks([Track(track_id="new-1", title="Out Today", artist="The Newcomers", tags=tags)])
    _heading('By tag cosine, a moment after "Out Today" is released with the same tags')
    print_recommendations(client.recommend(seeds, algorithm="tag-cosine", page_size=_SHOWN))

    _heading("How each algorithm's top 30 scores against the listening")
    algorithms = get_args(AlgorithmName)
    pages = [client.recommend(seeds, algorithm=algorithm).recommendations for algorithm in algorithms]
    print_scores(
        algorithms, client.score_playlists([entry.track.track_id for entry in page] for page in pages)
    )

    _heading("Training the language model, and labelling the catalogue")
    language.print_training(language.train_with_progress(client))
    language.print_tagging(language.tag_with_progress(client))
    _heading("Deep cuts in Portuguese, from the same seed, by given and by predicted labels")
    portuguese = Filter(languages=["pt"])
    print_recommendations(
        client.recommend(seeds, algorithm="blend", discovery=1, filter=portuguese, page_size=_SHOWN)
    )
