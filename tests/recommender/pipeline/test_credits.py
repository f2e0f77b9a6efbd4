"""Artists and initials that are read from traits and bytes are those that the text gives."""

import random

import numpy as np
import pytest

from deepcuts.tag_graph.v1.edit_pb2 import UpsertTracksRequest
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.track import Track, tables_of
from deepcuts_core.music.text import fold
from deepcuts_core.music.versions import song_initial
from deepcuts_recommender.pipeline.credits import Credits, owner_of
from deepcuts_recommender.pipeline.identity import artists_on
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_tag_graph.api.edit_checks import upsert_tracks

NAMES = ("Ann", "Bob", "Zoë", "Simon & Garfunkel", "Various Artists", "歌手", "")
JOINS = (" & ", " feat. ", "; ", ", ", " x ", "、")
TITLES = (
    "Home",
    "home (Live)",
    "Été",
    "(I Can't) Stay",
    "7",
    "",
    "歌",
    "Us (feat. Ann)",
    "Us (with Cy & Di)",
)


def some_track(rng, number, names):
    artist = rng.choice(names)
    if artist and rng.random() < 0.3:
        artist += rng.choice(JOINS) + rng.choice([*names[:3], "Nobody Else"])
    return Track(str(number), rng.choice(TITLES), artist, rng.choice(["", "", "id-1", "id-2"]))


def upsert(tracks):
    fields = [column.name for column in schema.TRACKS.columns[:4]]
    request = UpsertTracksRequest(tracks=[dict(zip(fields, track, strict=False)) for track in tracks])
    return Edit(upsert_tracks=upsert_tracks(request))


@pytest.mark.parametrize("seed", range(3))
def test_numbers_agree_with_the_text_before_and_after_edits(seed):
    rng = random.Random(seed)
    stored = Catalogue.load(pack(tables_of([some_track(rng, number, NAMES) for number in range(600)])))
    edit = upsert(some_track(rng, number, ("Newcomer", *NAMES)) for number in range(500, 700))
    corpus = Corpus.of(stored, None)
    for one in (corpus, Corpus.of(stored.apply([edit]), corpus)):
        credits, rows = Credits(one), list(range(len(one.tie_keys)))
        read = list(credits.of(rows))
        assert [row for row, _, _ in read] == rows
        for row, (artist_id, name, guests), initial in read:
            track = one.catalogue.metadata(row)
            lead, *others = artists_on(one.catalogue, track)
            assert (artist_id, name, guests) == credits.numbered(lead, *others)
            assert list(map(credits.artist, guests)) == others
            assert not initial or chr(initial) == song_initial(fold(track.title))
        assert credits.owners(np.array(rows, np.int32)).tolist() == [owner_of(own) for _, own, _ in read]
