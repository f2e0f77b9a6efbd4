"""Every method gets requests that are well formed and odd in every way that its contract's types allow."""

import json
import sys
from contextlib import closing
from functools import cache

import grpc
import pyarrow as pa
import pytest
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from hypothesis import given, settings
from hypothesis import strategies as st

from deepcuts import Filter, RecommendRequest, Seed
from deepcuts.tag_graph.v1.browse_pb2 import ListTagsRequest
from deepcuts_core.catalogue.ipc import to_bytes
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.replica import replica
from deepcuts_core.server.http.json_mapping import to_json
from deepcuts_tag_graph.recovery import holders
from tests.harness.http import connect, post, with_http
from tests.harness.node import Node
from tests.harness.stored import behind
from tests.harness.waiting import PATIENCE_SECONDS

SERVICES = (
    "recommender.v1.Recommender",
    "evaluation.v1.Evaluation",
    "language.v1.Language",
    "tag_graph.v1.Sync",
    "tag_graph.v1.TagGraph",
)
METHODS = [
    method
    for name in SERVICES
    for method in descriptor_pool.Default().FindServiceByName(f"deepcuts.{name}Service").methods
]
UNARY = [method for method in METHODS if not (method.client_streaming or method.server_streaming)]
ODD_JSON = [
    None,
    True,
    -1,
    1.5,
    10**400,
    1e308,
    "",
    "1",
    "NaN",
    "\ud800",
    "\0",
    [],
    [None],
    [[]],
    {},
    {"": {}},
]
# How many leading fields a message needs, if more than one.
NEEDED_FIELDS = {
    "Listen": 2,
    "Playlist": 2,
    "Attribute": 2,
    "SetAttributesRequest": 2,
    "StorePredictionsRequest": 2,
    "PredictedTrack": 4,
}
ODD_TEXT = [
    "",
    " ",
    "\0",
    "\n",
    "a" * 513,
    "é" * 5000,
    "\U0010ffff",
    "\u0301",
    "夜",
    "%s{0}",
    "-",
    "pt-BR",
    "und",
]
FLOATS = [0.0, -0.0, 5e-324, 1e-300, 0.5, 1.0, -1.0, 100.0, 1e308, -1e308, sys.float_info.max]
FLOATS += [float("nan"), float("inf"), float("-inf")]
ARROW = [
    to_bytes(table).to_pybytes()
    for table in (
        pa.table({}),
        pa.table({"track_id": ["new", None, ""], "title": [None, "\0", "x"], "year": [-1, 2**40, None]}),
        pa.table({"track_id": ["tide"], "tag": ["odd"], "weight": [float("nan")], "user_id": [7]}),
        pa.table({"track_id": [["nested"]]}),
        *(
            pa.table(
                {"track_id": ["tide"] * len(vectors), "vector": pa.array(vectors, pa.list_(pa.float32()))}
            )
            for vectors in ([[1.0], [1.0, 2.0]], [[None, float("nan")]], [[]], [None])
        ),
    )
]


