"""When the store is emptied, the replicas hold the last copy. Nothing may wipe it, and it can be saved."""

import pytest

from deepcuts import Client, Listen, Track
from deepcuts_core.replica.rescue import ReceivedCopy
from deepcuts_core.server.access import Tokens
from deepcuts_core.server.settings import ServerSettings
from deepcuts_tag_graph.recovery import holders
from tests.harness.commands import run_here
from tests.harness.node import refusal, visits
from tests.harness.sample import AFTER_SO_WHAT, SAMPLE
from tests.harness.stored import behind, lose_chunks
from tests.harness.tables import compact_directly, exported, import_directly, upload
from tests.harness.waiting import eventually

ONE_ROW = {"tracks": [("stray", "")]}
REFUSED = "FAILED_PRECONDITION: the store no longer holds"


def empty_the_store(location):
    behind(location).replace_contents({})


def test_an_emptied_store_takes_no_write_until_it_is_replaced_on_purpose(node, client):
    client.statistics(min_revision=(last := client.delete_tracks("tutu")))
    empty_the_store(node.location)
    assert refusal(client.delete_tracks, "blue").startswith(REFUSED)
    assert "--replace-all" in refusal(upload, client, ONE_ROW)
    assert (behind(node.location).contents(), client.statistics().tracks) == ({}, 6)
    assert client.statistics().store.emptied

    revision = upload(client, {"tracks": [("stray", ""), ("tutu", "")]}, replace_all=True).revision
    assert (revision > last, client.replica(min_revision=revision).tracks) == (True, 1)
    assert client.delete_tracks("stray") == revision + 1


def test_a_tag_graph_that_starts_on_an_emptied_store_waits_for_its_followers_and_refuses_writes(
    node, serve, monkeypatch
):
    monkeypatch.setattr(holders, "RECONNECT_SECONDS", 3)
    follower = serve(follow=node.address).client
    node.close()
    empty_the_store(node.location)
    restarted = serve(node.location, listen=node.address, recommender=False).client
    assert refusal(restarted.upsert_tracks, [Track(track_id="stray")]).startswith(REFUSED)
    assert refusal(upload, restarted, ONE_ROW).startswith(REFUSED)
    assert visits(follower, "so-what") == AFTER_SO_WHAT


@pytest.mark.parametrize("compacted", [False, True])
def test_the_usual_files_do_not_undo_takedowns_that_only_a_follower_knows(node, serve, compacted):
    node.client.delete_tracks("tutu")
    if compacted:
        compact_directly(node.location)
    follower = serve(follow=node.address).client
    node.close()
    empty_the_store(node.location)
    restarted = serve(node.location, listen=node.address, recommender=False).client
    eventually(lambda: restarted.statistics().store.emptied)
    assert "takedowns and erasures" in refusal(upload, restarted, SAMPLE, replace_all=True)
    assert follower.replica().tracks == 6
    revision = upload(restarted, SAMPLE, replace_all=True, force=True).revision
    assert follower.replica(min_revision=revision).tracks == 7


def test_a_follower_that_comes_back_after_a_stray_import_keeps_its_catalogue(node, serve):
    follower = serve(follow=node.address).client
    node.close()
    empty_the_store(node.location)
    import_directly(node.location, ONE_ROW)
    restarted = serve(node.location, listen=node.address, recommender=False).client
    eventually(lambda: restarted.statistics().store.emptied)
    assert refusal(restarted.delete_tracks, "tutu").startswith(REFUSED)
    assert len(exported(follower)["tracks"]) == follower.replica().tracks == 7


@pytest.mark.parametrize("survivor", ["tag_graph", "recommender", "evaluation"])
def test_the_last_copy_refills_the_store_whole(
    sample_location, serve, survivor, tmp_path, capfd, monkeypatch
):
    tag_graph = serve(sample_location, recommender=False)
    tag_graph.client.delete_tracks("tutu")
    tag_graph.client.erase_listener("bob")
    compact_directly(sample_location)
    tag_graph.client.delete_tracks("yoru")
    last = tag_graph.client.add_listens([Listen(user_id="ann", track_id="blue", plays=4)]).revision
    before = exported(tag_graph.client)
    if survivor != "tag_graph":
        follower = serve(follow=tag_graph.address, **{"recommender": False, survivor: True})
        monkeypatch.setenv(f"DEEPCUTS_{survivor.upper()}_ADDRESS", follower.address)
        tag_graph.close()
    empty_the_store(sample_location)
    if survivor != "tag_graph":
        tag_graph = serve(sample_location, listen=tag_graph.address, recommender=False)
    monkeypatch.setenv("DEEPCUTS_ADDRESS", tag_graph.address)
    eventually(lambda: tag_graph.client.statistics().store.emptied)

    assert "--replace-all" in run_here(capfd, "export", tmp_path / "saved").out
    run_here(capfd, "import", tmp_path / "saved", "--replace-all")
    assert tag_graph.client.statistics().revision > last
    assert exported(tag_graph.client) == before
    import_directly(sample_location, {name: SAMPLE[name] for name in ("tracks", "listens")}, force=True)
    after = exported(tag_graph.client)
    assert (after["tracks"], {listen[0] for listen in after["listens"]}) == (before["tracks"], {"ann"})


def test_an_export_from_a_replica_says_what_it_lacks(trained_location, serve, tmp_path, capfd):
    compact_directly(trained_location)  # Or another server in this process would share its sound part.
    lose_chunks(trained_location.open(), "listen_counts")
    address = serve(trained_location, recommender=False).address
    said = run_here(capfd, "export", tmp_path, "--from-replica", "--address", address).lines
    assert "Not saved: the table listens, which was damaged in the store." in said
    assert "Not saved: the trained ranker model." in said
    assert (tmp_path / "tags.parquet").exists()
    assert not (tmp_path / "listens.parquet").exists()


def test_a_follower_hands_over_its_copy_only_for_the_replica_token(node, serve):
    follower = serve(follow=node.address, settings=ServerSettings(Tokens("reader", "replica")))
    with Client(follower.address, token="reader") as reader:
        assert refusal(ReceivedCopy, reader.recommender).startswith("PERMISSION_DENIED")
    with Client(follower.address, token="replica") as replica:
        assert ReceivedCopy(replica.recommender).omissions == []
