"""Lets only a few calls compute at once. More would push each other's arrays out of the CPU's cache."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import grpc
import joblib

from deepcuts_core.server.admission.pools import drop_if_late

# Beyond four, the GIL leaves nothing to gain. joblib's count heeds a container's CPU limit.
SLOTS = min(joblib.cpu_count(), 4)


class ComputeSlots:
    def __init__(self) -> None:
        self._free = threading.Semaphore(SLOTS)

    @contextmanager
    def acquire(self, context: grpc.ServicerContext) -> Iterator[None]:
        with self._free:
            drop_if_late(context)
            yield
