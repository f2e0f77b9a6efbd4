"""Shedding, deadlines, staleness, metrics, balancing and shutting down."""

import threading
import time
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from types import SimpleNamespace

import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from deepcuts import Client, RecommendRequest, Seed
from deepcuts.recommender.v1.recommender_pb2 import BatchRecommendRequest
from deepcuts_cli.main import app
from deepcuts_core.server import logs
from deepcuts_core.server.admission import compute_slots, long_requests, pools
from deepcuts_core.server.server import Server
from deepcuts_core.server.settings import ServerSettings
from deepcuts_recommender.api import servicer
from tests.core.server.test_server import RECOMMENDER, health
from tests.harness.node import refusal
from tests.harness.processes import free_address
from tests.harness.sample import SAMPLE
from tests.harness.tables import import_directly
from tests.harness.waiting import PATIENCE_SECONDS, eventually

SEED = SAMPLE["tracks"][0][0]
REQUEST = RecommendRequest(seeds=[Seed(track_id=SEED)])
SLOW = RecommendRequest(seeds=[Seed(track_id=SEED)], explain=True)


class Gate:
    """Holds up the requests that ask to explain."""

    def __init__(self, monkeypatch):
        self.open, self.entered, real = threading.Event(), [], servicer.read_request

        def held(message):
            request = real(message)
            if request.explain:
                self.entered.append(request)
                self.open.wait(PATIENCE_SECONDS)
            return request

        monkeypatch.setattr(servicer, "read_request", held)


@pytest.fixture
def gate(monkeypatch):
    gate = Gate(monkeypatch)
    yield gate
    gate.open.set()


def test_overload_is_shed_at_once_while_health_and_admitted_calls_are_answered(node, gate, monkeypatch):
    monkeypatch.setattr(pools, "_MAX_QUEUED", 4)
    calls = [node.recommender.Recommend.future(SLOW) for _ in range(60)]
    eventually(lambda: sum(call.done() for call in calls), 40)
    assert health(node) == "SERVING"
    gate.open.set()
    assert Counter(call.code().name for call in calls) == {"OK": 20, "RESOURCE_EXHAUSTED": 40}
    assert node.recommender.Recommend(REQUEST).recommendations


def test_a_worker_pool_queues_fewer_calls_the_longer_they_take():
    def admitted(seconds):
        with pools.WorkerPool("test", 1, max_wait=0.05) as pool:
            for _ in range(10):
                pool.submit(time.sleep, seconds).result()
            release, count = threading.Event(), 0
            while not pool.is_overloaded():
                pool.submit(release.wait)
                count += 1
            release.set()
        return count

    assert 1 <= admitted(0.05) <= 4 < admitted(0)


def test_a_worker_pool_whose_calls_have_stalled_is_overloaded():
    with pools.WorkerPool("test", 1, max_wait=0.05) as pool:
        release = threading.Event()
        for _ in range(2):
            pool.submit(release.wait, 2 * PATIENCE_SECONDS)
        eventually(pool.is_overloaded)
        release.set()


def test_only_a_few_calls_compute_at_once():
    own, patient = compute_slots.ComputeSlots(), SimpleNamespace(time_remaining=lambda: 1)

    def one_more():
        with own.acquire(patient):
            return "done"

    with ExitStack() as stack:
        pool, taken = stack.enter_context(ThreadPoolExecutor(1)), stack.enter_context(ExitStack())
        for _ in range(compute_slots.SLOTS):
            taken.enter_context(own.acquire(patient))
        waiting = pool.submit(one_more)
        assert not wait([waiting], 0.1).done
        taken.close()
        assert waiting.result(PATIENCE_SECONDS) == "done"


def test_a_call_whose_deadline_passed_in_the_queue_is_never_worked_on(node, gate):
    busy = [node.recommender.Recommend.future(SLOW) for _ in range(16)]
    eventually(lambda: len(gate.entered), 16)
    assert refusal(node.recommender.Recommend, SLOW, timeout=0.2).startswith("DEADLINE_EXCEEDED")
    time.sleep(0.1)
    gate.open.set()
    assert all(call.result().recommendations for call in busy)
    node.recommender.Recommend(REQUEST)
    assert len(gate.entered) == 16


def test_long_batches_are_interleaved_and_hold_up_neither_single_calls_nor_short_batches(node, gate):
    long = BatchRecommendRequest(requests=[SLOW] * 20)
    calls = [node.recommender.BatchRecommend.future(long) for _ in range(long_requests.MAX_IN_FLIGHT + 3)]
    eventually(lambda: sum(call.done() for call in calls), 3)
    assert node.client.recommend(SEED).recommendations
    assert len(node.client.batch_recommend([REQUEST] * 2)) == 2
    eventually(lambda: len(gate.entered), 2)
    gate.open.set()
    assert Counter(call.code().name for call in calls) == {
        "OK": long_requests.MAX_IN_FLIGHT,
        "RESOURCE_EXHAUSTED": 3,
    }


