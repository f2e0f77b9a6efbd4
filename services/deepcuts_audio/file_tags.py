"""A track's details, from the tags in its file, or else from its path."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from tinytag import TinyTag, TinyTagException

from deepcuts import limits
from deepcuts_audio.decoding import open_music
from deepcuts_core.catalogue.release_dates import release_date
from deepcuts_core.ingest.formats.song_paths import song_names
from deepcuts_core.music.text import fold, tag_identity

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufeff\ud800-\udfff]+")
# A bare slash also stands within one genre's name, and so do the commas of one of Discogs's.
_GENRE = re.compile(r"(?i)\s*(folk, world,? & country|singer/songwriter|[^;,|/\\]+)")
_NO_GENRE = {"", "unknown", "unknown genre", "other", "none", "genre", "<unknown>"}
_ISRC = re.compile(r"[A-Z]{2}[A-Z0-9]{3}[0-9]{7}")
_YEAR = re.compile(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)")
_NAMES = ("title", "artist", "album", "genre")
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")
_MOST_VALUES = 100
# Room is left for a genre to grow when it is normalised.
_LONGEST_GENRE = 200


class Details(NamedTuple):
    title: str
    artist: str
    album: str
    album_artist: str
    release_date: str
    isrc: str
    genres: list[str]


def read_details(path: Path, track_id: str) -> Details:
    tags = _read_tags(path)

    def values(*names: str) -> list[str]:
        return [value for name in names for value in tags.get(name, ())]

    def first(*names: str) -> str:
        return next(iter(values(*names)), "")

    album_artist = _credit(values("albumartist") or values("album artist", "album_artist"))
    artist = _credit(values("artist")) or album_artist
    title, album = first("title"), first("album")
    if not title:
        # `song_names` takes a playlist's location, in which % escapes.
        named = song_names(quote(track_id))
        title = _clean(named.title) or _clean(Path(track_id).name)
        artist, album = artist or _clean(named.artist), album or _clean(named.album)
    codes = (re.sub("[- ]", "", code.upper()) for code in values("isrc", "tsrc"))
    return Details(
        title,
        artist,
        album,
        album_artist,
        next(filter(None, map(_date, values("year", "_year", "date", "releasedate", "originaldate"))), ""),
        # In a WAV file, the field of this name may hold any source.
        next(filter(_ISRC.fullmatch, codes), ""),
        _genres(values("genre")),
    )


def _read_tags(path: Path) -> dict[str, list[str]]:
    try:
        # With no name to go by, tinytag goes by the content, as the decoder does.
        with path.open("rb") as file:
            fields = TinyTag.get(file_obj=file, duration=False).as_dict()
    except (TinyTagException, OSError):
        # The music still plays.
        return {}
    if garbled := [name for name in _NAMES if "\ufffd" in str(fields.get(name))]:
        # Windows writes a WAV file's tags in Windows-1252. tinytag loses those bytes, but FFmpeg keeps them.
        with open_music(path) as container:
            for name in container.metadata.keys() & garbled:
                if _NOT_UTF_8.search(text := container.metadata[name]):
                    fields[name] = [text.encode(errors="surrogateescape").decode("cp1252", "replace")]
    return {
        name: list(filter(None, map(_clean, values[:_MOST_VALUES])))
        for name, values in fields.items()
        if isinstance(values, list)
    }


def _clean(text: str) -> str:
    return _CONTROL.sub(" ", text).strip()[: limits.TEXT_LENGTH]


def _credit(names: list[str]) -> str:
    """Taggers write "Ava feat. Bo", and then "Ava" and "Bo" again, which tinytag gives as one list."""
    names = list({fold(name): name for name in names}.values())
    if len(names) > 2 and all(fold(name) in fold(names[0]) for name in names[1:]):
        return names[0]
    if len(names) > 2 and all(fold(name) in fold(names[-1]) for name in names[:-1]):
        return names[-1]
    return "; ".join(names)[: limits.TEXT_LENGTH]


def _date(text: str) -> str:
    """Where the order of day and month is in doubt, only the year is kept."""
    text = re.sub(r"^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)(?!\d).*", r"\1-\2-\3", text)
    if not (year := _YEAR.search(text)):
        return ""
    return release_date(text) or year[0]


def _genres(values: Iterable[str]) -> list[str]:
    names = (tag_identity(name[:_LONGEST_GENRE]) for value in values for name in _GENRE.findall(value))
    return [name for name in dict.fromkeys(names) if name not in _NO_GENRE][:_MOST_VALUES]
