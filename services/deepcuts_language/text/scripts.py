"""Rewrites words in the second script of a language whose word list has only the first."""

import gzip
from functools import cache
from importlib.resources import files

import msgpack

_DIGRAPHS = {"lj": "љ", "nj": "њ", "dž": "џ"}
_CYRILLIC = str.maketrans("abcčćdđefghijklmnoprsštuvzž", "абцчћдђефгхијклмнопрсштувзж")


def in_cyrillic(serbian: str) -> str:
    for digraph, letter in _DIGRAPHS.items():
        serbian = serbian.replace(digraph, letter)
    return serbian.translate(_CYRILLIC)


def in_traditional(simplified: str) -> str:
    """A character that stands for several Traditional ones becomes all of them, each as a word."""
    return simplified.translate(_traditional())


@cache
def _traditional() -> dict[int, str]:
    # `wordfreq.chinese` reads this too, but needs a word splitter that is not installed.
    packed = gzip.decompress((files("wordfreq") / "data" / "_chinese_mapping.msgpack.gz").read_bytes())
    forms: dict[int, str] = {}
    for traditional, simplified in msgpack.unpackb(packed, strict_map_key=False).items():
        forms[ord(simplified)] = f"{forms.get(ord(simplified), '')} {chr(traditional)}"
    return forms
