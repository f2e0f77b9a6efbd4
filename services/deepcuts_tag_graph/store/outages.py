"""Tells a replica when the store is down, so that it does not conclude that it is cut off itself."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

from deepcuts.errors import Unavailable
from deepcuts.tag_graph.v1.sync_pb2 import FollowResponse, Part
from deepcuts_tag_graph.store.feed import Feed

# A little longer than the time between heartbeats.
_SILENCE_SECONDS = 1.25


def reporting_outages(
    messages: Generator[FollowResponse, None, None],
) -> Generator[FollowResponse, None, None]:
    """The messages are read in another thread, since a store that hangs holds up its reader."""
    reader = ThreadPoolExecutor(1, "feed")
    try:
        while True:
            reading = reader.submit(next, messages, None)
            while not wait([reading], _SILENCE_SECONDS).done:
                yield FollowResponse(store_away=True)
            if isinstance(reading.exception(), Unavailable):
                yield FollowResponse(store_away=True)
            if (message := reading.result()) is None:
                return
            yield message
    finally:
        reader.shutdown(wait=False)


class OwnSource:
    """The feed as tag-graph's own replica follows it. `check` runs before new entries reach it."""

    def __init__(self, feed: Feed, check: Callable[[], object]) -> None:
        self._feed, self._check = feed, check

    def follow(self) -> Generator[FollowResponse, None, None]:
        return reporting_outages(self._checked())

    def _checked(self) -> Generator[FollowResponse, None, None]:
        for message in self._feed.follow():
            if message.entries:
                self._check()
            yield message

    def chunks(self, part: Part) -> Iterator[bytes]:
        return self._feed.chunks(part)

    def hurry(self) -> None:
        self._feed.hurry()
