"""Thread pools that know when they are overloaded."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import grpc

from deepcuts.errors import DeadlineExceeded

_MAX_QUEUED = 1000
# The weight of the latest call in the moving average of their durations.
_SMOOTHING = 0.05


def drop_if_late(context: grpc.ServicerContext) -> None:
    if context.time_remaining() <= 0:
        raise DeadlineExceeded("the deadline passed while the call waited")


class WorkerPool(ThreadPoolExecutor):
    """The threads of one service or method."""

    def __init__(self, name: str, threads: int, max_wait: float) -> None:
        super().__init__(threads, name)
        self._size, self._max_wait = threads, max_wait
        self._lock = threading.Lock()
        self._calls, self._mean_seconds = 0, 0.0
        # When each call came that has no thread yet.
        self._arrivals: deque[float] = deque()

    def is_overloaded(self) -> bool:
        """Whether one more call would wait too long for a thread."""
        if (queued := self._calls - self._size) < 0:
            return False
        with self._lock:
            # The mean knows nothing yet of calls that have stalled.
            waited = time.monotonic() - self._arrivals[0] if self._arrivals else 0
        expected = (queued + 1) * self._mean_seconds / self._size
        return queued >= _MAX_QUEUED or max(waited, expected) > self._max_wait

    def submit(self, call: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        with self._lock:
            self._calls += 1
            self._arrivals.append(time.monotonic())
        return super().submit(self._timed, call, *arguments, **options)

    def _timed(self, call: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        with self._lock:
            self._arrivals.popleft()
        began = time.monotonic()
        try:
            return call(*arguments, **options)
        finally:
            with self._lock:
                self._calls -= 1
                self._mean_seconds += _SMOOTHING * (time.monotonic() - began - self._mean_seconds)


class InlineExecutor(ThreadPoolExecutor):
    """Runs a refusal on the thread that accepts calls. With no queue, refusals cannot pile up."""

    def submit(self, call: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(call(*arguments, **options))
        return future
