"""How a server listens, and whom it answers."""

import ipaddress
import socket
import ssl
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from deepcuts.credentials import read_pem
from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_core.server import MAX_CONNECTION_SECONDS, MAX_STALENESS_SECONDS, MAX_WAIT_SECONDS
from deepcuts_core.server.access import Tokens


@dataclass(frozen=True)
class ServerSettings:
    tokens: Tokens = field(default_factory=Tokens)
    trust_mesh: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    health_listen: str | None = None
    metrics_listen: str | None = None
    max_wait: float = MAX_WAIT_SECONDS
    # 0 sets no limit.
    max_staleness: float = MAX_STALENESS_SECONDS
    max_connection_age: float = MAX_CONNECTION_SECONDS
    http_listen: str | None = None
    http_allowed_hosts: Sequence[str] = ()

    def refuse_exposure(self, listen: str) -> None:
        if not (self.tokens.required or self.trust_mesh or _is_loopback(host_and_port(listen)[0])):
            raise FailedPrecondition(
                f"refusing to listen on {listen} without tokens, since anyone there could read listens and "
                "change "
                "the catalogue. Set DEEPCUTS_READ_TOKEN and DEEPCUTS_WRITE_TOKEN, or pass --trust-mesh if a "
                "service mesh guards this port"
            )

    def tls(self) -> grpc.ServerCredentials | None:
        if not (self.tls_cert or self.tls_key or self.tls_client_ca):
            return None
        if not (self.tls_cert and self.tls_key):
            raise InvalidArgument("TLS needs both --tls-cert and --tls-key")
        pair = read_pem(self.tls_key), read_pem(self.tls_cert)
        client_ca = read_pem(self.tls_client_ca) if self.tls_client_ca else None
        # gRPC would report a bad pair as a port that cannot be bound.
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.tls_cert, self.tls_key, password="")
        except ssl.SSLError:
            raise InvalidArgument(
                f"{self.tls_key} must be the unencrypted key of the certificate in {self.tls_cert}"
            ) from None
        return grpc.ssl_server_credentials([pair], client_ca, require_client_auth=bool(client_ca))

    def http_tls(self) -> ssl.SSLContext | None:
        """The same certificates, once `tls` has checked them."""
        if not self.tls_cert:
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.tls_cert, self.tls_key, password="")
        context.set_alpn_protocols(["http/1.1"])
        if self.tls_client_ca:
            context.load_verify_locations(self.tls_client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
        return context


def host_and_port(listen: str) -> tuple[str, int]:
    host, _, port = listen.rpartition(":")
    if not host or not port.isdecimal() or int(port) >= 2**16:
        raise FailedPrecondition(
            f"cannot listen on {listen!r}: write it as HOST:PORT, such as 127.0.0.1:7700"
        )
    return host, int(port)


def _is_loopback(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None)
    except (OSError, UnicodeError):
        return False
    return all(ipaddress.ip_address(address[0]).is_loopback for *_, address in found)
