"""The tag cosine gives what the plain reference gives."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepcuts import RecommendRequest, Track
from deepcuts.recommender.v1.recommender_pb2 import ALGORITHM_TAG_COSINE
from deepcuts.tag_graph.v1.edit_pb2 import DeleteTracksRequest, UpsertTracksRequest
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_recommender.pipeline.view import prepare
from deepcuts_recommender.rankers import stand_ins
from deepcuts_recommender.rankers.cosine import common_tags
from deepcuts_recommender.rankers.cosine import ranker as cosine
from deepcuts_tag_graph.api.edit_checks import upsert_tracks
from tests.harness.in_process import answer, catalogue_from
from tests.harness.node import scores
from tests.reference.catalogue import BLANK_TRACK, Model
from tests.reference.cosine import Profiles

IDS = ("a", "b", "c", "d", "plumless", "buckeroo")
LABELS = ("jazz", "pop", "歌", "dub")


def labels(*numbers):
    return st.dictionaries(st.sampled_from(LABELS), st.sampled_from(numbers), max_size=3)


tracks = st.fixed_dictionaries(
    {
        "artist": st.sampled_from(["", "Nina", "Moon", "Moon feat. Nina"]),
        "artist_id": st.sampled_from(["", "", "n1"]),
        "tags": labels(100, 0, 1, 50),
        "genres": labels(0, 1, 3),
    }
)
catalogues = st.dictionaries(st.sampled_from(IDS), tracks, min_size=3)
# An edit replaces some tracks, or deletes one.
edits = st.dictionaries(st.sampled_from(IDS), tracks, min_size=1, max_size=2) | st.sampled_from(IDS)
rounds_of_edits = st.lists(st.lists(edits, min_size=1, max_size=3), max_size=3)
weights = st.sampled_from([1, 1, 3, 0.25, 0, -0.7])
seed_tracks = st.dictionaries(st.sampled_from(IDS), weights, min_size=1, max_size=3)
seed_tags = st.dictionaries(st.sampled_from(LABELS), weights, max_size=1)


def put(model, changes):
    for key, track in changes.items():
        model.tracks[key] = BLANK_TRACK | {name: track.get(name, "") for name in ("artist", "artist_id")}
        model.tags[key], model.genres[key] = track.get("tags", {}), track.get("genres", {})
    return model


def applied(model, change):
    """Makes the change in the model, and returns it as an entry of the log."""
    if change in IDS:
        model.delete_tracks([change])
        return Edit(delete_tracks=DeleteTracksRequest(track_ids=[change]))
    put(model, change)
    request = UpsertTracksRequest(update_mask={"paths": ["*"]})
    for key, track in change.items():
        tags = [{"tag": tag, "weight": weight} for tag, weight in track["tags"].items()]
        genres = [{"genre": genre, "distance": distance} for genre, distance in track["genres"].items()]
        request.tracks.append(Track(track_id=key, **track | {"tags": tags, "genres": genres}))
    return Edit(upsert_tracks=upsert_tracks(request))


def cosines(view, track_weights, tag_weights, page_size=1000):
    seeds = [{"track_id": key, "weight": weight} for key, weight in track_weights.items()]
    seeds += [{"tag": tag, "weight": weight} for tag, weight in tag_weights.items()]
    request = RecommendRequest(
        seeds=seeds,
        algorithm=ALGORITHM_TAG_COSINE,
        discovery=cosine.PLAIN_DISCOVERY,
        filter={"max_per_artist": 0},
        page_size=page_size,
    )
    return {key: score for key, score in scores(answer(view, request)) if score}


def assert_equals_reference(view, model, track_weights, tag_weights, page_size=1000):
    if known := {key: weight for key, weight in track_weights.items() if key in model.tracks}:
        expected = Profiles(model).scores(known, tag_weights)
        found = cosines(view, known, tag_weights, page_size)
        assert found == pytest.approx({key: expected[key] for key in found}, abs=1e-5)
        least = min(found.values()) if len(found) == page_size else 0
        assert [key for key in expected.keys() - found.keys() if expected[key] > least + 1e-5] == []


def test_a_cosine_that_can_be_checked_by_hand():
    tags = {
        "seed": {"rock": 100, "zeuhl": 50},
        "hit": {"rock": 9},
        "cut": {"zeuhl": 1},
        "other": {"rock": 1, "pop": 0},
    }
    model = put(Model(), {key: {"tags": own} for key, own in tags.items()})
    rock, zeuhl = math.log(4 / 3), 0.5 * math.log(4 / 2)
    length = math.hypot(rock, zeuhl)
    expected = pytest.approx({"cut": zeuhl / length, "hit": rock / length, "other": rock / length})
    assert Profiles(model).scores({"seed": 1}, {}) == expected
    assert cosines(prepare(catalogue_from(model), None), {"seed": 1}, {}) == expected


@pytest.mark.parametrize(
    ("rows_per_edge", "rarity"),
    [(0, 0), (100, 0), (100, 3), (100, 100)],
    ids=["by edges", "no common tags", "some common tags", "only common tags"],
)
def test_catalogues_match_the_reference_before_and_after_edits(rows_per_edge, rarity, monkeypatch):
    monkeypatch.setattr(cosine, "_ROWS_PER_EDGE", rows_per_edge)
    monkeypatch.setattr(stand_ins, "_stand_ins", lambda corpus, row: [])
    monkeypatch.setattr(common_tags, "_RARITY", rarity)

    @settings(max_examples=50)
    @given(catalogues, rounds_of_edits, seed_tracks, seed_tags, st.sampled_from([1000, 1, 2]))
    def check(start, rounds, track_weights, tag_weights, page_size):
        model = put(Model(), start)
        view = prepare(catalogue_from(model), None)
        for changes in ([], *rounds):
            view = prepare(view.catalogue.apply([applied(model, change) for change in changes]), view)
            assert_equals_reference(view, model, track_weights, tag_weights, page_size)

    check()
