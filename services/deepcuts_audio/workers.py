"""Analyses files in processes, one for each core, so that a decoder that crashes costs only its file."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from deepcuts.errors import FailedPrecondition
from deepcuts_audio.analysis import Analyser, Analysis, Models
from deepcuts_audio.decoding import BrokenFile

# A broken file has the reason in place of an analysis.
Outcome = tuple[str, Analysis | str]

_analyser: Analyser


def analyse_all(
    folder: Path, track_ids: Iterable[str], models: Models, workers: int
) -> Generator[Outcome, None, None]:
    """In the order in which they finish."""
    waiting = deque(track_ids)
    while waiting:
        suspects = yield from _until_a_crash(folder, waiting, models, min(workers, len(waiting)))
        for track_id in suspects:
            if (yield from _until_a_crash(folder, deque([track_id]), models, 1)):
                yield track_id, "the decoder crashed on it, or ran out of memory"


def _until_a_crash(
    folder: Path, waiting: deque[str], models: Models, workers: int
) -> Generator[Outcome, None, list[str]]:
    """Takes files from `waiting`. If a worker dies, returns those that were under way."""
    context = multiprocessing.get_context("spawn")
    # Workers end as soon as `held` closes, which it does even if this process is killed.
    lifeline, held = context.Pipe(duplex=False)
    running: dict[Future[Analysis | str], str] = {}
    with ProcessPoolExecutor(workers, context, _start, (lifeline, models)) as pool, lifeline, held:
        try:
            _submit(pool, os.getpid).result()
        except BrokenProcessPool as error:
            raise FailedPrecondition("the scan's workers could not start") from error
        with suppress(BrokenProcessPool):
            while waiting or running:
                while waiting and len(running) < 2 * workers:
                    future = _submit(pool, _analyse, folder, waiting[0])
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running[future], future.result()
                    del running[future]
    return list(running.values())


def _submit(pool: ProcessPoolExecutor, task: Callable[..., Any], *arguments: object) -> Future[Any]:
    """This may start a worker, so it runs on a thread that Ctrl-C cannot reach. The worker inherits that."""
    with ThreadPoolExecutor(
        1, "submit", signal.pthread_sigmask, (signal.SIG_BLOCK, [signal.SIGINT])
    ) as thread:
        return thread.submit(pool.submit, task, *arguments).result()


def _start(lifeline: Connection, models: Models) -> None:
    def end_with_the_job() -> None:
        lifeline.poll(None)
        os._exit(0)

    global _analyser
    threading.Thread(target=end_with_the_job, daemon=True).start()
    _analyser = Analyser(models)
    threadpool_limits(1)


def _analyse(folder: Path, track_id: str) -> Analysis | str:
    try:
        return _analyser.analyse(folder, track_id)
    except BrokenFile as error:
        return str(error)
    # Whatever one file brings out in a library must not end a scan of thousands.
    except Exception as error:
        return f"it could not be analysed: {type(error).__name__}: {error}"
