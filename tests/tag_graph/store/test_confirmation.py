"""When a write to a Redis with replicas is acknowledged."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from deepcuts.errors import Unavailable
from deepcuts_tag_graph.store import redis_store
from deepcuts_tag_graph.store.contract import Write
from deepcuts_tag_graph.store.location import Location
from tests.harness.cluster import HOST, RedisNode
from tests.harness.waiting import PATIENCE_SECONDS, eventually


@pytest.fixture
def primary(tmp_path):
    with closing(RedisNode(tmp_path)) as node:
        yield node


@pytest.fixture
def replica(tmp_path, primary):
    with closing(RedisNode(tmp_path)) as node:
        node.client.replicaof(HOST, primary.port)
        primary.await_replica()
        yield node


@pytest.fixture
def connect(tmp_path):
    with ExitStack() as stack:
        yield lambda node, query="": stack.enter_context(
            closing(Location(tmp_path, f"{node.url}?{query}").open())
        )


@pytest.fixture
def patience(monkeypatch):
    """Sets how long replicas get to confirm an operation."""
    return lambda operation, seconds: monkeypatch.setitem(redis_store._CONFIRM_SECONDS, operation, seconds)


def append(store, name):
    return store.append(Write(name, b"edit", name, "digest"), "")


def revision(store):
    return store.read(0, 0)[0].revision


@pytest.mark.parametrize("operation", ["append", "publish"])
def test_a_write_and_its_retry_fail_until_a_replica_confirms(primary, replica, connect, patience, operation):
    def write():
        # Each try has a new connection, for which WAIT knows of no earlier write.
        store = connect(primary)
        return append(store, "a") if operation == "append" else store.publish("builder", b"", b"one", b"")

    connect(primary).take_lease("builder", PATIENCE_SECONDS)
    patience(operation, 0.1)
    with replica.frozen():
        for _ in range(2):
            with pytest.raises(Unavailable, match="0 of 1 replicas confirmed"):
                write()
    patience(operation, PATIENCE_SECONDS)
    assert write() == 1
    assert revision(connect(replica)) == revision(connect(primary)) == 1


def test_waiting_can_be_turned_off(primary, replica, connect):
    with replica.frozen():
        assert append(connect(primary, "wait_replicas=0"), "a") == 1


def test_no_more_replicas_are_awaited_than_are_online(primary, replica, connect):
    assert append(connect(primary, "wait_replicas=2"), "a") == revision(connect(replica)) == 1


def test_a_waiting_write_goes_through_when_the_replica_dies(primary, replica, connect, patience):
    store = connect(primary)
    patience("append", PATIENCE_SECONDS)
    with ThreadPoolExecutor(1) as pool, replica.frozen():
        waiting = pool.submit(append, store, "a")
        eventually(lambda: revision(store), 1)
        assert not waiting.done()
        replica.kill()
        assert waiting.result() == 1


def test_min_replicas_refuses_writes_that_too_few_could_confirm(primary, replica, connect):
    store = connect(primary, "min_replicas=1")
    assert append(store, "a") == 1
    replica.kill()
    eventually(lambda: primary.client.info("replication")["connected_slaves"], 0)
    with pytest.raises(Unavailable, match="0 replicas online, and min_replicas is 1"):
        append(store, "b")
    assert revision(store) == 1


def test_a_replica_takes_writes_once_it_is_promoted_and_knows_earlier_requests(primary, replica, connect):
    assert append(connect(primary), "a") == 1
    store = connect(replica)
    with pytest.raises(Unavailable, match="is a replica"):
        append(store, "b")
    primary.kill()
    replica.client.replicaof("NO", "ONE")
    assert [append(store, "b"), append(store, "a")] == [2, 1]
