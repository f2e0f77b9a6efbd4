"""`deepcuts serve` as real processes: signals, restarts, kills and warm-up."""

import itertools
import sys
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest

from deepcuts import Listen, Seed, Tag, Track
from deepcuts.errors import Aborted, Unavailable
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.node import visits
from tests.harness.processes import Process, ServerProcess, store_options
from tests.harness.sample import AFTER_SO_WHAT, SAMPLE
from tests.harness.stored import active_blobs, behind
from tests.harness.tables import compact_directly, exported, import_directly, upload, write_files
from tests.harness.waiting import eventually

NEW = {"tracks": [("so-what", "Take 2"), ("new", "New")], "tags": [("so-what", "bop"), ("new", "bop")]}
NEW_EXPORTED = {
    "tracks": [("new", "New", "", "", "", 0, ""), ("so-what", "Take 2", "", "", "", 0, "")],
    "tags": [("new", "bop", 100), ("so-what", "bop", 100)],
}
WRITING = "Building the tag graph"

_IMPORT_THAT_KILLS_ITSELF = """
import os, pathlib, signal, sys
from deepcuts.channels import Connection
from deepcuts.tag_graph.v1.import_pb2 import ImportOptions
from deepcuts_core.ingest.upload import import_files

address, folder, stage = sys.argv[1:]

def watch(event):
    if stage == (event if isinstance(event, str) else "between files"):
        os.kill(os.getpid(), signal.SIGKILL)

import_files(Connection(address), [pathlib.Path(folder)], ImportOptions(replace_all=True), watch=watch)
"""


def test_sigterm_lets_an_import_in_flight_finish_and_then_exits_cleanly(spawn, serve, sample_location):
    server = spawn(*store_options(sample_location), "--drain-seconds", 30).ready()
    serve(follow=server.address)

    def terminate():
        server.terminate()
        server.await_output("draining")

    assert upload(server.client, NEW, terminate, replace_all=True).revision == 2
    assert server.exit_code() == 0
    assert server.events[-1] == "stopped"
    assert exported(serve(sample_location).client) == NEW_EXPORTED


def test_the_catalogue_survives_a_kill_of_every_process(location, own_redis, spawn):
    location = own_redis.location() if location.redis_url else location
    tag_graph = spawn("tag-graph", *store_options(location))
    recommender = spawn("recommender", DEEPCUTS_TAG_GRAPH_ADDRESS=tag_graph.address)
    upload(tag_graph.ready().client, SAMPLE)
    tag_graph.client.upsert_tracks([Track(track_id="new", tags=[Tag(tag="modal")])])
    play = [Listen(user_id="ann", track_id="new")]
    assert tag_graph.client.add_listens(play, request_id="once").revision == 3
    before = exported(tag_graph.client)

    for process in (recommender, tag_graph, own_redis):
        process.kill()
    for process in (own_redis, recommender, tag_graph):
        process.start()
    assert visits(recommender.ready().client, "so-what") == AFTER_SO_WHAT | {"new": 1}
    assert tag_graph.ready().client.add_listens(play, request_id="once").revision == 3
    assert exported(tag_graph.client) == before


class Interruption:
    """An import of NEW over the sample, and what must hold however it ends."""

    def __init__(self, location, store, before):
        self._location, self._store, self._before = location, store, before

    def run(self, server, stage, kill):
        def watch(reached):
            if reached == stage:
                if stage == WRITING:
                    eventually(lambda: bool(set(self._store.blobs()) - earlier_blobs), pause=0)
                kill()

        earlier_blobs = set(self._store.blobs())
        with suppress(Aborted, Unavailable):
            upload(server.client, NEW, at_stage=watch, replace_all=True)

    def assert_whole(self, client, stage):
        allowed = {"between files": [self._before], "Reading": [self._before], "Loading": [NEW_EXPORTED]}
        assert exported(client) in allowed.get(stage, [self._before, NEW_EXPORTED])

        def leftovers():
            collect(self._store, grace_seconds=0)
            return set(self._store.blobs()) - active_blobs(self._store)

        eventually(leftovers, set())
        assert import_directly(self._location, SAMPLE, replace_all=True).applied
        assert exported(client) == self._before


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("stage", ["Reading", WRITING, "Loading"])
def test_a_server_killed_during_an_import_leaves_a_whole_catalogue(
    location, store, sample, spawn, serve, stage
):
    import_directly(location, SAMPLE)
    server, orphans = spawn("tag-graph", *store_options(location)).ready(), []

    def kill():
        orphans.extend(server.children())
        server.kill()

    interruption = Interruption(location, store, exported(sample.client))
    interruption.run(server, stage, kill)
    eventually(lambda: {has_ended(orphan) for orphan in orphans}, {True})
    behind(location).expire_leases()
    interruption.assert_whole(serve(location).client, stage)


@pytest.fixture(scope="module")
def survivor(redis_server, sample, tmp_path_factory):
    """One server for all the imports that die under it."""
    location = redis_server.location()
    import_directly(location, SAMPLE)
    with closing(
        ServerProcess(["tag-graph", *store_options(location)], tmp_path_factory.mktemp("serve"))
    ) as server:
        yield server.ready(), Interruption(location, location.open(), exported(sample.client))


