"""Calibrates the confidences, and picks the thresholds for abstaining."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from deepcuts_core.catalogue.predictions import CONFIDENT
from deepcuts_core.kernels.arrays import Floats, Ints, Mask, Singles, frozen
from deepcuts_language.methods.abstention import Thresholds
from deepcuts_language.methods.classifier import Classification

_START = np.array([0.6, 0.3, -2.0])
_L2_PENALTY = 3.0
_PRIOR_SONGS = 20
# The targets, in order of priority. Songs in a language that is really new get a label about three times as
# often as those whose language training has hidden.
_PRECISION, _ANSWERED, _OOD_LABELLED, _SAFER_PRECISION = 0.99, 0.865, 0.01, 0.995
_CONFIDENCES = (1 - np.geomspace(1 - CONFIDENT, 0.005, 40)).round(3)
_OOD_THRESHOLDS = np.geomspace(0.6, 0.01, 60).round(3)


class Validation(NamedTuple):
    """On held-out artists' songs, as a caller would send them: no other titles, tags or listening."""

    songs: int
    accuracy: float
    answered: float
    precision: float
    # Of songs whose language was hidden from the model, the share that got a label all the same.
    ood_labelled: float

    def record(self) -> dict[str, float]:
        """With the keys of `deepcuts language train --json`."""
        keys = ("questions", "accuracy", "answered", "precision", "strangers_labelled")
        return dict(zip(keys, self, strict=True))


def calibrate(classify: Callable[[Singles], Classification], truth: Ints, counted: Mask) -> Singles:
    """The calibration parameters, by maximum likelihood with an L2 penalty."""

    def loss(trial: Floats) -> float:
        confidences = classify(frozen(trial.astype(np.float32))).confidences[counted]
        own = confidences[np.arange(len(confidences)), truth[counted]]
        # A language that was no candidate has whatever confidence is left.
        probabilities = np.where(own > 0, own, 1 - confidences.sum(axis=1, dtype=np.float64))
        return float(_L2_PENALTY * np.square(trial - _START).sum() - np.log(probabilities.clip(1e-6)).sum())

    bounds = [(0.05, 2), (0, 2), (-10, 3)]
    fitted = minimize(
        loss, _START, method="Nelder-Mead", bounds=bounds, options={"xatol": 0.01, "fatol": 0.1}
    )
    return np.asarray(fitted.x, np.float32)


def pick_thresholds(
    classification: Classification, truth: Ints, is_ood: Mask, informative: Mask, is_inline: Mask
) -> tuple[Thresholds, Validation]:
    right = classification.confidences.argmax(axis=1) == truth
    confidence, known, ood = classification.confidences.max(axis=1), is_inline & ~is_ood, is_inline & is_ood
    songs, accuracy = int(known.sum()), _share(right[known])

    def outcome(thresholds: Thresholds) -> Validation:
        answered = (confidence >= thresholds.min_confidence) & informative
        answered &= classification.ood_scores <= thresholds.max_ood_score
        kept = known & answered
        # Smoothed towards the mean confidence, so that a few lucky answers do not count as high precision.
        expected = confidence[kept].mean() if kept.any() else _PRECISION
        precision = float((right[kept].sum() + _PRIOR_SONGS * expected) / (kept.sum() + _PRIOR_SONGS))
        return Validation(songs, accuracy, _share(answered[known]), precision, _share(answered[ood]))

    def priorities(pair: tuple[Thresholds, Validation]) -> tuple[float, ...]:
        _, (_, _, answered, precision, labelled) = pair
        enough = min(precision, _PRECISION), min(answered, _ANSWERED), -max(labelled, _OOD_LABELLED)
        return *enough, min(precision, _SAFER_PRECISION), answered

    grid = [Thresholds(float(least), float(most)) for least in _CONFIDENCES for most in _OOD_THRESHOLDS]
    return max(((thresholds, outcome(thresholds)) for thresholds in grid), key=priorities)


def _share(marks: Mask) -> float:
    return float(marks.mean()) if len(marks) else 0.0
