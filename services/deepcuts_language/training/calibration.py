"""Makes confidences mean what they say, and picks when to abstain."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from deepcuts_core.catalogue.predictions import CONFIDENT
from deepcuts_core.kernels.arrays import Floats, Ints, Mask, Singles, frozen
from deepcuts_language.methods.abstention import Thresholds
from deepcuts_language.methods.classifier import Guesses

_START = np.array([0.6, 0.3, -2.0])
_PULL = 3.0
_PRIOR_SONGS = 20
# The aims, in order. A language
# that is really new slips through about three times as often as a hidden one.
_PRECISION, _ANSWERED, _STRANGERS_LABELLED, _SAFER_PRECISION = 0.99, 0.865, 0.01, 0.995
_CONFIDENCES = (1 - np.geomspace(1 - CONFIDENT, 0.005, 40)).round(3)
_STRANGENESSES = np.geomspace(0.6, 0.01, 60).round(3)


class Validation(NamedTuple):
    """On held-out artists' songs, as a caller would send them: no other titles, tags or listening."""

    questions: int
    accuracy: float
    answered: float
    precision: float
    # Of songs whose language was hidden from the model, the share that got a label all the same.
    strangers_labelled: float


def calibrate(guess: Callable[[Singles], Guesses], truth: Ints, counted: Mask) -> Singles:
    """The parameters under which what happened is likeliest."""

    def loss(trial: Floats) -> float:
        confidences = guess(frozen(trial.astype(np.float32))).confidences[counted]
        own = confidences[np.arange(len(confidences)), truth[counted]]
        # A language that was no candidate has whatever confidence is left.
        chances = np.where(own > 0, own, 1 - confidences.sum(axis=1, dtype=np.float64))
        return float(_PULL * np.square(trial - _START).sum() - np.log(chances.clip(1e-6)).sum())

    bounds = [(0.05, 2), (0, 2), (-10, 3)]
    fitted = minimize(
        loss, _START, method="Nelder-Mead", bounds=bounds, options={"xatol": 0.01, "fatol": 0.1}
    )
    return np.asarray(fitted.x, np.float32)


def pick_thresholds(
    guesses: Guesses, truth: Ints, strange: Mask, telling: Mask, usual: Mask
) -> tuple[Thresholds, Validation]:
    right = guesses.confidences.argmax(axis=1) == truth
    confidence, known, strangers = guesses.confidences.max(axis=1), usual & ~strange, usual & strange
    questions, accuracy = int(known.sum()), _share(right[known])

    def outcome(thresholds: Thresholds) -> Validation:
        answered = (confidence >= thresholds.min_confidence) & telling
        answered &= guesses.strangeness <= thresholds.max_strangeness
        kept = known & answered
        # Where few songs are answered, luck must not pass for precision.
        expected = confidence[kept].mean() if kept.any() else _PRECISION
        precision = float((right[kept].sum() + _PRIOR_SONGS * expected) / (kept.sum() + _PRIOR_SONGS))
        return Validation(
            questions, accuracy, _share(answered[known]), precision, _share(answered[strangers])
        )

    def merit(pair: tuple[Thresholds, Validation]) -> tuple[float, ...]:
        _, (_, _, answered, precision, labelled) = pair
        enough = min(precision, _PRECISION), min(answered, _ANSWERED), -max(labelled, _STRANGERS_LABELLED)
        return *enough, min(precision, _SAFER_PRECISION), answered

    grid = [Thresholds(float(least), float(most)) for least in _CONFIDENCES for most in _STRANGENESSES]
    return max(((thresholds, outcome(thresholds)) for thresholds in grid), key=merit)


def _share(marks: Mask) -> float:
    return float(marks.mean()) if len(marks) else 0.0
