"""A listener as a seed, and the chart, through gRPC. Skips and dislikes are generated."""

import time

import pytest

from deepcuts import Listen, Seed
from deepcuts.recommender.v1.recommender_pb2 import REASON_KIND_HISTORY
from tests.harness.node import earned, recommended, scores
from tests.harness.tables import compact_directly, import_directly

DAY, NOW = 24 * 3600, int(time.time()) - 3600
ANN = Seed(user_id="ann")
UNCAPPED = {"max_per_artist": 0}


def songs(style, first=0, count=10):
    """Each style has six bands, which take turns."""
    return [f"{style}-{number}" for number in range(first, first + count)]


@pytest.fixture
def node(serve, redis_server):
    keys = [(style, number) for style in ("metal", "pop", "jazz") for number in range(60)]
    tables = {
        "tracks": [(f"{style}-{at}", f"Song {at}", f"{style} band {at % 6}") for style, at in keys],
        "tags": [(f"{style}-{at}", style, 100) for style, at in keys],
    }
    import_directly(location := redis_server.location(), tables)
    return serve(location)


def play(client, user_id, track_ids, days_ago=0, **fields):
    """They follow each other a minute apart, and the replica has them when this returns."""
    first = NOW - days_ago * DAY - 60 * len(track_ids)
    listens = [
        Listen(user_id=user_id, track_id=key, played_at={"seconds": first + 60 * at}, **fields)
        for at, key in enumerate(track_ids)
    ]
    client.replica(min_revision=client.add_listens(listens).revision)


def share(client, style, seeds=ANN, **options):
    page = earned(client.recommend(seeds, page_size=20, filter=UNCAPPED, **options))
    return sum(key.startswith(style) for key in page) / len(page)


def heard(client, rule, **options):
    return client.recommend(ANN, filter=UNCAPPED | {"heard": f"HEARD_{rule}"}, **options)


def test_listeners_with_the_same_tracks_get_what_each_plays_now(client):
    for user_id, then, now in (("ann", "metal", "pop"), ("bob", "pop", "metal")):
        play(client, user_id, songs(then) * 3, days_ago=3650)
        play(client, user_id, songs(now) * 3)
    assert (share(client, "pop"), share(client, "pop", Seed(user_id="bob"))) == (1, 0)


@pytest.mark.parametrize("fields", [{"plays": 9}, {"saved": True}])
@pytest.mark.parametrize(("more", "less"), [("pop", "jazz"), ("jazz", "pop")])
def test_more_plays_or_a_save_count_for_more(client, fields, more, less):
    play(client, "ann", songs(less))
    play(client, "ann", songs(more), **fields)
    assert share(client, more) == 1


def test_twenty_skips_push_a_style_down(client):
    play(client, "ann", songs("pop") * 3 + songs("metal") * 4)
    before = share(client, "metal")
    play(client, "ann", songs("metal", 10, 20), skipped=True)
    assert share(client, "metal") < 0.5 < before


def test_disliked_and_only_skipped_tracks_never_come_back(client):
    play(client, "ann", songs("pop", count=3) * 5, days_ago=1)
    play(client, "ann", ["pop-0"], disliked=True)
    play(client, "ann", ["pop-9"], skipped=True)
    for rule in ("EXCLUDE", "ALLOW", "ONLY"):
        for intent in ("similar", "mix", "next"):
            page = set(recommended(heard(client, rule, intent=intent, page_size=1000)))
            assert page
            assert not page & {"pop-0", "pop-9"}


def test_on_repeat_ranks_by_recent_plays_and_says_why(client):
    play(client, "ann", ["metal-0"] * 20, days_ago=400)
    play(client, "ann", ["jazz-0"] * 4 + ["pop-0"] * 6 + ["pop-1"], days_ago=1)
    page = heard(client, "ONLY", explain=True).recommendations
    assert [(entry.track.track_id, entry.reasons[0].text) for entry in page] == [
        ("pop-0", "You play this a lot"),
        ("jazz-0", "You play this a lot"),
        ("pop-1", "You have played this"),
        ("metal-0", "You play this a lot"),
    ]


def test_on_repeat_prefers_plays_on_several_days_to_one_binge(client):
    for days_ago in range(1, 6):
        play(client, "ann", ["pop-0"], days_ago)
    play(client, "ann", ["jazz-0"] * 5, days_ago=1)
    assert recommended(heard(client, "ONLY")) == ["pop-0", "jazz-0"]


def test_a_familiar_mix_has_heard_and_new_tracks_and_its_reasons_name_no_other_track(client):
    play(client, "ann", songs("pop", count=20) * 3)
    page = heard(client, "ALLOW", explain=True, page_size=20)
    assert [key in songs("pop", count=20) for key in recommended(page)] == [True, False] * 10
    reasons = [reason for entry in page.recommendations for reason in entry.reasons]
    habits = {reason.text for reason in reasons if reason.kind == REASON_KIND_HISTORY}
    assert habits == {"You play this a lot", "You play this artist a lot"}
    assert not any(reason.seed_track_id or "Song" in reason.text for reason in reasons)
    for entry in page.recommendations:
        assert sum(reason.contribution for reason in entry.reasons) == pytest.approx(entry.score)


def test_what_plays_next_for_a_listener_follows_their_latest_run_and_names_none_of_it(client):
    play(client, "ann", songs("pop") * 9, days_ago=1)
    play(client, "ann", songs("jazz", count=3))
    assert (share(client, "jazz", algorithm="tag-cosine", intent="next"), share(client, "jazz")) == (1, 0)
    assert "jazz-2" not in recommended(heard(client, "ONLY", intent="next"))
    page = client.recommend(ANN, intent="next", explain=True).recommendations
    assert page[0].track.artist != "jazz band 2"
    assert not any(reason.seed_track_id for entry in page for reason in entry.reasons)


def test_a_listener_adds_their_taste_to_what_plays_next(client):
    play(client, "ann", ["pop-3", "pop-9"] * 5)
    page = client.recommend([ANN, "pop-0"], intent="next", algorithm="tag-cosine", page_size=1)
    assert page.recommendations[0].track.artist == "pop band 3"


def test_an_unknown_listener_gets_labelled_filler(client):
    page = client.recommend(ANN, page_size=5)
    assert (list(page.unknown_seeds), [entry.filler for entry in page.recommendations]) == ([ANN], [True] * 5)


def test_the_chart_shows_what_several_listeners_play_now_until_they_are_erased(node, serve):
    def chart(client, revision=0):
        return client.recommend(filter=UNCAPPED, page_size=3, min_revision=revision)

    for number in range(12):
        play(node.client, f"old {number}", ["metal-0"], days_ago=300)
    play(node.client, "new 0", ["pop-0"], days_ago=9)
    compact_directly(node.location)
    play(node.client, "addict", ["jazz-0"] * 500)
    for number in range(3):
        play(node.client, f"new {number}", ["pop-0"], days_ago=number)
    assert recommended(chart(node.client)) == ["pop-0", "metal-0", "jazz-0"]
    assert recommended(node.client.recommend(ANN))[0] == "pop-0"

    live = scores(chart(node.client))
    assert scores(chart(serve(follow=node.address).client, chart(node.client).revision)) == live
    compact_directly(node.location)
    assert scores(chart(serve(follow=node.address).client, chart(node.client).revision)) == live
    revision = max(node.client.erase_listener(f"new {number}") for number in (0, 1))
    assert recommended(chart(node.client, revision))[0] == "metal-0"
