"""Calibrates the confidences, and picks the thresholds for abstaining."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from deepcuts_core.catalogue.predictions import CONFIDENT
from deepcuts_core.kernels.arrays import Floats, Ints, Mask, Singles, frozen
from deepcuts_language.methods.abstention import Thresholds
from deepcuts_language.methods.classifier import Classification
from deepcuts_language.methods.default.base_scores import PROFILES
from deepcuts_language.methods.default.candidates import Candidates
from deepcuts_language.methods.default.classifier import calibrated

_START = np.array([0.6, 0.3, -2.0])
_BOUNDS = [(0.05, 2), (0, 2), (-10, 3)]
_L2_PENALTY = 3.0
# Errors come in clusters, by artist, so one profile's songs are weaker evidence than their number suggests.
_PROFILE_PENALTY = 300.0
_PRIOR_SONGS = 20
# The targets, in order of priority. Songs in a language that is really new get a label about three times as
# often as those whose language training has hidden.
_PRECISION, _ANSWERED, _OOD_LABELLED, _SAFER_PRECISION = 0.99, 0.865, 0.01, 0.995
# Whole tracks give up answers, down to this share, to label fewer songs in a new language.
_TRACKS_ANSWERED = 0.89
_OOD_SCALES = np.geomspace(1, 4, 29)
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


def calibrate(rows: Candidates, probabilities: Singles, truth: Ints, counted: Mask) -> Singles:
    """Each profile's parameters, by maximum likelihood, regularised towards those that fit all songs."""
    # Only whether a candidate is right matters, so they are numbered in turn, and not by language.
    is_right = rows.languages == truth[rows.songs]
    ranks = (np.arange(len(rows.songs)) - rows.songs.searchsorted(rows.songs)).astype(np.int32)
    rows, size = rows._replace(languages=ranks), int(ranks.max()) + 1

    def fitted(kept: Mask, start: Floats, penalty: float) -> Floats:
        if not kept.any():
            return start
        own, given = Candidates._make(column[kept] for column in rows), probabilities[kept]
        own = own._replace(songs=np.unique(own.songs, return_inverse=True)[1].astype(np.int32))
        right = own.songs[is_right[kept]], own.languages[is_right[kept]]

        def loss(trial: Floats) -> float:
            by_profile = frozen(np.tile(trial.astype(np.float32), (PROFILES, 1)))
            confidences = calibrated(own, given, by_profile, size).confidences
            # A language that was no candidate has whatever confidence is left.
            likelihoods = 1 - confidences.sum(axis=1, dtype=np.float64)
            likelihoods[right[0]] = confidences[right]
            return float(penalty * np.square(trial - start).sum() - np.log(likelihoods.clip(1e-6)).sum())

        best = minimize(
            loss, start, method="Nelder-Mead", bounds=_BOUNDS, options={"xatol": 0.01, "fatol": 0.1}
        )
        return np.asarray(best.x)

    shared = fitted(counted[rows.songs], _START, _L2_PENALTY)
    profiles = (counted[rows.songs] & (rows.profiles == profile) for profile in range(PROFILES))
    return np.array([fitted(kept, shared, _PROFILE_PENALTY) for kept in profiles], np.float32)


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


def with_ood_scales(
    calibration: Singles,
    rows: Candidates,
    classification: Classification,
    thresholds: Thresholds,
    is_ood: Mask,
    is_track: Mask,
) -> Singles:
    """Adds each profile's factor for the out-of-distribution score.

    The thresholds suit inline songs. The artist's other titles make the model surer of any song, also of one
    in a new language, so the profiles that have them get a factor above 1.
    """
    has_context = np.arange(PROFILES) % 2 == 1
    is_scaled = has_context[rows.profiles[rows.songs.searchsorted(np.arange(len(is_ood)))]]
    is_confident = classification.confidences.max(axis=1) >= thresholds.min_confidence
    scale = 1.0
    for trial in _OOD_SCALES:
        scores = classification.ood_scores * np.where(is_scaled, trial, 1)
        answered = is_confident & (scores <= thresholds.max_ood_score)
        if _share(answered[is_track & ~is_ood]) < _TRACKS_ANSWERED:
            break
        scale = trial
        if _share(answered[is_track & is_ood]) <= _OOD_LABELLED:
            break
    return frozen(np.column_stack([calibration, np.where(has_context, scale, 1)]).astype(np.float32))


def _share(marks: Mask) -> float:
    return float(marks.mean()) if len(marks) else 0.0
