"""Blind rounds, and the tally of their votes."""

import json

import pytest


def kept(votes):
    return [json.loads(line) for line in votes.read_text().splitlines()]


def test_rounds_look_alike_whoever_contends_and_on_whichever_side(playground, trained, fiction, votes):
    rounds = []
    liked, disliked = fiction.seeds[:2], fiction.seeds[2:]
    # A contender misses a side in all of these about once in 10^9 runs.
    for _ in range(100):
        # One that has named a list would not deal it again.
        page = playground(trained.client)
        rounds.append(page.call("round", liked=liked, disliked=disliked, languages=["en"], length=5))
        page.call("vote", round=rounds[-1]["round"], preferred="a")
        if all(len({vote[side] for vote in kept(votes)}) == 5 for side in "ab"):
            break
    for side in "ab":
        assert {vote[side] for vote in kept(votes)} == {"blend", "tag-cosine", "tf-idf", "tf", "random"}
        assert {tuple(track) for dealt in rounds for track in dealt[side]} == {("title", "artist", "year")}
        assert {len(dealt[side]) for dealt in rounds} == {5}
        shown = {track_id for vote in kept(votes) for track_id in vote[f"{side}_track_ids"]}
        assert shown <= fiction.where(language="en") - set(fiction.seeds)
    assert {tuple(dealt) for dealt in rounds} == {("round", "a", "b")}
    assert all(dealt["a"] != dealt["b"] for dealt in rounds)


def test_a_vote_counts_once_and_outlives_the_playground(playground, sample):
    page = playground(sample.client)
    round_id = page.call("round", liked=["so-what"])["round"]
    assert page.call("tally") == {"votes": 0, "contenders": [], "pairs": []}
    names = page.call("vote", round=round_id, preferred="b")
    assert "round is over" in page.call("vote", round=round_id, preferred="a")["error"]
    page.close()
    tally = playground(sample.client).call("tally")
    assert [(one["names"], one["won"], one["lost"]) for one in tally["contenders"]] == [
        ([names["b"]], 1, 0),
        ([names["a"]], 0, 1),
    ]


def test_the_tally_pools_both_sides_and_passes_over_torn_lines_and_short_lists(playground, sample, votes):
    cast = [("blend", "random", "a")] * 5 + [("random", "blend", verdict) for verdict in (*"bbbaa", "tie")]
    lines = [json.dumps({"a": a, "b": b, "preferred": verdict}) for a, b, verdict in cast]
    lines.append(json.dumps({"a": "blend", "b": "random", "preferred": "a", "a_track_ids": ["too short"]}))
    votes.parent.mkdir()
    votes.write_text("\n".join([*lines, "[]", '{"a": "bl']))
    page = playground(sample.client)
    interval = pytest.approx([0.490, 0.943], abs=1e-3)
    assert page.call("tally")["pairs"] == [
        {"names": ["blend", "random"], "won": 8, "lost": 2, "tied": 1, "share": 0.8, "interval": interval}
    ]
    page.call("vote", round=page.call("round", liked=["so-what"])["round"], preferred="tie")
    assert page.call("tally")["votes"] == 12


def test_no_round_is_dealt_when_all_lists_are_the_same(playground, sample):
    answer = playground(sample.client).call("round", liked=["so-what"], languages=["ja"])
    assert "no two different lists" in answer["error"]


def test_another_length_does_not_make_a_named_list_new(playground, trained, fiction):
    page, named = playground(trained.client), []
    for length in (5, 6, 7, 8, 9):
        if round_id := page.call("round", liked=fiction.seeds[:1], length=length).get("round"):
            named += page.call("vote", round=round_id, preferred="a").values()
    assert sorted(name for name in named if name != "random") == sorted(set(named) - {"random"}) != []
    assert "round" in page.call("round", liked=fiction.seeds[1:2])


def test_a_vote_that_cannot_be_kept_says_so_and_names_no_list(playground, sample, votes):
    votes.mkdir(parents=True)
    page = playground(sample.client)
    answer = page.call("vote", round=page.call("round", liked=["so-what"])["round"], preferred="a")
    assert (list(answer), f"cannot keep votes in {votes}" in answer["error"]) == (["error"], True)


def test_votes_are_private_to_their_owner(playground, sample, votes):
    page = playground(sample.client)
    page.call("vote", round=page.call("round", liked=["so-what"])["round"], preferred="a")
    assert [path.stat().st_mode & 0o777 for path in (votes, votes.parent)] == [0o600, 0o700]
