"""Finds the services and connects to them, for clients and for the services themselves."""

import json
import os
import socket
from functools import partial
from types import TracebackType
from typing import Any, cast

import grpc

from deepcuts import errors, limits
from deepcuts.credentials import Credentials

DEFAULT_ADDRESS = "127.0.0.1:7700"
# Replicas would otherwise lag by seconds after an outage.
MOST_BACKOFF_SECONDS = 0.5
KEEPALIVE_MS = 10_000
# Longer than a call takes to use up its retries.
_RETRIES_SECONDS = 3

# Every call is safe to retry: reads change nothing, and the client gives each edit a request id.
# A server that stops cancels the calls that it has not begun. Retrying a shed call would feed the overload.
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [{}],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.05s",
                "maxBackoff": f"{MOST_BACKOFF_SECONDS}s",
                "backoffMultiplier": 3,
                "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"],
            },
        }
    ],
}
_OPTIONS = (
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.max_receive_message_length", -1),
    # A call is retried only while all that it sent fits in here, headers included. A longer stream is let go.
    ("grpc.per_rpc_retry_buffer_size", limits.MESSAGE_BYTES + 2**16),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", int(MOST_BACKOFF_SECONDS * 1000)),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.enable_http_proxy", 0),
)


def service_address(service: str, address: str | None = None) -> str:
    """The given address, or else the one in the environment for a service such as `tag-graph`."""
    own_variable = f"DEEPCUTS_{service.upper().replace('-', '_')}_ADDRESS"
    return address or os.environ.get(own_variable) or os.environ.get("DEEPCUTS_ADDRESS") or DEFAULT_ADDRESS


def _listed_target(addresses: list[str]) -> str:
    """gRPC takes a list of numbers only, so a list's names are looked up once, here."""
    found: dict[str, None] = {}
    for address in addresses:
        host, _, port = address.rpartition(":")
        try:
            found[f"{socket.gethostbyname(host)}:{int(port)}"] = None
        except (OSError, ValueError):
            raise errors.InvalidArgument(
                f"{address!r} in the list of servers is no known HOST:PORT"
            ) from None
    return f"ipv4:{','.join(found)}"


class _WithMetadata:
    """A channel whose calls all carry the metadata. It is lighter than a client interceptor."""

    def __init__(self, channel: grpc.Channel, metadata: tuple[tuple[str, str], ...]) -> None:
        self._channel, self._metadata = channel, metadata

    def __getattr__(self, kind: str) -> Any:
        method = getattr(self._channel, kind)
        return lambda *arguments, **options: partial(self._call, method(*arguments, **options))

    def _call(self, method: Any, request: object, *, metadata: Any = (), **options: Any) -> Any:
        return method(request, metadata=(*self._metadata, *metadata), **options)


def channel_settings(address: str, *, retry: bool = True) -> tuple[str, list[tuple[str, object]]]:
    """The target and the options of a channel. For a list of servers, this waits for DNS."""
    target, config = address, dict[str, object](_SERVICE_CONFIG)
    options: list[tuple[str, object]] = [*_OPTIONS, ("grpc.enable_retries", int(retry))]
    if "," in address:
        listed = [one.strip() for one in address.removeprefix("ipv4:").split(",") if one.strip()]
        target = _listed_target(listed)
        options.append(("grpc.default_authority", "".join(listed[:1])))
        # A cluster's DNS names only the replicas that are ready. A list needs asking.
        config["healthCheckConfig"] = {"serviceName": ""}
    return target, [*options, ("grpc.service_config", json.dumps(config))]


class Endpoint:
    """A channel for stubs. Inside `with endpoint:`, a failed call raises a `DeepcutsError`."""

    address: str
    channel: grpc.Channel

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not isinstance(error, grpc.RpcError):
            return
        message = error.details() or error.code().name
        if error.code() is grpc.StatusCode.UNAVAILABLE:
            message = f"deepcuts at {self.address} is unavailable: {message}"
        elif error.code() is grpc.StatusCode.UNIMPLEMENTED:
            message = f"the server at {self.address} does not run the service that this call needs"
        raise errors.from_status(error.code().name, message) from None


class Connection(Endpoint):
    """An endpoint whose calls block."""

    def __init__(self, address: str, credentials: Credentials | None = None, *, retry: bool = True) -> None:
        """A service that calls another must not retry, or its retries multiply with its own caller's."""
        self.address, credentials = address, credentials or Credentials.from_environment()
        target, options = channel_settings(address, retry=retry)
        metadata, tls = credentials.metadata(), credentials.channel_credentials()
        self._uses_tls = tls is not None
        self._channel = (
            grpc.secure_channel(target, tls, options) if tls else grpc.insecure_channel(target, options)
        )
        self.channel = (
            cast(grpc.Channel, _WithMetadata(self._channel, metadata)) if metadata else self._channel
        )

    def wait(self, seconds: float) -> None:
        """Waits until a server answers at the address."""
        # `channel_ready_future` would hold up closing the channel for 0.2 s.
        check: Any = self._channel.unary_unary("/grpc.health.v1.Health/Check")
        for patient in (True, False):
            try:
                check(b"", timeout=seconds if patient else _RETRIES_SECONDS, wait_for_ready=patient)
                return
            except grpc.RpcError as error:
                # Only a call that does not wait is told why there is no connection.
                details = error.details() or ""
        raise errors.Unavailable(self._why_not(details))

    def _why_not(self, details: str) -> str:
        if "unhealthy" in details:
            return f"no deepcuts server at {self.address} is ready yet"
        silent = f"no deepcuts server answers at {self.address}"
        if "refused" in details:
            return f"{silent}. Start one with `deepcuts serve`, or name another in DEEPCUTS_ADDRESS"
        advice = (
            "Check DEEPCUTS_TLS_CA, and for mutual TLS DEEPCUTS_TLS_CLIENT_CERT and DEEPCUTS_TLS_CLIENT_KEY"
            if self._uses_tls
            else "Check DEEPCUTS_ADDRESS. If it uses TLS, set DEEPCUTS_TLS_CA or DEEPCUTS_TLS=1"
        )
        return f"{silent} ({details.rpartition('last error: ')[2]}). {advice}"

    def close(self) -> None:
        self._channel.close()
