"""Small text files: lists of queries, and M3U playlists."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.decoding import Text
from deepcuts_core.ingest.formats.song_paths import song_label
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
    with _opened(path, encoding) as text:
        return [line for _, line in _lines(text)]


def read_m3u(path: Path, encoding: str | None = None) -> list[Song]:
    with _opened(path, encoding) as text:
        return [
            Song(unquote(location), song_label(location, label)) for _, location, label in m3u_entries(text)
        ]


def m3u_entries(text: Text) -> Iterator[tuple[int, str, str]]:
    """The line and the location of each entry, and its name in #EXTINF if it has one."""
    label = ""
    for number, line in _lines(text):
        if described := _EXTINF.match(line):
            label = described[1].strip()
        elif not line.startswith("#"):
            yield number, line, label
            label = ""


@contextmanager
def _opened(path: Path, encoding: str | None) -> Iterator[Text]:
    ReadOptions(encoding=encoding).check()
    with Inputs([path]) as inputs, blaming(printable(path)):
        yield Text.of(inputs.file(path), encoding)


def _lines(text: Text) -> Iterator[tuple[int, str]]:
    size = 0
    for first, lines in text.lines():
        if (size := size + sum(map(len, lines)) + len(lines)) > _MOST_CHARACTERS:
            raise InvalidArgument(
                f"{text.source.name} has more than the limit of {_MOST_CHARACTERS:,} characters"
            )
        yield from ((number, line) for number, line in enumerate(map(str.strip, lines), first) if line)
