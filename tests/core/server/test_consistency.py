"""A caller reads its own writes."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import pytest

from deepcuts import Client, Listen, RecommendRequest, Seed, Song, Tag, Track
from deepcuts.own_writes import HEADER, OwnWrites
from deepcuts.recommender.v1.recommender_pb2 import GetReplicaRequest
from deepcuts.tag_graph.v1.edit_pb2 import DeleteTracksRequest, UpsertTracksRequest
from deepcuts_core.replica import replica, source
from deepcuts_core.server import absences, consistency
from deepcuts_recommender.pipeline import warming
from deepcuts_tag_graph.store import feed
from tests.harness.node import earned, recommended, refusal
from tests.harness.stored import behind
from tests.harness.tables import import_directly, upload
from tests.harness.waiting import PATIENCE_SECONDS, eventually

JAZZ = RecommendRequest(seeds=[Seed(tag="jazz")])


def jazz(track_id):
    return Track(track_id=track_id, title=track_id, tags=[Tag(tag="jazz", weight=100)])


@pytest.fixture
def quick_verdicts(monkeypatch):
    monkeypatch.setattr(feed, "_HEARTBEAT_SECONDS", 0.05)
    for name, value in {"_HEARTBEAT_SECONDS": 0.04, "_CUT_OFF_SECONDS": 1, "_PATIENCE_SECONDS": 0.2}.items():
        monkeypatch.setattr(absences, name, value)


@pytest.fixture
def link(monkeypatch):
    """Followers hear from tag-graph only while it is set."""
    is_up, follow = threading.Event(), source.RemoteSource.follow

    def held(self):
        for message in follow(self):
            is_up.wait(PATIENCE_SECONDS)
            yield message

    monkeypatch.setattr(source.RemoteSource, "follow", held)
    is_up.set()
    yield is_up
    is_up.set()


@pytest.fixture
def loading(monkeypatch):
    """Recommenders finish loading a snapshot only while it is set."""
    may_finish = threading.Event()
    monkeypatch.setattr(warming, "warm_up", lambda _: may_finish.wait(PATIENCE_SECONDS))
    may_finish.set()
    yield may_finish
    may_finish.set()


@pytest.fixture
def apart(serve, sample_location, monkeypatch):
    """Gives tag-graph's server, and a client that writes to it and reads from a follower elsewhere."""

    @contextmanager
    def start(**services):
        writer = serve(sample_location, recommender=False)
        monkeypatch.setenv("DEEPCUTS_ADDRESS", serve(follow=writer.address, **services).address)
        monkeypatch.setenv("DEEPCUTS_TAG_GRAPH_ADDRESS", writer.address)
        with Client(credentials=writer.client.credentials) as client:
            yield writer, client

    return start


@pytest.mark.parametrize("stream_edits", [200, 2])
def test_in_one_process_bare_stubs_read_every_write(serve, sample_location, monkeypatch, stream_edits):
    monkeypatch.setattr(consistency, "_STREAM_EDITS", stream_edits)
    node = serve(sample_location)
    for name in map(str, range(15)):
        node.tag_graph.UpsertTracks(UpsertTracksRequest(tracks=[jazz(name)]))
        assert name in recommended(node.recommender.Recommend(JAZZ))
        node.tag_graph.DeleteTracks(DeleteTracksRequest(track_ids=[name]))
        assert name not in recommended(node.recommender.Recommend(JAZZ))


def test_in_a_stream_of_edits_a_client_waits_for_its_own_and_for_removals(
    link, serve, sample_location, monkeypatch, short_waits
):
    monkeypatch.setattr(consistency, "_STREAM_EDITS", 2)
    node = serve(sample_location)
    with Client(node.address) as other:
        node.client.upsert_tracks([jazz("first")])
        eventually(lambda: "first" in recommended(other.recommend(JAZZ.seeds)))
        link.clear()
        node.client.upsert_tracks([jazz("second")])
        assert "second" not in recommended(other.recommend(JAZZ.seeds))
        assert refusal(node.client.replica).startswith("UNAVAILABLE")
        node.client.delete_tracks("first")
        assert refusal(other.replica).startswith("UNAVAILABLE")


