"""A Redis that can evict or forget, is full, or hangs."""

import os
from contextlib import closing
from dataclasses import replace

import pytest
from prometheus_client import REGISTRY

from deepcuts import Listen
from deepcuts.errors import FailedPrecondition, ResourceExhausted, Unavailable
from deepcuts.tag_graph.v1 import browse_pb2 as browse
from deepcuts.tag_graph.v1 import edit_pb2 as edit
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_tag_graph.store import watch
from deepcuts_tag_graph.store.contract import Write
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.upkeep import scheduler
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.cluster import RedisNode
from tests.harness.commands import run_here
from tests.harness.node import ids, refusal
from tests.harness.processes import Process
from tests.harness.sample import SAMPLE
from tests.harness.stored import active_blobs, behind, manifest
from tests.harness.tables import compact_directly, import_directly, upload
from tests.harness.waiting import PATIENCE_SECONDS, eventually

VOLATILE = [("appendonly", "no"), ("maxmemory-policy", "allkeys-lru"), ("maxmemory-policy", "volatile-ttl")]
NEW_TRACK = {"tracks": [("new", "New")]}


@pytest.fixture
def redis(tmp_path):
    with closing(RedisNode(tmp_path)) as node:
        yield node


@pytest.fixture
def location(tmp_path, redis):
    return Location(tmp_path, redis.url)


@pytest.fixture(autouse=True)
def _frequent_checks(monkeypatch):
    for module in (watch, scheduler):
        monkeypatch.setattr(module, "_CHECK_SECONDS", 0.02)


def append(store, name):
    return store.append(Write(name, b"", name, "digest"), "")


def failures():
    return REGISTRY.get_sample_value("deepcuts_upkeep_failures_total")


def await_info_calls(redis, count):
    """Every check of the settings, and every try at a write, runs INFO."""

    def calls():
        return redis.client.info("commandstats").get("cmdstat_info", {}).get("calls", 0)

    wanted = calls() + count
    eventually(lambda: calls() > wanted, pause=0.1)


@pytest.mark.parametrize(("name", "value"), VOLATILE)
def test_every_write_is_refused_while_redis_is_volatile_even_if_config_is_hidden(
    redis, tmp_path, name, value
):
    redis.client.execute_command("ACL", "SETUSER", "app", "on", ">word", "~*", "+@all", "-config")
    location = Location(tmp_path, redis.url.replace("//", "//app:word@"))
    with closing(location.open()) as store:
        append(store, "a")
        store.take_lease("builder", PATIENCE_SECONDS)
        store.put_chunk("builder", "blob", 0, b"chunk")
        redis.client.config_set(name, value)
        before = behind(location).contents()
        for attempt in (
            lambda: append(store, "b"),
            lambda: store.take_lease("other", 1),
            lambda: store.renew_lease("builder", 1),
            lambda: store.release_lease("builder"),
            lambda: store.put_chunk("builder", "blob", 1, b"chunk"),
            lambda: store.publish("builder", b"", b"manifest", b""),
            lambda: store.delete_blob("blob"),
            lambda: store.trim(1),
        ):
            with pytest.raises(FailedPrecondition, match=f"{name} {value}.*--volatile-redis"):
                attempt()
        assert behind(location).contents() == before
        redis.client.config_set("appendonly", "yes", "maxmemory-policy", "noeviction")
        assert append(store, "b") == 2


@pytest.mark.parametrize(("name", "value"), VOLATILE[:2])
def test_the_flag_accepts_a_volatile_redis_and_the_warning_stays(redis, location, name, value):
    redis.client.config_set(name, value)
    with closing(replace(location, volatile_redis=True).open()) as store:
        assert append(store, "a") == 1
        (warning,) = store.warnings()
    assert f"{name} {value}" in warning


@pytest.mark.parametrize("value", ["everysec", "no"])
def test_late_syncing_is_reported_and_not_refused(redis, store, value):
    redis.client.config_set("appendfsync", value)
    (warning,) = store.warnings()
    assert (f"appendfsync {value}" in warning, append(store, "a")) == (True, 1)


def test_a_redis_that_is_replaying_its_file_is_unavailable_and_not_volatile(tmp_path):
    # Redis answers after every 1,024 commands that it replays, and the delay draws that out.
    with closing(RedisNode(tmp_path, {"key-load-delay": 500})) as node:
        node.client.eval("for count = 1, 20000 do redis.call('SET', 'filler', count) end", 0)
        node.kill()
        Process.start(node).await_output("DB loaded from base file")
        with (
            closing(Location(tmp_path, node.url).open()) as store,
            pytest.raises(Unavailable, match="loading"),
        ):
            append(store, "a")


def test_serve_exits_on_a_volatile_redis_that_holds_no_catalogue(redis, spawn):
    redis.client.config_set("appendonly", "no")
    server = spawn("tag-graph", "--redis", redis.url)
    assert server.exit_code() == 1
    assert [text in server.output for text in ("appendonly", "--volatile-redis")] == [True, True]
    assert ("Traceback" in server.output, redis.client.dbsize()) == (False, 0)


