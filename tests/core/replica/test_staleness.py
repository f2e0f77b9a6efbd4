"""Only the time in which a replica could miss a takedown counts towards its limit."""

import signal
import threading

import pytest

from deepcuts_core.replica import freshness
from deepcuts_core.replica.freshness import PAUSE_SECONDS, Freshness
from deepcuts_core.server.settings import ServerSettings
from deepcuts_recommender.pipeline import warming
from tests.harness.metrics import highest
from tests.harness.node import refusal, visits
from tests.harness.processes import free_address
from tests.harness.sample import AFTER_SO_WHAT, SAMPLE
from tests.harness.stored import flip_a_bit
from tests.harness.tables import import_directly
from tests.harness.waiting import eventually

LIMIT = 3
NEW_TRACK = {"tracks": [("new", "")]}


def strict(metrics=None):
    return ServerSettings(max_staleness=LIMIT, metrics_listen=metrics)


def await_lag_past_the_limit(metrics):
    eventually(lambda: highest(metrics, "deepcuts_replica_lag_seconds") > LIMIT + 0.5, pause=0.1)


def test_a_pause_stops_the_staleness_clock_without_resetting_it(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(freshness, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    replica = Freshness()
    now[0] = 100
    replica.pause()
    now[0] += PAUSE_SECONDS + 20
    assert (replica.lag_seconds, replica.stale_seconds) == (now[0], 120)
    replica.heard(1)
    replica.serving(1)
    assert replica.stale_seconds == 0


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "hung"])
def test_no_replica_leaves_service_while_the_store_is_away(own_redis, serve, fault):
    import_directly(location := own_redis.location(), SAMPLE)
    tag_graph = serve(location, recommender=False, settings=strict())
    follower = serve(follow=tag_graph.address, settings=strict(metrics := free_address()))
    own_redis.send(fault)
    await_lag_past_the_limit(metrics)
    assert (visits(follower.client, "so-what"), tag_graph.client.statistics().tracks) == (AFTER_SO_WHAT, 7)
    assert highest(metrics, "deepcuts_replica_stale_seconds") < LIMIT
    assert highest(metrics, "deepcuts_replica_store_away") == 1
    own_redis.kill()


def test_a_replica_stays_in_service_while_it_loads_an_import(sample_location, serve, monkeypatch):
    may_load = threading.Event()
    monkeypatch.setattr(warming, "warm_up", lambda _: may_load.wait())
    may_load.set()
    node = serve(sample_location, settings=strict(metrics := free_address()))
    may_load.clear()
    import_directly(sample_location, NEW_TRACK)
    await_lag_past_the_limit(metrics)
    assert node.client.replica().tracks == 7
    may_load.set()
    eventually(lambda: node.client.replica().tracks, 8)


def test_a_replica_that_cannot_load_an_import_leaves_service(sample_location, serve, monkeypatch):
    monkeypatch.setattr(freshness, "PAUSE_SECONDS", 0.1)
    tag_graph = serve(sample_location, recommender=False)
    follower = serve(follow=tag_graph.address, settings=strict(metrics := free_address()))
    tag_graph.close()
    import_directly(sample_location, NEW_TRACK)
    flip_a_bit(sample_location.open(), "tracks")
    serve(sample_location, recommender=False, listen=tag_graph.address, warm=False)
    eventually(lambda: highest(metrics, "deepcuts_replica_stale_seconds") > LIMIT, pause=0.1)
    assert "past its limit" in refusal(follower.client.recommend, "so-what")
