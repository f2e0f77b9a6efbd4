"""Real playgrounds over real servers, and one real browser."""

import json
import os
import shutil
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect, sync_playwright

from deepcuts_cli.playground.server import PageServer
from tests.cli.playground.awkward import AWKWARD
from tests.harness.node import Node
from tests.harness.tables import import_directly
from tests.harness.waiting import PATIENCE_SECONDS


class Playground:
    def __init__(self, client, votes, **options):
        self.server = PageServer(client, 0, votes, **options)
        self.url = self.server.url
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def send(self, method, path, body=None, headers=()):
        """The status, headers and text of the answer."""
        with closing(HTTPConnection(*self.server.server_address, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"} | dict(headers))
            answer = connection.getresponse()
            return answer.status, answer.headers, answer.read().decode()

    def call(self, name, /, **fields):
        return json.loads(self.send("POST", f"/api/{name}", json.dumps(fields))[2])

    def close(self):
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def votes(tmp_path):
    return tmp_path / "kept" / "votes.jsonl"


@pytest.fixture
def playground(votes):
    """Starts a playground over a client, until the test ends."""
    with ExitStack() as stack:
        yield lambda client, **options: stack.enter_context(closing(Playground(client, votes, **options)))


@pytest.fixture(scope="session")
def awkward(redis_server):
    """A server with `AWKWARD` and no ranker, for tests that change nothing."""
    import_directly(location := redis_server.location(), AWKWARD)
    with closing(Node(location)) as node:
        yield node


# Not for the session: Playwright keeps an event loop running in this thread.
@pytest.fixture(scope="module")
def browser():
    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    if not (program := next(filter(None, programs), None)):
        reason = "Chromium is missing. scripts/provide-chromium installs it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, playground):
    """Opens a playground's page. It must not throw, break its security policy or ask anyone else."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults, requested, own = context.new_page(), [], [], []
        page.clock.install()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: requested.append(request.url.removeprefix("blob:")))

        def open_page(client, link="", **options):
            own.append(playground(client, **options).url + "/")
            page.goto(own[-1] + link)
            return page

        yield open_page
        assert faults + [url for url in requested if not url.startswith(tuple(own))] == []
