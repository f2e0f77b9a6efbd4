"""Watches the memory and CPU time of every process that this one has started."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

from benchmarks.measuring import cpu_seconds, owned_bytes

_SAMPLE_SECONDS = 0.2


@dataclass
class Usage:
    seconds: float = 0.0
    most_owned_together: int = 0
    # By process id: its peaks, and its CPU time when it was last seen.
    owned: dict[int, int] = field(default_factory=dict)
    resident: dict[int, int] = field(default_factory=dict)
    cpu: dict[int, float] = field(default_factory=dict)
    earlier_cpu_seconds: float = 0.0

    @property
    def cpu_seconds(self) -> float:
        return sum(self.cpu.values()) - self.earlier_cpu_seconds

    def most_owned(self, but: Collection[psutil.Process] = ()) -> int:
        left_out = {process.pid for process in but}
        return max(size for pid, size in self.owned.items() if pid not in left_out)

    def most_resident(self) -> int:
        return max(self.resident.values())

    def sample(self) -> None:
        together = 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                pid, owned = process.pid, owned_bytes(process, children=False)
                self.owned[pid] = max(self.owned.get(pid, 0), owned)
                self.resident[pid] = max(self.resident.get(pid, 0), process.memory_info().rss)
                self.cpu[pid] = cpu_seconds(process)
                together += owned
        self.most_owned_together = max(self.most_owned_together, together)


@contextmanager
def watching() -> Iterator[Usage]:
    usage, is_over, began = Usage(), threading.Event(), time.perf_counter()
    usage.sample()
    usage.earlier_cpu_seconds = usage.cpu_seconds

    def watch() -> None:
        while not is_over.wait(_SAMPLE_SECONDS):
            usage.sample()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield usage
    finally:
        is_over.set()
        watcher.join()
        usage.sample()
        usage.seconds = time.perf_counter() - began
