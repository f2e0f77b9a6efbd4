"""A real gRPC server inside the test's process, which starts far sooner than `deepcuts serve`."""

import tempfile
from pathlib import Path

import grpc

from deepcuts import Client
from deepcuts.errors import DeepcutsError
from deepcuts.recommender.v1.recommender_pb2_grpc import RecommenderServiceStub
from deepcuts.tag_graph.v1.tag_graph_pb2_grpc import TagGraphServiceStub
from deepcuts_core.replica.cache import Cache
from deepcuts_core.server.server import Server
from deepcuts_evaluation.service import EvaluationService
from deepcuts_language.service import LanguageService
from deepcuts_recommender.service import RecommenderService
from deepcuts_tag_graph.service import TagGraphService
from deepcuts_tag_graph.upkeep.scheduler import UpkeepSettings
from tests.harness.waiting import PATIENCE_SECONDS


class Node:
    """Runs tag-graph on a location, and a recommender. Given an address to follow, it runs only the latter.

    `client` is the Python client. `tag_graph` and `recommender` are bare stubs on `channel`, with no retries.
    `auto_tag` is off unless asked for, since its writes take revisions at times of their own.
    It has a cache of its own, as on another machine, unless `cache` names a folder.
    """

    def __init__(
        self,
        location=None,
        *,
        follow=None,
        recommender=True,
        evaluation=False,
        language=False,
        auto_tag=False,
        listen="127.0.0.1:0",
        warm=True,
        settings=None,
        cache=None,
        **upkeep,
    ):
        self.location, self.server = location, Server(listen, settings)
        self.address = self.server.address
        self._scratch = tempfile.TemporaryDirectory()
        self.cache = cache = Cache(cache or Path(self._scratch.name))
        upstream = (follow,) if follow else (self.server.inner_address, self.server.inner_credentials)
        services = [TagGraphService(cache, location, UpkeepSettings(**upkeep))] if location else []
        services += [RecommenderService(cache, *upstream)] if recommender else []
        services += [EvaluationService(cache, *upstream)] if evaluation else []
        services += [LanguageService(cache, *upstream, auto_tag=auto_tag)] if language else []
        self.services = services
        self.server.start(services)
        self.client = Client(self.address)
        self.channel = grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)])
        self.tag_graph = TagGraphServiceStub(self.channel)
        self.recommender = RecommenderServiceStub(self.channel)
        if warm:
            assert self.server.warm.wait(PATIENCE_SECONDS)

    def close(self):
        self.client.close()
        self.channel.close()
        self.server.stop(drain_seconds=0)
        self.cache.close()
        self._scratch.cleanup()


def refusal(call, *arguments, **options):
    """How a call to a stub or to the client fails, as `STATUS: message`."""
    try:
        answer = call(*arguments, **options)
    except grpc.RpcError as error:
        return f"{error.code().name}: {error.details()}"
    except DeepcutsError as error:
        return f"{error.status}: {error}"
    raise AssertionError(f"the call succeeded: {answer}")


def without_id(response):
    """Responses that are otherwise the same differ in their `recommendation_id`."""
    response.ClearField("recommendation_id")
    return response


def ids(tracks):
    return [track.track_id for track in tracks]


def recommended(response):
    return [entry.track.track_id for entry in response.recommendations]


def earned(response):
    """The recommended tracks that are no filler."""
    return [entry.track.track_id for entry in response.recommendations if not entry.filler]


def scores(response):
    return [(entry.track.track_id, entry.score) for entry in response.recommendations]


def visits(client, seeds, **options):
    """Every track that shares a tag with a seed, and how many it shares."""
    return dict(scores(client.recommend(seeds, algorithm="tf", alpha=1, beta=1, **options)))