@pytest.fixture(scope="module")
def target(redis_server, trained):
    behind(location := redis_server.location()).replace_contents(behind(trained.location).contents())
    with (
        closing(Node(location, evaluation=True, language=True, settings=with_http())) as node,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(replica, "MOST_WAIT_SECONDS", 0.001)
        # A follower that claims another catalogue would hold up the writes that come after it.
        patch.setattr(holders, "REMEMBERED_SECONDS", 0)
        page = node.recommender.Recommend(
            RecommendRequest(seeds=[Seed(track_id="tide")], filter=Filter(), page_size=2)
        )
        node.tokens = [
            page.next_page_token,
            node.tag_graph.ListTags(ListTagsRequest(page_size=1)).next_page_token,
        ]
        yield node


def texts_for(name, fiction, tokens):
    """Mostly values that pass the first checks, so that the oddities beside them are reached."""
    likely = {
        "track_id": [*fiction.seeds, *fiction.taken_down, "tide", "lonely", "gull"],
        "user_id": [fiction.listener],
        "page_token": [
            "",
            "",
            *tokens,
            *(token[:-3] for token in tokens),
            *(token + "AAAA" for token in tokens),
        ],
        "language": ["en", "pt"],
        "table": list(TABLES),
        "paths": ["title", "tags", "track_id", "embedding", "*"],
        "name": ["Harbour", "territory", "ranker", "language"],
    }
    usual = next((values for key, values in likely.items() if key in name), ["rock", "sea shanty", "Shore"])
    return st.one_of(*[st.sampled_from(usual)] * 4, st.sampled_from(ODD_TEXT), st.text(max_size=8))


def integers(bits):
    limits = st.sampled_from([-(2 ** (bits - 1)), -1, 999, 1001, 2 ** (bits - 1) - 1])
    return st.one_of(st.integers(0, 5), st.integers(0, 5), limits)


def requests(descriptor, fiction, tokens):
    @cache
    def messages(kind):
        own = {field.name: values(field) for field in kind.fields}
        # Few fields at a time, or the first check would refuse nearly all. The first is usually required.
        chosen = st.sets(st.sampled_from(list(own)), max_size=3) if own else st.just(set())
        named = chosen.flatmap(
            lambda names: st.fixed_dictionaries({name: own[name] for name in sorted(names)})
        )
        needed = kind.fields[: NEEDED_FIELDS.get(kind.name, 1)]
        first = st.fixed_dictionaries({field.name: own[field.name] for field in needed})
        fields = st.one_of(st.builds(dict.__or__, first, named), st.builds(dict.__or__, first, named), named)
        return fields.map(lambda given: message_factory.GetMessageClass(kind)(**given))

    def values(field):
        one = {
            FieldDescriptor.CPPTYPE_MESSAGE: lambda: messages(field.message_type),
            FieldDescriptor.CPPTYPE_BOOL: st.booleans,
            FieldDescriptor.CPPTYPE_DOUBLE: lambda: st.sampled_from(FLOATS) | st.floats(0, 1),
            FieldDescriptor.CPPTYPE_FLOAT: lambda: st.sampled_from(FLOATS) | st.floats(-1, 1, width=32),
            FieldDescriptor.CPPTYPE_ENUM: lambda: st.integers(-1, 6),
            FieldDescriptor.CPPTYPE_INT32: lambda: integers(32),
            FieldDescriptor.CPPTYPE_INT64: lambda: integers(64),
            FieldDescriptor.CPPTYPE_UINT32: lambda: st.integers(0, 2**32 - 1),
            FieldDescriptor.CPPTYPE_UINT64: lambda: st.integers(0, 2**64 - 1),
            FieldDescriptor.CPPTYPE_STRING: lambda: (
                st.sampled_from(ARROW) | st.binary(max_size=12)
                if field.type == FieldDescriptor.TYPE_BYTES
                else texts_for(field.name, fiction, tokens)
            ),
        }[field.cpp_type]()
        if not field.is_repeated:
            return one
        few = st.lists(one, min_size=1, max_size=3)
        return st.one_of(
            *[few] * 12, st.just([]), one.map(lambda item: [item] * (10_001 if len(str(item)) < 99 else 9))
        )

    return messages(descriptor)


def status_of(channel, method, sent):
    kind = "_".join(
        "stream" if side else "unary" for side in (method.client_streaming, method.server_streaming)
    )
    call = getattr(channel, kind)(f"/{method.containing_service.full_name}/{method.name}")
    encoded = [request.SerializeToString() for request in sent]
    try:
        answer = call(iter(encoded) if method.client_streaming else encoded[0], timeout=PATIENCE_SECONDS)
        if method.name == "Follow":
            next(answer)
            answer.cancel()
        elif method.server_streaming:
            list(answer)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


@pytest.mark.parametrize("method", METHODS, ids=[method.full_name.partition("v1.")[2] for method in METHODS])
def test_no_request_gets_an_internal_error_or_stops_the_server(target, fiction, method):
    each, seen = requests(method.input_type, fiction, tuple(target.tokens)), []

    @settings(max_examples=300 if "Recommend" in method.name else 120)
    @given(st.lists(each, max_size=4) if method.client_streaming else st.tuples(each))
    def check(sent):
        seen.append(status_of(target.channel, method, sent))
        assert seen[-1] not in ("UNKNOWN", "INTERNAL", "DEADLINE_EXCEEDED")

    check()
    assert {"OK", "NOT_FOUND"} & set(seen) or method.client_streaming, "no request got past the first checks"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replica, "MOST_WAIT_SECONDS", PATIENCE_SECONDS)
        revision = target.client.statistics().revision
        for ask in (target.client.replica, target.client.evaluation_replica, target.client.language_replica):
            assert ask(min_revision=revision).revision >= revision


def places(value):
    """Each container in a JSON value, with each of its first keys."""
    keys = value if isinstance(value, dict) else range(min(len(value), 3)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("method", UNARY, ids=[method.full_name.partition("v1.")[2] for method in UNARY])
def test_no_request_over_http_gets_an_internal_error_even_with_values_of_the_wrong_type(
    target, fiction, method
):
    name, seen = f"{method.containing_service.full_name}/{method.name}", set()
    response_class = message_factory.GetMessageClass(method.output_type)

    def send(connection, body, **headers):
        answer = post(connection, name, body, **headers)
        seen.add(answer.status)
        assert answer.status in (200, 400, 404, 409, 429, 503), answer.body
        return answer

    @settings(max_examples=25)
    @given(requests(method.input_type, fiction, tuple(target.tokens)), st.data())
    def check(request, data):
        answer = send(connection, request.SerializeToString(), content_type="application/proto")
        if answer.status == 200:
            response = response_class.FromString(answer.body)
            assert json.loads(to_json(response)) == json_format.MessageToDict(response)
        try:
            fields = json_format.MessageToDict(request)
        except (json_format.Error, ValueError):
            # JSON has no way to write some times and field masks.
            return
        assert json.loads(to_json(request)) == fields
        send(connection, fields)
        if spots := list(places(fields)):
            container, key = spots[data.draw(st.integers(0, len(spots) - 1))]
            container[key] = data.draw(st.sampled_from(ODD_JSON))
            send(connection, fields)

    with closing(connect(target)) as connection:
        check()
    assert {200, 404} & seen, "no request got past the first checks"
