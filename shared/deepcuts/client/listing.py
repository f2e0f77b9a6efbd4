"""Goes through a list that a server gives out in pages."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeVar

from deepcuts import limits

Item = TypeVar("Item")


class Listing(AsyncIterator[Item]):
    """Fetches pages as you iterate."""

    # Not an async generator: an event loop that stops closes those, even one that `Client` is reading.
    def __init__(
        self, call: Callable[[Any], Awaitable[Any]], request: Any, items: Callable[[Any], Sequence[Item]]
    ) -> None:
        self._call, self._request, self._items = call, request, items
        self._unread: deque[Item] = deque()
        self.has_more_pages = True
        # A first look is quick, and a long read soon gets full pages.
        request.page_size = 100

    async def next_page(self) -> Sequence[Item]:
        page = await self._call(self._request)
        self._request.page_size, self._request.page_token = limits.PAGE_SIZE, page.next_page_token
        self.has_more_pages = bool(page.next_page_token)
        return self._items(page)

    async def __anext__(self) -> Item:
        while not self._unread:
            if not self.has_more_pages:
                raise StopAsyncIteration
            self._unread.extend(await self.next_page())
        return self._unread.popleft()
