"""Prometheus metrics. `docs/operations.md` lists them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from prometheus_client import REGISTRY, Counter, Gauge, Histogram, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from deepcuts_core.replica.replica import Replica

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

CALLS = Counter("deepcuts_calls", "Finished calls, refusals included.", ["method", "status"])
CALL_SECONDS = Histogram(
    "deepcuts_call_seconds", "From a call's admission to its answer.", ["method"], buckets=_SECONDS
)
DAMAGED_PARTS = Gauge("deepcuts_store_damaged_parts", "Stored parts with a missing or damaged chunk.")
ROLLBACKS = Gauge(
    "deepcuts_store_rollback_timestamp_seconds", "When the store was last seen to go backwards."
)


class Share:
    """Counts things, apart by whether they have a mark."""

    def __init__(self, name: str, explanation: str, mark: str) -> None:
        counter = Counter(name, explanation, [mark])
        self._marked, self._others = counter.labels("true"), counter.labels("false")

    def add(self, marked: int, of: int) -> None:
        self._marked.inc(marked)
        self._others.inc(of - marked)


class Monitored(Protocol):
    """What the gauges read from a service."""

    @property
    def replica(self) -> Replica[Any]: ...

    def model_versions(self) -> Mapping[str, str]: ...


class _Replicas(Collector):
    def __init__(self, services: Sequence[Monitored]) -> None:
        self._services = services

    def collect(self) -> Iterator[GaugeMetricFamily]:
        revision, tracks, lag, stale, away = (
            GaugeMetricFamily(f"deepcuts_replica_{name}", explanation, labels=["service"])
            for name, explanation in (
                ("revision", "The revision that is served."),
                ("tracks", "The tracks that are served."),
                ("lag_seconds", "How long ago the replica was last known to be current."),
                ("stale_seconds", "The lag, without loading and without the time that the store was away."),
                ("store_away", "1 while tag-graph reports that the store is away or was emptied."),
            )
        )
        models = GaugeMetricFamily(
            "deepcuts_model_info", "The models that are served.", labels=["model", "version"]
        )
        for service in self._services:
            replica = service.replica
            lag.add_metric([replica.name], replica.lag_seconds)
            stale.add_metric([replica.name], replica.stale_seconds)
            away.add_metric([replica.name], replica.is_store_away)
            if catalogue := replica.catalogue:
                revision.add_metric([replica.name], catalogue.revision)
                tracks.add_metric([replica.name], catalogue.track_count)
            for model, version in service.model_versions().items():
                models.add_metric([model, version], 1)
        yield from (revision, tracks, lag, stale, away, models)


def serve_metrics(host: str, port: int, services: Sequence[Monitored]) -> Callable[[], None]:
    """Returns a function that stops it."""
    server, _ = start_http_server(port, host.strip("[]"))
    REGISTRY.register(collector := _Replicas(services))

    def stop() -> None:
        REGISTRY.unregister(collector)
        server.shutdown()
        server.server_close()

    return stop
