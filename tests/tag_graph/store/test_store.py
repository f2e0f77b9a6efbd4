"""What every store must do. Each test runs on SQLite, Redis and Redis Cluster, unless it names one."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from deepcuts.errors import (
    Aborted,
    DataLoss,
    FailedPrecondition,
    InvalidArgument,
    ResourceExhausted,
    Unavailable,
)
from deepcuts.tag_graph.v1.sync_pb2 import Manifest
from deepcuts_core.catalogue.snapshot import FORMAT
from deepcuts_core.replica.source import load_parts
from deepcuts_tag_graph.store.contract import Entry, State, Write
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.upkeep.building import store_part
from tests.harness.cluster import RedisCluster
from tests.harness.sample import SAMPLE
from tests.harness.stored import behind, flip_a_bit, lose_chunks, manifest
from tests.harness.tables import import_directly
from tests.harness.waiting import eventually

LONG = 600
BINARY = bytes(range(256))


def append(store, name, catalogue_id=""):
    return store.append(Write(name, f"edit {name}".encode(), f"request {name}", "digest"), catalogue_id)


def state(store):
    return store.read(0, 0)[0]


def revisions(store, after=0, limit=1000):
    return [entry.revision for entry in store.read(after, limit)[1]]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with closing(RedisCluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "redis", "cluster"])
def new_location(request, tmp_path_factory):
    if request.param == "sqlite":
        return lambda: Location(tmp_path_factory.mktemp("sqlite"))
    return request.getfixturevalue("cluster" if request.param == "cluster" else "redis_server").location


@pytest.fixture
def lease(store):
    store.take_lease("builder", LONG)
    return "builder"


def test_a_new_store_holds_nothing(store):
    assert store.read(0, 10) == (State(), [])
    assert (store.blobs(), store.chunk("none", 0), store.warnings()) == ([], None, [])


def test_entries_get_rising_revisions_and_name_their_predecessor(store):
    assert [append(store, "a"), append(store, "b")] == [1, 2]
    found, entries = store.read(0, 10)
    assert entries == [Entry(1, "a", "", b"edit a"), Entry(2, "b", "a", b"edit b")]
    assert (found.format, found.revision, found.entry_id) == (FORMAT, 2, "b")


def test_the_log_is_read_in_pieces_and_in_order(store):
    for number in range(12):
        append(store, str(number))
    assert revisions(store, after=8, limit=3) == [9, 10, 11]
    assert revisions(store, after=12) == revisions(store, limit=0) == []


def test_any_bytes_survive_reopening(location, store, lease):
    store.append(Write("a", BINARY, "ü {request}", "digest"), "")
    store.put_chunk(lease, "blob", 0, BINARY * 4000)
    store.publish(lease, b"", BINARY, b"")
    with closing(location.open()) as reopened:
        found, entries = reopened.read(0, 10)
        assert (found.manifest, [entry.edit for entry in entries]) == (BINARY, [BINARY, b""])
        assert reopened.chunk("blob", 0) == BINARY * 4000


def test_catalogues_do_not_see_each_other(store, new_location):
    append(store, "a")
    with closing(new_location().open()) as other:
        assert other.read(0, 10) == (State(), [])
        append(other, "a")
        assert state(other).catalogue_id != state(store).catalogue_id


def test_a_retried_write_is_stored_once_even_after_its_entry_is_trimmed(store):
    assert [append(store, name) for name in "aba"] == [1, 2, 1]
    store.trim(2)
    assert (append(store, "a"), state(store).revision) == (1, 2)


def test_a_request_id_cannot_be_used_for_another_write(store):
    append(store, "a")
    with pytest.raises(InvalidArgument, match="request_id"):
        store.append(Write("b", b"other", "request a", "other digest"), "")
    assert revisions(store) == [1]


def test_racing_writers_and_their_retries_make_one_unbroken_log(location, store):
    def write_all(_):
        with closing(location.open()) as own:
            return [append(own, str(number)) for number in range(25)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_all, range(4))) == [list(range(1, 26))] * 4
    entries = store.read(0, 100)[1]
    assert [entry.previous_id for entry in entries] == ["", *(entry.id for entry in entries[:-1])]


def test_a_write_meant_for_another_catalogue_is_refused(store):
    with pytest.raises(FailedPrecondition, match="no longer holds"):
        append(store, "a", "lost catalogue")
    assert state(store) == State()
    append(store, "a")
    assert append(store, "b", state(store).catalogue_id) == 2


def test_trimming_forgets_entries_and_revisions_go_on(store):
    for name in "abc":
        append(store, name)
    store.trim(0)
    assert revisions(store) == [1, 2, 3]
    store.trim(2)
    assert revisions(store) == [3]
    store.trim(3)
    append(store, "d")
    assert store.read(0, 10)[1] == [Entry(4, "d", "c", b"edit d")]


def test_a_trimmed_entry_leaves_no_bytes_beside_those_that_stay(location, store):
    store.append(Write("a", b"private words", "1", "digest"), "")
    store.append(Write("b", b"public words", "2", "digest"), "")
    store.trim(1)
    left = behind(location).raw_bytes()
    assert (b"private words" in left, b"public words" in left) == (False, True)


def test_builders_stand_in_line_and_learn_the_revision_at_which_they_joined(store):
    assert store.take_lease("one", LONG) == 0
    append(store, "a")
    assert store.take_lease("two", LONG) == store.take_lease("three", LONG) == 1

    def standings():
        return [store.renew_lease(lease, LONG) for lease in ("three", "two", "one")]

    assert standings() == ["waiting", "waiting", "first"]
    store.release_lease("one")
    store.release_lease("one")
    assert standings() == ["waiting", "first", "lost"]


def test_a_lease_taken_twice_holds_one_place(store):
    for lease in ("one", "one", "two"):
        store.take_lease(lease, LONG)
    store.release_lease("one")
    assert store.renew_lease("two", LONG) == "first"


def test_a_lease_that_ran_out_gives_way_and_cannot_be_renewed(store):
    store.take_lease("slow", 0.05)
    store.take_lease("next", LONG)
    eventually(lambda: store.renew_lease("next", LONG), "first")
    assert store.renew_lease("slow", LONG) == "lost"


def test_renewing_sets_how_long_a_lease_lasts(store, lease):
    store.take_lease("next", LONG)
    assert store.renew_lease(lease, 0.05) == "first"
    eventually(lambda: store.renew_lease("next", LONG), "first")


@pytest.mark.parametrize("builder", ["waiting", "expired", "never taken"])
def test_only_the_first_in_line_writes_chunks_or_moves_the_pointer(location, store, builder):
    store.take_lease("expired", LONG)
    behind(location).expire_leases()
    store.take_lease("first", LONG)
    store.take_lease("waiting", LONG)
    with pytest.raises(Aborted, match="lease"):
        store.put_chunk(builder, "blob", 0, b"chunk")
    with pytest.raises(Aborted, match="lease"):
        store.publish(builder, b"", b"manifest", b"")
    assert (store.blobs(), state(store)) == ([], State())


def test_the_pointer_moves_only_from_the_expected_manifest(store, lease):
    store.publish(lease, b"", b"one", None)
    with pytest.raises(Aborted, match="changed meanwhile"):
        store.publish(lease, b"", b"two", b"mark")
    assert (state(store).manifest, revisions(store)) == (b"one", [])
    store.publish(lease, b"one", b"two", None)
    assert state(store).manifest == b"two"


def test_an_import_takes_a_revision_and_a_compaction_does_not(store, lease):
    append(store, "a")
    assert store.publish(lease, b"", b"imported", b"mark") == 2
    assert store.publish(lease, b"imported", b"compacted", None) == 2
    found, (_, mark) = store.read(0, 10)
    assert (found.revision, found.import_revision, found.entry_id) == (2, 2, mark.id)
    assert (mark.previous_id, mark.edit) == ("a", b"mark")


def test_a_retried_publish_marks_the_log_once(store, lease):
    assert store.publish(lease, b"", b"manifest", b"") == 1
    store.release_lease(lease)
    assert store.publish(lease, b"", b"manifest", b"") == 1
    assert revisions(store) == [1]


def test_deleting_a_blob_removes_all_of_its_chunks_and_no_others(store, lease):
    for blob, number in (("old", 0), ("old", 1), ("old", 1), ("new", 0)):
        store.put_chunk(lease, blob, number, f"{blob} {number}".encode())
    assert (sorted(store.blobs()), store.chunk("old", 1)) == (["new", "old"], b"old 1")
    store.delete_blob("old")
    store.delete_blob("old")
    assert store.blobs() == ["new"]
    assert [store.chunk("old", 0), store.chunk("old", 1), store.chunk("new", 0)] == [None, None, b"new 0"]


@pytest.mark.parametrize("harm", [flip_a_bit, lose_chunks])
def test_a_damaged_or_lost_chunk_is_never_read(location, store, harm):
    import_directly(location, SAMPLE)
    assert len(load_parts(Feed(store), manifest(store), ["tracks"])["tracks"]) == len(SAMPLE["tracks"])
    harm(store, "tracks")
    with pytest.raises(DataLoss, match="'tracks'"):
        load_parts(Feed(store), manifest(store), ["tracks"])


@pytest.mark.parametrize("new_location", ["redis", "cluster"], indirect=True)
def test_a_build_whose_last_chunks_a_failover_lost_cannot_go_on_or_be_published(location, store, lease):
    built, replicated = Manifest(snapshot_id=lease), behind(location).contents()
    store_part(store, built, "tracks", bytearray(b"chunk"))
    behind(location).replace_contents(replicated)
    with pytest.raises(Aborted, match="failover"):
        store.put_chunk(lease, built.parts["tracks"].blob, 1, b"next chunk")
    with pytest.raises(Aborted, match="failover"):
        store.publish(lease, b"", built.SerializeToString(), b"")
    assert (state(store), store.blobs()) == (State(), [])


def test_a_newer_format_is_refused_and_left_untouched(location, store, lease):
    append(store, "a")
    store.put_chunk(lease, "blob", 0, b"chunk")
    behind(location).set_format(FORMAT + 1)
    before = behind(location).contents()
    for attempt in (
        lambda: state(location.open()),
        lambda: append(store, "b"),
        lambda: store.take_lease("other", LONG),
        lambda: store.renew_lease(lease, LONG),
        lambda: store.release_lease(lease),
        lambda: store.put_chunk(lease, "blob", 1, b"chunk"),
        lambda: store.publish(lease, b"", b"manifest", b""),
        lambda: store.delete_blob("blob"),
        lambda: store.trim(1),
    ):
        with pytest.raises(FailedPrecondition, match=f"format {FORMAT + 1}.*Upgrade"):
            attempt()
    assert behind(location).contents() == before


def test_sqlite_refuses_a_file_that_is_no_database(tmp_path):
    (tmp_path / "catalogue.sqlite").write_text("my notes, which must survive")
    with pytest.raises(FailedPrecondition, match="--data"):
        Location(tmp_path).open()
    assert (tmp_path / "catalogue.sqlite").read_text() == "my notes, which must survive"


def test_redis_keys_share_one_hash_tag_and_only_request_ids_expire(own_redis):
    location = own_redis.location()
    store = location.open()
    append(store, "a")
    store.take_lease("builder", LONG)
    store.put_chunk("builder", "blob", 0, b"chunk")
    keys = [key.decode() for key in own_redis.client.scan_iter()]
    assert {key.partition(":")[0] for key in keys} == {f"{{{location.prefix}}}"}
    assert [key.partition(":")[2] for key in keys if own_redis.client.ttl(key) > 0] == ["request:request a"]


def test_a_full_redis_refuses_writes_and_still_reads(own_redis):
    store = own_redis.location().open()
    append(store, "a")
    own_redis.client.config_set("maxmemory", 1)
    with pytest.raises(ResourceExhausted, match="maxmemory"):
        append(store, "b")
    assert (state(store).revision, revisions(store)) == (1, [1])


def test_redis_keeps_acknowledged_writes_when_it_is_killed(own_redis):
    store = own_redis.location().open()
    append(store, "a")
    own_redis.kill()
    with pytest.raises(Unavailable):
        append(store, "b")
    own_redis.start()
    assert [append(store, "a"), append(store, "b")] == [1, 2]


def test_any_node_of_a_cluster_leads_to_the_catalogue(cluster):
    location = cluster.location()
    for revision, node in enumerate(cluster.nodes, 1):
        with closing(replace(location, redis_url=node.url).open()) as store:
            assert append(store, str(revision)) == revision


def test_unsafe_settings_of_the_replica_that_would_take_over_are_reported(cluster):
    location = cluster.location()
    replica = cluster.replica(location)
    replica.client.config_set("maxmemory-policy", "allkeys-lru")
    try:
        with closing(location.open()) as store:
            (warning,) = store.warnings()
    finally:
        replica.client.config_set("maxmemory-policy", "noeviction")
    assert f"{replica.address} has maxmemory-policy allkeys-lru" in warning


def test_a_catalogue_is_followed_when_its_slot_moves_and_no_chunk_seems_lost_meanwhile(cluster):
    location = cluster.location()
    with closing(location.open()) as store:
        append(store, "a")
        store.take_lease("builder", LONG)
        store.put_chunk("builder", "blob", 0, b"chunk")
        with cluster.moving_slot(location), pytest.raises(Unavailable, match="moving"):
            store.chunk("blob", 0)
        eventually(lambda: append(store, "b"), 2)
        assert store.chunk("blob", 0) == b"chunk"
