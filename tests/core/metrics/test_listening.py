"""Runs of listening, and how they are held out."""

import numpy as np
from scipy import sparse

from deepcuts_core.catalogue.runs import GAP_SECONDS, Runs
from deepcuts_core.metrics.listening import Listening, draw_next_cases


def lists(runs):
    return [runs.run(number).tolist() for number in range(len(runs.baskets))]


def listening(runs, width):
    entries = np.ones(len(runs.rows), np.float32), (np.repeat(runs.baskets, runs.sizes), runs.rows)
    return Listening(
        (sparse.csr_array(entries, shape=(runs.baskets.max() + 1, width)) > 0).astype(np.float32), runs
    )


def test_a_silence_or_another_listener_ends_a_run():
    times = np.array([100, 200, 200 + GAP_SECONDS, 201 + GAP_SECONDS])
    runs = Runs.of_plays(np.array([0, 0, 0, 1], np.int32), np.arange(4, dtype=np.int32), times)
    assert (lists(runs), runs.baskets.tolist()) == ([[0, 1], [2], [3]], [0, 0, 1])


def test_the_latest_runs_are_held_out_with_the_tracks_that_only_they_have():
    # Five listeners each play tracks of their own on five days, and track 100 every day.
    listeners, days, places = np.meshgrid(range(5), range(5), range(3), indexing="ij")
    rows = np.where(places == 0, 100, listeners * 10 + days * 2 + places - 1).ravel().astype(np.int32)
    runs = Runs.of_plays(listeners.ravel().astype(np.int32), rows, (1 + days * 86_400 + places).ravel())
    seen, tested = listening(runs, 101).split([0], np.random.default_rng(0))
    assert lists(tested) == [[100, own * 10 + 8, own * 10 + 9] for own in range(1, 5)]
    assert seen.runs.began_at.max() < tested.began_at.min()
    assert seen.baskets[[0]].indices.tolist() == [*range(10, 18), 100]
    assert seen.runs.baskets.tolist() == np.repeat(range(4), 4).tolist()


def test_a_held_out_playlist_is_tested_and_never_seen():
    runs = Runs(
        np.arange(0, 21, 4),
        np.arange(20, dtype=np.int32),
        np.arange(5, dtype=np.int32),
        np.zeros(5, np.int64),
    )
    seen, tested = listening(runs, 20).split([1], np.random.default_rng(0))
    assert lists(tested) == [[4, 5, 6, 7]]
    assert set(seen.runs.rows) == set(seen.baskets.indices) == set(range(20)) - {4, 5, 6, 7}


def test_a_case_is_a_play_with_those_before_it_in_its_own_run():
    runs = Runs(
        np.array([0, 4, 6]), np.array([1, 2, 2, 3, 7, 8], np.int32), np.arange(2), np.zeros(2, np.int64)
    )
    cases = draw_next_cases(runs, 10, np.random.default_rng(0), longest=2)
    assert sorted((history.tolist(), row) for history, row in cases) == [([1], 2), ([2, 2], 3), ([7], 8)]
