"""Fits the base scores' weights by conditional logistic regression."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from deepcuts_core.kernels.arrays import Floats, Ints, Singles, frozen
from deepcuts_language.methods.default.base_scores import WEIGHTS, BaseScores

_START = np.array(list(WEIGHTS.values()))
_LANGUAGES_PER_SET = 8
_L2_PENALTY = 10.0


def choice_sets(base: BaseScores, targets: Ints) -> Singles:
    """By song, language and base score: the true language, and then the highest-scoring wrong ones."""
    known = base.trained[np.arange(len(targets)), targets]
    scores, trained, targets = base.scores[known, :, :-1], base.trained[known, :-1], targets[known]
    totals = np.where(trained, _START @ scores, -np.inf)
    totals[np.arange(len(targets)), targets] = np.inf
    languages = np.argsort(-totals, axis=1)[:, :_LANGUAGES_PER_SET]
    picked: Singles = np.take_along_axis(scores, languages[:, None, :], axis=2).transpose(0, 2, 1)
    # With few languages, the remaining places are marked as empty.
    picked[~np.take_along_axis(trained, languages, axis=1)] = np.nan
    return picked


def fit_weights(sets: Singles) -> Singles:
    absent, scores = np.isnan(sets[:, :, 0]), np.nan_to_num(sets).astype(np.float64)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs, moved = log_softmax(np.where(absent, -np.inf, scores @ weights), axis=1), weights - _START
        gradient = np.exp(logs).ravel() @ scores.reshape(-1, len(weights)) - scores[:, 0].sum(axis=0)
        return _L2_PENALTY * moved @ moved / 2 - logs[:, 0].sum(), gradient + _L2_PENALTY * moved

    return frozen(minimize(loss, _START, jac=True, method="L-BFGS-B").x.astype(np.float32))
