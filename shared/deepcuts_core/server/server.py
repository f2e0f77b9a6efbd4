"""One gRPC port for any set of services, with HTTP beside it, health, reflection, metrics and draining."""

import gc
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TYPE_CHECKING, Protocol, cast

import grpc
import structlog
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from deepcuts import limits
from deepcuts.channels import KEEPALIVE_MS
from deepcuts.credentials import Credentials
from deepcuts.errors import FailedPrecondition
from deepcuts_core.kernels.jit import has_empty_cache
from deepcuts_core.replica.postponing import PostponedWarmUps
from deepcuts_core.server.admission.pools import WorkerPool
from deepcuts_core.server.consistency import Consistency
from deepcuts_core.server.dispatch import Dispatcher, Route
from deepcuts_core.server.handlers import Handlers
from deepcuts_core.server.metrics import Monitored, serve_metrics
from deepcuts_core.server.readiness import Readiness
from deepcuts_core.server.settings import ServerSettings, host_and_port
from deepcuts_core.server.tracing import tracing_interceptors

if TYPE_CHECKING:
    from deepcuts_core.server.http.port import HttpPort

log = structlog.get_logger()

# Threads are only made when they are needed.
_HEALTH_THREADS = _REFLECTION_THREADS = 64
_OPTIONS = (
    # Otherwise a second server shares the port without a word.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
)
_COMPILER_GC_FACTOR = 100


class Service(Monitored, Protocol):
    @property
    def threads(self) -> Mapping[str, int]:
        """A pool size for each gRPC service's full name, and for any `service/Method` that needs its own."""

    def register(self, server: grpc.Server) -> None: ...

    def start(self) -> None:
        """Begins background work, and returns at once."""

    def drain(self) -> None:
        """Ends streams that would otherwise never finish."""

    def stop(self) -> None: ...


def _cannot_listen(listen: str, flag: str) -> FailedPrecondition:
    return FailedPrecondition(
        f"cannot listen on {listen}: the port is in use, or the host is not this machine. Choose another "
        f"with {flag}"
    )


def _bind(server: grpc.Server, listen: str, flag: str, tls: grpc.ServerCredentials | None = None) -> str:
    host, _ = host_and_port(listen)
    try:
        return f"{host}:{server.add_secure_port(listen, tls) if tls else server.add_insecure_port(listen)}"
    except RuntimeError:
        raise _cannot_listen(listen, flag) from None


