"""Connects to a service from asyncio."""

import asyncio
from typing import Any, cast

import grpc

from deepcuts import errors
from deepcuts.channels import Endpoint, channel_settings
from deepcuts.credentials import Credentials


class AsyncConnection(Endpoint):
    """An endpoint whose unary calls are awaited.

    gRPC ties a channel to the event loop in which it is made. So this one opens at the first call, and a
    client can be made before its loop runs.
    """

    def __init__(self, address: str, credentials: Credentials) -> None:
        self.address, self.channel = address, cast(grpc.Channel, self)
        self._metadata, self._tls = credentials.metadata(), credentials.channel_credentials()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._channel: grpc.aio.Channel | None = None
        self._closed = False

    def unary_unary(self, *arguments: Any, **options: Any) -> Any:
        async def call(request: object, *, timeout: float | None, metadata: Any) -> Any:
            method = (await self._open()).unary_unary(*arguments, **options)
            try:
                return await method(request, timeout=timeout, metadata=(*self._metadata, *metadata))
            except asyncio.CancelledError:
                # Closing a channel cancels its calls, which must not look as if their tasks were cancelled.
                if self._closed and (task := asyncio.current_task()) and not task.cancelling():
                    raise errors.from_status("CANCELLED", "the client was closed") from None
                raise

        return call

    def _streaming(self, *_: object, **__: object) -> None:
        """Stubs ask for these too, though no method of a client streams."""

    unary_stream = stream_unary = stream_stream = _streaming

    async def _open(self) -> grpc.aio.Channel:
        loop = asyncio.get_running_loop()
        if self._loop is not loop:
            if self._loop and not self._loop.is_closed():
                raise RuntimeError("this AsyncClient is in use in another event loop. Make one for each loop")
            self._loop, self._channel, self._opening = loop, None, asyncio.Lock()
        async with self._opening:
            if self._channel is None:
                target, options = await asyncio.to_thread(channel_settings, self.address)
                if not self._closed:
                    self._channel = (
                        grpc.aio.secure_channel(target, self._tls, options)
                        if self._tls
                        else grpc.aio.insecure_channel(target, options)
                    )
        if self._closed or self._channel is None:
            raise ValueError("the client is closed")
        return self._channel

    async def close(self) -> None:
        self._closed = True
        if self._channel:
            await self._channel.close(None)
