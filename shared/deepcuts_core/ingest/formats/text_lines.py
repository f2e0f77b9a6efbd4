"""Small text files: lists of queries, and M3U playlists."""

import re
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.decoding import Text
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.sources import Inputs, blaming, printable

_MOST_CHARACTERS = 16_000_000
# The duration and any key="value" pairs come before the comma, and a value may hold a comma.
_EXTINF = re.compile(r'#EXTINF:(?:"[^"]*"|[^,"])*,(.*)', re.IGNORECASE)


class Song(NamedTuple):
    location: str
    # Usually "Artist - Title".
    name: str


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """Those that are not blank, trimmed."""
    ReadOptions(encoding=encoding).check()
    with Inputs([path]) as inputs, blaming(printable(path)):
        kept: list[str] = []
        size = 0
        for _, lines in Text.of(inputs.file(path), encoding).lines():
            if (size := size + sum(map(len, lines)) + len(lines)) > _MOST_CHARACTERS:
                raise InvalidArgument(
                    f"{printable(path)} has more than the limit of {_MOST_CHARACTERS:,} characters"
                )
            kept += filter(None, map(str.strip, lines))
        return kept


def read_m3u(path: Path, encoding: str | None = None) -> list[Song]:
    """An entry with no #EXTINF is named after its file."""
    songs, name = [], ""
    for line in read_lines(path, encoding):
        if described := _EXTINF.match(line):
            name = described[1].strip()
        elif not line.startswith("#"):
            location = unquote(line)
            songs.append(Song(location, name or PureWindowsPath(location).stem))
            name = ""
    return songs
