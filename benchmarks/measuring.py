"""Times contenders side by side, and watches memory."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import psutil

Case = TypeVar("Case")

_ROUNDS = 5


def median_milliseconds(
    contenders: Mapping[str, Callable[[Case], object]], cases: Sequence[Case]
) -> dict[str, float]:
    """Contenders take turns over slices of the cases, so noise hits them all. No case is timed twice."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    warm_up, *timed = cases
    for turn in range(_ROUNDS):
        for name, contender in contenders.items():
            contender(warm_up)
            for case in timed[turn::_ROUNDS]:
                began = time.perf_counter()
                contender(case)
                times[name].append(time.perf_counter() - began)
    return {name: 1000 * statistics.median(seconds) for name, seconds in times.items()}


def beside(peer: float, *ours: float) -> str:
    """A peer's time, and its ratio to each of our times."""
    ratios = (f"{peer / own:.{1 if 2 * peer >= own else 2}f}×" for own in ours)
    return f"{peer:.2f} ({', '.join(ratios)})"


def owned_bytes(process: psutil.Process, *, children: bool = True) -> int:
    """Anonymous memory. It leaves out mapped files, which processes share and the kernel can drop."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in (process, *(process.children(recursive=True) if children else ())):
            with suppress(psutil.NoSuchProcess):
                memory = member.memory_info()
                # Only Linux tells them apart.
                total += memory.rss - getattr(memory, "shared", 0)
    return total


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


class Watched(NamedTuple):
    seconds: float
    cpu_seconds: float
    # Of the command and the servers together.
    peak_bytes: int
    # Of the command, and then of each server.
    own_peak_bytes: list[int]
    output: bytes


def run_watched(
    command: Sequence[str], *servers: psutil.Process, variables: Mapping[str, str] = {}
) -> Watched:
    began, samples, cpu = time.perf_counter(), [], 0.0
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(command, stdout=output, env={**os.environ, **variables}) as child,
    ):
        own = psutil.Process(child.pid)
        while child.poll() is None:
            samples.append([owned_bytes(process) for process in (own, *servers)])
            cpu = cpu_seconds(own)
            time.sleep(0.1)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        output.seek(0)
        peaks = [max(column) for column in zip(*samples, strict=True)]
        return Watched(time.perf_counter() - began, cpu, max(map(sum, samples)), peaks, output.read())
