"""Remembers the handlers that services register, so that calls which do not come by gRPC can find them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import grpc


class Handlers:
    """To a generated `add_..._to_server` function, it stands for the server."""

    def __init__(self, server: grpc.Server, interceptors: Sequence[grpc.ServerInterceptor]) -> None:
        self._server: Any = server
        self._by_path: dict[str, Any] = {}
        self.add_generic_rpc_handlers = server.add_generic_rpc_handlers
        self.find = lambda details: self._by_path.get(details.method)
        for interceptor in reversed(interceptors):
            self.find = partial(interceptor.intercept_service, self.find)

    def add_registered_method_handlers(self, service: str, handlers: Mapping[str, Any]) -> None:
        self._server.add_registered_method_handlers(service, handlers)
        self._by_path |= {f"/{service}/{name}": handler for name, handler in handlers.items()}
