"""`intent` and `filter.heard`, through gRPC."""

import pytest

from deepcuts import RecommendRequest
from deepcuts.recommender.v1.filter_pb2 import HEARD_ALLOW, HEARD_EXCLUDE, HEARD_ONLY
from deepcuts.recommender.v1.recommender_pb2 import (
    ALGORITHM_BLEND,
    ALGORITHM_TAG_COSINE,
    ALGORITHM_TF,
    INTENT_MIX,
    INTENT_NEXT,
    INTENT_SIMILAR,
    RecommendArtistsRequest,
)
from deepcuts_recommender.pipeline.seeds import Seed, resolve
from deepcuts_recommender.pipeline.view import prepare
from deepcuts_recommender.rankers.ranker import Intent, recency_weights
from tests.harness.in_process import catalogue_from
from tests.harness.node import recommended, refusal, without_id
from tests.harness.trained import SHANTIES

BLUE, NAIMA = {"track_id": "blue"}, {"track_id": "naima"}


def tracks(*track_ids):
    return [{"track_id": track_id} for track_id in track_ids]


def ask(node, seeds, **fields):
    return without_id(node.recommender.Recommend(RecommendRequest(seeds=seeds, **fields)))


@pytest.mark.parametrize(
    ("seeds", "intent"),
    [
        ([BLUE], INTENT_SIMILAR),
        ([BLUE, BLUE], INTENT_SIMILAR),
        ([BLUE, NAIMA | {"weight": -1}], INTENT_SIMILAR),
        ([{"query": "naima"}], INTENT_SIMILAR),
        ([{"artist": {"name": "Björk"}}], INTENT_SIMILAR),
        ([{"album": {"title": "Tutu"}}], INTENT_SIMILAR),
        ([BLUE, NAIMA], INTENT_MIX),
        ([{"tag": "jazz"}], INTENT_MIX),
        ([{"user_id": "ann"}], INTENT_MIX),
    ],
)
def test_the_response_names_the_intent_that_the_seeds_imply(sample, seeds, intent):
    response = ask(sample, seeds)
    assert (response.intent, response) == (intent, ask(sample, seeds, intent=intent))
    assert sample.recommender.RecommendArtists(RecommendArtistsRequest(seeds=seeds)).intent == intent


def test_each_request_of_a_batch_has_its_own_intent(sample):
    intents = [INTENT_NEXT, INTENT_MIX, INTENT_SIMILAR]
    results = sample.client.batch_recommend([RecommendRequest(seeds=[BLUE], intent=one) for one in intents])
    assert [result.intent for result in results] == intents


@pytest.mark.parametrize(
    ("name", "fields"), [("intent", {"intent": 9}), ("filter.heard", {"filter": {"heard": 9}})]
)
def test_an_unknown_choice_is_refused(sample, name, fields):
    expected = f"INVALID_ARGUMENT: {name} 9 is not known to this server"
    assert refusal(ask, sample, [BLUE], **fields) == expected
    artists = RecommendArtistsRequest(seeds=[BLUE], **fields)
    assert refusal(sample.recommender.RecommendArtists, artists) == expected


def test_the_papers_algorithms_ignore_the_intent(sample):
    options = {"algorithm": ALGORITHM_TF, "alpha": 1, "beta": 1}
    seeds = [{"artist": {"name": "Björk"}}, BLUE]
    assert ask(sample, seeds, intent=INTENT_NEXT, **options) == ask(sample, seeds, **options)


@pytest.mark.parametrize("algorithm", [ALGORITHM_TF, ALGORITHM_TAG_COSINE, ALGORITHM_BLEND])
def test_heard_seeds_may_come_back_but_not_their_other_versions(trained, algorithm):
    def given(heard):
        filter_ = {"heard": heard, "max_per_artist": 0, "track_ids": SHANTIES}
        every_visit = {"alpha": 1, "beta": 1} if algorithm == ALGORITHM_TF else {}
        filter_ |= {"one_version": True}
        seeds = tracks("tide-live", "gull")
        return set(recommended(ask(trained, seeds, algorithm=algorithm, filter=filter_, **every_visit)))

    new = SHANTIES - {"tide", "tide-live", "gull", "gull-2011"}
    assert given(HEARD_EXCLUDE) == new
    assert given(HEARD_ALLOW) == new | {"tide-live", "gull"}
    assert given(HEARD_ONLY) == {"tide-live", "gull"}


def test_the_playing_the_skipped_and_the_recent_never_come_back(sample):
    seeds = [*tracks("so-what", "joga", "tutu", "yoru"), {"track_id": "joga", "weight": -1}, BLUE]
    options = {"intent": INTENT_NEXT, "recent_track_ids": ["tutu"]}
    response = ask(sample, seeds, filter={"heard": HEARD_ONLY, "max_per_artist": 0}, **options)
    assert set(recommended(response)) == {"so-what", "yoru"}


def test_the_seeds_own_artists_come_only_if_heard_tracks_may(sample):
    def artists(heard):
        request = RecommendArtistsRequest(seeds=[NAIMA], filter={"heard": heard})
        return {entry.artist.name for entry in sample.recommender.RecommendArtists(request).artists}

    assert artists(HEARD_ONLY) == artists(HEARD_ALLOW) - artists(HEARD_EXCLUDE) == {"John Coltrane"}


def test_plays_count_by_their_recency_and_skips_against(fiction):
    view = prepare(catalogue_from(fiction), None)
    played = ["tide", "gull", "tide", "rope"]
    seeds = [*map(Seed, played[:3]), Seed("net", -1), Seed(played[3])]
    resolved, history = resolve(view, seeds, {}, Intent.NEXT), view.catalogue.rows(played)
    assert resolved.tracks.pop(view.catalogue.row("net")) < 0
    assert (resolved.history, resolved.tracks) == (history, pytest.approx(recency_weights(history)))
