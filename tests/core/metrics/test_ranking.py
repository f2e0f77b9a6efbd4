"""Ranking metrics, against scikit-learn's."""

import math

import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import ndcg_score, recall_score

from deepcuts_core.metrics.ranking import estimate, long_tail, ndcg, recall


@pytest.mark.parametrize("cutoff", [1, 5, 30])
@pytest.mark.parametrize("relevant_count", [1, 10, 50])
def test_ndcg_and_recall_equal_scikit_learns(cutoff, relevant_count):
    rng = np.random.default_rng(relevant_count)
    for _ in range(5):
        ranked, relevant = rng.permutation(60), set(rng.permutation(60)[:relevant_count].tolist())
        labels, places = [row in relevant for row in ranked], np.arange(60)
        assert ndcg(ranked, relevant, cutoff) == pytest.approx(ndcg_score([labels], [-places], k=cutoff))
        assert recall(ranked, relevant, cutoff) == pytest.approx(recall_score(labels, places < cutoff))


def test_a_short_ranking_is_measured_against_a_full_one():
    assert ndcg([], {1}) == 0
    assert ndcg([1], {1, 2}) == pytest.approx(1 / (1 + 1 / math.log2(3)))


@pytest.mark.parametrize(
    ("listeners", "tail"),
    [
        ([5, 5], [False, False]),
        ([6, 3, 3], [False, True, True]),
        ([0, 9, 1], [True, False, True]),
        ([0, 0], [True, True]),
    ],
)
def test_the_tail_starts_once_half_of_the_listens_are_covered(listeners, tail):
    assert long_tail(np.array(listeners)).tolist() == tail


def test_an_interval_agrees_with_scipys_and_skips_cases_with_nothing_relevant():
    values = np.random.default_rng(0).random(400)
    interval = bootstrap([values], np.mean, method="percentile", n_resamples=2000).confidence_interval
    assert estimate(np.append(values, math.nan)) == pytest.approx((values.mean(), *interval), abs=0.007)


def test_nothing_to_measure_gives_no_estimate():
    assert np.isnan(estimate(np.array([math.nan]))).all()
    assert np.isnan(estimate(np.ones(3), np.zeros(3))).all()
