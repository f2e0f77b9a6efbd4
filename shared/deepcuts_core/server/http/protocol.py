"""The headers, bodies and errors of a unary call in the Connect protocol."""

import json
import re
import zlib
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any, NamedTuple

from aiohttp import web
from google.protobuf.message import Message

from deepcuts import limits
from deepcuts.errors import DeepcutsError, InvalidArgument, ResourceExhausted
from deepcuts_core.server.http.json_mapping import from_json, to_json

_JSON, _PROTO = "application/json", "application/proto"
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_LEAST_COMPRESSED_BYTES = 4096
# The others are 500.
_HTTP_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "OUT_OF_RANGE": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_ERROR_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    405: {"Allow": "POST"},
    415: {"Accept-Post": f"{_JSON}, {_PROTO}"},
}


class Unsupported(DeepcutsError):
    """A request that is no unary Connect call."""

    status = "UNIMPLEMENTED"

    def __init__(self, message: str, http_status: HTTPStatus = HTTPStatus.NOT_IMPLEMENTED) -> None:
        super().__init__(message)
        self.http_status = http_status


def error_response(error: DeepcutsError) -> web.Response:
    status = error.http_status if isinstance(error, Unsupported) else _HTTP_STATUSES.get(error.status, 500)
    code = "canceled" if error.status == "CANCELLED" else error.status.lower()
    body = json.dumps({"code": code, "message": str(error)}).encode()
    return web.Response(body=body, status=status, content_type=_JSON, headers=_ERROR_HEADERS.get(status))


def check_size(size: int) -> None:
    if size > limits.MESSAGE_BYTES:
        raise ResourceExhausted(f"the request is over the limit of {limits.MESSAGE_BYTES:,} bytes. Split it")


def timeout_seconds(request: web.BaseRequest) -> float | None:
    if (given := request.headers.get("Connect-Timeout-Ms")) is None:
        return None
    if not re.fullmatch("[0-9]{1,10}", given):
        raise InvalidArgument("Connect-Timeout-Ms must be a whole number of up to 10 digits")
    return int(given) / 1000


class Codec(NamedTuple):
    content_type: str
    is_gzipped: bool
    accepts_gzip: bool

    @classmethod
    def of(cls, request: web.BaseRequest) -> "Codec":
        headers = request.headers
        if request.method != "POST":
            raise Unsupported("a call must be a POST", HTTPStatus.METHOD_NOT_ALLOWED)
        # Another site's form cannot send these types, and its scripts would need a preflight.
        if (kind := headers.get("Content-Type", "").partition(";")[0].strip().lower()) not in (_JSON, _PROTO):
            raise Unsupported(f"Content-Type must be {_JSON} or {_PROTO}", HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        if headers.get("Connect-Protocol-Version", "1") != "1":
            raise InvalidArgument("Connect-Protocol-Version must be 1, or left out")
        if (encoding := headers.get("Content-Encoding", "").lower()) not in ("", "identity", "gzip"):
            raise Unsupported("Content-Encoding must be gzip or identity")
        accepted = headers.get("Accept-Encoding", encoding).lower().split(",")
        return cls(kind, encoding == "gzip", "gzip" in map(str.strip, accepted))

    def requests(self, received: bytearray, kind: Any) -> Iterator[bytes]:
        """The one request as gRPC delivers it. It is decoded late, on the call's own thread."""
        body = bytes(received)
        if self.is_gzipped and body:
            body = _decompressed(body)
        yield from_json(body, kind()).SerializeToString() if self.content_type == _JSON else body

    def response(self, message: Message) -> web.Response:
        body = to_json(message) if self.content_type == _JSON else message.SerializeToString()
        headers = {"Content-Type": self.content_type}
        if self.accepts_gzip and len(body) >= _LEAST_COMPRESSED_BYTES:
            body, headers["Content-Encoding"] = zlib.compress(body, zlib.Z_BEST_SPEED, _GZIP_FORMAT), "gzip"
        return web.Response(body=body, headers=headers)


def _decompressed(body: bytes) -> bytes:
    stream = zlib.decompressobj(_GZIP_FORMAT)
    try:
        plain = stream.decompress(body, limits.MESSAGE_BYTES + 1)
    except zlib.error as error:
        raise InvalidArgument(f"the request is not valid gzip: {error}") from None
    check_size(len(plain))
    if not stream.eof or stream.unused_data:
        raise InvalidArgument("the request must be one whole gzip stream")
    return plain
