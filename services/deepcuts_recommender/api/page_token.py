"""A page token holds the CRC-32 of each track served so far, so no server keeps any state."""

import base64
import struct
import zlib
from collections.abc import Sequence

from deepcuts import limits
from deepcuts.errors import InvalidArgument

_WIDTH = 4


def write_token(served: Sequence[int]) -> str:
    body = struct.pack(f"<{len(served)}I", *served)
    return base64.urlsafe_b64encode(zlib.crc32(body).to_bytes(_WIDTH) + body).decode()


def read_token(token: str) -> tuple[int, ...]:
    try:
        data = base64.urlsafe_b64decode(token)
    except ValueError:
        data = b""
    check, body = int.from_bytes(data[:_WIDTH]), data[_WIDTH:]
    count, spare = divmod(len(body), _WIDTH)
    if spare or not 0 < count < limits.PAGING_DEPTH or check != zlib.crc32(body):
        raise InvalidArgument("page_token is not the next_page_token of a Recommend call")
    return struct.unpack(f"<{count}I", body)
