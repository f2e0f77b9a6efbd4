"""Health, reflection, thread pools and unexpected errors."""

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest
from grpc_reflection.v1alpha.reflection_pb2_grpc import ServerReflectionStub

from deepcuts import Track
from deepcuts.errors import FailedPrecondition
from deepcuts.recommender.v1.recommender_pb2 import GetReplicaRequest
from deepcuts.tag_graph.v1.sync_pb2 import FollowRequest
from deepcuts.tag_graph.v1.sync_pb2_grpc import SyncServiceStub
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.server.server import Server
from tests.harness.node import refusal
from tests.harness.processes import free_address
from tests.harness.waiting import PATIENCE_SECONDS, eventually

TAG_GRAPH = "deepcuts.tag_graph.v1.TagGraphService"
RECOMMENDER = "deepcuts.recommender.v1.RecommenderService"


def health(node, service=""):
    response = HealthStub(node.channel).Check(HealthCheckRequest(service=service), timeout=PATIENCE_SECONDS)
    return HealthCheckResponse.ServingStatus.Name(response.status)


def reflect(node, **question):
    requests = iter([ServerReflectionRequest(**question)])
    return next(ServerReflectionStub(node.channel).ServerReflectionInfo(requests))


def test_a_server_with_an_empty_catalogue_is_serving(empty):
    assert [health(empty, name) for name in ("", TAG_GRAPH, RECOMMENDER)] == ["SERVING"] * 3
    assert refusal(health, empty, "other.Service").startswith("NOT_FOUND")


def test_a_watch_of_an_unknown_name_stays_open_and_holds_neither_a_thread_nor_the_name(node):
    def watch(name):
        return HealthStub(node.channel).Watch(HealthCheckRequest(service=name), timeout=PATIENCE_SECONDS)

    # More than the health service has threads.
    streams = [watch(f"other.Service{number}") for number in range(100)]
    assert {next(stream).status for stream in streams} == {HealthCheckResponse.SERVICE_UNKNOWN}
    assert next(watch(RECOMMENDER)).status == HealthCheckResponse.SERVING
    assert all(stream.is_active() for stream in streams)
    assert set(node.server._readiness.servicer._send_response_callbacks) <= {RECOMMENDER}


def test_a_recommender_is_not_serving_until_it_has_the_catalogue(serve, sample_location):
    address = free_address()
    early = serve(follow=address, warm=False)
    assert [health(early), health(early, RECOMMENDER)] == ["NOT_SERVING"] * 2
    serve(sample_location, listen=address, recommender=False)
    eventually(lambda: health(early), "SERVING")
    assert early.client.replica().tracks == 7


def test_reflection_lists_and_describes_the_services(sample):
    listed = {service.name for service in reflect(sample, list_services="").list_services_response.service}
    assert listed >= {TAG_GRAPH, RECOMMENDER, "grpc.health.v1.Health"}
    for name in listed:
        files = reflect(sample, file_containing_symbol=name).file_descriptor_response.file_descriptor_proto
        file = FileDescriptorProto.FromString(files[0])
        assert name in [f"{file.package}.{service.name}" for service in file.service]


def test_followers_and_a_swamped_service_hold_up_neither_health_nor_other_services(node):
    streams = [SyncServiceStub(node.channel).Follow(FollowRequest()) for _ in range(40)]
    assert {next(stream).pointer.import_revision for stream in streams} == {1}
    waiting = [node.recommender.GetReplica.future(GetReplicaRequest(min_revision=2)) for _ in range(40)]
    assert health(node) == "SERVING"
    node.client.upsert_tracks([Track(track_id="new")])
    assert {call.result().tracks for call in waiting} == {8}


def test_an_unexpected_error_is_internal_and_keeps_its_details_to_the_log(sample, monkeypatch):
    def broken(_):
        raise ValueError("a private detail")

    with monkeypatch.context() as patch:
        patch.setattr(Catalogue, "statistics", property(broken))
        assert (
            refusal(sample.client.statistics) == "INTERNAL: internal error: the server's log has the details"
        )
    assert sample.client.statistics().tracks == 7


def test_a_second_server_cannot_share_the_port(sample):
    with pytest.raises(FailedPrecondition, match="the port is in use"):
        Server(sample.address)


@pytest.mark.parametrize("listen", ["127.0.0.1", "127.0.0.1:port", "127.0.0.1:65536"])
def test_an_address_to_listen_on_needs_a_host_and_a_port(listen):
    with pytest.raises(FailedPrecondition, match="HOST:PORT"):
        Server(listen)
