"""Lets long requests work a piece at a time, so that they leave threads and CPU to short ones."""

import threading
from collections.abc import Callable

import grpc

from deepcuts.errors import DeadlineExceeded, ResourceExhausted

# A service that takes long requests needs more threads than this.
MAX_IN_FLIGHT = 12
_MAX_RUNNING = 2


class LongRequestLimiter:
    def __init__(self) -> None:
        self._in_flight = threading.Semaphore(MAX_IN_FLIGHT)
        self._running = threading.Semaphore(_MAX_RUNNING)

    def run(
        self, context: grpc.ServicerContext, items: int, step: int, work: Callable[[slice], None]
    ) -> None:
        """Calls `work` with each run of `step` items, for as long as the caller waits."""
        if items <= step:
            work(slice(0, items))
            return
        if not self._in_flight.acquire(blocking=False):
            raise ResourceExhausted(f"the server is overloaded: it has {MAX_IN_FLIGHT} long requests already")
        try:
            for start in range(0, items, step):
                with self._running:
                    if not context.is_active():
                        raise DeadlineExceeded("the caller went away")
                    work(slice(start, min(start + step, items)))
        finally:
            self._in_flight.release()
