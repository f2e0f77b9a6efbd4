"""What the playground refuses."""

import json

import pytest

from deepcuts_cli.playground.server import MOST_BODY_BYTES


@pytest.fixture
def page(playground, sample):
    return playground(sample.client)


def test_it_listens_on_loopback_and_lets_the_page_load_only_its_own_files(page):
    status, headers, _ = page.send("GET", "/", headers={"Host": "localhost:8000"})
    assert (status, page.server.socket.getsockname()[0]) == (200, "127.0.0.1")
    policy = dict(part.split(maxsplit=1) for part in headers["Content-Security-Policy"].split(";"))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(page, headers):
    assert page.send("GET", "/", headers=headers)[0] == 403
    assert page.send("POST", "/api/tally", "{}", headers)[0] == 403


@pytest.mark.parametrize(
    ("method", "path", "body", "headers", "status"),
    [
        ("GET", "/../server.py", None, {}, 404),
        ("GET", "/api/tally", None, {}, 404),
        ("POST", "/api/delete_tracks", "{}", {}, 404),
        ("POST", "/api/tally", "{}", {"Content-Type": "text/plain"}, 415),
        ("POST", "/api/tally", None, {"Content-Length": str(MOST_BODY_BYTES + 1)}, 413),
        ("POST", "/api/tally", None, {"Content-Length": "-1"}, 411),
        ("POST", "/api/tally", "[]", {}, 400),
        ("POST", "/api/catalogue", '{"seeds": ["blue"]}', {}, 400),
        ("POST", "/api/catalogue", '{"seeds": [{"track_id": "blue", "title": 1}]}', {}, 400),
        ("POST", "/api/search", '{"query": "blue", "count": 0}', {}, 400),
        pytest.param("POST", "/api/tally", "[" * 5000, {}, 400, id="nested"),
        ("POST", "/api/search", r'{"query": "\ud800"}', {}, 400),
    ],
)
def test_a_malformed_call_gets_a_status_and_a_message(page, method, path, body, headers, status):
    answer = page.send(method, path, body, headers)
    assert (answer[0], list(json.loads(answer[2]))) == (status, ["error"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("liked", "so-what"),
        ("liked", []),
        ("disliked", ["blue"] * 101),
        ("languages", [1]),
        ("texts", "calm"),
        ("discovery", float("nan")),
        ("intent", "radio"),
        ("length", 10**30),
        ("algorithm", ["tf"]),
    ],
)
def test_a_bad_field_is_named(page, name, value):
    assert name in page.call("recommend", **{"liked": ["so-what"], "algorithm": "tf", name: value})["error"]
