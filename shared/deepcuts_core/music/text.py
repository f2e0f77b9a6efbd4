"""When two pieces of text count as the same."""

import re
import zlib
from unicodedata import normalize

# Accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic. Other scripts'
# marks, such as the dakuten that turns か into が, make a different letter and stay.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
# Letters that people type without their stroke, but that Unicode does not decompose.
_PLAIN = {
    "ø": "o",
    "æ": "ae",
    "œ": "oe",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "þ": "th",
    "ı": "i",
    "ħ": "h",
    "’": "'",
}
# Several times as fast as `str.translate`, which looks every character up.
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN)}]")
# Typographic hyphens, dashes and quotes as a keyboard has them, and no soft hyphens or invisible marks.
_KEYBOARD = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe58", "-")
    | dict.fromkeys("‘’‚‛‹›′ʻʼ´`", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
)


def tag_identity(tag: str) -> str:
    """The form in which a tag or a genre is stored and compared."""
    return " ".join(normalize("NFKC", tag).casefold().split())


def fold(text: str) -> str:
    """Text without case, accents, typographic punctuation or spare spaces, for matching names and words."""
    if text.isascii():
        return " ".join(text.lower().replace("`", "'").split())
    return without_accents(tag_identity(text.translate(_KEYBOARD)))


def without_accents(text: str) -> str:
    """Takes lower-case text."""
    if text.isascii():
        return text
    bare = normalize("NFC", _ACCENTS.sub("", normalize("NFD", text)))
    return _NOT_PLAIN.sub(lambda letter: _PLAIN[letter[0]], bare)


def checksum(text: str) -> int:
    """The CRC-32 that breaks ties between tracks and between tags."""
    return zlib.crc32(text.encode())
