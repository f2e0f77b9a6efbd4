"""gRPC health, kept in step with the replicas."""

import threading
from collections.abc import Container, Iterable, Mapping
from typing import Any

import grpc
import structlog
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from deepcuts_core.replica.replica import Replica

log = structlog.get_logger()

# It is SERVING for as long as the process runs. The empty name is readiness.
LIVENESS = "liveness"
_POLL_SECONDS = 0.05


class _Health(health.HealthServicer):
    def __init__(self, names: Container[str]) -> None:
        super().__init__()
        self._names = names

    def Watch(self, request: Any, context: grpc.ServicerContext, send_response_callback: Any = None) -> Any:
        """The library would keep every name that anybody asks about. A stream holds no thread."""
        if request.service in self._names:
            return super().Watch(request, context, send_response_callback)
        send_response_callback(HealthCheckResponse(status=HealthCheckResponse.SERVICE_UNKNOWN))
        return None


class Readiness:
    def __init__(self) -> None:
        self.warm = threading.Event()
        self._leaving, self._lock = threading.Event(), threading.Lock()
        self._states: dict[str, bool] = {}
        self.servicer = _Health(self._states)
        self._set({LIVENESS: True, "": False})

    def expect(self, names: Iterable[str]) -> None:
        """Before any port answers, since a name that is unknown to a watcher stays so."""
        self._set(dict.fromkeys(names, False))

    def watch(self, replicas: Mapping[str, Replica[Any]], address: str) -> None:
        """Takes the replica of each gRPC service."""
        threading.Thread(target=self._follow, args=(replicas, address), daemon=True).start()

    def is_ready(self) -> bool:
        return self._states[""]

    def leave(self) -> None:
        with self._lock:
            self._leaving.set()
            self._set(dict.fromkeys(self._states.keys() - {LIVENESS}, False))

    def _follow(self, replicas: Mapping[str, Replica[Any]], address: str) -> None:
        while not self._leaving.wait(_POLL_SECONDS):
            states = {
                name: bool(replica.catalogue) and not replica.is_stale for name, replica in replicas.items()
            }
            ready, was_ready = all(states.values()), self._states[""]
            with self._lock:
                if not self._leaving.is_set():
                    self._set(states | {"": ready})
            if ready and not was_ready:
                self.warm.set()
                log.info("serving", address=address)
            elif was_ready and not ready:
                log.error("out of service, since a replica is older than --max-staleness")

    def _set(self, states: Mapping[str, bool]) -> None:
        for name, is_serving in states.items():
            if self._states.get(name) != is_serving:
                self._states[name] = is_serving
                self.servicer.set(
                    name, HealthCheckResponse.SERVING if is_serving else HealthCheckResponse.NOT_SERVING
                )