@pytest.mark.parametrize("stage", ["Reading", "Merging", WRITING])
def test_a_killed_builder_leaves_a_whole_catalogue_and_a_working_server(survivor, stage):
    server, interruption = survivor
    interruption.run(server, stage, lambda: [builder.kill() for builder in server.builders()])
    interruption.assert_whole(server.client, stage)


@pytest.mark.parametrize("stage", ["between files", WRITING])
def test_a_killed_client_leaves_a_whole_catalogue_and_no_builder(survivor, tmp_path, stage):
    server, interruption = survivor
    files = {
        "tracks.csv": "track_id,title\nso-what,Take 2\nnew,New",
        "tags.csv": "track_id,tag\nso-what,bop\nnew,bop",
    }
    arguments = [server.address, write_files(tmp_path / "new", files), stage]
    assert Process([sys.executable, "-c", _IMPORT_THAT_KILLS_ITSELF, *arguments], tmp_path).exit_code() == -9
    eventually(server.builders, [])
    interruption.assert_whole(server.client, stage)


# Numba then prints a line for each kernel that it compiles or loads.
VERBOSE_NUMBA = {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}


def assert_no_kernel_since_serving(server):
    warming, serving = server.output.split('"event": "serving"')
    assert "[cache]" in warming
    assert [line for line in serving.splitlines() if "[cache]" in line] == []


def use_every_option(client, algorithms, track_id, user_id, tag):
    filters = (None, {"tags": [tag], "exclude_seed_artists": True}, {"max_per_artist": 1, "max_per_album": 1})
    for algorithm in algorithms:
        requests = [(seed, {}) for seed in (track_id, Seed(user_id=user_id), Seed(tag=tag))]
        if algorithm != "tf":
            disliking = [Seed(tag=tag), Seed(track_id=track_id, weight=-1)]
            requests += [(disliking, {"discovery": 1}), (disliking[1:], {}), ([], {"discovery": 1})]
        for (seeds, options), filter_ in itertools.product(requests, filters):
            ask = partial(client.recommend, seeds, algorithm=algorithm, filter=filter_ or {}, **options)
            token = ask(page_size=1, explain=True, recent_track_ids=[track_id]).next_page_token
            ask(page_token=token, page_size=1000, explain=True, smooth_order=True, random_seed=1)
        client.recommend_artists(track_id, algorithm=algorithm)


def test_no_kernel_is_compiled_or_loaded_once_the_blend_is_serving(serve, spawn, trained_location, fiction):
    compact_directly(trained_location)
    tag_graph = serve(trained_location, recommender=False)
    recommender = spawn("recommender", "--tag-graph-address", tag_graph.address, **VERBOSE_NUMBA).ready()
    use_every_option(recommender.client, ["blend"], fiction.seeds[0], fiction.listener, "rock")
    tag_graph.client.upsert_tracks([Track(track_id="new", tags=[Tag(tag="rock")])])
    tag_graph.client.upsert_playlists({"mine": ["new", *fiction.seeds]})
    recommender.client.replica(min_revision=tag_graph.client.delete_tracks(fiction.seeds[:1]))
    use_every_option(recommender.client, ["blend", "tag-cosine", "tf"], "new", fiction.listener, "rock")
    assert_no_kernel_since_serving(recommender)


@pytest.mark.parametrize("starts_full", [False, True])
def test_no_kernel_is_compiled_or_loaded_once_a_server_is_serving(redis_server, serve, spawn, starts_full):
    # This fills the cache. The very first start would serve an empty catalogue sooner.
    serve(redis_server.location())
    location = redis_server.location()
    if starts_full:
        import_directly(location, SAMPLE)
    tag_graph = spawn("tag-graph", *store_options(location), **VERBOSE_NUMBA)
    recommender = spawn("recommender", "--tag-graph-address", tag_graph.address, **VERBOSE_NUMBA)
    client, ranker = tag_graph.ready().client, recommender.ready().client

    def use_everything(revision):
        assert client.statistics(min_revision=revision).tracks >= 6
        assert client.search("jazz 夜")
        assert not client.search("polka")
        assert all(map(list, (client.tags(), client.tag_tracks("jazz"), client.artist_albums("bjork"))))
        for seed in ("blue", "007", Seed(query="miles"), Seed(artist={"name": "bjork"})):
            for algorithm in (None, "tf", "tf-idf"):
                ranker.recommend(seed, algorithm=algorithm, include_tags=True, min_revision=revision)
        use_every_option(ranker, ("tf", "tag-cosine"), "blue", "ann", "jazz")

    use_everything(import_directly(location, SAMPLE).revision)
    many_tags = [Tag(tag=str(number)) for number in range(600)]
    use_everything(client.upsert_tracks([Track(track_id="blue", tags=many_tags), Track(track_id="new")]))
    use_everything(client.delete_tracks(["new", "tutu"]))
    compact_directly(location)
    use_everything(import_directly(location, {"tracks": [("newer", "")]}).revision)
    for server in (tag_graph, recommender):
        assert_no_kernel_since_serving(server)
