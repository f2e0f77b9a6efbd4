"""Fits the base scores' weights by conditional logistic regression."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from deepcuts_core.kernels.arrays import Floats, Ints, Singles, frozen
from deepcuts_language.methods.default.base_scores import PROFILES, WEIGHTS, BaseScores

_START = np.array(list(WEIGHTS.values()))
_LANGUAGES_PER_SET = 8
_L2_PENALTY = 10.0
_TOLERANCE = 1e-5


def choice_sets(base: BaseScores, targets: Ints) -> tuple[Singles, Ints]:
    """By song, language and base score: the true language, and then the highest-scoring wrong ones.

    Returns those songs' profiles too.
    """
    known = base.trained[np.arange(len(targets)), targets]
    scores, trained, targets = base.scores[known, :, :-1], base.trained[known, :-1], targets[known]
    totals = np.where(trained, _START @ scores, -np.inf)
    totals[np.arange(len(targets)), targets] = np.inf
    languages = np.argsort(-totals, axis=1)[:, :_LANGUAGES_PER_SET]
    picked: Singles = np.take_along_axis(scores, languages[:, None, :], axis=2).transpose(0, 2, 1)
    # With few languages, the remaining places are marked as empty.
    picked[~np.take_along_axis(trained, languages, axis=1)] = np.nan
    return picked, base.profiles[known]


def fit_weights(sets: Singles, profiles: Ints) -> Singles:
    """By profile. Each one's weights are regularised towards those that fit all songs."""
    shared = _fit(sets, _START)
    return frozen(np.array([_fit(sets[profiles == own], shared) for own in range(PROFILES)], np.float32))


def _fit(sets: Singles, start: Floats) -> Floats:
    absent, scores = np.isnan(sets[:, :, 0]), np.nan_to_num(sets).astype(np.float64)
    # One matrix multiplies much faster than a stack of small ones.
    flat, chosen = scores.reshape(-1, len(start)), scores[:, 0].sum(axis=0)

    def loss(weights: Floats) -> tuple[float, Floats]:
        totals = np.where(absent, -np.inf, (flat @ weights).reshape(absent.shape))
        logs, moved = log_softmax(totals, axis=1), weights - start
        gradient = np.exp(logs).ravel() @ flat - chosen
        return _L2_PENALTY * moved @ moved / 2 - logs[:, 0].sum(), gradient + _L2_PENALTY * moved

    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", tol=_TOLERANCE).x)
