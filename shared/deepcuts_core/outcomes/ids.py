"""Writes and reads a response's `recommendation_id`, which is `ORIGIN.SERIAL`.

ORIGIN is "r" and then unpadded base64url of a CRC-32 and the origin's fields, so an id needs no quoting in
CSV or a URL, and no spreadsheet takes it for a formula. SERIAL is a random number that sets responses apart.
"""

import base64
import re
import secrets
import zlib
from functools import lru_cache
from typing import NamedTuple

# Arrow's regular expressions read this too.
PATTERN = r"^[ \t]*(?P<origin>r[A-Za-z0-9_-]{8,1000})\.[0-9]{1,18}[ \t]*$"
_ID = re.compile(PATTERN)


class Origin(NamedTuple):
    """What made a response."""

    variant: str
    # A value of the enum `Algorithm`.
    algorithm: int
    # Blank if no trained model took part.
    model_version: str


def new_recommendation_id(variant: str, algorithm: int, model_version: str = "") -> str:
    return f"{_written(Origin(variant, algorithm, model_version))}.{secrets.randbelow(10**18)}"


def origin_of(recommendation_id: str) -> Origin | None:
    """None for an id that deepcuts did not write, or whose origin was garbled."""
    found = _ID.fullmatch(recommendation_id)
    return read_origin(found["origin"]) if found else None


@lru_cache(1024)
def read_origin(text: str) -> Origin | None:
    try:
        fields = base64.urlsafe_b64decode(text[1:] + "==")[4:].decode()
        algorithm, model_version, variant = fields.split(" ", 2)
        origin = Origin(variant, int(algorithm), model_version)
    except ValueError:
        return None
    # Writing it again checks the CRC.
    return origin if 0 <= origin.algorithm < 2**31 and _written(origin) == text else None


@lru_cache(1024)
def _written(origin: Origin) -> str:
    fields = f"{origin.algorithm:d} {origin.model_version} {origin.variant}".encode()
    return "r" + base64.urlsafe_b64encode(zlib.crc32(fields).to_bytes(4, "big") + fields).decode().rstrip("=")
