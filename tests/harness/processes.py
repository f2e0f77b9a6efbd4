"""Real processes on loopback: redis-server, `deepcuts serve` and the other commands."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import redis

from deepcuts import Client
from deepcuts_tag_graph.store.location import Location
from tests.harness.waiting import PATIENCE_SECONDS, eventually

COMMAND = (sys.executable, "-m", "deepcuts_cli")
_PROVIDED = Path(__file__).parents[2] / ".tools/redis/bin"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


class Process:
    """Its output goes to a file. It can be started again after it has ended."""

    def __init__(self, arguments, folder, **variables):
        self._arguments, self._folder, self._variables = list(map(str, arguments)), folder, variables
        self._log = folder / f"{secrets.token_hex(4)}.log"
        self.start()

    def start(self):
        with self._log.open("w") as log:
            self._popen = subprocess.Popen(
                self._arguments, stdout=log, stderr=log, cwd=self._folder, env=os.environ | self._variables
            )
        return self

    @property
    def output(self):
        return self._log.read_text()

    def await_output(self, text):
        eventually(lambda: self._popen.poll() is not None or text in self.output)
        assert text in self.output

    def children(self):
        return psutil.Process(self._popen.pid).children()

    def terminate(self):
        self._popen.terminate()

    def send(self, signal):
        self._popen.send_signal(signal)

    def exit_code(self):
        return self._popen.wait(PATIENCE_SECONDS)

    def kill(self):
        self._popen.kill()
        self._popen.wait()


class RedisServer(Process):
    """Set up as the manual asks, and without compression, so that tests can search what it holds."""

    def __init__(self, folder):
        program = shutil.which("redis-server") or shutil.which("redis-server", path=_PROVIDED)
        assert program, "redis-server is missing. Run `make redis`"
        host, port = free_address().split(":")
        self.url = f"redis://{host}:{port}"
        self.client = redis.Redis.from_url(self.url)
        settings = ["--appendonly", "yes", "--appendfsync", "always", "--save", "", "--rdbcompression", "no"]
        super().__init__([program, "--bind", host, "--port", port, *settings], folder)

    def start(self):
        super().start().await_output("Ready to accept connections")
        return self

    def location(self):
        """A catalogue that nothing else uses."""
        return Location(self._folder, self.url, secrets.token_hex(4))


class ServerProcess(Process):
    """`deepcuts serve`. It keeps its address over restarts. Call `ready` before the first request."""

    def __init__(self, arguments, folder, **variables):
        self.address = free_address()
        self.client = Client(self.address)
        # Background predictions would take revisions at times of their own.
        variables = {"DEEPCUTS_NO_AUTO_TAG": "true"} | variables
        super().__init__([*COMMAND, "serve", "--listen", self.address, *arguments], folder, **variables)

    def ready(self):
        self.await_output('"event": "serving"')
        for connection in (self.client.tag_graph, self.client.recommender):
            connection.wait(PATIENCE_SECONDS)
        return self

    @property
    def events(self):
        return [json.loads(line)["event"] for line in self.output.splitlines()]

    def builders(self):
        """The children that are building snapshots."""
        found = []
        for child in self.children():
            with suppress(psutil.NoSuchProcess):
                found += [] if "resource_tracker" in " ".join(child.cmdline()) else [child]
        return found

    def close(self):
        self.client.close()
        self.kill()


def store_options(location):
    if location.redis_url:
        return ["--redis", location.redis_url, "--prefix", location.prefix]
    return ["--data", location.folder]
