"""Finds the tracks that may match some names, with no Python loop over the catalogue."""

from collections import defaultdict
from collections.abc import Collection
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.kernels.arrays import LONG_TEXT, among, map_distinct, texts
from deepcuts_core.music.matching import Name, first_name

# Tracks by `Name.song`, and then by id.
Namesakes: TypeAlias = defaultdict[tuple[str, str], dict[str, Name]]

NAME_COLUMNS = ("track_id", "artist", "title", "album")
_PREFIX_LENGTH = 8


def names_of(tracks: pa.Table) -> dict[str, Name]:
    """By id. Of several rows of one track, the last one that has a title holds."""
    rows = zip(*(tracks[name].to_pylist() for name in NAME_COLUMNS), strict=True)
    return {track_id: Name(artist, title, album) for track_id, artist, title, album in rows if title}


def namesakes(names: Collection[Name], tracks: pa.Table) -> Namesakes:
    """The tracks that have the `song` of one of the names."""
    songs = {name.song for name in names}
    found: Namesakes = defaultdict(dict)
    for track_id, name in names_of(_plausible(songs, tracks)).items():
        if name.song in songs:
            found[name.song][track_id] = name
    return found


def _plausible(songs: set[tuple[str, str]], tracks: pa.Table) -> pa.Table:
    """The plain letters that a title starts with also start its `song_title`, and Arrow can read those."""
    starts = {(artist, title[:size]) for artist, title in songs for size in range(_PREFIX_LENGTH + 1)}
    head = pc.ascii_lower(pc.utf8_slice_codeunits(tracks["title"].cast(LONG_TEXT), 0, _PREFIX_LENGTH))
    prefixes = pc.replace_substring_regex(head, "(?s)[^a-z0-9].*", "")
    passes = among(prefixes, {start for _, start in starts})
    tracks, prefixes = tracks.select(NAME_COLUMNS).filter(passes), prefixes.filter(passes)
    artists = map_distinct(tracks["artist"], first_name).cast(LONG_TEXT)
    joined = pc.binary_join_element_wise(artists, prefixes, texts("\n")[0])
    return tracks.filter(among(joined, map("\n".join, starts)))
