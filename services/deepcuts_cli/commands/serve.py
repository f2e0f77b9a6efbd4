"""`deepcuts serve`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from deepcuts.channels import DEFAULT_ADDRESS, service_address
from deepcuts.credentials import Credentials
from deepcuts.errors import InvalidArgument
from deepcuts_cli.options import option
from deepcuts_core.server import MAX_CONNECTION_SECONDS, MAX_STALENESS_SECONDS, MAX_WAIT_SECONDS

_MOST_SECONDS = 2_000_000


class ServiceName(StrEnum):
    TAG_GRAPH = "tag-graph"
    RECOMMENDER = "recommender"
    EVALUATION = "evaluation"
    LANGUAGE = "language"


def _token(flag: str, explanation: str) -> Any:
    return option(
        flag, f"{explanation} Several may be listed, with commas.", metavar="TOKEN", show_default=False
    )


def _seconds(flag: str, explanation: str, least: float = 0, *, zero_is_off: bool = False) -> Any:
    def checked(value: float) -> float:
        if not (least <= value <= _MOST_SECONDS or (zero_is_off and value == 0)):
            raise typer.BadParameter(
                f"must be {'0, or ' if zero_is_off else ''}from {least} to {_MOST_SECONDS:,}"
            )
        return value

    return option(flag, explanation, callback=checked, metavar="SECONDS")


def serve(
    services: Annotated[
        list[ServiceName] | None, typer.Argument(help="The services to run. Unset runs them all.")
    ] = None,
    listen: Annotated[
        str, option("--listen", "Port 0 takes a free one.", metavar="HOST:PORT")
    ] = DEFAULT_ADDRESS,
    http_listen: Annotated[
        str | None, option("--http-listen", "Also take calls as HTTP and JSON here.", metavar="HOST:PORT")
    ] = None,
    http_allow_host: Annotated[
        list[str] | None,
        option(
            "--http-allow-host",
            "Without tokens, a host name that HTTP answers to. May be repeated.",
            metavar="NAME",
        ),
    ] = None,
    redis: Annotated[
        str | None, option("--redis", "Keep the catalogue in this Redis.", metavar="URL")
    ] = None,
    data: Annotated[
        Path | None,
        option("--data", "Or keep it in an SQLite file in this folder (deepcuts-data).", metavar="DIR"),
    ] = None,
    cache_folder: Annotated[
        Path | None,
        option("--cache", "Unpack snapshots in this folder (~/.cache/deepcuts/snapshots).", metavar="DIR"),
    ] = None,
    prefix: Annotated[str, option("--prefix", "The prefix of this catalogue's Redis keys.")] = "deepcuts",
    volatile_redis: Annotated[
        bool, option("--volatile-redis", "Write to a Redis that can evict keys or forget writes.")
    ] = False,
    tag_graph_address: Annotated[
        str | None,
        option("--tag-graph-address", "Where tag-graph is, if it runs elsewhere.", metavar="HOST:PORT"),
    ] = None,
    read_token: Annotated[str, _token("--read-token", "Lets callers read.")] = "",
    listener_token: Annotated[str, _token("--listener-token", "Lets callers read, and name listeners.")] = "",
    write_token: Annotated[str, _token("--write-token", "Lets callers do anything.")] = "",
    replica_token: Annotated[str, _token("--replica-token", "Lets replicas sync. They send the first.")] = "",
    trust_mesh: Annotated[bool, option("--trust-mesh", "Listen beyond loopback without tokens.")] = False,
    tls_cert: Annotated[Path | None, option("--tls-cert", "Serve TLS with this PEM certificate.")] = None,
    tls_key: Annotated[Path | None, option("--tls-key", "Its key.")] = None,
    tls_client_ca: Annotated[
        Path | None, option("--tls-client-ca", "Demand client certificates by this CA.")
    ] = None,
    health_listen: Annotated[
        str | None,
        option("--health-listen", "A plaintext port for health checks alone.", metavar="HOST:PORT"),
    ] = None,
    metrics_listen: Annotated[
        str | None, option("--metrics-listen", "An HTTP port for Prometheus.", metavar="HOST:PORT")
    ] = None,
    max_wait: Annotated[
        float, _seconds("--max-wait", "Shed calls that would queue for longer.")
    ] = MAX_WAIT_SECONDS,
    max_staleness: Annotated[
        float,
        _seconds(
            "--max-staleness",
            "Go out of service when cut off for this long. 0 never does.",
            least=2,
            zero_is_off=True,
        ),
    ] = MAX_STALENESS_SECONDS,
    max_connection_age: Annotated[
        float,
        _seconds("--max-connection-age", "How often clients reconnect, and find new replicas.", least=1),
    ] = MAX_CONNECTION_SECONDS,
    no_auto_tag: Annotated[
        bool, option("--no-auto-tag", "Do not predict new and edited tracks' languages in the background.")
    ] = False,
    compact_bytes: Annotated[int, option("--compact-bytes", "Compact once edits reach this size.", min=1)] = 2
    ** 23,
    compact_seconds: Annotated[float, _seconds("--compact-seconds", "Or once the oldest is this old.")] = 600,
    grace_seconds: Annotated[
        float, _seconds("--grace-seconds", "How long a replaced snapshot is kept.")
    ] = 60,
    shutdown_delay: Annotated[
        float, _seconds("--shutdown-delay", "On SIGTERM, go on answering as NOT_SERVING for this long.")
    ] = 0,
    drain_seconds: Annotated[float, _seconds("--drain-seconds", "Then give calls this long to finish.")] = 20,
    log_level: Annotated[Literal["debug", "info", "warning", "error"], option("--log-level", "")] = "info",
) -> None:
    """Serve all services, or the named ones, on one port."""
    if redis and data:
        raise InvalidArgument(
            "give --redis or --data, not both. They may come from DEEPCUTS_REDIS and DEEPCUTS_DATA"
        )
    from deepcuts_core.replica.cache import open_cache
    from deepcuts_core.server.access import Role, Tokens, split_tokens
    from deepcuts_core.server.logs import configure_logs
    from deepcuts_core.server.server import Server, Service
    from deepcuts_core.server.settings import ServerSettings

    configure_logs(log_level)
    names = services or list(ServiceName)
    settings = ServerSettings(
        Tokens(read_token, replica_token, write_token, listener_token),
        trust_mesh,
        tls_cert,
        tls_key,
        tls_client_ca,
        health_listen,
        metrics_listen,
        max_wait,
        max_staleness,
        max_connection_age,
        http_listen,
        http_allow_host or (),
    )
    cache = open_cache(cache_folder)
    server = Server(listen, settings)
    running: list[Service] = []
    if ServiceName.TAG_GRAPH in names:
        from deepcuts_tag_graph.service import TagGraphService
        from deepcuts_tag_graph.store.location import Location
        from deepcuts_tag_graph.upkeep.scheduler import UpkeepSettings

        location = Location(data or Path("deepcuts-data"), redis, prefix, volatile_redis)
        running.append(
            TagGraphService(cache, location, UpkeepSettings(compact_bytes, compact_seconds, grace_seconds))
        )
        upstream = server.inner_address, server.inner_credentials
    else:
        own = Credentials.from_environment()
        tokens = [
            *split_tokens(Role.REPLICA, replica_token),
            own.token,
            *split_tokens(Role.WRITE, write_token),
        ]
        upstream = (
            service_address("tag-graph", tag_graph_address),
            replace(own, token=next(filter(None, tokens), "")),
        )
    if ServiceName.RECOMMENDER in names:
        from deepcuts_recommender.service import RecommenderService

        running.append(RecommenderService(cache, *upstream))
    if ServiceName.EVALUATION in names:
        from deepcuts_evaluation.service import EvaluationService

        running.append(EvaluationService(cache, *upstream))
    if ServiceName.LANGUAGE in names:
        from deepcuts_language.service import LanguageService

        running.append(LanguageService(cache, *upstream, auto_tag=not no_auto_tag))
    server.run_until_signalled(running, drain_seconds, shutdown_delay)
