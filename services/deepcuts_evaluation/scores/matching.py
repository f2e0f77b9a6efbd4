"""Matches the entries of an M3U playlist to the catalogue's tracks."""

import re
from contextlib import suppress
from functools import partial
from itertools import islice

from deepcuts import Client, Track, limits
from deepcuts.errors import InvalidArgument, NotFound
from deepcuts_core.ingest.formats.text_lines import Song
from deepcuts_core.music.matching import Closeness, Name

_SEARCH_DEPTH = 50
_MOST_DASHES = 5
_TRACK_NUMBER = re.compile(r"^\d{1,3}(?: - |[.\-_)] ?| )(?=\S)")
_DASH = re.compile(r"\s[-–—]\s")


def _closeness(track: Track, name: str) -> Closeness:
    readings = [Name("", name)]
    # Either part may hold a dash, and some players put the title first.
    for dash in islice(_DASH.finditer(name), _MOST_DASHES):
        before, after = name[: dash.start()], name[dash.end() :]
        readings += Name(before, after), Name(after, before)
    return max(map(Name(track.artist, track.title).closeness, readings))


def match(client: Client, song: Song) -> str | None:
    """The id of the song's track. A location that is a track id, as deepcuts writes it, needs no search."""
    whole_name = song.name[: limits.QUERY_LENGTH]
    with suppress(NotFound, InvalidArgument):
        track = client.get_track(song.location)
        if _closeness(track, whole_name) or song.name in (track.title, track.artist, track.track_id):
            return track.track_id
    # A leading number is a track number, unless it belongs to 50 Cent.
    for name in filter(str.strip, dict.fromkeys((whole_name, _TRACK_NUMBER.sub("", whole_name)))):
        best = max(
            client.search(name, page_size=_SEARCH_DEPTH), key=partial(_closeness, name=name), default=None
        )
        if best and _closeness(best, name):
            return best.track_id
    return None
