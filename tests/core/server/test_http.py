"""The HTTP port: its protocol, its guards, and what it shares with gRPC."""

import gzip
import json
import socket
import ssl
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPSConnection
from types import SimpleNamespace

import pytest
import trustme
from google.protobuf import json_format
from prometheus_client import REGISTRY

from deepcuts import limits
from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_core.server.access import Tokens
from deepcuts_core.server.admission import pools
from deepcuts_core.server.http import calls, connections
from deepcuts_core.server.http.sites import SiteGuard
from deepcuts_core.server.server import Server
from deepcuts_core.server.settings import ServerSettings, host_and_port
from deepcuts_recommender.api import servicer
from tests.harness.http import RECOMMEND, TAG_GRAPH, connect, post, with_http
from tests.harness.node import Node, refusal
from tests.harness.processes import free_address
from tests.harness.sample import SAMPLE
from tests.harness.tables import import_directly
from tests.harness.waiting import PATIENCE_SECONDS, eventually

REQUEST = {"seeds": [{"trackId": "so-what"}]}
ENCODED = json.dumps(REQUEST).encode()
SLOW = REQUEST | {"explain": True}
DELETE = f"{TAG_GRAPH}/DeleteTracks"
HEAD = f"POST /{RECOMMEND} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n".encode()


@pytest.fixture(scope="module")
def shared(redis_server):
    import_directly(location := redis_server.location(), SAMPLE)
    with closing(Node(location, settings=with_http(http_allowed_hosts=["music.example"]))) as node:
        yield node
        assert node.client.statistics().revision == 1, "a refused edit was applied"


@pytest.fixture
def own(serve, sample_location):
    return lambda *tokens, **settings: serve(sample_location, settings=with_http(*tokens, **settings))


@pytest.fixture
def gate(monkeypatch):
    """Holds up the requests that ask to explain."""
    gate, real = SimpleNamespace(open=threading.Event(), entered=threading.Event()), servicer.read_request

    def held(message):
        if message.explain:
            gate.entered.set()
            gate.open.wait(PATIENCE_SECONDS)
        return real(message)

    monkeypatch.setattr(servicer, "read_request", held)
    yield gate
    gate.open.set()


@pytest.fixture
def dial():
    """Opens a bare connection to a node, and sends these bytes."""
    with ExitStack() as stack:

        def dial(node, sent=b""):
            address = host_and_port(node.server.http.address)
            (opened := stack.enter_context(socket.create_connection(address, PATIENCE_SECONDS))).sendall(sent)
            return opened

        yield dial


def call(node, name=RECOMMEND, body=REQUEST, **headers):
    with closing(connect(node)) as connection:
        return post(connection, name, body, **headers)


def health(node):
    return call(node, "health", None, verb="GET").status


def counted(status):
    return REGISTRY.get_sample_value("deepcuts_calls_total", {"method": RECOMMEND, "status": status}) or 0


def is_closed(opened):
    try:
        return opened.recv(1) == b""
    except ConnectionResetError:
        return True


