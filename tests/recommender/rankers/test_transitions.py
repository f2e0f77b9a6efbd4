"""The counts of what follows what, against plain code."""

import numpy as np
import pytest

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.arrays import frozen, starts_of
from deepcuts_recommender.rankers.blend.transitions import COUNTS, Occurrences, Sampling, Transitions, marked
from tests.reference.transitions import transition_counts

ITEMS = 30
EVERY_PLAY = Sampling(1000, 1000)


def runs_of(lists, began_at=None):
    rows = np.array([row for own in lists for row in own], np.int32)
    times = np.array(began_at or [0] * len(lists), np.int64)
    return Runs(
        starts_of(np.array(list(map(len, lists)), np.int64)),
        rows,
        np.arange(len(lists), dtype=np.int32),
        times,
    )


def around(stored, history, *, live=(), hidden=(), most=10**6, began_at=None, sampling=EVERY_PLAY):
    runs, recent = runs_of(stored, began_at), runs_of(live)
    index = Occurrences.of(runs, runs.rows, np.minimum(np.bincount(runs.rows, minlength=ITEMS), most))
    is_hidden = frozen(np.isin(np.arange(len(stored)), hidden))
    return Transitions.around(
        index, is_hidden, marked(recent, recent.rows), np.array(history, np.int32), sampling, 0.7, ITEMS
    )


def assert_counts(transitions, expected):
    table = np.array([[expected[item][name] for name in COUNTS] for item in range(ITEMS)])
    assert pytest.approx(table, rel=1e-4) == transitions.of(np.arange(ITEMS, dtype=np.int32)).T
    assert transitions.highest == pytest.approx(table.max(axis=0), rel=1e-4)


def runs_and_history(seed):
    rng = np.random.default_rng(seed)
    lists = [rng.integers(ITEMS, size=rng.integers(0, 26)).tolist() for _ in range(20)]
    return lists, rng.integers(ITEMS, size=rng.integers(1, 21)).tolist()


@pytest.mark.parametrize("seed", range(25))
def test_the_counts_match_plain_code(seed):
    lists, history = runs_and_history(seed)
    found = around(lists[:16], history, live=lists[16:], hidden=[0, 1])
    assert_counts(found, transition_counts(lists[2:], history, 0.7, *EVERY_PLAY))


@pytest.mark.parametrize("seed", range(10))
def test_the_counts_of_a_sample_of_the_latest_plays_match_plain_code(seed):
    lists, history = runs_and_history(seed)
    found = around(lists, history, began_at=list(range(20, 0, -1)), sampling=Sampling(7, 4))
    assert_counts(found, transition_counts(lists, history, 0.7, 7, 4))


def test_a_track_with_too_many_plays_keeps_those_of_the_latest_runs():
    found = around([[0, 1], [0, 2], [0, 3]], [0], most=2, began_at=[300, 100, 200])
    assert found.of(np.array([1, 2, 3], np.int32))[COUNTS.index("right_after_last")].tolist() == [1, 0, 1]
