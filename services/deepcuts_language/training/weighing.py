"""Fits the signals' weights by conditional logistic regression."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from deepcuts_core.kernels.arrays import Floats, Ints, Singles, frozen
from deepcuts_language.methods.default.signals import WEIGHTS, Signals

_START = np.array(list(WEIGHTS.values()))
_RIVALS = 8
_PULL = 10.0


def contests(signals: Signals, sung: Ints) -> Singles:
    """By song, language and signal: the song's own language, and then its closest rivals."""
    known = signals.trained[np.arange(len(sung)), sung]
    scores, trained, sung = signals.scores[known, :, :-1], signals.trained[known, :-1], sung[known]
    totals = np.where(trained, _START @ scores, -np.inf)
    totals[np.arange(len(sung)), sung] = np.inf
    languages = np.argsort(-totals, axis=1)[:, :_RIVALS]
    picked: Singles = np.take_along_axis(scores, languages[:, None, :], axis=2).transpose(0, 2, 1)
    # With few languages, the places left over go to nobody.
    picked[~np.take_along_axis(trained, languages, axis=1)] = np.nan
    return picked


def fit_weights(contested: Singles) -> Singles:
    absent, scores = np.isnan(contested[:, :, 0]), np.nan_to_num(contested).astype(np.float64)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs, moved = log_softmax(np.where(absent, -np.inf, scores @ weights), axis=1), weights - _START
        slope = np.exp(logs).ravel() @ scores.reshape(-1, len(weights)) - scores[:, 0].sum(axis=0)
        return _PULL * moved @ moved / 2 - logs[:, 0].sum(), slope + _PULL * moved

    return frozen(minimize(loss, _START, jac=True, method="L-BFGS-B").x.astype(np.float32))
