"""Fits OpenTelemetry's launcher in, if it is the one that started this process."""

import sys
from functools import cache

import grpc


@cache
def tracing_interceptors() -> tuple[grpc.ServerInterceptor, ...]:
    """To go after the dispatcher. The launcher would put its own first, which takes calls off their pools."""
    tracing = sys.modules.get("opentelemetry.instrumentation.grpc")
    if not tracing or not (instrumentor := tracing.GrpcInstrumentorServer()).is_instrumented_by_opentelemetry:
        return ()
    instrumentor.uninstrument()
    return (tracing.server_interceptor(filter_=instrumentor._filter),)
