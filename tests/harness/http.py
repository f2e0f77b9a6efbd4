"""Calls over the HTTP port."""

import json
from http.client import HTTPConnection
from typing import NamedTuple

from deepcuts_core.server.settings import ServerSettings
from tests.harness.waiting import PATIENCE_SECONDS

TAG_GRAPH = "deepcuts.tag_graph.v1.TagGraphService"
RECOMMEND = "deepcuts.recommender.v1.RecommenderService/Recommend"


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        return f"{self.status} {self.json()['code']}: {self.json()['message']}"


def with_http(*tokens, **settings):
    return ServerSettings(*tokens, http_listen="127.0.0.1:0", **settings)


def connect(node):
    return HTTPConnection(node.server.http.address, timeout=PATIENCE_SECONDS)


def post(connection, name, body, verb="POST", **headers):
    """A header's name has underscores for its hyphens. A dict is sent as JSON."""
    given = {
        key.replace("_", "-"): value
        for key, value in ({"content_type": "application/json"} | headers).items()
    }
    connection.request(verb, f"/{name}", json.dumps(body).encode() if isinstance(body, dict) else body, given)
    response = connection.getresponse()
    return Answer(response.status, response.headers, response.read())
