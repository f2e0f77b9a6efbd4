"""Reduces a name to how it is written: its scripts, capitals, digits and punctuation."""

import re
import unicodedata
from functools import lru_cache

_ASIDE = re.compile(r" (?:[(\[]|[-–—] )")
_MOST_LETTERS = 100
_CLASSES = {"Lu": "A", "Lt": "A", "Ll": "a", "Nd": "0", "Mn": "", "Mc": "", "Cf": "", "Cc": " ", "Zs": " "}
_SCRIPTS = {"CJK": "c", "HIRAGANA": "h", "KATAKANA": "k", "HANGUL": "g"}


class _Shapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        category, script = unicodedata.category(letter), unicodedata.name(letter, "").partition(" ")[0]
        other = _SCRIPTS.get(script, "x") if category[0] == "L" else letter
        return self.setdefault(code, _CLASSES.get(category, other))


_SHAPES = _Shapes()


@lru_cache(maxsize=2**14)
def shape(name: str) -> str:
    """`Hey!Say! 7` is `Aaa!Aaa! 0`."""
    return name[:_MOST_LETTERS].translate(_SHAPES)


def shapes(title: str, artist: str, album: str) -> tuple[str, str, str]:
    """Blank for names that are all in one case, as typed in haste or kept by an old system."""
    names = title + artist + album
    if names.islower() or names.isupper():
        return "", "", ""
    return shape(_ASIDE.split(title, 1)[0]), shape(artist), shape(album)
