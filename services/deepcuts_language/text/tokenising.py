"""Reduces text to the words that may tell its language."""

import re
import unicodedata
from functools import lru_cache

from deepcuts_core.music.credits import lead_as_written
from deepcuts_core.music.text import tag_identity, without_accents
from deepcuts_core.music.versions import without_asides

# The words that the thesis removes from titles and albums.
_GENERAL = re.compile(r"\b(?:original|live|edit|remix|remake|acoustic|remastered|mix|dj|version)\b", re.I)
# Stop words: vocables that are the same in every language, and placeholders that programs write.
_FILLER = re.compile(
    r"(?:\b(?:(?:[lnbdpy]a|sha|tra|ha|hey|ho|do+|du|yeah|woah|whoa|o+h+|a+h+|u+h+|m+|h+m+|x+|i{2,3}|iv)+"
    r"|intro|outro|interlude|untitled|unknown|various|artists?|track|bonus|pt|vol|feat|[b-z])\b| )*"
)
# A title of these alone says nothing, but "da" and "do" are words beside others.
_MOST_FILLER_LETTERS = 40
# Scripts that are written without spaces, or in syllables. Each character stands as a word.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
_LYRICS_LETTERS = 300
_MOST_LYRICS_LETTERS = 10_000
# A word, or a phrase in a script without spaces. The detector needs neighbouring characters kept together.
_RUN = re.compile(r"[^\s,.!?，。、]{1,20}")
_WIDE = re.compile(r"[\u3040-\ud7a3]")


class _Letters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if unicodedata.category(letter)[0] not in "LM":
            return self.setdefault(code, " ")
        is_word = unicodedata.name(letter, "").startswith(_UNSPACED)
        return self.setdefault(code, f" {letter} " if is_word else letter)


_LETTERS = _Letters()
# Bytes are translated several times as fast.
_ASCII_LETTERS = bytes(range(128)).decode().lower().translate(_LETTERS).encode().ljust(256)


def spaced(text: str) -> str:
    """Lower-case letters, with one space or more in place of everything else."""
    if text.isascii():
        return text.encode().translate(_ASCII_LETTERS).decode()
    return unicodedata.normalize("NFKC", text).casefold().translate(_LETTERS)


def words(text: str) -> str:
    return " ".join(spaced(text).split())


def without_general_words(title: str) -> str:
    return " ".join(_GENERAL.sub(" ", title).split())


def _informative(text: str) -> str:
    found = words(text)
    return "" if len(found) <= _MOST_FILLER_LETTERS and _FILLER.fullmatch(found) else found


@lru_cache(maxsize=2**16)
def title_words(title: str) -> str:
    """Blank for a title that says nothing, such as `1999` or `La La La (Remastered)`."""
    return title and _informative(without_asides(title))


@lru_cache(maxsize=2**16)
def artist_words(artist: str) -> str:
    return _informative(artist)


@lru_cache(maxsize=2**16)
def artist_key(artist: str) -> str:
    """The lead artist's folded name. Blank for a name such as `Unknown Artist`."""
    # Not `fold`, which evens out punctuation too: trained models hold these keys.
    lead = lead_as_written(without_accents(tag_identity(artist)))
    return lead if artist_words(artist) or not words(artist) else ""


def lyrics_sample(lyrics: str) -> str:
    """As much text as `lyrics_words` gives, taken evenly from the whole song."""
    runs = list(dict.fromkeys(_RUN.findall(lyrics[:_MOST_LYRICS_LETTERS].lower())))
    text = " ".join(runs)
    # `spaced` would give the length exactly, but is slow on a whole song.
    letters = len(text) + len(_WIDE.findall(text))
    count = min(len(runs) * _LYRICS_LETTERS // (letters + 1) + 1, len(runs))
    return lyrics_words(" ".join([runs[at * len(runs) // count] for at in range(count)]))


def lyrics_words(lyrics: str) -> str:
    """The opening words, each once, so that a chorus counts no more than a verse."""
    return lyrics and " ".join(dict.fromkeys(spaced(lyrics[: 4 * _LYRICS_LETTERS]).split()))[:_LYRICS_LETTERS]
