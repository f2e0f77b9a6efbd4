"""When two pieces of text count as the same."""

import re
import zlib
from unicodedata import normalize

# Accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic. Other scripts'
# marks, such as the dakuten that turns か into が, make a different letter and stay.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
# Letters that people type without their stroke, but that Unicode does not decompose.
_PLAIN = str.maketrans(
    {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ħ": "h", "’": "'"}
)


def tag_identity(tag: str) -> str:
    """The form in which a tag or a genre is stored and compared."""
    return " ".join(normalize("NFKC", tag).casefold().split())


def fold(text: str) -> str:
    """Text without case, accents or spare spaces, for matching names and words."""
    return without_accents(tag_identity(text))


def without_accents(text: str) -> str:
    """Takes lower-case text."""
    if text.isascii():
        return text
    return normalize("NFC", _ACCENTS.sub("", normalize("NFD", text))).translate(_PLAIN)


def checksum(text: str) -> int:
    """The CRC-32 that breaks ties between tracks and between tags."""
    return zlib.crc32(text.encode())
