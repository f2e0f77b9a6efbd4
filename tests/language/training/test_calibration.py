"""Calibration, on songs that each have one candidate and the same answer from the forest."""

import numpy as np
import pytest

from deepcuts_core.kernels.arrays import frozen
from deepcuts_language.methods.abstention import Thresholds
from deepcuts_language.methods.default.base_scores import PROFILES
from deepcuts_language.methods.default.candidates import Candidates
from deepcuts_language.methods.default.classifier import calibrated
from deepcuts_language.training.calibration import with_ood_scales

SONGS = 1000
PLACES = np.arange(SONGS, dtype=np.int32)
EVERY = np.ones(SONGS, bool)
CALIBRATION = frozen(np.tile(np.float32([1, 0, -2]), (PROFILES, 1)))


def songs_with(profile, ood_scores):
    rows = Candidates(np.ones((SONGS, 4), np.float32), PLACES, 0 * PLACES, 0 * PLACES + profile)
    return rows, np.column_stack([np.full(SONGS, 0.05), np.full(SONGS, 0.7), ood_scores]).astype(np.float32)


@pytest.mark.parametrize(
    ("profile", "unseen_score", "answered", "labelled"),
    [(3, 0.105, 0.95, 0), (3, 0.05, 0.89, 1), (2, 0.105, 1, 1)],
    ids=["until no unseen song is labelled", "while enough are answered", "only with other titles"],
)
def test_tracks_abstain_sooner_than_inline_songs(profile, unseen_score, answered, labelled):
    is_ood, thresholds = PLACES >= 900, Thresholds(0.8, 0.11)
    rows, probabilities = songs_with(profile, np.where(is_ood, unseen_score, PLACES / 900 * 0.11))
    before = calibrated(rows, probabilities, CALIBRATION, 2)
    # With no factors, as in a model of format 1, the score is the forest's own.
    assert (before.ood_scores == probabilities[:, 2]).all()
    scaled = with_ood_scales(CALIBRATION, rows, before, thresholds, is_ood, EVERY)
    after = calibrated(rows, probabilities, scaled, 2)
    is_answered = after.ood_scores <= thresholds.max_ood_score
    assert answered <= is_answered[~is_ood].mean() < answered + 0.03
    assert is_answered[is_ood].mean() == labelled
    assert (after.confidences == before.confidences).all()
