"""Lets long requests work a piece at a time, so that they leave threads and CPU to short ones."""

import threading
from collections.abc import Callable

import grpc

from deepcuts.errors import DeadlineExceeded, ResourceExhausted

# A service that takes long requests needs more threads than this.
MOST_IN_FLIGHT = 12
_AT_WORK = 2


class Bulk:
    def __init__(self) -> None:
        self._places, self._turns = threading.Semaphore(MOST_IN_FLIGHT), threading.Semaphore(_AT_WORK)

    def run(
        self, context: grpc.ServicerContext, items: int, step: int, work: Callable[[slice], None]
    ) -> None:
        """Calls `work` with each run of `step` items, for as long as the caller waits."""
        if items <= step:
            work(slice(0, items))
            return
        if not self._places.acquire(blocking=False):
            raise ResourceExhausted(
                f"the server is overloaded: it has {MOST_IN_FLIGHT} long requests already"
            )
        try:
            for start in range(0, items, step):
                with self._turns:
                    if not context.is_active():
                        raise DeadlineExceeded("the caller went away")
                    work(slice(start, min(start + step, items)))
        finally:
            self._places.release()
