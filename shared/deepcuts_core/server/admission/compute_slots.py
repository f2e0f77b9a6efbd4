"""Lets only a few calls compute at once. More would push each other's arrays out of the CPU's cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

import grpc
import joblib

from deepcuts_core.server.admission.pools import drop_if_late

# Beyond four, the GIL leaves nothing to gain. joblib's count heeds a container's CPU limit.
SLOTS = min(joblib.cpu_count(), 4)


class ComputeSlots:
    def __init__(self) -> None:
        # A semaphore is written in Python, and takes several times as long.
        self._free = SimpleQueue[None]()
        for _ in range(SLOTS):
            self._free.put(None)

    @contextmanager
    def acquire(self, context: grpc.ServicerContext) -> Iterator[None]:
        self._free.get()
        try:
            drop_if_late(context)
            yield
        finally:
            self._free.put(None)