def test_a_cut_off_replica_leaves_service_only_if_it_has_a_limit_and_then_comes_back(serve, sample_location):
    source = serve(sample_location, recommender=False)
    strict, lenient = (
        serve(follow=source.address, settings=ServerSettings(max_staleness=limit)) for limit in (3, 0)
    )
    source.close()
    eventually(lambda: health(strict, RECOMMENDER), "NOT_SERVING")
    assert "past its limit" in refusal(strict.recommender.Recommend, REQUEST)
    assert health(strict, "liveness") == health(lenient) == "SERVING"
    assert lenient.client.recommend(SEED).recommendations
    serve(sample_location, recommender=False, listen=source.address)
    eventually(lambda: health(strict), "SERVING")
    assert strict.client.recommend(SEED).recommendations


def test_the_staleness_limit_is_a_day_unless_the_command_says_otherwise(monkeypatch, tmp_path):
    def limit(*options):
        def note(server, services, *_):
            server.start(services)
            limits.append(services[0].replica.max_staleness)
            server.stop(0)

        limits = []
        monkeypatch.setattr(Server, "run_until_signalled", note)
        monkeypatch.setattr(logs, "configure_logs", lambda _: None)
        CliRunner().invoke(
            app, ["serve", "tag-graph", "--listen=127.0.0.1:0", f"--data={tmp_path}", *options]
        )
        return limits

    assert limit() == [24 * 3600]
    assert [limit(f"--max-staleness={seconds}") for seconds in (0, 1, 60)] == [[None], [], [60]]


def test_metrics_count_calls_filler_and_lag(serve, trained_location, fiction):
    address = free_address()
    node = serve(trained_location, settings=ServerSettings(metrics_listen=address))

    def scrape():
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://{address}/metrics"
        ) as page:
            families = text_string_to_metric_families(page.read().decode())
        return Counter(
            {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
        )

    before, method = scrape(), f"{RECOMMENDER}/Recommend"
    node.client.recommend(fiction.seeds, page_size=7)
    node.client.recommend("lonely", algorithm="tag-cosine", page_size=5)
    refusal(node.client.recommend, "no such track")
    after, replica = scrape(), node.client.replica()
    added = after - before
    assert [added["deepcuts_calls_total", method, status] for status in ("OK", "NOT_FOUND")] == [2, 1]
    assert added["deepcuts_call_seconds_count", method] == 3
    assert [added["deepcuts_recommendations_total", filler] for filler in ("false", "true")] == [7, 5]
    assert after["deepcuts_replica_revision", "recommender"] == replica.revision
    assert 0 < after["deepcuts_replica_lag_seconds", "recommender"] < PATIENCE_SECONDS
    assert after["deepcuts_model_info", "ranker", replica.ranker_version] == 1


def test_a_client_spreads_calls_over_ready_replicas_and_takes_in_one_that_comes_later(
    serve, redis_server, sample
):
    import_directly(location := redis_server.location(), {"tracks": [("only", "Only")]})
    later, loading = free_address(), serve(follow=free_address(), warm=False)
    with Client(f"{sample.address}, {loading.address},{later}", timeout=2) as client:
        client.recommender.wait(PATIENCE_SECONDS)
        assert {client.replica().tracks for _ in range(10)} == {7}
        newcomer = serve(location, listen=later)
        eventually(lambda: {client.replica().tracks for _ in range(4)}, {1, 7})
        began = time.monotonic()
        newcomer.server.stop(drain_seconds=PATIENCE_SECONDS)
        assert time.monotonic() - began < PATIENCE_SECONDS / 2, "the client's health watch held up the drain"
        assert {client.replica().tracks for _ in range(10)} == {7}


def test_old_connections_are_renewed_without_a_failed_call(serve, sample_location):
    node = serve(sample_location, settings=ServerSettings(max_connection_age=0.3))
    states = []
    node.channel.subscribe(states.append)

    def renewals():
        assert node.recommender.Recommend(REQUEST).recommendations
        return states.count(grpc.ChannelConnectivity.READY)

    eventually(lambda: renewals() >= 3)


def test_a_stopping_server_answers_as_not_serving_for_its_delay(node):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(node.server.stop, 1, delay_seconds=2)
        eventually(lambda: health(node), "NOT_SERVING")
        assert health(node, "liveness") == "SERVING"
        assert node.recommender.Recommend(REQUEST).recommendations
    assert refusal(node.recommender.Recommend, REQUEST).startswith("UNAVAILABLE")
