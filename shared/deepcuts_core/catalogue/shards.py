"""Splits a job that works listener by listener, or track by track, over several runs."""

import re
import zlib
from dataclasses import dataclass

from deepcuts.errors import InvalidArgument


@dataclass(frozen=True)
class Shard:
    """Holds the ids whose CRC-32 modulo `count` is `index`. Every version must agree on that."""

    # From 0, like the index of a Kubernetes Indexed Job.
    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
        if not match or int(match[1]) >= int(match[2]):
            raise InvalidArgument(f"--shard takes I/N with I from 0 to N - 1, such as 0/4, not {text!r}")
        return cls(int(match[1]), int(match[2]))

    def __contains__(self, key: str) -> bool:
        return zlib.crc32(key.encode()) % self.count == self.index