def test_across_servers_every_service_shows_each_kind_of_edit_to_the_client_that_made_it(apart):
    with apart(evaluation=True, language=True) as (_, client):
        reads = (
            lambda: client.recommend(JAZZ.seeds),
            lambda: client.recommend_artists(JAZZ.seeds),
            lambda: client.batch_recommend([JAZZ])[0],
            lambda: client.score_playlists([["blue", "tutu"]]),
            lambda: client.predict_languages(Song(title="Hello")),
            client.replica,
            client.evaluation_replica,
            client.language_replica,
        )
        edits = (
            lambda: client.upsert_tracks([jazz("new")]),
            lambda: client.add_listens([Listen(user_id="cy", track_id="new")]).revision,
            lambda: client.upsert_playlists({"mine": ["new"]}).revision,
            lambda: client.erase_listener("cy"),
            lambda: client.delete_tracks("new"),
        )
        for read in reads:
            for edit in edits:
                assert edit() == read().revision


def test_threads_that_share_a_client_each_read_their_own_writes(apart):
    with apart() as (_, client), ThreadPoolExecutor(4) as pool:

        def shows(name):
            client.upsert_tracks([jazz(name)])
            return name in recommended(client.recommend(JAZZ.seeds, page_size=100))

        assert all(pool.map(shows, map(str, range(40))))


def test_a_lagging_replica_makes_the_writer_wait_and_answers_others(link, apart):
    with apart() as (_, client), Client() as other, ThreadPoolExecutor(1) as pool:
        link.clear()
        client.delete_tracks("blue")
        answer = pool.submit(client.recommend, JAZZ.seeds)
        assert "blue" in earned(other.recommend(JAZZ.seeds))
        assert not wait([answer], 0.5).done
        link.set()
        assert "blue" not in recommended(answer.result())


def test_a_cut_off_replica_goes_back_to_answering_a_client_that_keeps_writing(
    link, apart, quick_verdicts, monkeypatch
):
    with apart() as (_, client):
        link.clear()
        client.delete_tracks("blue")
        assert client.replica().revision == 1
        monkeypatch.setattr(replica, "MOST_WAIT_SECONDS", 0)
        client.delete_tracks("tutu")
        assert client.replica().revision == 1
        link.set()
        eventually(lambda: client.replica().revision, 3)
        assert client.delete_tracks("naima") == 4
        eventually(lambda: "naima" in recommended(client.recommend(JAZZ.seeds)), False)


def test_a_write_that_a_restore_lost_holds_up_neither_reads_nor_the_next_write(
    serve, sample_location, quick_verdicts, monkeypatch
):
    backup, first = behind(sample_location).contents(), serve(sample_location, recommender=False)
    with Client(first.address) as client:
        for name in "abc":
            client.upsert_tracks([jazz(name)])
        first.close()
        behind(sample_location).replace_contents(backup)
        serve(sample_location, listen=first.address)
        eventually(lambda: client.replica().tracks, 7)
        for name in ("blue", "tutu"):
            client.delete_tracks(name)
            assert name not in recommended(client.recommend(JAZZ.seeds))


def test_an_edit_is_read_at_once_while_an_import_is_being_loaded(loading, serve, sample_location):
    node = serve(sample_location)
    loading.clear()
    import_directly(sample_location, {"tracks": [("imported", "Imported")]})
    revision = node.client.delete_tracks("blue")
    for response in (node.client.recommend(JAZZ.seeds), node.recommender.Recommend(JAZZ)):
        assert response.revision < revision
        assert "blue" not in recommended(response)


def test_an_import_ends_once_its_process_serves_it_and_holds_up_no_read(loading, serve, sample_location):
    node = serve(sample_location)
    loading.clear()
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(upload, node.client, {"tracks": [("imported", "Imported")]})
        eventually(lambda: node.client.statistics().tracks, 8)
        assert not wait([importing], 0.3).done
        assert node.recommender.GetReplica(GetReplicaRequest()).tracks == 7
        loading.set()
    assert node.recommender.GetReplica(GetReplicaRequest()).tracks == 8


def test_a_write_is_kept_until_a_later_one_is_at_least_as_high():
    writes = OwnWrites()
    for revision, kept in ((5, [5]), (9, [9]), (3, [9, 3]), (4, [9, 4]), (9, [9])):
        writes.add(revision)
        assert [write.revision for write in writes.latest] == kept


@pytest.mark.parametrize("listed", ["7", "-1-a", "9" * 30 + "-a", "1-a," * 9])
def test_a_malformed_header_is_refused(sample, listed):
    failure = refusal(sample.recommender.Recommend, JAZZ, metadata=[(HEADER, listed)])
    assert failure.startswith(f"INVALID_ARGUMENT: the {HEADER} header")
