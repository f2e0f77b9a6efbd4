"""Accepts connections, and closes those that keep the server waiting, before they crowd others out."""

import asyncio
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# Half of the 1,024 files that a process may usually open. gRPC and the store need theirs.
MOST_CONNECTIONS = 512
# Longer than the minute for which proxies commonly keep an idle connection, so that they close it first.
PATIENCE_SECONDS = 75.0
_SWEEP_SECONDS, _POLL_SECONDS = 1.0, 0.02


class Connection:
    def __init__(self, accepted: socket.socket) -> None:
        self.socket = accepted
        self.opened_at = self.waiting_since = time.monotonic()
        self.has_request = self.is_working = False
        self.handshake: asyncio.Task[None] | None = None

    @contextmanager
    def requested(self) -> Iterator[None]:
        self.has_request, self.waiting_since = True, time.monotonic()
        try:
            yield
        finally:
            self.has_request = False

    @contextmanager
    def working(self) -> Iterator[None]:
        """Here the caller waits for the server."""
        self.is_working = True
        try:
            yield
        finally:
            self.is_working, self.waiting_since = False, time.monotonic()

    def shut(self, sides: int = socket.SHUT_RDWR) -> None:
        """Its transport then sees the end of the stream and closes, even in the middle of a handshake."""
        with suppress(OSError):
            self.socket.shutdown(sides)


class Connections(dict[asyncio.BaseProtocol, Connection]):
    async def accept(
        self,
        listener: socket.socket,
        new_protocol: Callable[[], asyncio.Protocol],
        tls: ssl.SSLContext | None,
    ) -> None:
        loop = asyncio.get_running_loop()

        async def shake_hands(protocol: asyncio.Protocol, accepted: socket.socket) -> None:
            with suppress(OSError):
                await loop.connect_accepted_socket(lambda: protocol, accepted, ssl=tls)

        while True:
            try:
                accepted, _ = await loop.sock_accept(listener)
            except OSError:
                # The caller has gone already, or the process is out of files for now.
                await asyncio.sleep(_POLL_SECONDS)
                continue
            # asyncio sets this only if the socket was made with its protocol named.
            with suppress(OSError):
                accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection = self[protocol := new_protocol()] = Connection(accepted)
            connection.handshake = loop.create_task(shake_hands(protocol, accepted))
            self._make_room()
            # Accepting does not yield while connections are queued.
            await asyncio.sleep(0)

    async def sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            self._forget_closed()
            for connection in self.values():
                if (
                    not connection.is_working
                    and time.monotonic() - connection.waiting_since > PATIENCE_SECONDS
                ):
                    connection.shut()

    async def drain(self, seconds: float) -> None:
        """A connection that is shut for reading still sends the rest of its answer."""
        deadline = time.monotonic() + seconds
        while self and time.monotonic() < deadline:
            for connection in self.values():
                if not connection.has_request:
                    connection.shut(socket.SHUT_RD)
            await asyncio.sleep(_POLL_SECONDS)
            self._forget_closed()
        for connection in self.values():
            connection.shut()
        await asyncio.sleep(_POLL_SECONDS if self else 0)

    def _make_room(self) -> None:
        if len(self) > MOST_CONNECTIONS:
            self._forget_closed()
        if len(self) > MOST_CONNECTIONS:
            longest = min(self, key=lambda one: (self[one].is_working, self[one].waiting_since))
            self.pop(longest).shut()

    def _forget_closed(self) -> None:
        for protocol in [one for one, connection in self.items() if connection.socket.fileno() < 0]:
            del self[protocol]
