"""Intervals and verdicts, over many simulated audiences whose true rates are known."""

import numpy as np
import pytest

from deepcuts_evaluation.outcomes.arms import Arm
from deepcuts_evaluation.outcomes.rates import Rate
from deepcuts_evaluation.outcomes.verdict import judge

RUNS = 600
SKIP_RATE, SAVE_RATE = 0.3, 0.04


def arm(variant, listens, skips, saves, first_listener=0):
    listens, skips, saves = (np.array(counts, float) for counts in np.broadcast_arrays(listens, skips, saves))
    listeners = np.arange(len(listens), dtype=np.int32) + first_listener
    rates = Rate.of(listeners, skips, listens), Rate.of(listeners, saves, listens)
    return Arm(variant, len(listeners), 0, 0, 0, 0, *rates, [])


def audience(rng, sizes, *, shared=False, gain=0.0):
    """Listeners differ widely in how much they listen, skip and save. The first arm skips less by `gain`."""

    def habits(size):
        return [
            rng.beta(weight * rate, weight * (1 - rate), size)
            for rate, weight in ((SKIP_RATE, 4), (SAVE_RATE, 20))
        ]

    arms, everyone = [], habits(sizes[0])
    for at, size in enumerate(sizes):
        skipping, saving = everyone if shared else habits(size)
        listens = np.ceil(rng.lognormal(2.5, 1.2, size)).astype(int)
        skips = rng.binomial(listens, skipping * (1 - gain * (at == 0)))
        arms.append(arm(str(at), listens, skips, rng.binomial(listens, saving), 0 if shared else at * 10**6))
    return arms


def wins(sizes, **options):
    rng = np.random.default_rng(0)
    return [judge(audience(rng, sizes, **options)).winner for _ in range(RUNS)]


def coverage(size):
    rng = np.random.default_rng(0)
    arms = [audience(rng, [size])[0] for _ in range(RUNS)]
    intervals = np.array([(one.skip_rate.interval, one.save_rate.interval) for one in arms])
    truth = np.array([SKIP_RATE, SAVE_RATE])
    return ((intervals[..., 0] <= truth) & (truth <= intervals[..., 1])).mean(axis=0)


@pytest.mark.parametrize("size", [2, 5, 30, 300])
def test_intervals_cover_the_true_rates(size):
    assert coverage(size).min() > 0.92


def test_intervals_of_a_large_audience_are_no_wider_than_they_need_be():
    assert coverage(1000).max() < 0.975


@pytest.mark.parametrize(
    ("sizes", "shared"),
    [
        ([5, 5], False),
        ([300, 300], False),
        ([30, 900], False),
        ([100] * 5, False),
        ([10, 10], True),
        ([300, 300], True),
    ],
)
def test_equal_arms_seldom_have_a_winner(sizes, shared):
    assert wins(sizes, shared=shared).count(None) > 0.93 * RUNS


def test_the_better_arm_is_found_and_sooner_if_listeners_try_both():
    apart, both = (wins([500, 500], gain=0.3, shared=shared).count("0") for shared in (False, True))
    assert 0.8 * RUNS < apart < both


def test_one_heavy_listener_is_not_a_thousand_observations():
    usual = arm("usual", 10, [3] * 30, 0)
    heavy = arm("heavy", [10] * 30 + [5000], [3] * 30 + [0], 0, first_listener=100)
    assert heavy.skip_rate.value < 0.02 < 0.3 < heavy.skip_rate.interval[1]
    assert judge([usual, heavy]).winner is None


def test_a_handful_of_listeners_prove_nothing_and_hold_up_nobody():
    assert arm("one", [1000], 0, 0).skip_rate.interval == (0, 1)
    few, good, bad = (
        arm("few", 1000, [0] * 4, 0),
        arm("good", 10, [0] * 30, 0, 100),
        arm("bad", 10, [10] * 30, 0, 200),
    )
    assert judge([few, bad]).winner is None
    assert judge([few, good, bad]) == (
        "good",
        '"good" wins: it has fewer skips than "bad". Not compared, with fewer than 5 listeners: "few".',
    )


def test_an_arm_that_is_better_one_way_and_worse_the_other_does_not_win():
    calm, bold = arm("calm", 20, [2] * 50, 1), arm("bold", 20, [8] * 50, 5, 100)
    assert (
        judge([calm, bold]).text
        == 'No winner yet: "calm" has fewer skips than "bold", but "bold" has more saves.'
    )
