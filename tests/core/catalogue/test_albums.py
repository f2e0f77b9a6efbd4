"""The short cuts in telling albums apart give what reading every track would."""

import random
from collections import Counter

import pytest

from deepcuts_core.catalogue.albums import VARIOUS_ARTISTS, Albums
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.track import Track, tables_of
from deepcuts_core.music.text import fold
from deepcuts_core.music.versions import plain_title

ALBUMS = ("Home", "Home Again", "(Home)", "Été", "Don't Go", "Rain (Live)")
MARKS = ("", " (Live)", " - Remastered", "_remix", "(feat. Cy)", " Again")


def some_tracks(rng):
    for album in ALBUMS:
        sizes = rng.choice([(1, 1, 2, 6), (2, 3, 3, 4, 6)])
        for artist in range(rng.choice([2, 4, 25])):
            for _ in range(rng.choice(sizes)):
                title = rng.choice([album, album.upper(), *ALBUMS, "Song", ""]) + rng.choice(MARKS)
                name = f"Artist {artist}" + rng.choice(["", "", " feat. Cy"])
                yield Track(
                    f"{rng.random()}",
                    title,
                    name,
                    f"id-{artist}" if artist % 2 else "",
                    album,
                    album_artist=rng.choice([""] * 9 + [name]),
                )


def compiled_tracks(tracks):
    def lead(track):
        return track.artist.removesuffix(" feat. Cy")

    eligible = [
        one
        for one in tracks
        if not one.album_artist and plain_title(fold(one.title)) != plain_title(fold(one.album))
    ]
    for album in ALBUMS:
        own = [one for one in eligible if one.album == album]
        few = {artist: count for artist, count in Counter(map(lead, own)).items() if count < 4}
        if len(few) >= 3 and sum(few.values()) <= 2 * len(few):
            yield from (one for one in own if lead(one) in few)


@pytest.mark.parametrize("seed", range(5))
def test_compilations_are_those_that_a_plain_count_finds(seed):
    tracks = list(some_tracks(random.Random(seed)))
    catalogue, expected = Catalogue.load(pack(tables_of(tracks))), set(compiled_tracks(tracks))
    shared = Albums(catalogue)
    assert set() < expected < set(tracks)
    for albums in (lambda: shared, lambda: Albums(catalogue)):
        assert {one for one in tracks if albums().of(one).artist == VARIOUS_ARTISTS} == expected
