"""Runs benchmarks on one catalogue after another, or on two at a time."""

import multiprocessing
import os
import tempfile
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import Figures
from benchmarks.stack import Bench
from deepcuts_cli.demo.fiction import write_catalogue

_AT_ONCE = 2


class Job(NamedTuple):
    # A folder of tables, or the size of a generated catalogue.
    data: Path | int
    names: Sequence[str]


def _run(pages: Sequence[Path], generated: Path, job: Job) -> list[str]:
    """Returns the names of those that failed. One failure does not stop the others."""
    if isinstance(job.data, Path):
        folder, label = job.data.resolve(), job.data.resolve().name
    else:
        folder, label = generated / str(job.data), f"{job.data:,} tracks"
    figures, failed = Figures(pages), []
    with tempfile.TemporaryDirectory() as scratch, Bench(label, folder, Path(scratch), figures) as bench:
        for name in job.names:
            began = time.monotonic()
            print(f"\n## {time.strftime('%H:%M')} {name}, on {label}", flush=True)
            try:
                import_module(f"benchmarks.{name}").run(bench)
                figures.publish()
            except Exception:
                traceback.print_exc()
                failed.append(f"{name} on {label}")
            print(f"\n{name} on {label} took {time.monotonic() - began:.0f} s.", flush=True)
    return failed


def run_jobs(alone: Sequence[Job], side_by_side: Sequence[Job], pages: Sequence[Path]) -> list[str]:
    """Returns the benchmarks that failed."""
    with tempfile.TemporaryDirectory() as generated:
        for size in {job.data for job in (*alone, *side_by_side) if isinstance(job.data, int)}:
            write_catalogue(Path(generated, str(size)), size)
        run = partial(_run, pages, Path(generated))
        failed = [name for job in alone for name in run(job)]
        # Each job has about one core, and threads that wait for each other would only spin.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        with ProcessPoolExecutor(
            _AT_ONCE, multiprocessing.get_context("spawn"), max_tasks_per_child=1
        ) as pool:
            return failed + [name for own in pool.map(run, side_by_side) for name in own]
