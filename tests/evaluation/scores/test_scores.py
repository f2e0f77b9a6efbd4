"""ScorePlaylists, through gRPC."""

import math
import random
from collections import Counter

import pytest

from deepcuts import Listen, Track
from tests.harness.node import refusal
from tests.harness.tables import compact_directly, exported, import_directly
from tests.reference.co_listen import likes_of, pair_count

TABLES = {
    "tracks": [("a", "A", "Ann"), ("b", "B", "ANN"), ("c", "C", "Ann", "another"), ("d", "D"), ("e", "E")],
    "tags": [("a", "jazz"), ("b", "jazz"), ("c", "rock")],
    # The mean is 3, which is no like. "z" likes nothing, and still counts.
    "listens": [("x", "a", 4), ("x", "b", 4), ("x", "c", 4), ("y", "a", 4), ("y", "b", 4), ("y", "c", 3)]
    + [("z", track_id, 1) for track_id in "ad"]
    + [("z", "e", 2)],
}


@pytest.fixture
def serving(serve, redis_server):
    def start(tables):
        location = redis_server.location()
        import_directly(location, tables)
        return serve(location, recommender=False, evaluation=True)

    return start


def test_a_score_that_can_be_checked_by_hand(serving):
    response = serving(TABLES).client.score_playlists([["a", "b", "c", "a", "nope"], ["d"], []])
    full, single, empty = response.scores
    assert (response.listener_count, response.play_threshold, response.playlists_stand_in) == (3, 3, False)
    assert (full.pair_count, full.track_count, full.unknown_track_ids) == (3 + 1, 3, ["nope"])
    assert full.co_listen_score == pytest.approx(4 / (3 * 3))
    assert full.novelty == pytest.approx((0 + 2 * math.log2(4 / 3)) / 3)
    assert (full.tail_share, single.tail_share) == (0, 1)
    assert (full.artist_variety, full.tag_coherence) == pytest.approx((2 / 3, 1 / 3))
    assert (single.co_listen_score, single.artist_variety, single.tag_coherence) == (0, 1, 0)
    assert empty.ByteSize() == 0


def test_various_artists_are_not_one_artist(serving):
    tracks = [(key, key, "Various Artists", "va") for key in "ab"]
    client = serving({"tracks": tracks, "listens": [("u", "a", 1)]}).client
    client.upsert_tracks(Track(track_id=key, title=key, artist="Unknown Artist") for key in "cd")
    assert client.score_playlists([list("abcd")]).scores[0].artist_variety == 1


@pytest.mark.parametrize(("threshold", "pairs"), [(0, 6), (2.5, 6), (3, 4), (4, 0), (1e300, 0)])
def test_a_request_may_set_the_threshold(serving, threshold, pairs):
    response = serving(TABLES).client.score_playlists([["a", "b", "c"]], play_threshold=threshold)
    assert (response.scores[0].pair_count, response.play_threshold) == (pairs, threshold)


def test_playlists_stand_in_only_while_there_are_no_listens(serving):
    playlists = [("p", "a"), ("p", "b"), ("p", "a"), ("q", "c")]
    client = serving({"tracks": TABLES["tracks"], "playlists": playlists}).client
    response = client.score_playlists([["a", "b"]])
    assert (response.playlists_stand_in, response.scores[0].co_listen_score) == (True, 1 / 2)
    revision = client.add_listens(
        [Listen(user_id="x", track_id="a"), Listen(user_id="x", track_id="b")]
    ).revision
    response = client.score_playlists([["a", "b"]], min_revision=revision)
    assert (response.playlists_stand_in, response.scores[0].co_listen_score) == (False, 1)


def test_skips_dislikes_and_repeated_events_are_no_listening(serving):
    node = serving(TABLES)
    event = Listen(user_id="z", track_id="b", plays=3, played_at={"seconds": 1000})
    dislike, skip = (
        Listen(user_id="x", track_id="c", disliked=True),
        Listen(user_id="w", track_id="a", skipped=True),
    )
    revision = node.client.add_listens([dislike, skip, event, event]).revision
    left = [row for row in TABLES["listens"] if row[:2] != ("x", "c")] + [("z", "b", 3)]
    expected = serving(TABLES | {"listens": left}).client.score_playlists([list("abc")])
    for _ in range(2):
        response = node.client.score_playlists([list("abc")], min_revision=revision)
        assert (response.scores, response.play_threshold) == (expected.scores, expected.play_threshold)
        compact_directly(node.location)
        revision = node.client.add_listens([event]).revision


