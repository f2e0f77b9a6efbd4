"""What a playlist's label and a music file's path say about a song."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from deepcuts import limits
from deepcuts_core.music.text import fold
from deepcuts_core.music.versions import song_title

_DASH = re.compile(r"\s[-–—]\s")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,3}$|\.3gp$", re.IGNORECASE)
# 03 Title, 3. Title, 1-03 Title. The number of "50 Cent - In Da Club" or "99 Luftballons" stays.
_TRACK_NUMBER = re.compile(
    r"^(?:\d\d?[-.]\d\d[ ._-]+|0\d{1,2}[ ._)-]+|\d{1,3}(?: - |[.)] |[._](?=\D)))(?=\S)"
)
# In an album's folder, a plain 12 is a track's number too.
_LATER_NUMBER = re.compile(r"^[1-3]\d[ -](?=\S)")
_DISC = re.compile(r"(?i)(?:cd|dis[ck]) ?\d+")
# Folders above a collection, which name no artist.
_ROOT = re.compile(
    r"(?i)(?:my |itunes |apple )?(?:musi[ck]|musique|m[uú]sica|muziek|media(?:\.localized)?|itunes)"
    r"|audio|songs|tracks|library|mp3s?|flac|downloads?|desktop|documents|playlists?|sdcard|\.\.?|.*:|<.*>"
)
_HOMES = ("home", "users", "volumes", "mnt")
_NOBODY = ("various artists", "various", "va", "compilations", "unknown artist", "unknown album")


class Names(NamedTuple):
    artist: str
    title: str
    album: str = ""


def is_track_id(location: str) -> bool:
    """deepcuts writes track ids where players write paths."""
    return not re.search(r"[\\/ ]", location) and not _EXTENSION.search(location)


def song_label(location: str, label: str) -> str:
    """As "Artist - Title", where there is an artist."""
    if is_track_id(location):
        return label or unquote(location)
    return " - ".join(filter(None, song_names(location, label)[:2]))


def song_names(location: str, label: str = "") -> Names:
    """From "Artist - Title" in the label or the file's name, or else from Artist/Album/NN - Title."""
    location, label = location[-limits.TEXT_LENGTH :], label[: limits.TEXT_LENGTH]
    *folders, name = map(unquote, re.split(r"[\\/]", location))
    is_local = _EXTENSION.search(name) and not re.match(r"(?i)(?!file:)\w{2,}://", location)
    artist, album = _artist_and_album(folders if is_local else [])
    stem = _without_number(_EXTENSION.sub("", name), bool(album))
    text = label or stem
    first, *rest = _DASH.split(text, maxsplit=1)
    if not rest:
        return Names(artist, text, album)
    if fold(first) == fold(artist):
        title = rest[0] if label else _without_number(rest[0].removeprefix(f"{album} - "), False)
        return Names(first, title, album)
    # iTunes labels an entry "Title - Artist".
    last = list(_DASH.finditer(text))[-1]
    before, after = text[: last.start()], text[last.end() :]
    if fold(after) == fold(artist) or (label and fold(before) == fold(stem) and _has_artist(text)):
        return Names(after, before, album)
    if artist and album and not label and not _has_artist(text):
        return Names(artist, text, album)
    return Names(first, rest[0])


def _has_artist(name: str) -> bool:
    """The dash of "Harbour - Live" only sets off a version."""
    return song_title(name) != song_title(_DASH.split(name)[0])


def _without_number(name: str, is_in_album: bool) -> str:
    number = _TRACK_NUMBER.match(name)
    # Before "Artist - Title", it more likely belongs to the artist.
    if not number and is_in_album and not _has_artist(name):
        number = _LATER_NUMBER.match(name)
    title = name[number.end() :] if number else name
    return title if " " in title else title.replace("_", " ")


def _artist_and_album(folders: list[str]) -> tuple[str, str]:
    own: list[str] = []
    for above, folder in zip(["", *folders], folders, strict=False):
        if _ROOT.fullmatch(folder) or above.lower() in _HOMES or folder.lower() in _HOMES:
            own = []
        elif folder and not _DISC.fullmatch(folder):
            own.append(folder)
    if len(own) == 1:
        own = _DASH.split(own[0], maxsplit=1)
    artist, album = own[-2:] if len(own) > 1 else [*own, "", ""][:2]
    return "" if fold(artist) in _NOBODY else artist, "" if fold(album) in _NOBODY else album
