"""What the Python client adds to the stubs."""

import socket
import subprocess
import sys

from deepcuts import INTENT_MIX, INTENT_NEXT, INTENT_SIMILAR, Client, limits
from deepcuts.errors import Unavailable
from deepcuts.tag_graph.v1.edit_pb2 import DeleteTracksRequest
from deepcuts.tag_graph.v1.model_pb2 import ModelPiece, PublishModelRequest
from deepcuts.tag_graph.v1.tag_graph_pb2_grpc import TagGraphServiceStub
from deepcuts_tag_graph.api import edit_checks
from deepcuts_tag_graph.upkeep.models import ModelHistory
from tests.harness.node import refusal, visits
from tests.harness.processes import free_address
from tests.harness.sample import AFTER_SO_WHAT

_LOADED_BY_IMPORT = """
import sys, grpc, google.protobuf
before = set(sys.modules)
import deepcuts
print(*sorted({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
"""


def test_importing_deepcuts_loads_only_grpcio_and_protobuf():
    loaded = subprocess.check_output([sys.executable, "-c", _LOADED_BY_IMPORT], text=True).split()
    assert set(loaded) - {"grpc", "google"} == {"deepcuts"}


def test_a_services_own_variable_overrides_the_general_one_and_an_argument_overrides_both(
    sample, monkeypatch
):
    monkeypatch.setenv("DEEPCUTS_ADDRESS", nowhere := free_address())
    monkeypatch.setenv("DEEPCUTS_RECOMMENDER_ADDRESS", sample.address)
    with Client() as client:
        assert visits(client, "so-what") == AFTER_SO_WHAT
        assert refusal(client.statistics).startswith(f"UNAVAILABLE: deepcuts at {nowhere} is unavailable")
    monkeypatch.setenv("DEEPCUTS_TAG_GRAPH_ADDRESS", nowhere)
    with Client(sample.address) as client:
        assert client.statistics().tracks == 7


def test_a_server_that_never_answers_meets_the_deadline():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        Client(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.05) as client,
    ):
        assert refusal(client.statistics).startswith("DEADLINE_EXCEEDED")


def test_a_service_that_the_server_does_not_run_is_explained(sample, serve):
    alone = serve(follow=sample.address)
    assert refusal(alone.client.statistics) == (
        f"UNIMPLEMENTED: the server at {alone.address} does not run the service that this call needs"
    )


def test_an_unknown_algorithm_lists_the_known_ones(sample):
    failure = refusal(sample.client.recommend, "blue", algorithm="magic")
    assert failure.startswith("INVALID_ARGUMENT: algorithm must be one of")
    assert "tf-idf" in failure


def test_an_intent_is_named_in_words(sample):
    asked = [sample.client.recommend("blue", intent=name).intent for name in (None, "mix", "next")]
    assert asked == [INTENT_SIMILAR, INTENT_MIX, INTENT_NEXT]
    failure = refusal(sample.client.recommend_artists, "blue", intent="radio")
    assert failure == "INVALID_ARGUMENT: intent must be one of similar, mix, next, not 'radio'"


def test_a_request_as_large_as_the_limit_is_retried(node, monkeypatch):
    real, attempts = edit_checks.delete_tracks, []

    def away_at_first(request):
        attempts.append(request.ByteSize())
        if len(attempts) == 1:
            raise Unavailable("the store is away")
        return real(DeleteTracksRequest(track_ids=["joga"]))

    monkeypatch.setattr(edit_checks, "delete_tracks", away_at_first)
    assert node.client.delete_tracks("x" * (limits.MESSAGE_BYTES - 8), request_id="a") == 2
    assert attempts == [limits.MESSAGE_BYTES] * 2


def test_a_stream_past_the_limit_of_a_request_is_not_kept_for_a_retry(node, monkeypatch):
    attempts = []

    def away_at_the_end(_history, requests, *_):
        attempts.append(sum(len(request.piece.arrow) for request in requests))
        raise Unavailable("the store is away")

    monkeypatch.setattr(ModelHistory, "publish", away_at_the_end)
    piece = PublishModelRequest(piece=ModelPiece(arrow=bytes(limits.MESSAGE_BYTES // 32)))
    publish = TagGraphServiceStub(node.client.tag_graph.channel).PublishModel
    assert refusal(publish, iter([piece] * 34)).startswith("UNAVAILABLE")
    assert attempts == [34 * len(piece.piece.arrow)]
