"""Keeps other sites' pages away from a server that has no tokens."""

import re
from collections.abc import Iterable

from deepcuts.errors import InvalidArgument, PermissionDenied

_NAME = r"[a-z0-9_.-]+"
_AUTHORITY = re.compile(rf"({_NAME}|\[[0-9a-f:.]+\])(:[0-9]{{1,5}})?")
# No site's DNS can point these at this server.
_DIRECT = re.compile(r"localhost|[0-9]+(\.[0-9]+){3}|\[.*\]")
_IN_CLUSTER = re.compile(r"[^.]+|.*\.svc(\.cluster\.local)?")
_REMEDY = "If it is yours, name it with --http-allow-host, or set tokens"


def _host_name(authority: str) -> str:
    match = _AUTHORITY.fullmatch(authority.lower())
    return match[1].removesuffix(".") if match else ""


class SiteGuard:
    def __init__(self, allowed: Iterable[str], listen_host: str, *, in_mesh: bool) -> None:
        names = [name.strip().lower() for listed in allowed for name in listed.split(",") if name.strip()]
        if wrong := [name for name in names if not re.fullmatch(_NAME, name)]:
            raise InvalidArgument(
                f"--http-allow-host takes a host name with no scheme, port or wildcard, not {wrong[0]!r}"
            )
        self._allowed = set(map(_host_name, names))
        self._listen_host, self._in_mesh = listen_host.lower(), in_mesh

    def check(self, host: str, origin: str | None) -> None:
        """A page whose name was rebound to this address is same-origin, but its Host gives it away."""
        name = _host_name(host)
        is_direct = _DIRECT.fullmatch(name)
        is_own = name in self._allowed or name == self._listen_host
        if not (is_direct or is_own or (self._in_mesh and _IN_CLUSTER.fullmatch(name))):
            raise PermissionDenied(f"this server does not answer to the host {host[:100]!r}. {_REMEDY}")
        if origin is not None:
            site = origin.partition("://")[2]
            if not (_host_name(site) in self._allowed or (is_direct and site == host)):
                raise PermissionDenied(f"this server does not answer pages of {origin[:100]!r}. {_REMEDY}")
