"""Asks a recommender about many listeners, and backs off while it is overloaded or away."""

import random
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from deepcuts import Client, RecommendRequest
from deepcuts.errors import Aborted, DeadlineExceeded, DeepcutsError, ResourceExhausted, Unavailable
from deepcuts.recommender.v1.recommender_pb2 import RecommendResponse

Result = TypeVar("Result")
# By listener.
Answers = dict[str, RecommendResponse]

PATIENCE_SECONDS = 300.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 5.0


class Asker:
    def __init__(self, client: Client, show: Callable[[str], None]) -> None:
        self._client, self._show, self._stopped = client, show, threading.Event()

    def patiently(self, call: Callable[[], Result]) -> Result:
        deadline, pause = time.monotonic() + PATIENCE_SECONDS, _FIRST_PAUSE_SECONDS
        while True:
            try:
                return call()
            except (ResourceExhausted, Unavailable, DeadlineExceeded) as error:
                if time.monotonic() > deadline:
                    raise
                self._show(f"Trying again: {error}")
            # Jitter keeps shards from all coming back at once.
            if self._stopped.wait(pause * random.uniform(0.5, 1)):
                raise Aborted("the export was stopped")
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def answers(
        self, template: RecommendRequest, batches: Iterable[Sequence[str]], parallel: int
    ) -> Generator[Answers, None, None]:
        """In the order of the batches. Only a few are ever asked ahead."""
        pending: deque[Future[Answers]] = deque()
        pool = ThreadPoolExecutor(parallel)
        try:
            for user_ids in batches:
                pending.append(pool.submit(self._ask, template, user_ids))
                if len(pending) > 2 * parallel:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BaseException:
            self._stopped.set()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _ask(self, template: RecommendRequest, user_ids: Sequence[str]) -> Answers:
        answers: Answers = {}

        def ask_the_rest() -> None:
            rest = [user_id for user_id in user_ids if user_id not in answers]
            results = self._client.batch_recommend(_request(template, user_id) for user_id in rest)
            for user_id, result in zip(rest, results, strict=True):
                if not isinstance(result, DeepcutsError):
                    answers[user_id] = result
            for result in results:
                if isinstance(result, DeepcutsError):
                    raise result

        self.patiently(ask_the_rest)
        return {user_id: answers[user_id] for user_id in user_ids}


def _request(template: RecommendRequest, user_id: str) -> RecommendRequest:
    request = RecommendRequest()
    request.CopyFrom(template)
    request.seeds.add(user_id=user_id)
    return request
