"""Replicas follow the store through outages, failovers and losses."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from deepcuts import Listen, RecommendRequest, Seed, Tag, Track
from deepcuts.recommender.v1.recommender_pb2 import GetReplicaRequest
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.node import refusal, visits
from tests.harness.sample import AFTER_SO_WHAT, SAMPLE
from tests.harness.stored import behind, flip_a_bit
from tests.harness.tables import compact_directly, exported, import_directly
from tests.harness.waiting import eventually

WITHOUT_TUTU = {"blue": 2, "naima": 1}


def eventually_recommends(client, expected):
    eventually(lambda: visits(client, "so-what"), expected)


def test_edits_reach_every_replica_without_being_asked_for(node, serve):
    followers = [serve(node.location), serve(follow=node.address)]
    node.client.delete_tracks("tutu")
    for follower in followers:
        eventually_recommends(follower.client, WITHOUT_TUTU)


def test_a_listen_may_name_a_track_that_another_server_has_just_added(location, serve):
    one, other = serve(location).client, serve(location).client
    for number in range(10):
        one.upsert_tracks([Track(track_id=str(number))])
        assert other.add_listens([Listen(user_id="ann", track_id=str(number))]).unknown_track_ids == []


def test_two_servers_lose_no_edit_to_builds_that_run_meanwhile(location, serve):
    import_directly(location, SAMPLE)
    clients = [serve(location).client for _ in range(2)]

    def play(client):
        return [client.add_listens([Listen(user_id="cy", track_id="blue")]).revision for _ in range(150)]

    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(play, client) for client in clients]
        for number in range(3):
            compact_directly(location)
            imported = import_directly(location, {"tracks": [(f"new {number}", "")]}).revision
        revisions = {imported, *runs[0].result(), *runs[1].result()}
    assert (len(revisions), max(revisions)) == (301, 304)
    assert [client.replica(min_revision=304).tracks for client in clients] == [10, 10]
    assert exported(clients[0])["listens"][-1] == ("cy", "blue", 300, False, None)


def test_a_recommender_answers_while_tag_graph_is_away_and_catches_up_past_a_trimmed_log(
    location, store, serve
):
    import_directly(location, SAMPLE)
    tag_graph = serve(location, recommender=False)
    recommender = serve(follow=tag_graph.address)
    follower = recommender.client
    tag_graph.close()
    assert visits(follower, Seed(album={"title": "tutu"})) == visits(follower, "tutu") != {}
    searching = RecommendRequest(seeds=[Seed(query="tutu")])
    assert refusal(recommender.recommender.Recommend, searching).startswith("UNAVAILABLE")

    elsewhere = serve(location, recommender=False)
    elsewhere.client.delete_tracks("tutu")
    elsewhere.close()
    compact_directly(location)
    collect(store, grace_seconds=0)
    assert (store.read(0, 10)[1], visits(follower, "so-what")) == ([], AFTER_SO_WHAT)
    serve(location, listen=tag_graph.address, recommender=False)
    eventually_recommends(follower, WITHOUT_TUTU)


def test_reads_go_on_while_redis_is_away_and_writes_resume_afterwards(own_redis, serve):
    import_directly(location := own_redis.location(), SAMPLE)
    client = serve(location).client
    own_redis.kill()
    assert refusal(client.delete_tracks, "tutu").startswith("UNAVAILABLE")
    assert (visits(client, "so-what"), client.search("tutu")[0].year) == (AFTER_SO_WHAT, 1986)
    own_redis.start()
    assert client.delete_tracks("tutu") == 2
    eventually_recommends(client, WITHOUT_TUTU)


@pytest.mark.parametrize("compacted", [False, True])
@pytest.mark.parametrize("new_edits", [0, 1, 3])
def test_a_failover_after_which_another_server_reused_revisions_is_followed(
    node, client, serve, redis_server, new_edits, compacted
):
    standby = serve(redis_server.location(), recommender=False)
    behind(standby.location).replace_contents(behind(node.location).contents())
    eventually(lambda: standby.client.statistics().tracks, 7)
    for number in range(new_edits):
        standby.client.upsert_tracks([Track(track_id=f"new {number}", tags=[Tag(tag="modal")])])
    client.upsert_tracks([Track(track_id="tutu")])
    if compacted:
        compact_directly(node.location)
    eventually_recommends(client, WITHOUT_TUTU)

    behind(node.location).replace_contents(behind(standby.location).contents())
    eventually_recommends(client, AFTER_SO_WHAT | {f"new {number}": 1 for number in range(new_edits)})
    eventually(lambda: client.statistics().tracks, 7 + new_edits)
    assert client.delete_tracks("blue") > 2 + new_edits


@pytest.mark.usefixtures("short_waits")
def test_a_damaged_snapshot_is_not_served_and_the_error_says_what_to_do(sample_location, serve):
    flip_a_bit(sample_location.open(), "tracks")
    node = serve(sample_location, warm=False)
    failure = partial(refusal, node.recommender.GetReplica, GetReplicaRequest())
    eventually(lambda: "--replace-all" in failure())
    assert failure().startswith("UNAVAILABLE: the catalogue is not loaded yet: part 'tracks'")
    import_directly(sample_location, SAMPLE, replace_all=True)
    eventually_recommends(node.client, AFTER_SO_WHAT)
