"""Which token may call which method."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from enum import IntEnum

from google.protobuf import descriptor_pb2, descriptor_pool
from grpc_reflection.v1alpha import reflection

from deepcuts.credentials import checked_token
from deepcuts.errors import InvalidArgument, PermissionDenied, Unauthenticated

# Its streams carry every listener's listens. Its one write stores the language service's predictions.
_SYNC = "deepcuts.tag_graph.v1.SyncService"
# An arm with few listeners shows what those listeners did.
_ABOUT_LISTENERS = {"deepcuts.evaluation.v1.EvaluationService/ListOutcomes"}
Metadata = Iterable[tuple[str, str | bytes]]


class Role(IntEnum):
    """Each may do all that the ones before it may."""

    READ = 1
    LISTENER = 2
    REPLICA = 3
    WRITE = 4


_DENIALS = {
    Role.LISTENER: "a request that names a listener or asks for outcomes needs the listener token "
    "(DEEPCUTS_LISTENER_TOKEN), the replica token or the write token",
    Role.REPLICA: "this call needs the replica token or the write token",
    Role.WRITE: "this call needs the write token",
}


def denial(needed: Role) -> PermissionDenied:
    return PermissionDenied(_DENIALS[needed])


def role_needed(method: str) -> Role | None:
    """A method is a write unless its contract declares that it has no side effects."""
    service, _, name = method.partition("/")
    if service == reflection.SERVICE_NAME:
        return None
    if service == _SYNC:
        return Role.REPLICA
    options = descriptor_pool.Default().FindServiceByName(service).methods_by_name[name].GetOptions()
    if options.idempotency_level != descriptor_pb2.MethodOptions.NO_SIDE_EFFECTS:
        return Role.WRITE
    return Role.LISTENER if method in _ABOUT_LISTENERS else Role.READ


def split_tokens(role: Role, listed: str) -> list[str]:
    return [
        token for one in listed.split(",") if (token := checked_token(f"--{role.name.lower()}-token", one))
    ]


def _digest(token: str) -> bytes:
    """Of one length, so that comparing tells nothing of a token's."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _bearer(metadata: Metadata) -> str:
    scheme, _, token = str(next((value for key, value in metadata if key == "authorization"), "")).partition(
        " "
    )
    return token.strip() if scheme.lower() == "bearer" else ""


class Tokens:
    """With none given, anybody may call anything."""

    def __init__(self, read: str = "", replica: str = "", write: str = "", listener: str = "") -> None:
        self._roles: dict[bytes, Role] = {}
        for role, listed in zip(Role, (read, listener, replica, write), strict=True):
            for token in split_tokens(role, listed):
                if self._roles.setdefault(_digest(token), role) is not role:
                    raise InvalidArgument("the read, listener, replica and write tokens must differ")
        self.required = bool(self._roles)
        # For the services in this process.
        self.inner = secrets.token_hex(32)
        self._roles[_digest(self.inner)] = Role.REPLICA

    def role(self, metadata: Metadata, needed: Role) -> Role:
        """The caller's role, which is at least the needed one."""
        if not self.required:
            return Role.WRITE
        token = _bearer(metadata)
        if not token:
            raise Unauthenticated(
                "a token is needed. Send `authorization: Bearer TOKEN`, or set DEEPCUTS_TOKEN"
            )
        given = _digest(token)
        role = max(role * hmac.compare_digest(given, known) for known, role in self._roles.items())
        if not role:
            raise Unauthenticated("the token is not one of this server's")
        if role < needed:
            raise denial(needed)
        return Role(role)

    def is_inner(self, metadata: Metadata) -> bool:
        return hmac.compare_digest(_digest(_bearer(metadata)), _digest(self.inner))
