"""Takes an HTTP request through the dispatcher. The event loop only moves bytes, and pools do the rest."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from http import HTTPStatus
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError
from google.protobuf import descriptor_pool, message_factory

from deepcuts import limits
from deepcuts.errors import DeadlineExceeded, DeepcutsError, InvalidArgument, ResourceExhausted
from deepcuts_core.server.dispatch import Dispatcher, Method
from deepcuts_core.server.http.connections import Connection
from deepcuts_core.server.http.context import CallContext, CallDetails
from deepcuts_core.server.http.protocol import Codec, Unsupported, check_size, timeout_seconds

# The bodies in memory share a budget. Small ones are outside it, so that slow uploads cannot shut them out.
_MOST_HELD_BYTES, _SMALL_BYTES = 4 * limits.MESSAGE_BYTES, 2**18


@cache
def _request_class(name: str) -> Any:
    service, _, method = name.partition("/")
    contract = descriptor_pool.Default().FindServiceByName(service).methods_by_name[method]
    if contract.client_streaming or contract.server_streaming:
        raise Unsupported(f"{method} is a streaming call, which needs gRPC")
    return message_factory.GetMessageClass(contract.input_type)


@contextmanager
def _refusals_counted(method: Method) -> Iterator[None]:
    """A method counts only the calls that reach it."""
    try:
        yield
    except DeepcutsError as error:
        method.count(error.status)
        raise
    except asyncio.CancelledError:
        method.count("CANCELLED")
        raise


class Calls:
    def __init__(self, dispatcher: Dispatcher, find_handler: Callable[[Any], Any]) -> None:
        self._dispatcher, self._find_handler = dispatcher, find_handler
        self._held_bytes = 0

    async def answer(self, request: web.BaseRequest, connection: Connection) -> web.Response:
        details: Any = CallDetails.of(request)
        if (method := self._dispatcher.method(self._find_handler, details)) is None:
            raise Unsupported(
                f"this server has no call {request.path[:200]!r}. A path is /package.Service/Method",
                HTTPStatus.NOT_FOUND,
            )
        kind, codec, timeout = _request_class(method.name), Codec.of(request), timeout_seconds(request)
        context: Any = CallContext(request, details, timeout)
        body = bytearray()
        try:
            with _refusals_counted(method):
                # A refused call's body is never held. By the time that it is here, the load may have risen.
                self._dispatcher.admit(method, details.invocation_metadata)
                await self._receive(request, body, timeout)
                self._dispatcher.admit(method, details.invocation_metadata)
            requests = codec.requests(body, kind)
            with connection.working():
                return await _on_pool(
                    method, context, lambda: codec.response(method.answer(requests, context))
                )
        finally:
            context.has_ended = True
            self._held_bytes -= len(body)

    async def _receive(self, request: web.BaseRequest, body: bytearray, timeout: float | None) -> None:
        check_size(request.content_length or 0)
        # Otherwise curl waits for a second before it sends a large body.
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            async with asyncio.timeout(timeout):
                async for chunk in request.content.iter_any():
                    body += chunk
                    self._held_bytes += len(chunk)
                    check_size(len(body))
                    if len(body) > _SMALL_BYTES and self._held_bytes > _MOST_HELD_BYTES:
                        raise ResourceExhausted(
                            "the server is overloaded with large requests. Try again later"
                        )
        except TimeoutError:
            raise DeadlineExceeded("the deadline passed before the request had arrived") from None
        except (web.RequestPayloadError, HttpProcessingError, OSError):
            raise InvalidArgument("the request's body is cut short or badly framed") from None


async def _on_pool(method: Method, context: CallContext, work: Callable[[], web.Response]) -> web.Response:
    """The work is never cancelled, since the pool and the metrics must see each call that was admitted."""
    outcome = asyncio.wrap_future(method.pool.submit(copy_context().run, work))
    # asyncio would log the failure of a call that nobody waits for any more.
    outcome.add_done_callback(lambda done: done.cancelled() or done.exception())
    await asyncio.wait([outcome], timeout=context.time_remaining())
    if not outcome.done():
        raise DeadlineExceeded("the deadline passed before the answer was ready")
    response: web.Response = outcome.result()
    return response
