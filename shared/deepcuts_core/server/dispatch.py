"""Admits or refuses each call, runs it on its service's threads, and turns errors into status codes."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, NamedTuple

import grpc
import structlog
from google.protobuf.message import DecodeError
from grpc_health.v1 import health

from deepcuts.errors import DeepcutsError, InvalidArgument, ResourceExhausted, Unauthenticated
from deepcuts_core.replica.replica import Replica
from deepcuts_core.server.access import Metadata, Role, Tokens, denial, role_needed
from deepcuts_core.server.admission.pools import InlineExecutor, WorkerPool, drop_if_late
from deepcuts_core.server.consistency import Consistency
from deepcuts_core.server.listeners import names_listener
from deepcuts_core.server.metrics import CALL_SECONDS, CALLS

log = structlog.get_logger()

# Details travel in a header, which clients refuse beyond 8 KiB. Escaping can make a character 12 bytes.
_MOST_DETAIL = 600
# A caller hangs up at its own deadline. The server's is later, by the time in transit and by rounding.
_DEADLINE_SLACK_SECONDS, _DEADLINE_SLACK_SHARE = 0.05, 0.01
_INLINE = InlineExecutor()
_admitted_at = ContextVar[float]("admitted_at")
_role = ContextVar[Role]("role")
_calls = cache(CALLS.labels)


class Route(NamedTuple):
    pool: WorkerPool
    replica: Replica[Any] | None = None


class Method:
    """To gRPC, every method takes a stream of bytes. It would drop a unary call that expired in the queue
    without a word, and that call would go uncounted."""

    def __init__(
        self,
        name: str,
        handler: Any,
        route: Route,
        check: Callable[[grpc.ServicerContext], None],
        consistency: Consistency,
    ) -> None:
        self.pool, self._replica = route
        self.role, self._consistency = role_needed(name), consistency
        self.name, self._check, self._seconds = name, check, CALL_SECONDS.labels(name)
        self._removes = name.partition("/")[2].startswith(("Delete", "Erase", "SetAttributes"))
        sides = handler.request_streaming, handler.response_streaming
        self._behaviour = getattr(handler, "_".join("stream" if side else "unary" for side in sides))
        self._takes_stream, self._parse = handler.request_streaming, handler.request_deserializer
        kind, answer = (
            (grpc.stream_stream_rpc_method_handler, self._stream)
            if handler.response_streaming
            else (grpc.stream_unary_rpc_method_handler, self.answer)
        )
        self.handler: Any = kind(_on(self.pool, answer), response_serializer=handler.response_serializer)
        # A counter that starts at its first error would hide that error from rate().
        for status in ("OK", "INTERNAL", "UNAVAILABLE", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED"):
            _calls(name, status)

    def answer(self, received: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        with self._counted(context):
            return self._response(self._call(received, context))

    def _stream(self, received: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[object]:
        with self._counted(context):
            responses = self._call(received, context)
            try:
                yield from map(self._response, responses)
            finally:
                # At once, since an import gives up its lease then.
                if isinstance(responses, Generator):
                    responses.close()

    def _call(self, received: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        self._check(context)
        requests = map(partial(self._request, _role.get()), received)
        if self._takes_stream:
            return self._behaviour(requests, context)
        if (request := next(requests, None)) is None:
            raise InvalidArgument("the call came without a request")
        if self._replica and self.role in (Role.READ, Role.LISTENER):
            self._consistency.before_read(self._replica, context)
        return self._behaviour(request, context)

    def _request(self, role: Role, encoded: bytes) -> object:
        try:
            request = self._parse(encoded)
        except DecodeError as error:
            raise InvalidArgument(f"the request cannot be read: {error}") from None
        if role < Role.LISTENER and names_listener(request):
            raise denial(Role.LISTENER)
        return request

    def _response(self, response: object) -> object:
        """An edit is one request, and an import or a model is a stream. Each answers with its revision."""
        if self._replica and self.role is Role.WRITE:
            outcome = getattr(response, "summary", response)
            if (revision := getattr(outcome, "revision", 0)) and getattr(outcome, "applied", True):
                if self._takes_stream or self.name.endswith("/UseModel"):
                    self._consistency.after_publishing(self._replica, revision)
                else:
                    self._consistency.after_edit(self._replica, revision, removes=self._removes)
        return response

    @contextmanager
    def _counted(self, context: grpc.ServicerContext) -> Iterator[None]:
        """Counts what the caller saw, which is no answer if it had gone by then."""
        admitted_at, status = _admitted_at.get(), "OK"
        try:
            yield
        except Exception as error:
            status, message = self._failure(context, error)
        finally:
            seconds = time.monotonic() - admitted_at
            self.count(_abandonment(context, seconds) or status)
            self._seconds.observe(seconds)
        if status != "OK":
            context.abort(grpc.StatusCode[status], message)

    def _failure(self, context: grpc.ServicerContext, error: Exception) -> tuple[str, str]:
        if isinstance(error, DeepcutsError):
            return error.status, str(error)[:_MOST_DETAIL]
        if isinstance(error, grpc.RpcError) and not context.is_active():
            return "CANCELLED", "the caller went away"
        log.error("call failed", method=self.name, exc_info=error)
        return "INTERNAL", "internal error: the server's log has the details"

    def count(self, status: str) -> None:
        _calls(self.name, status).inc()


def _abandonment(context: grpc.ServicerContext, seconds: float) -> str | None:
    """The status of a call that has ended for its caller after these seconds."""
    remaining = context.time_remaining()
    if remaining > 0 and context.is_active():
        return None
    is_late = remaining < _DEADLINE_SLACK_SECONDS + _DEADLINE_SLACK_SHARE * seconds
    return "DEADLINE_EXCEEDED" if is_late else "CANCELLED"


@cache
def _refusal(status: str, message: str) -> Any:
    """A handler of streams, which gRPC starts without reading the request."""

    def refuse(_: object, context: grpc.ServicerContext) -> Iterator[object]:
        context.set_code(grpc.StatusCode[status])
        context.set_details(message)
        return iter(())

    return grpc.stream_stream_rpc_method_handler(_on(_INLINE, refuse))


def _on(pool: WorkerPool | InlineExecutor, behaviour: Callable[[Any, grpc.ServicerContext], object]) -> Any:
    def bound(request: object, context: grpc.ServicerContext) -> object:
        return behaviour(request, context)

    bound.experimental_thread_pool = pool  # type: ignore[attr-defined]
    return bound


class Dispatcher(grpc.ServerInterceptor):
    """`routes` is keyed by full method or service name. Only health checks pass it by."""

    def __init__(
        self, routes: Mapping[str, Route], tokens: Tokens, needs_tls: bool, consistency: Consistency
    ) -> None:
        self._routes, self._tokens, self._needs_tls = routes, tokens, needs_tls
        self._consistency = consistency
        self._methods: dict[str, Method] = {}

    def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Any],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        if (method := self.method(continuation, handler_call_details)) is None:
            is_health = handler_call_details.method.startswith(f"/{health.SERVICE_NAME}/")
            return continuation(handler_call_details) if is_health else None
        try:
            self.admit(method, handler_call_details.invocation_metadata)
        except DeepcutsError as error:
            method.count(error.status)
            return _refusal(error.status, str(error))
        return method.handler

    def method(
        self, find_handler: Callable[[grpc.HandlerCallDetails], Any], details: grpc.HandlerCallDetails
    ) -> Method | None:
        if (method := self._methods.get(details.method)) is None:
            name = details.method.removeprefix("/")
            route = self._routes.get(name) or self._routes.get(name.partition("/")[0])
            if route and (handler := find_handler(details)):
                method = Method(name, handler, route, self._check, self._consistency)
                self._methods[details.method] = method
        return method

    def admit(self, method: Method, metadata: Metadata) -> None:
        """Raises the refusal, if there is one. The call must run in this `contextvars` context."""
        _role.set(self._tokens.role(metadata, method.role) if method.role else Role.READ)
        if method.pool.is_overloaded():
            raise ResourceExhausted("the server is overloaded. Try again later, or add replicas")
        _admitted_at.set(time.monotonic())

    def _check(self, context: grpc.ServicerContext) -> None:
        drop_if_late(context)
        # The plaintext port beside TLS is for the services in this process.
        is_plain = self._needs_tls and "ssl_session_reused" not in context.auth_context()
        if is_plain and not self._tokens.is_inner(context.invocation_metadata()):
            raise Unauthenticated("this server takes calls over TLS only")
