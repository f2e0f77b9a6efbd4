"""The same calls through both Python clients, and over HTTP as protobuf and as JSON."""

import asyncio
import json
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from typing import Any, NamedTuple

from google.protobuf import json_format, message_factory

from benchmarks.cases import seed_lists
from benchmarks.measuring import beside, median_milliseconds
from benchmarks.stack import Bench
from deepcuts import AsyncClient, Client
from deepcuts.evaluation.v1 import evaluation_pb2
from deepcuts.recommender.v1 import recommender_pb2
from deepcuts.tag_graph.v1 import tag_graph_pb2

_CASES = 41
_METHODS = {
    name: method
    for contract in (tag_graph_pb2, evaluation_pb2, recommender_pb2)
    for service in contract.DESCRIPTOR.services_by_name.values()
    for name, method in service.methods_by_name.items()
}
_BLOCKING = "`Client`"

Ids = list[str]


class _Call(NamedTuple):
    # The recommender's, if several services have one of this name.
    method: str
    # Both take a case's track ids. This one also takes either client.
    through: Callable[[Any, Ids], Any]
    body: Callable[[Ids], dict[str, object]]


def _seeds(ids: Ids) -> list[dict[str, str]]:
    return [{"trackId": one} for one in ids[:10]]


def _recommend(size: int) -> _Call:
    return _Call(
        "Recommend",
        lambda client, ids: client.recommend(ids[:10], page_size=size),
        lambda ids: {"seeds": _seeds(ids), "pageSize": size},
    )


def _rank(count: int) -> _Call:
    return _Call(
        "RankTracks",
        lambda client, ids: client.rank_tracks(ids[:10], ids[-count:]),
        lambda ids: {"seeds": _seeds(ids), "trackIds": ids[-count:]},
    )


def _set_attributes(count: int) -> _Call:
    return _Call(
        "SetAttributes",
        lambda client, ids: client.set_attributes(ids[:count], {"timed": "yes"}),
        lambda ids: {"trackIds": ids[:count], "attributes": [{"name": "timed", "value": "yes"}]},
    )


_CALLS = {
    "An empty call": _Call("GetReplica", lambda client, _: client.replica(), lambda _: {}),
    "Recommend, a page of 10": _recommend(10),
    "Recommend, a page of 1,000": _recommend(1000),
    "RecommendAlbums": _Call(
        "RecommendAlbums",
        lambda client, ids: client.recommend_albums(ids[:10]),
        lambda ids: {"seeds": _seeds(ids)},
    ),
    "RankTracks, 10": _rank(10),
    "RankTracks, 1,000": _rank(1000),
    "ListOutcomes": _Call(
        "ListOutcomes",
        lambda client, _: client.outcomes(),
        lambda _: {},
    ),
    "ListModels": _Call("ListModels", lambda client, _: client.models(), lambda _: {}),
    # Edits come last, or the reads would wait for them.
    "SetAttributes, 1": _set_attributes(1),
    "SetAttributes, 100": _set_attributes(100),
}


def _over_http(
    connection: HTTPConnection, call: _Call, cases: list[list[Ids]]
) -> dict[str, Callable[[int], object]]:
    method = _METHODS[call.method]
    request, response = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
    messages = [json_format.ParseDict(call.body(ids), request()) for ids in cases[0]]

    def post(body: bytes, codec: str) -> bytes:
        path = f"/{method.containing_service.full_name}/{method.name}"
        connection.request("POST", path, body, {"Content-Type": f"application/{codec}"})
        answer = connection.getresponse()
        if answer.status != 200:
            raise RuntimeError(answer.read())
        return answer.read()

    return {
        "HTTP, protobuf": lambda at: response.FromString(post(messages[at].SerializeToString(), "proto")),
        "HTTP, JSON": lambda at: json.loads(post(json.dumps(call.body(cases[1][at])).encode(), "json")),
    }


def run(bench: Bench) -> None:
    server, http = bench.whole_server
    # Each transport has its own cases, so none finds the caches filled by another.
    lists = seed_lists(bench.data, 1, 4 * _CASES, 1010)
    cases = [lists[at::4] for at in range(4)]
    with (
        Client(server.address) as client,
        asyncio.Runner() as runner,
        closing(HTTPConnection(http)) as connection,
    ):
        waiting, wait = runner.run(_connected(server.address)), runner.get_loop().run_until_complete

        def times(call: _Call) -> dict[str, float]:
            contenders = {
                _BLOCKING: lambda at: call.through(client, cases[2][at]),
                "`AsyncClient`": lambda at: wait(call.through(waiting, cases[3][at])),
                **_over_http(connection, call, cases),
            }
            return median_milliseconds(contenders, range(_CASES))

        for name, call in _CALLS.items():
            ms = times(call)
            blocking = ms.pop(_BLOCKING)
            cells = {transport: beside(own, blocking) for transport, own in ms.items()}
            bench.record("http", {"Call": name}, {_BLOCKING: f"{blocking:.2f}"} | cells)
        wait(waiting.close())


async def _connected(address: str) -> AsyncClient:
    return AsyncClient(address)
