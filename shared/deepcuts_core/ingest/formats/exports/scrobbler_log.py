"""`.scrobbler.log`, in which Rockbox and other portable players note what they played."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from deepcuts_core.ingest.formats.exports.rows import Row, read_rows
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.results import Note, Result

_UNTAGGED = "<UNTAGGED>"
_FAILED = "# FAILED"


def _play(line: str, is_utc: bool) -> Row:
    cells = ["" if cell == _UNTAGGED else cell for cell in map(str.strip, line.split("\t"))]
    if len(cells) < 7:
        return f"{len(cells)} cells where 7 or 8 are expected, with tabs between them"
    artist, album, title, _, length, rating, time, *_ = cells
    if rating.upper() not in ("L", "S"):
        return f'rating "{rating[:40]}" is neither L nor S'
    if not re.fullmatch("[0-9]{1,10}", time):
        return f'"{time[:40]}" is not a Unix time'
    # A player with no clock writes 0.
    seconds = int(time)
    if seconds and not is_utc:
        seconds = int(datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None).timestamp())
    return {
        "title": title,
        "artist": artist,
        "album": album,
        "duration_ms": length and f"{length}000",
        "played_at": seconds or None,
        "skipped": rating.upper() == "S",
    }


def _read(file: File) -> Iterator[Result]:
    is_utc = re.search(r"(?mi)^\s*#TZ/UTC\s*$", file.text.preview[:1000]) is not None
    rows = (
        (number, _play(line, is_utc))
        for first, lines in file.text.lines()
        for number, line in enumerate(lines, first)
        # An artist's name may start with # too.
        if line.strip()
        and not (line.startswith(_FAILED) or (line.startswith("#") and "\t" not in line.strip()))
    )
    yield from read_rows(file, "listens", rows)
    if not is_utc:
        yield Note(
            file.source.name, "the player knew no time zone, so its times were read in this computer's"
        )


READER = Reader((".log",), lambda file: file.text.preview.lstrip().startswith("#AUDIOSCROBBLER/"), _read)