def test_bad_requests_and_a_catalogue_with_no_listening_are_refused(serving):
    score = serving({"tracks": TABLES["tracks"]}).client.score_playlists
    assert refusal(score, [["a"]]).startswith(
        "FAILED_PRECONDITION: the catalogue has no listens or playlists"
    )
    assert refusal(score, []) == "INVALID_ARGUMENT: playlists must not be empty"
    assert refusal(score, ["a", "b"]).startswith("INVALID_ARGUMENT: playlists must be a list of lists")
    assert refusal(score, [["a"] * 10_001]).startswith("INVALID_ARGUMENT: playlists[0].track_ids has 10,001")
    for threshold in (-1, math.nan, math.inf):
        assert refusal(score, [["a"]], play_threshold=threshold).startswith(
            "INVALID_ARGUMENT: play_threshold"
        )


def test_the_largest_playlists_are_counted_whole_and_apart(serving):
    ids = [str(number) for number in range(10_000)]
    client = serving({"tracks": [(one, "") for one in ids], "listens": [("x", one, 1) for one in ids]}).client
    scores = client.score_playlists([ids, ids[:3], ids, ids]).scores
    assert [score.pair_count for score in scores] == [49_995_000, 3, 49_995_000, 49_995_000]


@pytest.mark.parametrize("seed", range(6))
def test_scores_equal_a_brute_force_count_after_any_edits(serving, seed):
    chance, ids, users = random.Random(seed), list("abcdefg"), list("uvwxyz")
    # Small counts tie often, and are sometimes all equal. Two of the seeds start with playlists alone.
    pairs = [(user, one) for user in users[:4] for one in ids if seed > 1 and chance.random() < 0.5]
    listens = Counter({pair: chance.randint(1, 1 + seed % 4) for pair in pairs})
    tracks, playlists = set(ids), {name: chance.choices(ids, k=4) for name in "pq"}
    rows = {
        "tracks": [(one, "", one * (one < "d")) for one in ids],
        "listens": [(*pair, plays) for pair, plays in listens.items()],
        "playlists": [(name, one) for name, own in playlists.items() for one in own],
    }
    node = serving({name: own for name, own in rows.items() if own})
    client = node.client
    for _ in range(25):
        one, user, kind = chance.choice(ids), chance.choice(users), chance.random()
        if kind < 0.45:
            plays = chance.randint(1, 4)
            revision = client.add_listens([Listen(user_id=user, track_id=one, plays=plays)]).revision
            listens += Counter({(user, one): plays * (one in tracks)})
        elif kind < 0.6:
            revision = client.erase_listener(user)
            listens = Counter({pair: plays for pair, plays in listens.items() if pair[0] != user})
        elif kind < 0.7:
            revision, tracks = client.delete_tracks([one]), tracks - {one}
            listens = Counter({pair: plays for pair, plays in listens.items() if pair[1] != one})
            playlists = {name: [other for other in own if other != one] for name, own in playlists.items()}
        elif kind < 0.85:
            revision, tracks = client.upsert_tracks([Track(track_id=one, artist="a")]), tracks | {one}
        else:
            name, own = chance.choice("pqr"), chance.choices(sorted(tracks), k=chance.randint(1, 4))
            revision, playlists[name] = client.upsert_playlists({name: own}).revision, own
        if chance.random() < 0.1:
            compact_directly(node.location)
        threshold, asked = chance.choice([None, None, 0, 2]), [ids, chance.sample(ids, 4)]
        likes = likes_of(listens, playlists, threshold)
        response = client.score_playlists(asked, play_threshold=threshold, min_revision=revision)
        assert response.listener_count == len(likes)
        assert [score.pair_count for score in response.scores] == [pair_count(own, likes) for own in asked]

    fresh = serving(
        exported(client)
        | ({"listens": [(*pair, plays) for pair, plays in listens.items()]} if listens else {})
    ).client.score_playlists(asked, play_threshold=threshold)
    assert fresh.scores == response.scores


def test_ids_with_the_same_checksum_are_told_apart(serving):
    client = serving(
        {"tracks": [("plumless", ""), ("é", "")], "listens": [("x", "plumless"), ("x", "é")]}
    ).client
    asked = [["plumless", "buckeroo", "é", ""]]
    (score,) = client.score_playlists(asked).scores
    assert (score.pair_count, score.unknown_track_ids) == (1, ["buckeroo", ""])
    revision = client.upsert_tracks([Track(track_id="buckeroo")])
    (score,) = client.score_playlists(asked, min_revision=revision).scores
    assert (score.pair_count, score.track_count) == (1, 3)