class Server:
    """It binds its port when it is made, so that its services can be given `inner_address`."""

    def __init__(self, listen: str, settings: ServerSettings | None = None) -> None:
        self._settings = settings = settings or ServerSettings()
        for exposed in filter(None, (listen, settings.http_listen)):
            settings.refuse_exposure(exposed)
        tls = settings.tls()
        self._routes = {
            reflection.SERVICE_NAME: Route(WorkerPool("reflection", _REFLECTION_THREADS, settings.max_wait))
        }
        self._consistency = Consistency()
        self._services: Sequence[Service] = ()
        self._readiness, self._side_ports = Readiness(), ExitStack()
        self.warm = self._readiness.warm
        # Before `grpc.server` is looked up, since this undoes the launcher's patch of it.
        tracers = tracing_interceptors()
        self._dispatcher = Dispatcher(self._routes, settings.tokens, tls is not None, self._consistency)
        self._server = grpc.server(
            ThreadPoolExecutor(_HEALTH_THREADS, "health"),
            interceptors=[self._dispatcher, *tracers],
            # A client that is sent away looks the name up again, and so finds new replicas.
            options=[*_OPTIONS, ("grpc.max_connection_age_ms", int(settings.max_connection_age * 1000))],
        )
        self._listen = _bind(self._server, listen, "--listen", tls)
        host, port = host_and_port(self._listen)
        self.address = f"{'127.0.0.1' if host in ('0.0.0.0', '[::]') else host}:{port}"
        self.inner_address = _bind(self._server, "127.0.0.1:0", "--listen") if tls else self.address
        self.inner_credentials = Credentials(settings.tokens.inner if tls or settings.tokens.required else "")
        self._handlers = Handlers(self._server, tracers)
        self.http = self._bind_http(settings.http_listen) if settings.http_listen else None

    def _bind_http(self, listen: str) -> "HttpPort":
        # Only a server with this port spends the time and memory to load aiohttp.
        from deepcuts_core.server.http.calls import Calls
        from deepcuts_core.server.http.port import HttpPort

        calls = Calls(self._dispatcher, self._handlers.find)
        try:
            return HttpPort(listen, self._settings, calls, self._readiness.is_ready)
        except (OSError, TypeError):
            raise _cannot_listen(listen, "--http-listen") from None

    def start(self, services: Sequence[Service]) -> None:
        replicas = {name.partition("/")[0]: one.replica for one in services for name in one.threads}
        self._readiness.expect(replicas)
        self._open_side_ports(services)
        self._services = services
        for service in services:
            service.register(cast(grpc.Server, self._handlers))
            service.replica.max_staleness = self._settings.max_staleness or None
            self._consistency.add(service.replica)
            for name, size in service.threads.items():
                self._routes[name] = Route(WorkerPool(name, size, self._settings.max_wait), service.replica)
        health_pb2_grpc.add_HealthServicer_to_server(self._readiness.servicer, self._server)
        reflection.enable_server_reflection(
            [*replicas, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self._readiness.watch(replicas, self._listen)
        self._server.start()
        log.info("listening", address=self._listen)
        if self.http:
            self.http.start()
            log.info("listening for HTTP", address=self.http.address)
        for service in services:
            service.start()

    def _open_side_ports(self, services: Sequence[Service]) -> None:
        if listen := self._settings.metrics_listen:
            try:
                self._side_ports.callback(serve_metrics(*host_and_port(listen), services))
            except (OSError, UnicodeError):
                raise _cannot_listen(listen, "--metrics-listen") from None
        if listen := self._settings.health_listen:
            probes = grpc.server(ThreadPoolExecutor(_HEALTH_THREADS, "probes"), options=_OPTIONS[:1])
            health_pb2_grpc.add_HealthServicer_to_server(self._readiness.servicer, probes)
            _bind(probes, listen, "--health-listen")
            probes.start()
            self._side_ports.callback(probes.stop, 0)

    def stop(self, drain_seconds: float, delay_seconds: float = 0) -> None:
        """Answers as NOT_SERVING for the delay. Then it refuses new calls, and lets the others finish."""
        self._readiness.leave()
        time.sleep(delay_seconds)
        drained = self._server.stop(drain_seconds)
        if self.http:
            self.http.drain(drain_seconds)
        self._consistency.drain()
        for service in reversed(self._services):
            service.drain()
        drained.wait()
        if self.http:
            self.http.close()
        for service in reversed(self._services):
            service.stop()
        for pool, _ in self._routes.values():
            pool.shutdown(wait=False, cancel_futures=True)
        self._side_ports.close()

    def _freeze_when_warm(self, postponed: PostponedWarmUps, thresholds: tuple[int, int, int]) -> None:
        """The compiler leaves a great many objects behind, which every full collection would walk again."""
        self.warm.wait()
        postponed.run()
        gc.collect()
        gc.freeze()
        gc.set_threshold(*thresholds)

    def run_until_signalled(
        self, services: Sequence[Service], drain_seconds: float, delay_seconds: float
    ) -> None:
        signalled = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: signalled.set())
        # Full collections would take an eighth of the compiler's time, so they are rare until it is done.
        young, middle, old = thresholds = gc.get_threshold()
        gc.set_threshold(young, middle, _COMPILER_GC_FACTOR * old)
        postponed = PostponedWarmUps([service.replica.name for service in services])
        if has_empty_cache("deepcuts_core"):
            for service in services:
                service.replica.postponed = postponed
        self.start(services)
        threading.Thread(target=self._freeze_when_warm, args=(postponed, thresholds), daemon=True).start()
        # The kernel may hand a signal to any thread, and Python only sees it when this one wakes.
        while not signalled.wait(0.2):
            pass
        log.info("draining", seconds=drain_seconds)
        self.stop(drain_seconds, delay_seconds)
        log.info("stopped")