def test_a_catalogue_on_a_volatile_redis_is_served_untouched_until_that_is_mended(
    redis, location, store, serve, capfd
):
    import_directly(location, SAMPLE)
    redis.client.config_set("maxmemory-policy", "allkeys-lru")
    before, failed = behind(location).contents(), failures()
    node = serve(location, recommender=False, grace_seconds=0)
    client = node.client
    assert client.get_track("naima").track_id == "naima"
    assert refusal(client.delete_tracks, "tutu").startswith("FAILED_PRECONDITION")
    assert refusal(upload, client, NEW_TRACK).startswith("FAILED_PRECONDITION")
    shown = run_here(capfd, "status", "--address", node.address)
    assert "Writes are refused" in shown.out + shown.err
    await_info_calls(redis, 30)
    assert (behind(location).contents(), failures()) == (before, failed)

    redis.client.config_set("maxmemory-policy", "noeviction")
    assert client.delete_tracks("tutu") == 2
    eventually(lambda: (list(client.statistics().store.warnings), list(manifest(store).retired)), ([], []))
    redis.client.config_set("appendonly", "no")
    eventually(lambda: "appendonly no" in str(client.statistics().store.warnings))


def test_a_full_redis_collects_its_garbage_and_takes_no_edit_or_chunk(redis, location, store):
    import_directly(location, SAMPLE)
    import_directly(location, NEW_TRACK)
    redis.client.config_set("maxmemory", 1)
    assert collect(store, grace_seconds=0) > 0
    assert (set(store.blobs()), list(manifest(store).retired)) == (active_blobs(store), [])
    with pytest.raises(ResourceExhausted):
        append(store, "a")
    with Lease(store) as lease, pytest.raises(ResourceExhausted):
        store.put_chunk(lease.id, "blob", 0, b"chunk")


def test_edits_resume_once_a_build_that_filled_redis_is_collected(redis, store):
    redis.client.config_set("maxmemory", redis.client.info("memory")["used_memory"] + 4_000_000)

    def build(lease):
        for number in range(100):
            store.put_chunk(lease.id, "blob", number, os.urandom(500_000))

    with Lease(store) as lease, pytest.raises(ResourceExhausted):
        build(lease)
    # The refused chunk's own buffer is freed, which may leave a little room.
    redis.client.config_set("maxmemory", redis.client.info("memory")["used_memory"] - 1_500_000)
    with pytest.raises(ResourceExhausted):
        append(store, "a")
    assert collect(store, grace_seconds=600) == 1
    assert append(store, "a") == 1


def test_a_failed_compaction_is_counted_and_does_not_hold_up_collection(
    redis, location, store, serve, monkeypatch
):
    monkeypatch.setattr(scheduler, "_FIRST_BACKOFF_SECONDS", 10 * PATIENCE_SECONDS)
    import_directly(location, SAMPLE)
    erasure = Edit(erase_listener={"user_id": "bob"})
    store.append(Write("a", erasure.SerializeToString(), "a", "digest"), "")
    redis.client.config_set("maxmemory", 1)
    failed = failures()
    serve(location, recommender=False, compact_bytes=1)
    eventually(failures, failed + 1)
    redis.client.config_set("maxmemory", 0)
    import_directly(location, NEW_TRACK, publish=False)
    eventually(lambda: set(store.blobs()), active_blobs(store))
    assert failures() == failed + 1


def test_reads_are_answered_while_every_kind_of_edit_waits_for_a_hung_redis(redis, location, serve):
    import_directly(location, SAMPLE)
    stub = serve(replace(location, redis_url=f"{redis.url}?socket_timeout=80"), recommender=False).tag_graph
    edits = [
        (stub.UpsertTracks, edit.UpsertTracksRequest(tracks=[{"track_id": "new"}])),
        (stub.DeleteTracks, edit.DeleteTracksRequest(track_ids=["tutu"])),
        (stub.AddListens, edit.AddListensRequest(listens=[{"user_id": "ann", "track_id": "blue"}])),
        (stub.UpsertPlaylists, edit.UpsertPlaylistsRequest(playlists=[{"playlist_id": "late"}])),
        (stub.EraseListener, edit.EraseListenerRequest(user_id="bob")),
    ]
    with redis.frozen():
        waiting = [method.future(request) for method, request in edits for _ in range(16)]
        assert stub.GetTrack(browse.GetTrackRequest(track_id="naima"), timeout=30).track.track_id == "naima"
        assert ids(stub.SearchTracks(browse.SearchTracksRequest(query="naima"), timeout=30).tracks) == [
            "naima"
        ]
        assert stub.GetStatistics(browse.GetStatisticsRequest(), timeout=30).tracks == 7
        assert not any(call.done() for call in waiting)
    assert len({call.result().revision for call in waiting}) == len(waiting)


def test_an_erased_id_leaves_the_append_only_file(redis, location, store, serve, tmp_path):
    def on_disk():
        try:
            held = b"".join(file.read_bytes() for file in tmp_path.glob("*/appendonlydir/*"))
        except FileNotFoundError:
            return None
        return b"erased@example.org" in held

    import_directly(location, SAMPLE)
    client = serve(location, recommender=False, grace_seconds=0).client
    client.add_listens([Listen(user_id="erased@example.org", track_id="tutu")])
    client.erase_listener("erased@example.org")
    assert on_disk()
    compact_directly(location)
    eventually(on_disk, False)