def test_json_gives_what_grpc_gives_on_one_connection_however_the_body_is_sent(shared):
    expected = json_format.MessageToDict(shared.client.get_track("yoru"))
    body, name = b'{"track_id": "yoru"}', f"{TAG_GRAPH}/GetTrack"
    with closing(connect(shared)) as connection:
        answers = [post(connection, name, body, content_type="Application/JSON; charset=utf-8")]
        first = connection.sock
        answers.append(post(connection, name, iter([body[:5], body[5:]])))
        answers.append(post(connection, name, gzip.compress(body), content_encoding="gzip"))
        assert first is connection.sock is not None
    assert [answer.json()["track"] for answer in answers] == [expected] * 3
    assert call(shared, f"{TAG_GRAPH}/GetStatistics", b"").json()["revision"] == "1"


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (b"{", "not JSON"),
        (b'{"pageToken": "\xff"}', "UTF-8"),
        (b"[]", "request must be a JSON object"),
        (b"null", "request must be a JSON object"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="deep"),
        ({"filter": {"excludeTag": ["jazz"]}}, "request.filter has no field 'excludeTag'"),
        ({"filter": {"excludeTags": ["jazz"], "exclude_tags": []}}, "one field"),
        (b'{"filter": {"minYear": 1990}, "filter": {}}', "'filter' twice"),
        ({"filter": []}, "request.filter must be a JSON object"),
        ({"seeds": ["so-what"]}, "request.seeds[0] must be a JSON object"),
        ({"algorithm": True}, "request.algorithm cannot be true"),
        ({"algorithm": "BEST"}, "BEST"),
        ({"pageSize": 2**31}, "pageSize"),
        ({"pageToken": "\ud800"}, "surrogate"),
    ],
)
def test_bad_json_is_refused_with_its_cause(shared, body, complaint):
    refused = call(shared, body=body).refusal
    assert refused.startswith("400 invalid_argument")
    assert complaint in refused


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"body": {"seeds": [{"trackId": "nothing"}]}}, "404 not_found"),
        ({"name": f"{TAG_GRAPH}/Nothing"}, "404 unimplemented"),
        ({"name": "deepcuts.language.v1.LanguageService/PredictLanguages"}, "404 unimplemented"),
        ({"name": f"{TAG_GRAPH}/ImportTables"}, "501 unimplemented: ImportTables is a streaming call"),
        ({"verb": "GET"}, "405 unimplemented"),
        ({"content_encoding": "br"}, "501 unimplemented: Content-Encoding must be gzip"),
        ({"content_encoding": "gzip"}, "400 invalid_argument: the request is not valid gzip"),
        ({"content_encoding": "gzip", "body": gzip.compress(b"{}")[:-1]}, "400 invalid_argument"),
        ({"content_type": "application/proto", "body": b"\xff"}, "400 invalid_argument"),
        ({"connect_timeout_ms": "soon"}, "400 invalid_argument: Connect-Timeout-Ms"),
        ({"connect_protocol_version": "2"}, "400 invalid_argument: Connect-Protocol-Version"),
        ({"deepcuts_writes": "é"}, "400 invalid_argument: the deepcuts-writes header"),
    ],
)
def test_errors_have_connects_codes_and_statuses(shared, request_, expected):
    assert call(shared, **request_).refusal.startswith(expected)


def test_a_request_is_limited_as_declared_as_sent_and_once_decompressed(shared, dial, monkeypatch):
    declared = dial(shared, HEAD + b"Expect: 100-continue\r\nContent-Length: 99999999999\r\n\r\n")
    assert declared.recv(12) == b"HTTP/1.1 429"
    assert (
        dial(shared, HEAD + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n").recv(12) == b"HTTP/1.1 100"
    )
    assert "commas" in call(shared, body=b"," * (limits.JSON_VALUES + 1)).refusal
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1000)
    for body, status in ((ENCODED.ljust(1000), 200), (ENCODED.ljust(1001), 429)):
        assert call(shared, body=iter([body])).status == status
        assert call(shared, body=gzip.compress(body), content_encoding="gzip").status == status


def test_large_bodies_share_a_budget_that_leaves_small_ones_alone(shared, dial, monkeypatch):
    monkeypatch.setattr(calls, "_MOST_HELD_BYTES", 2**20)
    large = partial(call, shared, body=ENCODED.ljust(2**19))
    stalled = [dial(shared, HEAD + b"Content-Length: 999999\r\n\r\n" + b" " * 2**18) for _ in range(4)]
    eventually(lambda: large().status, 429)
    assert call(shared).status == 200
    for opened in stalled:
        opened.close()
    eventually(lambda: large().status, 200)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"content_type": "text/plain"}, 415),
        ({"content_type": "text/plain; application/json"}, 415),
        ({"content_type": "application/x-www-form-urlencoded"}, 415),
        ({"content_type": ""}, 415),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        (
            {"verb": "OPTIONS", "origin": "https://other.example", "access_control_request_method": "POST"},
            403,
        ),
        ({"host": "rebound.example:7780"}, 403),
        ({"host": "127.0.0.1.rebound.example"}, 403),
        ({"host": "music.example.rebound.example"}, 403),
        ({"host": "deepcuts-recommender"}, 403),
    ],
)
def test_without_tokens_another_sites_page_cannot_call(shared, headers, status):
    answer = call(shared, DELETE, {"trackIds": ["joga"]}, **headers)
    assert answer.status == status
    assert not any(name.lower().startswith("access-control") for name in answer.headers)


