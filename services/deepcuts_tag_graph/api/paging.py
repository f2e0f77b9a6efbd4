"""Page tokens for listings: an offset, tied to the request that it belongs to."""

import base64
import struct
import zlib
from collections.abc import Sequence
from typing import Protocol, TypeVar

from deepcuts.errors import InvalidArgument
from deepcuts_core.server import fields

Item = TypeVar("Item")

_TOKEN = struct.Struct("<II")


class PagedRequest(Protocol):
    page_size: int
    page_token: str


class Page:
    def __init__(self, request: PagedRequest, *listing: object, depth: int = 2**31) -> None:
        """`listing` is whatever decides the items and their order."""
        self._listing = zlib.crc32(repr((type(request).__name__, listing)).encode())
        self._depth = depth
        self.start = self._offset(request.page_token) if request.page_token else 0
        self._size = min(fields.page_size(request.page_size), depth - self.start)
        # One more item shows whether another page follows.
        self.stop = self.start + self._size + 1

    def _offset(self, token: str) -> int:
        try:
            offset, listing = _TOKEN.unpack(base64.urlsafe_b64decode(token))
        except (ValueError, struct.error):
            offset, listing = 0, None
        if listing != self._listing or offset >= self._depth:
            raise InvalidArgument("page_token is not the next_page_token of a request like this one")
        return int(offset)

    def cut(self, items: Sequence[Item]) -> tuple[Sequence[Item], str]:
        """The page and the next token, from the items between `start` and `stop`."""
        following = self.start + self._size
        if len(items) <= self._size or following >= self._depth:
            return items[: self._size], ""
        return items[: self._size], base64.urlsafe_b64encode(_TOKEN.pack(following, self._listing)).decode()
