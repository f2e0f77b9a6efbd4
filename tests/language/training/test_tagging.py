"""Labelling a catalogue, and the recommender's filter on those labels."""

from contextlib import closing

import pytest

from deepcuts import Track
from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_core.catalogue.shards import Shard
from deepcuts_language.training.tagging import tag
from tests.harness.languages import TITLES
from tests.harness.node import Node
from tests.harness.tables import exported, import_directly

PREDICTED = {
    "tracks": [
        ("seed", ""),
        *((code, "", "", "", "", 0, code) for code in ("pt-BR", "en", "und")),
        *((name, "") for name in ("sure", "unsure", "abstained", "untouched")),
    ],
    "predicted_languages": [
        ("pt-BR", "es", 0.99, "m"),
        ("en", "pt", 0.99, "m"),
        ("und", "pt", 0.9, "m"),
        ("sure", "pt", 0.95, "m"),
        ("sure", "es", 0.04, "m"),
        ("unsure", "pt", 0.6, "m"),
        ("abstained", "pt", 0.9, "m"),
        ("abstained", "und", 0.1, "m"),
    ],
}
PREDICTED["tags"] = [(track[0], "pop") for track in PREDICTED["tracks"]]


@pytest.fixture(scope="module")
def predicted(redis_server):
    import_directly(location := redis_server.location(), PREDICTED)
    with closing(Node(location)) as node:
        yield node.client


def passing(client, min_revision=0, **filter_):
    response = client.recommend("seed", filter=filter_, min_revision=min_revision)
    return {entry.track.track_id: entry for entry in response.recommendations}


def test_the_filter_takes_the_given_label_or_else_a_confident_prediction(predicted):
    assert set(passing(predicted, languages=["pt"])) == {"pt-BR", "und", "sure"}
    assert set(passing(predicted, languages=["es", "en"])) == {"en"}


def test_equivalent_codes_meet_in_the_filter_as_labels_and_as_predictions(serve_tables):
    given, guessed = ["nb-NO", "cmn", "yue", "fil", "he", "hr", "sr", "da"], ["no", "zh", "tl", "sh"]
    tracks = [(code, code, code, "", "", 0, code * (code in given)) for code in ["seed", *given, *guessed]]
    tables = {
        "tracks": tracks,
        "tags": [(track[0], "pop", 1) for track in tracks],
        "predicted_languages": [(code, code, 0.9, "earlier") for code in guessed],
    }
    client = serve_tables(tables, recommender=True).client
    for spellings, expected in {
        "no nb": "nb-NO no",
        "zh cmn": "cmn zh",
        "zh-yue": "yue",
        "tl fil": "fil tl",
        "iw": "he",
        "hr": "hr sh",
        "sh": "hr sh sr",
    }.items():
        for code in spellings.split():
            assert sorted(passing(client, languages=[code])) == expected.split()


def test_a_prediction_does_not_match_a_region(predicted):
    assert set(passing(predicted, languages=["pt-BR"])) == {"pt-BR"}


def test_an_exclusion_keeps_tracks_whose_language_is_not_known(predicted):
    assert set(passing(predicted, exclude_languages=["pt"])) == {"en", "unsure", "abstained", "untouched"}


def test_results_show_whether_a_language_is_given_or_predicted(predicted):
    shown = {
        name: (entry.track.language, entry.predicted_language, round(entry.language_confidence, 2))
        for name, entry in passing(predicted).items()
    }
    assert shown == {
        "pt-BR": ("pt-BR", "", 0),
        "en": ("en", "", 0),
        "und": ("und", "pt", 0.9),
        "sure": ("", "pt", 0.95),
        **dict.fromkeys(("unsure", "abstained", "untouched"), ("", "", 0)),
    }


def test_a_label_that_is_given_later_wins_and_a_deleted_tracks_prediction_goes_with_it(serve_tables):
    client, pop = serve_tables(PREDICTED, recommender=True).client, [{"tag": "pop"}]
    assert "sure" in passing(client, languages=["pt"])
    client.upsert_tracks([Track(track_id="sure", language="es", tags=pop)])
    client.delete_tracks(["und"])
    revision = client.upsert_tracks([Track(track_id="und", tags=pop)])
    assert set(passing(client, revision, languages=["pt"])) == {"pt-BR"}
    assert passing(client)["und"].predicted_language == ""


def test_tagging_replaces_old_predictions_leaves_labels_alone_and_feeds_the_filter(serve_tables):
    tracks = [
        ("seed", "1999"),
        ("new", TITLES["pt"]),
        ("given", TITLES["pt"], "", "", "", 0, "en"),
        ("gone", ""),
    ]
    tables = {"tracks": tracks, "predicted_languages": [("new", "de", 1.0, "earlier")]}
    client, steps = serve_tables(tables, recommender=True).client, []
    client.delete_tracks(["gone"])
    before = exported(client)["tracks"]
    tagging = tag(client.tag_graph, progress=steps.append)
    assert (tagging.answers, "Labelled 3 of 3 tracks" in steps) == ({"pt": 2, "und": 1}, True)
    after = exported(client)
    assert after["tracks"] == before
    assert {row[3] for row in after["predicted_languages"]} == {"text-only"}
    assert {("new", "pt"), ("given", "pt"), ("seed", "und")} <= {
        row[:2] for row in after["predicted_languages"]
    }
    assert set(passing(client, tagging.revision, languages=["pt"])) == {"new"}


def test_tagging_stores_what_the_service_answers(trained_copy):
    client = trained_copy.client
    tagging = tag(client.tag_graph)
    stored = {}
    for track_id, language, confidence, _ in exported(client)["predicted_languages"]:
        stored.setdefault(track_id, {})[language] = confidence
    assert len(stored) == tagging.answers.total() == 1200
    predictions = client.predict_languages(list(stored)).predictions
    for own, prediction in zip(stored.values(), predictions, strict=True):
        assert prediction.language == ("und" if "und" in own else max(own, key=own.get))
        assert prediction.abstention or own[prediction.language] == pytest.approx(prediction.confidence)


def test_tagging_refuses_an_empty_catalogue_and_a_threshold_that_filters_could_not_trust(untrained_server):
    with pytest.raises(FailedPrecondition, match="deepcuts import"):
        tag(untrained_server.client.tag_graph)
    with pytest.raises(InvalidArgument, match="--min-confidence must be from"):
        tag(untrained_server.client.tag_graph, 0.3)


def test_the_shards_together_equal_one_run(serve_tables):
    tables = {
        "tracks": [(code, title, "Ann") for code, title in TITLES.items()],
        "predicted_languages": [(code, "fi", 1.0, "earlier") for code in TITLES],
    }
    whole, split = (serve_tables(tables).client for _ in range(2))
    counts = [tag(split.tag_graph, shard=Shard(index, 2)).answers for index in range(2)]
    assert all(counts)
    assert counts[0] + counts[1] == tag(whole.tag_graph).answers
    assert exported(split) == exported(whole)
    assert not tag(split.tag_graph, shard=Shard(0, 999_983)).answers
