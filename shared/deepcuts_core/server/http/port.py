"""The HTTP port. It has an event loop of its own, so a slow caller holds no thread."""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

import structlog
from aiohttp import web

from deepcuts.errors import DeepcutsError, Unavailable, from_status
from deepcuts_core.server.http.calls import Calls
from deepcuts_core.server.http.connections import Connection, Connections
from deepcuts_core.server.http.protocol import error_response
from deepcuts_core.server.http.sites import SiteGuard
from deepcuts_core.server.settings import ServerSettings, host_and_port

log = structlog.get_logger()

_BACKLOG = 1024
# aiohttp would print a traceback for each request that is not HTTP. It tells the caller what is wrong.
_SILENT = logging.Logger("http", logging.CRITICAL)


class HttpPort:
    """It binds its port when it is made."""

    def __init__(
        self, listen: str, settings: ServerSettings, calls: Calls, is_ready: Callable[[], bool]
    ) -> None:
        host, port = host_and_port(listen)
        self._settings, self._calls, self._is_ready = settings, calls, is_ready
        self._guard = SiteGuard(settings.http_allowed_hosts, host, in_mesh=settings.trust_mesh)
        self._tls, self._connections = settings.http_tls(), Connections()
        is_ipv6 = host.startswith("[")
        self._listener = socket.create_server(
            (host.strip("[]"), port),
            family=socket.AF_INET6 if is_ipv6 else socket.AF_INET,
            backlog=_BACKLOG,
            dualstack_ipv6=host == "[::]" and socket.has_dualstack_ipv6(),
        )
        self._listener.setblocking(False)
        self.address = f"{host}:{self._listener.getsockname()[1]}"
        self._drain_seconds: Future[float] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="http", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def drain(self, seconds: float) -> None:
        """Refuses new connections, and gives calls this long to finish. It returns at once."""
        if not self._drain_seconds.done():
            self._drain_seconds.set_result(seconds)

    def close(self) -> None:
        """Waits for the drain."""
        if self._thread.is_alive():
            self._thread.join()
        self._listener.close()

    async def _serve(self) -> None:
        protocols = web.Server(
            self._handle, handler_cancellation=True, auto_decompress=False, access_log=None, logger=_SILENT
        )
        tasks = [
            asyncio.create_task(self._connections.accept(self._listener, protocols, self._tls)),
            asyncio.create_task(self._connections.sweep()),
        ]
        seconds = await asyncio.wrap_future(self._drain_seconds)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        self._listener.close()
        await self._connections.drain(seconds)

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        if (connection := self._connections.get(request.protocol)) is None:
            return error_response(Unavailable("the connection was closed to make room"))
        with connection.requested():
            try:
                response = await self._answer(request, connection)
            except DeepcutsError as error:
                response = error_response(error)
            except Exception as error:
                log.error("call failed", path=request.path, exc_info=error)
                response = error_response(
                    from_status("INTERNAL", "internal error: the server's log has the details")
                )
        # A caller that is sent away connects again, and so finds other replicas.
        if (
            not self._is_ready()
            or time.monotonic() - connection.opened_at > self._settings.max_connection_age
        ):
            response.force_close()
        return response

    async def _answer(self, request: web.BaseRequest, connection: Connection) -> web.Response:
        if not self._settings.tokens.required:
            self._guard.check(request.headers.get("Host", ""), request.headers.get("Origin"))
        if request.path == "/health" and request.method in ("GET", "HEAD"):
            if not self._is_ready():
                raise Unavailable("this server is loading, out of date or stopping")
            return web.json_response({"status": "SERVING"})
        return await self._calls.answer(request, connection)
