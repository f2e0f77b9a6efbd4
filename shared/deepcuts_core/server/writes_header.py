"""Reads the header in which a caller names its own writes."""

import re

from deepcuts.errors import InvalidArgument
from deepcuts.own_writes import HEADER, MOST_KEPT, Write

_WRITE = re.compile(r"([0-9]{1,18})-([0-9A-Za-z]{1,32})")


def read_header(listed: str) -> list[Write]:
    matches = [_WRITE.fullmatch(one.strip()) for one in listed.split(",") if one]
    if len(matches) > MOST_KEPT or not all(matches):
        raise InvalidArgument(f"the {HEADER} header must list up to {MOST_KEPT} writes as REVISION-NONCE")
    return [Write(int(match[1]), match[2]) for match in matches if match]
