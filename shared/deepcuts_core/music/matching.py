"""Knows a track by its artist and title, where a file gives it no id."""

import hashlib
import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from unicodedata import normalize

from deepcuts_core.music.credits import credits, possible_names
from deepcuts_core.music.text import fold
from deepcuts_core.music.versions import song_name, song_title

# Also valid in Arrow.
MADE_ID = r"^made-[0-9a-f]{20}$"

# Stores hold made ids, so these two never change, and `made_id` uses no rule from another file.
_TYPOGRAPHY = str.maketrans("‐‑‒–—―−‘’“”", "-------''\"\"")
_ON_MANY_ALBUMS = re.compile(
    r"[(\[]?(?:(?:[ivx]+|\d+)[.:] )?(?:intro|introduction|outro|interlude|intermission|intermezzo|skit"
    r"|pr[eé]lude|ou?verture|prologue|epilogue|finale|reprise|instrumental|medley|improvisation|applause|aria"
    r"|untitled|(?:hidden |bonus |audio )?track|(?:main |love |opening |end )?(?:theme|titles?)"
    r"|opening|ending|(?:opening|end|closing) credits|part|chapter|movement|unknown"
    r"|(?:allegro|allegretto|andante|andantino|adagio|largo|larghetto|lento|moderato|presto|vivace|scherzo"
    r"|m[ei]nuet(?:to)?|rondo|allemande|courante|sarabande|gigue|gavotte|bourr[eé]e|fugue)"
    r"(?:[ ,.]+(?:ma|non|troppo|molto|assai|con|brio|moto|e|un|poco|allegro|moderato|vivace|cantabile"
    r"|maestoso|sostenuto))*)(?: ?#?\d+| [ivx]+)?[)\]]?"
)

_WORD = re.compile(r"\w+")
_CREDIT_WORDS = frozenset({"feat", "ft", "featuring", "with", "and"})


def made_id(artist: str, title: str, album: str = "") -> str:
    """The id of a track that has none. Pass the album if there is one: it tells an artist's Intros apart."""
    artist, title, album = (
        " ".join(normalize("NFKC", text).casefold().translate(_TYPOGRAPHY).split())
        for text in (artist, title, album)
    )
    name = "\n".join((artist, title, album if _ON_MANY_ALBUMS.fullmatch(title) else ""))
    return f"made-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:20]}"


def is_made(track_id: str) -> bool:
    return bool(re.fullmatch(MADE_ID, track_id))


class Closeness(IntEnum):
    UNRELATED = 0
    OTHER_VERSION = 1
    SAME = 2


@dataclass(frozen=True)
class Name:
    artist: str
    title: str
    album: str = ""

    @cached_property
    def song(self) -> tuple[str, str]:
        """Names that match have this in common."""
        return first_name(self.artist), song_title(self.title)

    def closeness(self, other: "Name") -> Closeness:
        if self.song != other.song or not self._shares_artist(other):
            return Closeness.UNRELATED
        if (self._needs_album or other._needs_album) and self._album != other._album:
            return Closeness.UNRELATED if self.album and other.album else Closeness.OTHER_VERSION
        is_same = self.title == other.title or self._recording == other._recording
        return Closeness.SAME if is_same else Closeness.OTHER_VERSION

    def _shares_artist(self, other: "Name") -> bool:
        """The same lead, or the same artists however they are joined."""
        return credits(self.artist)[0] == credits(other.artist)[0] or self._artists == other._artists

    @cached_property
    def _needs_album(self) -> bool:
        return not song_name(self.title, album="")

    @cached_property
    def _album(self) -> str:
        return song_title(self.album)

    @cached_property
    def _artists(self) -> set[str]:
        return {part for name in credits(self.artist, self.title) for part in _parts(name)}

    @cached_property
    def _recording(self) -> str:
        """The title with what marks its version, but without its guests and punctuation."""
        guests = set(_WORD.findall(" ".join(credits("", self.title))))
        words = _WORD.findall(fold(self.title))
        return "".join(word for word in words if word not in guests and word not in _CREDIT_WORDS)


@lru_cache(maxsize=2**15)
def first_name(artist: str) -> str:
    """The lead artist, up to anything that might join two names."""
    return _parts(credits(artist)[0])[0]


def _parts(credit: str) -> list[str]:
    return [names[0] for names in possible_names(credit)] or [credit]
