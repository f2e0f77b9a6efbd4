"""A store that goes backwards under a running tag-graph."""

import time

import pytest

from deepcuts import Listen, Tag, Track
from deepcuts_core.replica.source import RemoteSource, gather
from deepcuts_core.server.settings import ServerSettings
from deepcuts_tag_graph.recovery import history
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.metrics import highest
from tests.harness.node import visits
from tests.harness.processes import free_address
from tests.harness.sample import AFTER_SO_WHAT, SAMPLE
from tests.harness.stored import behind
from tests.harness.tables import compact_directly, exported, import_directly
from tests.harness.waiting import eventually


def track_ids(client):
    return {row[0] for row in exported(client)["tracks"]}


def plays(client, user_id):
    return [row[1:3] for row in exported(client)["listens"] if row[0] == user_id]


def loss(client):
    return "".join(warning for warning in client.statistics().store.warnings if "backwards" in warning)


def await_snapshot(client):
    eventually(lambda: client.statistics().store.pending_edits, 0)


@pytest.mark.parametrize("compacted", [False, True])
def test_takedowns_and_erasures_are_applied_again_and_the_loss_is_announced(
    sample_location, serve, compacted
):
    began, settings = time.time(), ServerSettings(metrics_listen=(metrics := free_address()))
    client, backup = serve(sample_location, settings=settings).client, behind(sample_location).contents()
    assert plays(client, "ann")
    client.upsert_tracks([Track(track_id="new")])
    client.delete_tracks("tutu")
    client.erase_listener("ann")
    last = client.erase_listener("newcomer")
    if compacted:
        compact_directly(sample_location)
        collect(sample_location.open(), grace_seconds=0)
        await_snapshot(client)
    behind(sample_location).replace_contents(backup)

    eventually(lambda: f"from revision {last} to 1. Applied again: takedowns 1, erasures 2" in loss(client))
    assert highest(metrics, "deepcuts_store_rollback_timestamp_seconds") > began
    assert (track_ids(client) & {"tutu", "new"}, plays(client, "ann")) == (set(), [])
    eventually(lambda: client.replica().revision > last)
    assert b"newcomer" not in behind(sample_location).raw_bytes()
    compact_directly(sample_location)
    import_directly(sample_location, SAMPLE | {"listens": [*SAMPLE["listens"], ("newcomer", "blue", 3)]})
    assert ("tutu" in track_ids(client), plays(client, "ann"), plays(client, "newcomer")) == (False, [], [])


def test_no_follower_is_sent_the_log_without_the_takedown(node, client):
    backup = behind(node.location).contents()
    last = client.delete_tracks("tutu")
    logs = gather(RemoteSource(client.tag_graph).follow())
    assert next(logs).position.revision == last
    behind(node.location).replace_contents(backup)
    log = next(log for log in logs if log.position.revision != last)
    assert [track_id for entry in log.entries for track_id in entry.edit.delete_tracks.track_ids] == ["tutu"]
    logs.close()


def test_an_edit_that_comes_before_the_loss_is_noticed_gets_a_new_revision(
    sample_location, serve, monkeypatch
):
    monkeypatch.setattr(history, "POLL_SECONDS", 3600)
    client, store = serve(sample_location, recommender=False).client, behind(sample_location)
    revisions = []
    for number in range(10):
        backup = store.contents()
        revisions.append(client.delete_tracks(f"gone {number}"))
        store.replace_contents(backup)
        revisions.append(client.add_listens([Listen(user_id="cy", track_id="blue")]).revision)
    assert revisions == sorted(set(revisions))
    assert (
        import_directly(sample_location, {"tracks": [(f"gone {n}", "") for n in range(10)]}).tables[0].added
        == 0
    )


def test_what_was_written_after_the_loss_stays_and_two_servers_repair_it_once(
    node, client, serve, redis_server
):
    other = serve(node.location, recommender=False).client
    behind(elsewhere := redis_server.location()).replace_contents(behind(node.location).contents())
    client.delete_tracks(["tutu", "naima"])
    other.statistics(min_revision=client.erase_listener("ann"))
    unaware = serve(elsewhere, recommender=False).client
    unaware.upsert_tracks([Track(track_id="tutu", tags=[Tag(tag="modal")])])
    unaware.add_listens([Listen(user_id="ann", track_id="blue", plays=2)])
    behind(node.location).replace_contents(behind(elsewhere).contents())

    eventually(lambda: bool(loss(client) and loss(other)))
    assert (track_ids(client) & {"tutu", "naima"}, plays(client, "ann")) == ({"tutu"}, [("blue", 2)])


def test_a_takedown_that_an_upsert_had_undone_is_not_applied_again(node, client):
    backup = behind(node.location).contents()
    client.delete_tracks("tutu")
    client.upsert_tracks([Track(track_id="tutu")])
    behind(node.location).replace_contents(backup)
    eventually(lambda: "takedowns 0" in loss(client))
    eventually(lambda: visits(client, "so-what"), AFTER_SO_WHAT)


def test_replicas_keep_a_takedown_while_the_store_refuses_the_repair(own_redis, serve):
    import_directly(location := own_redis.location(), SAMPLE)
    client, backup = serve(location).client, behind(location).contents()
    client.replica(min_revision=(last := client.delete_tracks("tutu")))
    with own_redis.client.pipeline() as at_once:
        at_once.delete(*own_redis.client.keys())
        for name, value in backup.items():
            at_once.restore(f"{{{location.prefix}}}:{name}", 0, value)
        at_once.config_set("maxmemory", 1).execute()
    eventually(lambda: "cannot be repaired" in loss(client))
    assert "tutu" not in visits(client, "so-what")
    own_redis.client.config_set("maxmemory", 0)
    eventually(lambda: client.replica().revision > last)
    assert "tutu" not in visits(client, "so-what")
