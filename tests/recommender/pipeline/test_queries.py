"""A query seed never guesses."""

import pytest

from deepcuts import Seed, Tag, Track
from deepcuts_recommender.pipeline.queries import is_true_match
from deepcuts_recommender.pipeline.view import prepare
from tests.harness.in_process import catalogue_from
from tests.harness.node import ids
from tests.reference.catalogue import BLANK_TRACK, Model

TRACKS = [
    Track(track_id="roads", title="Roads", artist="Portishead", tags=[Tag(tag="trip hop")]),
    Track(track_id="numb", title="Numb", artist="Portishead"),
    Track(track_id="glory", title="Glory", artist="Lonnie Donegan"),
    Track(track_id="help", title="Help", artist="The Beatles"),
    Track(track_id="signed", title="Signed", artist="Love"),
    *(Track(track_id=f"creep-{number}", title="Parcel", artist="Creep") for number in range(2)),
    *(Track(track_id=f"cover-{number}", title="Creep", artist=f"Busker {number}") for number in range(3)),
    Track(track_id="ice", title="Thaw", artist="Ice"),
    Track(track_id="cold", title="Ice Cold", artist="Crooner"),
    *(Track(track_id=f"love-{number}", title=f"Love {number}", artist="Crooner") for number in range(25)),
    *(Track(track_id=f"fan-{number}", tags=[Tag(tag="sounds like portishead")]) for number in range(50)),
]


def test_a_query_stands_for_tracks_with_every_word_or_else_for_the_artist_whom_it_names(empty):
    expected = {
        "portishead roads": ["roads"],
        "roads trip hop": ["roads"],
        "portishead glory box": ["numb", "roads"],
        "Glory Box by Portishead": ["numb", "roads"],
        "box lonnie donegan": ["glory"],
        "beatles yesterday": ["help"],
        "Love - Alone Again Or": ["signed"],
        "glory box": [],
        "radiohed creep": [],
        "ice cold feet": [],
        "ice & fire": ["ice"],
        "love will tear us apart": [],
    }
    empty.client.upsert_tracks(TRACKS)
    for query, tracks in expected.items():
        page = empty.client.recommend([Seed(query=query), "love-0"])
        assert (query, sorted(ids(page.matched_tracks))) == (query, tracks)
        assert list(page.unknown_seeds) == ([] if tracks else [Seed(query=query)])


@pytest.mark.parametrize(("query", "expected"), [("GLORY skiffle", True), ("glory box", False)])
def test_the_recommender_can_check_an_older_tag_graphs_matches(query, expected):
    model = Model()
    model.tracks, model.tags = {"glory": BLANK_TRACK | {"title": "Glory"}}, {"glory": {"skiffle": 1}}
    assert is_true_match(prepare(catalogue_from(model), None), "glory", query) is expected
