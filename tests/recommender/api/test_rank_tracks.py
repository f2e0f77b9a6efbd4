"""RankTracks, through gRPC."""

import pytest

from deepcuts import Filter, Listen, Seed, Track
from tests.harness.node import recommended, refusal, scores
from tests.harness.trained import SHANTIES

ALGORITHMS = ["tf", "tf-idf", "tag-cosine", "blend"]
INTENTS = ["similar", "mix", "next"]


@pytest.mark.parametrize("intent", INTENTS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_known_track_comes_once_with_reasons_that_add_up(trained, fiction, algorithm, intent):
    known = sorted({*fiction.by_fame[::9], *SHANTIES, "lonely", *fiction.baskets[fiction.listener]})
    known = [track_id for track_id in known if track_id in fiction.tracks]
    unknown = ["nowhere", fiction.taken_down[0]]
    for seeds in (["tide"], [Seed(user_id=fiction.listener)], [Seed(text="sea shanty"), fiction.seeds[0]]):
        response = trained.client.rank_tracks(
            seeds, [*unknown, *known, *known, *unknown], algorithm=algorithm, intent=intent, explain=True
        )
        assert (sorted(recommended(response)), response.unknown_track_ids) == (known, unknown)
        values = [entry.score for entry in response.recommendations]
        assert values == sorted(values, reverse=True)
        assert values[0] > 0
        for entry in response.recommendations:
            assert entry.reasons
            assert not entry.filler
            assert sum(reason.contribution for reason in entry.reasons) == pytest.approx(entry.score)


@pytest.mark.parametrize("intent", INTENTS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_track_scores_what_recommend_gives_it(trained, fiction, algorithm, intent):
    uncapped, options = (
        Filter(max_per_artist=0, one_version=False),
        {"algorithm": algorithm, "intent": intent},
    )
    for seeds in (fiction.seeds[:2], Seed(user_id=fiction.listener)):
        expected = dict(scores(trained.client.recommend(seeds, filter=uncapped, **options)))
        ranked = trained.client.rank_tracks(seeds, sorted(expected), **options)
        assert dict(scores(ranked)) == pytest.approx(expected, rel=1e-4)


def test_the_blend_scores_tracks_that_no_source_retrieves(trained, fiction):
    response = trained.client.rank_tracks("tide", ["lonely", fiction.by_fame[-1], "rope"], algorithm="blend")
    assert recommended(response)[0] == "rope"
    assert all(score > 0 for _, score in scores(response))


def test_ties_keep_the_callers_order(trained):
    alike = ["gull", "rope", "net"]
    for seeds in ("shanty", Seed(user_id="someone new")):
        for given in (alike, alike[::-1]):
            assert recommended(trained.client.rank_tracks(seeds, given, algorithm="tag-cosine")) == given


def test_a_listeners_favourite_comes_first_and_their_dislike_last(client):
    client.add_listens([Listen(user_id="ann", track_id="naima", disliked=True)])
    ranked = recommended(client.rank_tracks(Seed(user_id="ann"), ["naima", "007", "tutu", "so-what"]))
    assert ranked == ["so-what", "tutu", "007", "naima"]


def test_what_resembles_a_dislike_comes_after_what_is_unrelated(sample):
    seeds = [Seed(tag="modal"), Seed(track_id="joga", weight=-1)]
    response = sample.client.rank_tracks(seeds, ["joga", "tutu", "007", "so-what"])
    assert recommended(response) == ["so-what", "007", "tutu", "joga"]


def test_the_playing_track_does_not_come_next(sample):
    assert recommended(sample.client.rank_tracks("blue", ["blue", "naima"], intent="next")) == [
        "naima",
        "blue",
    ]


def test_no_cap_applies(client):
    tracks = [Track(track_id=f"m{at}", title="So What (Live)", artist="Miles Davis") for at in range(20)]
    client.upsert_tracks(tracks)
    given = [track.track_id for track in tracks]
    assert recommended(client.rank_tracks("so-what", given)) == given


def test_an_empty_list_is_no_error_and_a_long_one_is_refused(sample):
    assert not sample.client.rank_tracks("blue", []).recommendations
    assert "limit is 10,000" in refusal(sample.client.rank_tracks, "blue", ["tutu"] * 10_001)
    assert "seeds must not be empty" in refusal(sample.client.rank_tracks, [], ["tutu"])
    assert "track_ids[1] is required" in refusal(sample.client.rank_tracks, "blue", ["tutu", ""])
