"""Each rival against its definition, written plainly."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.arrays import starts_of
from deepcuts_core.metrics import holdout
from deepcuts_core.metrics.holdout import Contender
from deepcuts_core.metrics.intents import MIX, MRR, NEXT, Judge, split_by_intent
from deepcuts_core.metrics.listening import Listening
from deepcuts_core.metrics.rivals import evidence as evidence_module
from deepcuts_core.metrics.rivals.ease import Ease
from deepcuts_core.metrics.rivals.evidence import Evidence
from deepcuts_core.metrics.rivals.neighbours import (
    ItemNeighbours,
    PlaylistNeighbours,
    RP3beta,
    SequentialRules,
)
from deepcuts_core.metrics.rivals.tuning import fit_rivals

TRACKS = 25
SEEDS, WEIGHTS = np.array([2, 5, 11], np.int32), np.array([0.25, 1, 0.5], np.float32)


def listening_of(playlists, tracks=TRACKS):
    dense = np.array([np.isin(np.arange(tracks), own) for own in playlists], np.float32)
    numbers = np.arange(len(playlists), dtype=np.int32)
    starts, rows = starts_of(np.array(list(map(len, playlists)))), np.concatenate(playlists).astype(np.int32)
    return Listening(sparse.csr_array(dense), Runs(starts, rows, numbers, np.zeros(len(numbers), np.int64)))


def evidence_of(playlists):
    listening = listening_of(playlists)
    return Evidence(listening.baskets, listening.runs)


def random_playlists(count):
    rng = np.random.default_rng(0)
    return [rng.integers(TRACKS, size=rng.integers(2, 16)).tolist() for _ in range(count)]


PLAYLISTS = random_playlists(40)
X = listening_of(PLAYLISTS).baskets.toarray().astype(float)
LISTENERS, SIZES = X.sum(axis=0), X.sum(axis=1)


def scores(rival, playlists=PLAYLISTS):
    weights = sparse.csr_array((WEIGHTS, SEEDS, [0, len(SEEDS)]), shape=(1, TRACKS))
    return pytest.approx(rival.scorer(evidence_of(playlists), SEEDS)(weights).toarray()[0], abs=1e-4)


def summed(similarities):
    return WEIGHTS @ (similarities * (1 - np.eye(TRACKS)))[SEEDS]


def test_item_neighbours_are_a_shrunk_asymmetric_cosine():
    expected = X.T @ X / (np.outer(LISTENERS**0.7, LISTENERS**0.3) + 5)
    assert summed(expected) == scores(ItemNeighbours(damping=0.3, shrinkage=5))


def test_rp3beta_is_a_walk_and_keeps_each_seeds_nearest():
    walks = (X.T / LISTENERS[:, None]) ** 0.75 @ (X / SIZES[:, None]) ** 0.75 / LISTENERS**0.3
    np.fill_diagonal(walks, 0)
    walks *= walks >= np.sort(walks)[:, [-4]]
    assert summed(walks) == scores(RP3beta(alpha=0.75, beta=0.3, neighbours=4))


def test_the_nearest_playlists_vote():
    cosines = X[:, SEEDS] @ (WEIGHTS / LISTENERS[SEEDS] ** 0.25) / np.sqrt(SIZES)
    votes = (cosines * (cosines >= np.sort(cosines)[-6])) ** 2 @ X / LISTENERS**0.15
    assert votes == scores(PlaylistNeighbours(neighbours=6, sharpness=2, damping=0.15, rarity=0.25))


def test_sequential_rules_count_ten_places_ahead_within_a_run():
    rules = np.zeros((TRACKS, TRACKS))
    for playlist in PLAYLISTS:
        for at, row in enumerate(playlist):
            for distance, later in enumerate(playlist[at + 1 : at + 11], 1):
                rules[row, later] += 1 / distance
    assert summed(rules) == scores(SequentialRules())


@pytest.mark.parametrize("count", [40, 12], ids=["more playlists than tracks", "fewer"])
def test_ease_is_the_closed_form(count):
    inverse = np.linalg.inv(X[:count].T @ X[:count] + 3 * np.eye(TRACKS))
    assert summed(-inverse / inverse.diagonal()) == scores(Ease(regularisation=3), PLAYLISTS[:count])


def test_ease_says_when_it_is_cut_down_or_left_out():
    evidence = evidence_of(PLAYLISTS)
    assert Ease().caveat(evidence) == ""
    assert Ease(side=20).caveat(evidence) == "EASE knows only the 20 most popular of 25 played tracks."
    assert (Ease(side=3).fits(evidence), "left out" in Ease(side=3).caveat(evidence)) == (False, True)


def test_a_history_decays_and_may_come_again_but_for_the_playing_track():
    evidence = evidence_of([[0, 3], [0, 3], [1, 2], [1, 2], [1, 0], [1, 1], [9]])

    def ranked(**settings):
        return SequentialRules(**settings).rank(evidence, [np.array([0, 1], np.int32)])[0]

    assert ranked(decay=0.1, repeats=True) == [2, 0, 3, 9]
    assert ranked(decay=0.9, repeats=True) == [2, 3, 0, 9]
    assert ranked(decay=0.1) == [2, 3, 9]


def test_a_sample_of_a_popular_tracks_baskets_stands_for_them_all(monkeypatch):
    monkeypatch.setattr(evidence_module, "_ENTRIES_PER_TRACK", 30)
    holders = evidence_of(PLAYLISTS).holders
    assert holders.nnz < X.sum() / 2
    assert holders.sum(axis=1) == pytest.approx(LISTENERS)


def test_the_runs_of_one_listener_are_baskets_of_their_own():
    runs = Runs.of_plays(np.zeros(4, np.int32), np.array([1, 1, 0, 2], np.int32), np.array([1, 2, 3, 9999]))
    listening = Listening(sparse.csr_array(np.array([[1, 1, 1], [0, 1, 1]], np.float32)), runs)
    assert Evidence.by_run(listening).baskets.toarray().tolist() == [[1, 1, 0], [0, 0, 1], [0, 1, 1]]


def test_tuning_finds_that_only_the_playing_track_matters():
    # Each track has two successors, and earlier tracks only mislead.
    rng, playlists = np.random.default_rng(0), []
    successors = rng.integers(200, size=(200, 2))
    for _ in range(150):
        playlists.append([rng.integers(200)])
        for _ in range(8):
            playlists[-1].append(rng.choice(successors[playlists[-1][-1]]))
    listening = listening_of(playlists, 200)
    seen, cases = split_by_intent(listening, holdout.draw_cases(listening.baskets, 30, rng), 200, rng)
    judge = Judge.of(None, seen)
    rivals = fit_rivals(seen, [MIX, NEXT], judge, quick=True).contenders
    fixed = Contender(partial(SequentialRules(decay=0.7).rank, Evidence(seen.baskets, seen.runs)))
    before, after = (
        judge.scores(NEXT, cases[NEXT], one.lists(cases[NEXT]))[MRR].mean()
        for one in (fixed, rivals[NEXT]["Sequential rules"])
    )
    assert after > 1.1 * before > 0.3
    assert "Sequential rules" not in rivals[MIX]
