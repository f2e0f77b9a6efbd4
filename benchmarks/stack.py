"""Starts Redis and the services as real processes, and stops them again."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil
import redis
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.figures import Figures
from benchmarks.measuring import Watched, run_watched
from deepcuts import Client
from deepcuts.channels import Connection

DEEPCUTS = (sys.executable, "-m", "deepcuts_cli")
FOLLOWERS = ("recommender", "evaluation", "language")
_START_SECONDS = 300


@dataclass(frozen=True)
class Running:
    process: psutil.Process
    address: str
    seconds_to_ready: float
    cache: Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def _process(*command: str, variables: Mapping[str, str] = {}) -> Iterator[psutil.Process]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env={**os.environ, **variables}) as child:
        try:
            yield psutil.Process(child.pid)
        finally:
            child.terminate()


@contextmanager
def redis_server(scratch: Path, *, durable: bool = True) -> Iterator[str]:
    port, folder = free_port(), tempfile.mkdtemp(dir=scratch)
    settings = ("--appendonly", "yes", "--appendfsync", "always") if durable else ()
    with _process(
        "redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", folder, "--save", "", *settings
    ):
        url = f"redis://127.0.0.1:{port}"
        for _ in range(100):
            with suppress(redis.ConnectionError), redis.Redis.from_url(url) as connection:
                connection.ping()
                break
            time.sleep(0.1)
        yield url


@contextmanager
def serve(*arguments: str, variables: Mapping[str, str] = {}) -> Iterator[Running]:
    address, began = f"127.0.0.1:{free_port()}", time.perf_counter()
    command = (*DEEPCUTS, "serve", *arguments, "--listen", address, "--log-level", "warning")
    with (
        tempfile.TemporaryDirectory() as cache,
        _process(*command, variables={"DEEPCUTS_CACHE": cache, **variables}) as process,
    ):
        connection = Connection(address)
        watch = health_pb2_grpc.HealthStub(connection.channel).Watch  # type: ignore[attr-defined]
        states = watch(health_pb2.HealthCheckRequest(), timeout=_START_SECONDS, wait_for_ready=True)
        next(state for state in states if state.status == health_pb2.HealthCheckResponse.SERVING)
        connection.close()
        yield Running(process, address, time.perf_counter() - began, Path(cache))


def forget_other_servers() -> None:
    """Addresses, tokens, certificates and stores in the environment are meant for some other server."""
    for name in [name for name in os.environ if name.startswith("DEEPCUTS_")]:
        del os.environ[name]


def addresses(servers: Mapping[str, Running]) -> dict[str, str]:
    """The variables by which a command finds these services."""
    return {
        f"DEEPCUTS_{name.upper().replace('-', '_')}_ADDRESS": one.address for name, one in servers.items()
    }


def run_command(*words: str, variables: Mapping[str, str] = {}) -> None:
    subprocess.run(
        [*DEEPCUTS, *words], check=True, stdout=subprocess.DEVNULL, env={**os.environ, **variables}
    )


def importing(address: str, scratch: Path, *paths: Path) -> list[str]:
    """The command line of an import that leaves nothing in the working folder."""
    return ["import", *map(str, paths), "--address", address, "--rejects", str(scratch / "rejects.csv")]


@dataclass(frozen=True)
class Deployment:
    redis_url: str
    tag_graph: Running
    recommender: Running
    # One for each of the two.
    catalogue: Client
    ranker: Client
    import_cost: Watched


@contextmanager
def deployed(scratch: Path, *paths: Path) -> Iterator[Deployment]:
    """Redis, tag-graph and a recommender as three processes, with these files imported."""
    with redis_server(scratch) as url, serve("tag-graph", "--redis", url) as tag_graph:
        cost = run_watched([*DEEPCUTS, *importing(tag_graph.address, scratch, *paths)], tag_graph.process)
        with (
            serve("recommender", "--tag-graph-address", tag_graph.address) as recommender,
            Client(tag_graph.address) as catalogue,
            Client(recommender.address) as ranker,
        ):
            yield Deployment(url, tag_graph, recommender, catalogue, ranker, cost)


class Bench(ExitStack):
    def __init__(self, label: str, data: Path, scratch: Path, figures: Figures) -> None:
        super().__init__()
        self.label, self.data, self.scratch, self.record = label, data, scratch, figures.record
        self.publish = figures.publish

    @cached_property
    def deployment(self) -> Deployment:
        """All the data, imported once for every benchmark that needs it."""
        return self.enter_context(deployed(self.scratch, self.data))

    @cached_property
    def whole_server(self) -> tuple[Running, str]:
        """One more process on that store, with all four services, and the address of its HTTP port."""
        http = f"127.0.0.1:{free_port()}"
        return self.enter_context(serve("--redis", self.deployment.redis_url, "--http-listen", http)), http
