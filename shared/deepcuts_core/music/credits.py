"""Who is credited on a track, and which tracks are versions of one song."""

import re
from functools import lru_cache

from deepcuts_core.music.text import fold

# A cheap test, also valid in Arrow, that every title with a credit passes.
MAY_CREDIT = r"(?i)feat|ft|w/|with|[^\x00-\x7f]"

_FEATURING = r"(?:feat\b\.?|featuring\b|ft\b\.?|w/)"
# "Simon & Garfunkel", "AC/DC" and "Sleeping with Sirens" are one artist each, so those are no separators.
# In "Little Feat feat. Bonnie Raitt", only the second is one.
_BETWEEN_ARTISTS = re.compile(
    rf" [(\[]?{_FEATURING}(?! [(\[]?{_FEATURING}) ?(?=\S)| vs\b\.? | / | ?; ?", re.IGNORECASE
)
# "I'm in Love (With You)" and "A Feat of Clay" credit nobody.
_NOBODY = r"(?! (?:you|u|me|him|her|it|us|them|my|your|of)\b)"
_TITLE_CREDIT = re.compile(
    rf"[(\[](?:{_FEATURING}|(?:duet )?with\b{_NOBODY}) ?([^)\]]+)[)\]]"
    rf"| (?:- )?(?:feat\.|feat\b{_NOBODY}|featuring\b|ft\.) ?(?![ .])((?:(?! - )[^()\[\]])+)"
)
_BETWEEN_GUESTS = re.compile(r", ?| & | and ")

_VERSION = re.compile(
    r"\b(?:live|re-?master\w*|version|versao|versione|ver|re-?mix\w*|mix|edit|edition|mono|stereo|demo|acoustic"
    r"|unplugged|instrumental|explicit|clean|amended|bonus|deluxe|single|radio|album|original|extended|dub"
    r"|re-?record\w*|re-?issue\w*|re-?release\w*|anniversary|sessions?|take \d+|(?:ao|en) vivo|en directo)\b"
    r"|^\d{4}$|ライブ"
)
_PART = re.compile(r"\b(?:part|pt)\b\.? ?\w+")
_ASIDE = re.compile(r"\(([^()]*)\)|\[([^\[\]]*)\]| [-–—] ([^(\[]*)")
_NOT_A_LETTER = re.compile(r"[\s!-/:-@\[-`{-~]+")


@lru_cache(maxsize=2**15)
def _artists(artist: str) -> tuple[str, ...]:
    lead, *guests = _BETWEEN_ARTISTS.split(fold(artist))
    return (lead, *(name for guest in guests for name in _guests(guest.rstrip(")]"))))


def _guests(text: str) -> list[str]:
    """The whole text too, since a guest may be "Earth, Wind & Fire"."""
    return [text.strip(), *(name.strip() for name in _BETWEEN_GUESTS.split(text))]


def credits(artist: str, title: str = "") -> tuple[str, ...]:
    """Folded names, the lead artist first. The lead is blank if the artist is."""
    lead, *guests = _artists(artist)
    for bracketed, bare in _TITLE_CREDIT.findall(fold(title)):
        guests += _guests(bracketed or bare)
    return (lead, *(name for name in dict.fromkeys(guests) if name and name != lead))


def lead_as_written(artist: str) -> str:
    return _BETWEEN_ARTISTS.split(artist)[0]


def _without_version(aside: re.Match[str]) -> str:
    text = (aside[1] or aside[2] or aside[3] or "").strip()
    return " ".join(_PART.findall(text)) if _VERSION.search(text) else aside[0]


def without_asides(title: str) -> str:
    """The title in lower case, without its credits and what marks it as a version."""
    return _ASIDE.sub(_without_version, _TITLE_CREDIT.sub("", title.lower()))


def song_title(title: str) -> str:
    """What the titles of a song's live, remastered and re-released versions have in common."""
    folded = fold(title)
    return _NOT_A_LETTER.sub("", without_asides(folded).replace("&", "and")) or folded
