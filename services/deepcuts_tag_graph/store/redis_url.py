"""Reads a Redis URL. No error here quotes it, since any part of a mistyped one may be the password.

redis-py's `parse_url` takes no list of cluster nodes. It also reads `redis://host/one` as database 0, accepts
unknown options, and quotes part of the password in its error for `redis://:ab/cd@host`.
"""

import math
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from deepcuts.errors import InvalidArgument

_SCHEMES = ("redis", "rediss", "redis+cluster", "rediss+cluster", "unix")
_DEFAULT_PORT = 6379
_MALFORMED = (
    "the Redis URL must look like redis[s]://[[USER]:PASSWORD@]HOST:PORT[/DB] or "
    "redis[s]+cluster://[[USER]:PASSWORD@]HOST:PORT[,HOST:PORT...]. "
    "Percent-encode any of @/?#%[] in a password or an option"
)


class Address(NamedTuple):
    """Without a port, the host is the path of a Unix socket."""

    host: str
    port: int | None

    def __str__(self) -> str:
        if self.port is None:
            return self.host
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class RedisUrl:
    seeds: tuple[Address, ...]
    tls: bool
    # Whether the URL insists on a cluster. A plain one may still name a cluster's node.
    cluster: bool
    wait_replicas: int
    min_replicas: int
    # Arguments of redis-py's connections.
    options: dict[str, Any] = field(repr=False)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError
    return int(text)


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


def _switch(text: str) -> bool:
    return bool(("false", "true").index(text.lower()))


# How each option is read, and what it must be. The names that redis-py also has mean the same there.
_OPTIONS: dict[str, tuple[Callable[[str], object], str]] = {
    **dict.fromkeys(("wait_replicas", "min_replicas", "db"), (_count, "a whole number, 0 or more")),
    **dict.fromkeys(("socket_timeout", "socket_connect_timeout"), (_seconds, "a number above 0")),
    **dict.fromkeys(("username", "password"), (str, "text")),
    **dict.fromkeys(("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_password"), (str, "text")),
    "ssl_check_hostname": (_switch, "true or false"),
}


def parse_url(url: str) -> RedisUrl:
    try:
        scheme, seeds, given = _split(url.strip())
    except ValueError:
        raise InvalidArgument(_MALFORMED) from None
    options = {name: _option(name, text) for name, text in given.items()}
    tls, cluster = scheme.startswith("rediss"), scheme.endswith("+cluster")
    if tls:
        _check_certificates(options)
    elif any(name.startswith("ssl_") for name in options):
        raise InvalidArgument("the Redis URL has ssl_ options, so it must start with rediss")
    if cluster and options.get("db"):
        raise InvalidArgument("Redis Cluster has only database 0. Keep catalogues apart with --prefix")
    waited, least = options.pop("wait_replicas", 1), options.pop("min_replicas", 0)
    return RedisUrl(seeds, tls, cluster, waited, least, options)


def _split(url: str) -> tuple[str, tuple[Address, ...], dict[str, str]]:
    """The scheme, the nodes, and everything else as options."""
    parts = urlsplit(url)
    # A later @ means that a character of the password was taken for the end of the host.
    if parts.scheme not in _SCHEMES or "#" in url or "@" in parts.path + parts.query:
        raise ValueError
    given = {"username": unquote(parts.username or ""), "password": unquote(parts.password or "")}
    if parts.scheme == "unix":
        seeds: tuple[Address, ...] = (Address(unquote(parts.path), None),)
    else:
        seeds = tuple(map(_address, parts.netloc.rpartition("@")[2].split(",")))
        given["db"] = parts.path.strip("/")
    if len(seeds) > 1 and not parts.scheme.endswith("+cluster"):
        raise ValueError
    given.update(parse_qsl(parts.query, strict_parsing=True))
    return parts.scheme, seeds, {name: text for name, text in given.items() if text}


def _address(text: str) -> Address:
    node = urlsplit(f"//{text}")
    if not node.hostname:
        raise ValueError
    node.hostname.encode("idna")  # Sockets do the same, and would raise this ValueError at every call.
    return Address(node.hostname, node.port or _DEFAULT_PORT)


def _option(name: str, text: str) -> Any:
    if name not in _OPTIONS:
        raise InvalidArgument(f"the Redis URL has an unknown option. It takes: {', '.join(_OPTIONS)}")
    read, expected = _OPTIONS[name]
    try:
        return read(text)
    except ValueError:
        raise InvalidArgument(f"{name} in the Redis URL must be {expected}") from None


def _check_certificates(options: dict[str, Any]) -> None:
    """redis-py would report a bad file as a failure to connect, and name no file."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if "ssl_keyfile" in options and "ssl_certfile" not in options:
        raise InvalidArgument("ssl_keyfile in the Redis URL needs ssl_certfile")
    try:
        if "ssl_ca_certs" in options:
            names = "ssl_ca_certs"
            context.load_verify_locations(options["ssl_ca_certs"])
        if "ssl_certfile" in options:
            names = "ssl_certfile and ssl_keyfile"
            # With no password at all, OpenSSL would ask the terminal for one.
            password = options.get("ssl_password", "")
            context.load_cert_chain(options["ssl_certfile"], options.get("ssl_keyfile"), password)
    except (OSError, ValueError) as error:
        raise InvalidArgument(f"cannot load the Redis URL's {names} as PEM: {error}") from None