def test_addresses_and_allowed_names_are_answered_and_so_are_service_names_in_a_mesh(shared):
    for host in ("localhost:8080", "[::1]:7780", "192.0.2.1", "Music.Example"):
        assert call(shared, host=host).status == 200
    assert call(shared, origin="https://music.example").status == 200
    guard = SiteGuard([], "0.0.0.0", in_mesh=True)
    for host in ("recommender:7780", "recommender.deepcuts.svc", "recommender.deepcuts.svc.cluster.local."):
        guard.check(host, None)
        assert "pages of" in refusal(guard.check, host, f"http://{host}")
    assert "--http-allow-host" in refusal(guard.check, "recommender.svc.rebound.example", None)


def test_tokens_give_the_same_roles_under_any_host_name(own, dial):
    node = own(Tokens(read="reader", listener="personal", write="writer"))
    asked = [
        (RECOMMEND, REQUEST),
        (RECOMMEND, {"seeds": [{"userId": "ann"}]}),
        (DELETE, {"trackIds": ["007"]}),
    ]
    assert {
        token: [call(node, *one, authorization=f"Bearer {token}", host="any.example").status for one in asked]
        for token in ("", "wrong", "reader", "personal", "writer")
    } == {
        "": [401] * 3,
        "wrong": [401] * 3,
        "reader": [200, 403, 403],
        "personal": [200, 200, 403],
        "writer": [200] * 3,
    }
    assert dial(node, HEAD + b"Content-Length: 1000000\r\n\r\n").recv(12) == b"HTTP/1.1 401"
    assert health(node) == 200


def test_mutual_tls_admits_only_callers_with_a_certificate(own, dial, tmp_path):
    authority, pem = (
        trustme.CA(),
        {name: tmp_path / name for name in ("tls_cert", "tls_key", "tls_client_ca")},
    )
    issued = authority.issue_cert("127.0.0.1")
    blobs = issued.cert_chain_pems[0], issued.private_key_pem, authority.cert_pem
    for path, blob in zip(pem.values(), blobs, strict=True):
        blob.write_to_path(path)
    node = own(**pem)

    def status(issuer):
        context = ssl.create_default_context(cafile=pem["tls_client_ca"])
        if issuer:
            issuer.issue_cert("caller").configure_cert(context)
        with closing(HTTPSConnection(node.server.http.address, context=context)) as connection:
            return post(connection, RECOMMEND, REQUEST).status

    dial(node, b"\x16\x03")
    assert status(authority) == 200
    for refused in (partial(status, None), partial(status, trustme.CA()), partial(call, node)):
        with pytest.raises((ssl.SSLError, ConnectionError)):
            refused()


def test_the_port_is_checked_before_the_server_starts(shared):
    for listen, complaint in (
        ("0.0.0.0:7780", "without tokens"),
        ("7780", "HOST:PORT"),
        (shared.server.http.address, "--http-listen"),
    ):
        with pytest.raises(FailedPrecondition, match=complaint):
            Server("127.0.0.1:0", ServerSettings(http_listen=listen))
    with pytest.raises(InvalidArgument, match="no scheme"):
        Server("127.0.0.1:0", with_http(http_allowed_hosts=["https://music.example"]))


