"""`deepcuts_calls_total` counts what callers saw."""

import time
from collections import Counter

import pytest

from deepcuts.tag_graph.v1.sync_pb2 import FollowRequest
from deepcuts.tag_graph.v1.sync_pb2_grpc import SyncServiceStub
from deepcuts_core.server.metrics import CALLS
from tests.core.server.test_operating import SLOW, Gate
from tests.core.server.test_server import RECOMMENDER
from tests.harness.node import refusal
from tests.harness.waiting import eventually


def counter(method):
    """Gives the method's calls from now on, by status."""

    def totals():
        samples = (one for one in next(iter(CALLS.collect())).samples if one.name.endswith("_total"))
        return Counter({one.labels["status"]: one.value for one in samples if one.labels["method"] == method})

    before = totals()
    return lambda: totals() - before


@pytest.mark.parametrize("status", ["DEADLINE_EXCEEDED", "CANCELLED"])
def test_calls_that_were_given_up_at_work_or_in_the_queue_are_not_ok(node, monkeypatch, status):
    gate, counted = Gate(monkeypatch), counter(f"{RECOMMENDER}/Recommend")
    calls = [
        node.recommender.Recommend.future(SLOW, timeout=60 if status == "CANCELLED" else 1) for _ in range(20)
    ]
    eventually(lambda: len(gate.entered), 16)
    time.sleep(0.2)
    if status == "CANCELLED":
        for call in calls:
            call.cancel()
    assert {call.code().name for call in calls} == {status}
    time.sleep(0.2)
    gate.open.set()
    eventually(lambda: counted().total(), 20)
    assert counted() == {status: 20}


def test_streams_that_expire_or_are_cancelled_are_counted(serve, sample_location):
    follow = SyncServiceStub(serve(sample_location, recommender=False).channel).Follow
    counted = counter("deepcuts.tag_graph.v1.SyncService/Follow")
    assert refusal(list, follow(FollowRequest(), timeout=0.3)).startswith("DEADLINE_EXCEEDED")
    next(stream := follow(FollowRequest()))
    stream.cancel()
    eventually(counted, {"DEADLINE_EXCEEDED": 1, "CANCELLED": 1})


def test_a_request_that_cannot_be_read_is_refused_and_counted(sample):
    counted = counter(method := f"{RECOMMENDER}/Recommend")
    garbled = refusal(sample.channel.unary_unary(f"/{method}"), b"\xff")
    assert garbled.startswith("INVALID_ARGUMENT: the request cannot be read")
    assert "without a request" in refusal(sample.channel.stream_unary(f"/{method}"), iter(()))
    assert counted() == {"INVALID_ARGUMENT": 2}
