"""The kernel that encodes a page agrees with protobuf's own encoder."""

import random

import pytest

from deepcuts.recommender.v1.recommender_pb2 import RankTracksResponse, RecommendResponse
from deepcuts.tag_graph.v1.edit_pb2 import UpsertTracksRequest
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.track import Track, table_of, write_track
from deepcuts_recommender.api.wire import encoded_page
from deepcuts_tag_graph.api.edit_checks import upsert_tracks

# A length takes one more byte from 128 and from 16,384 on.
TEXTS = ("", "0", "歌", "x" * 127, "é" * 64, "ÿ" * 8192)
NUMBERS = (0, 7, 127, 128, 2010, 2**31 - 1)


@pytest.mark.parametrize("size", [0, 1, 2, 200])
def test_a_page_of_stored_and_edited_tracks_reads_back_as_it_was(size):
    rng = random.Random(size)
    choices = [TEXTS if column.type == schema.TEXT else NUMBERS for column in schema.TRACKS.columns[1:]]
    tables = {name: table_of(table, []) for name, table in schema.STORED.items()}
    tables["tracks"] = table_of(
        schema.TRACKS, [Track(str(at), *map(rng.choice, choices)) for at in range(40)]
    )
    new = {"track_id": "new", "title": "Jóga", "year": 1997, "duration_ms": 305_000, "isrc": "X"}
    edit = Edit(upsert_tracks=upsert_tracks(UpsertTracksRequest(tracks=[new])))
    catalogue = Catalogue.load(pack(tables)).apply([edit])
    page = [(rng.randrange(41), rng.choice([0, rng.random()]), rng.random() < 0.5) for _ in range(size)]
    rows, scores, filler = ([entry[at] for entry in page] for at in range(3))

    encoded = encoded_page(catalogue.joined_metadata(rows), scores, filler)

    for kind in (RecommendResponse, RankTracksResponse):
        expected = kind()
        for row, score, is_filler in page:
            entry = expected.recommendations.add(score=score, filler=is_filler)
            write_track(catalogue.metadata(row), entry.track)
        assert kind.FromString(encoded) == expected
