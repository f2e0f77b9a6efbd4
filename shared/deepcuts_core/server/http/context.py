"""What the dispatcher, the tracer and the services ask of a gRPC call, for one that came over HTTP."""

import sys
import time
from typing import NamedTuple, NoReturn

import grpc
from aiohttp import web

from deepcuts.errors import from_status


class _Header(NamedTuple):
    key: str
    value: str


class CallDetails(NamedTuple):
    method: str
    invocation_metadata: tuple[_Header, ...]

    @classmethod
    def of(cls, request: web.BaseRequest) -> "CallDetails":
        headers = (
            _Header(key.lower(), value.encode("ascii", "replace").decode())
            for key, value in request.headers.items()
        )
        return cls(request.path, tuple(headers))


class CallContext:
    def __init__(self, request: web.BaseRequest, details: CallDetails, timeout: float | None) -> None:
        self._metadata, self._is_secure = details.invocation_metadata, request.secure
        self._peer = request.get_extra_info("peername") or ("", 0)
        self._deadline = time.monotonic() + (sys.maxsize if timeout is None else timeout)
        self.has_ended = False

    def invocation_metadata(self) -> tuple[_Header, ...]:
        return self._metadata

    def time_remaining(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def is_active(self) -> bool:
        return not self.has_ended

    def auth_context(self) -> dict[str, list[bytes]]:
        return {"ssl_session_reused": []} if self._is_secure else {}

    def peer(self) -> str:
        host, port, *_ = self._peer
        return f"ipv6:[{host}]:{port}" if ":" in host else f"ipv4:{host}:{port}"

    def abort(self, code: grpc.StatusCode, details: str) -> NoReturn:
        raise from_status(code.name, details)
