"""Lets the first start after an install serve an empty catalogue while most kernels are still compiling."""

import threading
from collections.abc import Callable, Sequence

import structlog

from deepcuts_core.catalogue.catalogue import Catalogue

log = structlog.get_logger()


class PostponedWarmUps:
    """Takes the warm-ups of a server that starts with no tracks, and so has no traffic to protect.

    They run in one thread, since Numba compiles one kernel at a time: every service's first step, in the
    order of `services`, and then every second step. A call that comes sooner compiles what it needs.
    """

    def __init__(self, services: Sequence[str]) -> None:
        self._services, self._lock = services, threading.Lock()
        self._steps: dict[tuple[int, int], Callable[[], None]] = {}
        # None until the first catalogue decides it.
        self.is_open: bool | None = None

    def takes(self, service: str, catalogue: Catalogue, steps: Sequence[Callable[[], None]]) -> bool:
        """These steps replace those that the service left for an earlier snapshot."""
        with self._lock:
            if self.is_open is None:
                self.is_open = not catalogue.track_count
            if self.is_open:
                self._steps |= {(at, self._services.index(service)): step for at, step in enumerate(steps)}
            return self.is_open

    def run(self) -> None:
        """Once it returns, each snapshot is warmed before it is served."""
        if not self.is_open:
            return
        log.info("compiling kernels in the background")
        while step := self._next():
            try:
                step()
            except Exception as error:
                log.error("cannot warm up", problem=str(error), exc_info=error)
        log.info("kernels compiled")

    def _next(self) -> Callable[[], None] | None:
        with self._lock:
            self.is_open = bool(self._steps)
            return self._steps.pop(min(self._steps)) if self._steps else None
