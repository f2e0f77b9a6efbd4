"""Runs a build in a child process, where it cannot hold up requests and its memory is given back."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self

from deepcuts.errors import Aborted, DeepcutsError

_POLL_SECONDS = 0.2
# Children inherit these. Freed arrays then go back to the system, which lowers a large build's peak.
_ALLOCATOR_SETTINGS = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_MMAP_THRESHOLD_": str(2**20)}

# A job takes a function that receives the parent's next message, and then its own arguments. What it yields
# goes to the parent.
Job = Callable[..., Iterator[object]]


class Child:
    """The process is killed when the `with` block ends."""

    def __init__(self, job: Job, *arguments: object) -> None:
        for name, value in _ALLOCATOR_SETTINGS.items():
            os.environ.setdefault(name, value)
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_work, args=(far_end, job, arguments), daemon=True)
        self._process.start()
        far_end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def send(self, message: object) -> None:
        try:
            self._pipe.send(message)
        except OSError:
            # The job has ended early, and its results say why.
            for _ in self.results(lambda: True):
                pass
            raise

    def results(self, is_active: Callable[[], bool]) -> Iterator[Any]:
        """What the job yields, until the caller cancels. The job's errors are raised here."""
        while True:
            if not is_active():
                raise Aborted("the work was cancelled, and nothing was changed")
            try:
                # On Windows, it is the poll that fails once the child has gone.
                if not self._pipe.poll(_POLL_SECONDS):
                    continue
                result = self._pipe.recv()
            except (EOFError, OSError):
                raise Aborted(
                    "the process that builds snapshots died, perhaps for lack of memory. Nothing was changed"
                ) from None
            if result is None:
                return
            if isinstance(result, Exception):
                raise result
            yield result


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _work(pipe: Connection, job: Job, arguments: tuple[object, ...]) -> None:
    # Ctrl-C reaches the whole process group, and it is for the parent to decide what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    ending: Exception | None = None
    try:
        for result in job(pipe.recv, *arguments):
            pipe.send(result)
    except DeepcutsError as error:
        ending = error
    except Exception:
        ending = RuntimeError(traceback.format_exc())
    with suppress(OSError):
        pipe.send(ending)
