"""Fits the default method, and picks its thresholds on artists that its forest has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, Singles, frozen
from deepcuts_language.methods.abstention import Thresholds, has_evidence
from deepcuts_language.methods.default.candidates import Candidates
from deepcuts_language.methods.default.classifier import (
    CLASSES,
    OUT_OF_DISTRIBUTION,
    DefaultClassifier,
    calibrated,
)
from deepcuts_language.methods.default.statistics import LanguageStatistics
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.training.calibration import Validation, calibrate, pick_thresholds, with_ood_scales
from deepcuts_language.training.forests import forest, sample_of
from deepcuts_language.training.out_of_fold import INLINE, WHOLE, out_of_fold_features

_ROWS_PER_TREE = 50_000
_MOST_LEAVES = 1024


class Stack(NamedTuple):
    classifier: DefaultClassifier
    thresholds: Thresholds
    validation: Validation
    # Some of the forest's rows.
    sample: Singles


def fit_default(
    languages: tuple[str, ...], songs: Sequence[Song], targets: Ints, artists: NDArray[np.uint32]
) -> Stack:
    weights, examples = out_of_fold_features(languages, songs, targets, artists)
    rows, truth, held = examples.rows, targets[examples.places], examples.is_held_out
    classes = np.where(examples.is_ood[rows.songs], OUT_OF_DISTRIBUTION, rows.languages == truth[rows.songs])
    seen = ~held[rows.songs]
    fitted = forest(
        min_samples_leaf=3, max_leaf_nodes=_MOST_LEAVES, max_samples=min(seen.sum(), _ROWS_PER_TREE)
    )
    # One zero-weight row for each class keeps the forest's output shape if a class never occurs.
    features, extra = rows.features[seen], len(CLASSES)
    fitted.fit(
        np.vstack([features, features[:1].repeat(extra, axis=0)]),
        np.append(classes[seen], CLASSES),
        np.append(np.ones(len(features)), np.zeros(extra)),
    )

    renumbered = (np.cumsum(held) - 1).astype(np.int32)
    unseen = Candidates._make(column[~seen] for column in rows._replace(songs=renumbered[rows.songs]))
    probabilities = fitted.predict_proba(unseen.features).astype(np.float32)
    is_ood, truth = examples.is_ood[held], truth[held]
    calibration = frozen(calibrate(unseen, probabilities, truth, ~is_ood))
    informative = np.array([has_evidence(examples.songs[at]) for at in np.flatnonzero(held).tolist()])
    classification = calibrated(unseen, probabilities, calibration, len(languages))
    thresholds, validation = pick_thresholds(
        classification, truth, is_ood, informative, examples.forms[held] == INLINE
    )
    is_track = informative & (examples.forms[held] == WHOLE)
    calibration = with_ood_scales(calibration, unseen, classification, thresholds, is_ood, is_track)
    statistics = LanguageStatistics.fit(languages, songs, targets)
    classifier = DefaultClassifier(statistics, weights, fitted.set_params(n_jobs=1), calibration)
    return Stack(classifier, thresholds, validation, sample_of(features))