def test_a_read_shows_the_edit_before_it(own):
    node = own()
    for number in range(10):
        track = {"trackId": f"new-{number}", "tags": [{"tag": "jazz"}]}
        call(node, f"{TAG_GRAPH}/UpsertTracks", {"tracks": [track]})
        assert call(node, body={"seeds": [{"trackId": track["trackId"]}]}).status == 200


def test_a_call_ends_at_its_deadline_or_when_its_caller_leaves_and_is_counted_so(shared, gate, dial):
    before = {status: counted(status) for status in ("OK", "DEADLINE_EXCEEDED", "CANCELLED")}
    leaving = dial(shared, HEAD + b'Content-Length: 17\r\n\r\n{"explain": true}')
    assert gate.entered.wait(PATIENCE_SECONDS)
    leaving.close()
    assert call(shared, body=SLOW, connect_timeout_ms="100").refusal.startswith("504 deadline_exceeded")
    assert call(shared).status == 200
    gate.open.set()
    eventually(lambda: [counted(status) - count for status, count in before.items()], [1, 1, 1])


def test_overload_is_shed_and_the_calls_fill_the_queue_that_grpc_uses(own, gate, monkeypatch):
    monkeypatch.setattr(pools, "_MAX_QUEUED", 4)
    node = own(max_wait=PATIENCE_SECONDS)
    with ThreadPoolExecutor(30) as pool:
        made = [pool.submit(call, node, body=SLOW) for _ in range(30)]
        eventually(lambda: sum(one.done() for one in made), 10)
        assert refusal(node.client.recommend, "so-what").startswith("RESOURCE_EXHAUSTED")
        assert health(node) == 200
        gate.open.set()
    assert Counter(one.result().status for one in made) == {200: 20, 429: 10}


def test_slow_and_idle_connections_make_room_and_are_closed_in_the_end(own, gate, dial, monkeypatch):
    monkeypatch.setattr(connections, "MOST_CONNECTIONS", 30)
    node = own()
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(call, node, body=SLOW)
        assert gate.entered.wait(PATIENCE_SECONDS)
        slow = [dial(node, sent) for sent in (b"", HEAD, HEAD + b"Content-Length: 9\r\n\r\n{") * 30]
        assert call(node).status == 200
        assert is_closed(slow[0])
        monkeypatch.setattr(connections, "PATIENCE_SECONDS", 0)
        assert all(map(is_closed, slow))
        monkeypatch.setattr(connections, "PATIENCE_SECONDS", PATIENCE_SECONDS)
        gate.open.set()
    assert working.result().status == 200


def test_what_is_not_http_is_refused_without_a_traceback(shared, dial, caplog, capfd):
    for sent in (b"\x16\x03\x01\0\0\r\n\r\n", HEAD + b"Transfer-Encoding: chunked\r\n\r\nxyz\r\n"):
        assert dial(shared, sent).recv(12).endswith(b" 400")
    assert not caplog.records
    assert "Traceback" not in capfd.readouterr().err


def test_an_old_connection_is_sent_away_after_its_answer(own):
    with closing(connect(own(max_connection_age=0.1))) as connection:
        eventually(lambda: post(connection, RECOMMEND, REQUEST).headers["Connection"], "close")


def test_a_stopping_server_finishes_its_calls_and_closes_idle_connections(own, gate, dial):
    node = own()
    idle = dial(node)
    with ThreadPoolExecutor(2) as pool:
        working = pool.submit(call, node, body=SLOW)
        assert gate.entered.wait(PATIENCE_SECONDS)
        stopped = pool.submit(node.server.stop, 2 * PATIENCE_SECONDS)
        assert is_closed(idle)
        with pytest.raises(ConnectionRefusedError):
            call(node)
        assert not stopped.done()
        gate.open.set()
        assert working.result().status == 200
        stopped.result(PATIENCE_SECONDS)


def test_a_server_that_has_no_catalogue_yet_is_not_healthy(serve):
    assert health(serve(follow=free_address(), warm=False, settings=with_http())) == 503
